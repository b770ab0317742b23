"""Time pandas, PyArrow and NumPy on the files of benchmarks/speed/files.cpp."""

import os
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from splitmix import uniform_matrix
from timing import microseconds, report, wanted


def replace_safely(path: Path, write: Callable[[Path], object]) -> None:
    """As oplearn writes: the earlier file goes only once the new one is on the disk."""
    partial = path.with_stem("partial")
    write(partial)
    with partial.open("rb") as file:
        os.fsync(file.fileno())
    partial.replace(path)


def read_log(path: Path, engine: str) -> pd.DataFrame:
    if engine == "pyarrow":  # it finds the times by itself
        return pd.read_csv(path, engine=engine)
    return pd.read_csv(path, engine=engine, parse_dates=["time"], date_format="ISO8601")


def write_table(table: pd.DataFrame, path: Path) -> None:
    """Several times faster than DataFrame.to_csv."""
    pyarrow.csv.write_csv(pa.Table.from_pandas(table, preserve_index=False), path)


def timed_table(columns: dict[str, np.ndarray], first_row: int = 0) -> pd.DataFrame:
    table = pd.DataFrame(columns)
    table.insert(0, "time", (1600000000 + 300 * (first_row + np.arange(len(table)))).astype("datetime64[s]"))
    return table


def csv(folder: Path, rows: int, channels: int, rounded: bool = True) -> None:
    name, path = f"csv-{rows}x{channels}{'' if rounded else '-all-digits'}", folder / "log.csv"
    values = 100 * uniform_matrix(1, rows, channels)
    table = timed_table({f"x{i}": column.round(3) if rounded else column for i, column in enumerate(values.T)})
    write_table(table, path)
    # The C parser is the faster one only on small files.
    for engine in ("pyarrow", "c") if path.stat().st_size < 1e6 else ("pyarrow",):
        if wanted(f"read/{name}"):
            if read_log(path, engine)["time"].dtype.kind != "M":
                raise RuntimeError("pandas did not parse the times")
            report(f"read/{name}", f"pandas ({engine})", microseconds(lambda: read_log(path, engine)))
    if wanted(f"write/{name}"):
        report(
            f"write/{name}", "PyArrow", microseconds(lambda: replace_safely(path, lambda to: write_table(table, to)))
        )


def csv_matrix(folder: Path, rows: int, columns: int) -> None:
    if not wanted(name := f"read/csv-matrix-{rows}x{columns}"):
        return
    path = folder / "matrix.csv"
    np.savetxt(path, uniform_matrix(1, rows, columns), fmt="%.17g", delimiter=",")
    report(name, "NumPy", microseconds(lambda: np.loadtxt(path, delimiter=",")))
    for engine in ("pyarrow", "c"):
        report(
            name, f"pandas ({engine})", microseconds(lambda: pd.read_csv(path, header=None, engine=engine).to_numpy())
        )


def npy(folder: Path, rows: int, columns: int) -> None:
    name, path = f"npy-{rows}x{columns}", folder / "array.npy"
    values = uniform_matrix(1, rows, columns)
    np.save(path, values)
    if wanted(f"read/{name}"):
        report(f"read/{name}", "NumPy", microseconds(lambda: np.load(path)))
    if wanted(f"write/{name}"):
        report(f"write/{name}", "NumPy", microseconds(lambda: replace_safely(path, lambda to: np.save(to, values))))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        csv(Path(temporary), 1009, 4)
        csv(Path(temporary), 10007, 101)
        csv(Path(temporary), 100003, 4, rounded=False)
        csv(Path(temporary), 1000003, 4)
        for shape in ((101, 503), (499, 4099), (20011, 101)):
            csv_matrix(Path(temporary), *shape)
        for shape in ((1, 1009), (499, 4099), (4999, 4099)):
            npy(Path(temporary), *shape)
