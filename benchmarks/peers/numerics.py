"""Time scikit-learn, NumPy and SciPy on the workloads of benchmarks/speed/numerics.cpp."""

import os

import numpy as np
import scipy.fft
from sklearn import set_config
from sklearn.cluster import KMeans
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge, RidgeCV
from splitmix import uniform_matrix
from timing import microseconds, report, wanted

WORKERS = os.cpu_count()


def kmeans(points: int, size: int, clusters: int) -> None:
    if not wanted(case := f"kmeans/{points}x{size}-in-{clusters}"):
        return
    x = np.sin(uniform_matrix(1, points, 3) @ uniform_matrix(2, 3, size)) + 0.1 * uniform_matrix(3, points, size)
    for algorithm in ("lloyd", "elkan"):
        model = KMeans(clusters, n_init=4, random_state=0, algorithm=algorithm)
        report(case, "scikit-learn", microseconds(lambda: model.fit(x)), error=model.inertia_ / points)


def ridge(rows: int, features: int, targets: int) -> None:
    x = uniform_matrix(1, rows + 500, features)
    y = x @ uniform_matrix(2, features, targets) + uniform_matrix(3, rows + 500, targets)
    # The search runs over the ridges that ours may try.
    alphas = 10 * x[:rows].var(axis=0).sum() * rows / 20.0 ** np.arange(12)
    models = {"ridge": Ridge(1.0, fit_intercept=False, solver="cholesky"), "ridge-search": RidgeCV(alphas)}
    for task, model in models.items():
        if wanted(case := f"{task}/{rows}x{features}-to-{targets}"):
            us = microseconds(lambda: model.fit(x[:rows], y[:rows]))
            report(case, "scikit-learn", us, error=np.mean((model.predict(x[rows:]).reshape(500, -1) - y[rows:]) ** 2))


def kernel_ridge(rows: int, size: int, targets: int) -> None:
    x = uniform_matrix(1, 2 * rows, size)
    y = np.sin(x @ uniform_matrix(2, size, targets))
    model = KernelRidge(alpha=1e-4, kernel="rbf", gamma=0.5 / size)
    name = f"kernel-ridge-{rows}x{size}-to-{targets}"
    for task, call in (("fit", lambda: model.fit(x[:rows], y[:rows])), ("predict", lambda: model.predict(x[rows:]))):
        if wanted(f"{task}/{name}"):
            error = np.mean((model.fit(x[:rows], y[:rows]).predict(x[rows:]) - y[rows:]) ** 2)
            report(f"{task}/{name}", "scikit-learn", microseconds(call), error=error)


def dft(rows: int, *shape: int) -> None:
    """As F-RBON needs it: all frequencies of real rows."""
    if not wanted(case := f"dft/{rows}-of-{'x'.join(map(str, shape))}"):
        return
    x = uniform_matrix(1, rows, np.prod(shape)).reshape(rows, *shape)
    axes = tuple(range(1, x.ndim))
    report(case, "NumPy", microseconds(lambda: np.fft.fftn(x, axes=axes)))
    report(case, "SciPy", microseconds(lambda: scipy.fft.fftn(x, axes=axes, workers=WORKERS)))


def low_modes(lines: int, points: int, channels: int, modes: int) -> None:
    """As an FNO needs it: the lowest frequencies of one field, in float and on one thread."""
    if not wanted(case := f"dft-low-modes/{lines}x{points}"):
        return
    x = uniform_matrix(1, channels, lines * points).astype(np.float32).reshape(channels, lines, points)

    def transform() -> np.ndarray:
        along = scipy.fft.rfft(x)[..., :modes]
        return scipy.fft.fft(along, axis=1)[:, np.arange(-modes, modes)] if lines > 1 else along

    report(case, "SciPy", microseconds(transform))


if __name__ == "__main__":
    set_config(assume_finite=True, skip_parameter_validation=True)
    for sizes in ((301, 7, 5), (4999, 33, 15), (49999, 33, 15), (24341, 2, 11)):
        kmeans(*sizes)
    for sizes in ((211, 13, 1), (5003, 131, 23), (50021, 131, 23)):
        ridge(*sizes)
    for sizes in ((101, 3, 1), (997, 9, 47), (3001, 9, 47)):
        kernel_ridge(*sizes)
    dft(1, 1000)
    dft(9, 81, 50)
    dft(11, 241, 101)
    dft(11, 10007)
    dft(1, 1000000)
    low_modes(1, 1009, 32, 16)
    low_modes(85, 85, 32, 12)
