"""Time pandas.read_csv with date parsing on the logs of benchmarks/speed/csv.cpp."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from timing import microseconds, report, wanted


def write_log(path: Path, rows: int, channels: int) -> None:
    row = np.arange(rows)
    table = pd.DataFrame({f"x{i}": (row * 7919 + i * 104729) % 100003 / 1000 for i in range(channels)})
    table.insert(0, "time", np.datetime_as_string((1600000000 + 300 * row).astype("datetime64[s]")))
    table.to_csv(path, index=False, float_format="%g")


def read_log(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, parse_dates=["time"], date_format="ISO8601")


def measure(name: str, rows: int, channels: int) -> None:
    if not wanted(f"read/{name}"):
        return
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "log.csv"
        write_log(path, rows, channels)
        if read_log(path)["time"].dtype.kind != "M":
            raise RuntimeError("pandas did not parse the times")
        report(f"read/{name}", "pandas", microseconds(lambda: read_log(path)))


if __name__ == "__main__":
    measure("csv-small", 1000, 4)
    measure("csv-wide", 10000, 100)
    measure("csv-large", 1000000, 4)
