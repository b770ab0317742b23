"""The random numbers of include/oplearn/core/random.hpp, so that both sides work on the same data."""

import numpy as np


def mix(z: np.ndarray) -> np.ndarray:
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9
    z = (z ^ (z >> 27)) * 0x94D049BB133111EB
    return z ^ (z >> 31)


def uniform_matrix(seed: int, rows: int, columns: int) -> np.ndarray:
    """From -1 to 1."""
    steps = np.arange(1, rows * columns + 1, dtype=np.uint64) * 0x9E3779B97F4A7C15
    bits = mix(mix(mix(np.array([seed], dtype=np.uint64))) + steps)
    return ((bits >> 11) * 2.0**-52 - 1).reshape(rows, columns)
