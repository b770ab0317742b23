"""Logs and arrays of any size, as files for the oplearn command."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
from files import timed_table
from scipy.signal import lfilter


def write_log(path: Path, rows: int) -> None:
    """A noisy plant of second order, whose output y follows an input u that saturates, and w."""
    random = np.random.default_rng(0)
    state = np.zeros(2)
    with path.open("wb") as file:
        for first in range(0, rows, 200_000):
            count = min(200_000, rows - first)
            u, w = random.uniform(-1, 1, (2, count // 4 + 1)).repeat(4, axis=1)[:, :count].round(4)
            y, state = lfilter([0, 0.2], [1, -1.3, 0.4], np.tanh(u) + 0.5 * w, zi=state)
            table = timed_table({"y": (y + random.normal(0, 0.02, count)).round(4), "u": u, "w": w}, first)
            options = pyarrow.csv.WriteOptions(include_header=first == 0)
            pyarrow.csv.write_csv(pa.Table.from_pandas(table, preserve_index=False), file, options)


def write_arrays(folder: Path, functions: int, points: int, noise: float = 0) -> None:
    """Fronts whose place and height depend on the input. With noise, the outputs have full rank."""
    random = np.random.default_rng(0)
    place, height = random.uniform(0.2, 0.8, (2, functions, 1))
    sensors, queries = np.linspace(0, 1, 53), np.linspace(0, 1, points)
    np.save(folder / "inputs.npy", height * np.exp(-8 * (sensors - place) ** 2))
    np.save(folder / "queries.npy", queries[:, None])
    with (folder / "outputs.npy").open("wb") as file:  # a row at a time, so that this process stays small
        header = {"descr": "<f8", "fortran_order": False, "shape": (functions, points)}
        np.lib.format.write_array_header_1_0(file, header)
        for a, b in zip(place, height, strict=True):
            file.write(b * np.tanh(12 * (queries - a)) + noise * (random.random(points) - 0.5))
