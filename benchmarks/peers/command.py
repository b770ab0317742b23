"""Time the oplearn command as a process, and short Python programs that do the same, without their imports."""

import json
import os
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import rbon
from files import read_log, replace_safely, write_table
from numpy.lib.stride_tricks import sliding_window_view
from problems import Problem, relative_error
from sample_files import write_arrays, write_log
from sklearn.linear_model import RidgeCV
from timing import microseconds, report, wanted

COMMAND = Path(os.environ.get("OPLEARN_PROGRAMS", "build/release/bin")).resolve() / "oplearn"
HISTORY, HORIZON = 3, 13
MODEL = Path("model.pickle")


def oplearn(arguments: str) -> str:
    return subprocess.run([COMMAND, *arguments.split()], check=True, capture_output=True, text=True).stdout


def save(model: object) -> None:
    replace_safely(MODEL, lambda to: to.write_bytes(pickle.dumps(model)))


def windows(limit: int | None = None) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
    path = Path("log.csv")
    log = read_log(path, "pyarrow" if path.stat().st_size > 1e5 else "c")
    y, u, w = (sliding_window_view(log[name].to_numpy(), HISTORY + 1 + HORIZON) for name in "yuw")
    rows = np.linspace(0, len(y) - 1, limit, dtype=int) if limit and limit < len(y) else slice(None)
    return log, np.hstack([y[rows, : HISTORY + 1], u[rows], w[rows]]), y[rows, HISTORY + 1 :]


def fit_log() -> None:
    """On as many windows as oplearn takes, and with as many penalties."""
    _, x, y = windows(50_000)
    save(RidgeCV(len(x) * 10.0 ** np.arange(-10, 2)).fit(x, y))


def evaluate_log() -> float:
    _, x, y = windows()
    mse = np.mean((pickle.loads(MODEL.read_bytes()).predict(x) - y) ** 2, axis=0)
    persistence = np.mean((x[:, HISTORY, None] - y) ** 2, axis=0)
    return pd.DataFrame({"mse": mse, "r2": 1 - mse / y.var(axis=0), "persistence": persistence})["mse"].mean()


def predict_log() -> None:
    log, x, _ = windows()
    row, step = (HISTORY + np.arange(len(x))).repeat(HORIZON), np.tile(np.arange(1, HORIZON + 1), len(x))
    y = pickle.loads(MODEL.read_bytes()).predict(x).ravel()
    table = pd.DataFrame({"row": row, "time": log["time"].to_numpy()[row + step], "step": step, "y": y}, copy=False)
    replace_safely(Path("out.csv"), lambda to: write_table(table, to))


def fit_arrays() -> None:
    save(rbon.fit(Problem(*(np.load(f"{name}.npy") for name in Problem._fields)), 15, 9, starts=10))


def predicted_arrays() -> np.ndarray:
    return pickle.loads(MODEL.read_bytes())(np.load("inputs.npy"))


def evaluate_arrays() -> float:
    return relative_error(np.load("outputs.npy"), predicted_arrays())


def evaluate_archive() -> float:
    return relative_error(np.load("outputs.npz")["arr_0"], predicted_arrays())


def predict_arrays() -> None:
    replace_safely(Path("out.npy"), lambda to: np.save(to, predicted_arrays()))


def measure(name: str, jobs: dict[str, tuple[str, Callable[[], object]]], our_error: Callable[[], float]) -> None:
    oplearn(jobs["fit"][0])
    jobs["fit"][1]()
    errors = our_error(), float(str(jobs["evaluate"][1]()))
    for task, (arguments, program) in jobs.items():
        if wanted(case := f"command-{task}/{name}"):
            ours = {"us": microseconds(lambda: oplearn(arguments)), "error": errors[0]}
            report(case, "Python", microseconds(program), error=errors[1], ours=ours)


def start_cases() -> None:
    """What a process costs before any work: beside Python's, and beside the least that any program costs."""
    others = {
        "python": ("Python", [sys.executable, "-c", "import pandas, sklearn.cluster, sklearn.linear_model"]),
        "empty": ("`true`", ["true"]),
    }
    for name, (peer, command) in others.items():
        if wanted(case := f"command-start/{name}"):
            us = microseconds(lambda: subprocess.run(command, check=True, capture_output=True))
            report(case, peer, us, ours={"us": microseconds(lambda: oplearn("--version"))})


def any_wanted(name: str) -> bool:
    return any(wanted(f"command-{task}/{name}") for task in ("fit", "evaluate", "evaluate-npz", "predict"))


def log_cases(rows: int) -> None:
    if not any_wanted(name := f"log-{rows}"):
        return
    write_log(Path("log.csv"), rows)
    task = f"--outputs y --inputs u,w --horizon {HORIZON} --history {HISTORY}"
    evaluate = "evaluate model log.csv --json"
    jobs: dict[str, tuple[str, Callable[[], object]]] = {
        "fit": (f"fit log.csv --model linear {task} -o model", fit_log),
        "evaluate": (evaluate, evaluate_log),
        "predict": ("predict model log.csv -o out.csv", predict_log),
    }
    measure(name, jobs, lambda: json.loads(oplearn(evaluate))["outputs"][0]["mean_mse"])


def array_cases(functions: int, points: int) -> None:
    if not any_wanted(name := f"arrays-{functions}x{points}"):
        return
    write_arrays(Path(), functions, points)
    np.savez("outputs.npz", np.load("outputs.npy"))
    data = "--inputs inputs.npy --outputs outputs.npy --queries queries.npy"
    evaluate = f"evaluate model {data} --json"
    jobs: dict[str, tuple[str, Callable[[], object]]] = {
        "fit": (f"fit {data} --paper --branch-size 15 --trunk-size 9 -o model", fit_arrays),
        "evaluate": (evaluate, evaluate_arrays),
        "evaluate-npz": (evaluate.replace("outputs.npy", "outputs.npz"), evaluate_archive),
        "predict": ("predict model --inputs inputs.npy -o out.npy", predict_arrays),
    }
    measure(name, jobs, lambda: json.loads(oplearn(evaluate))["relative_error"]["mean"])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        start_cases()
        for rows in (1009, 26293, 262937):
            log_cases(rows)
        for shape in ((101, 503), (499, 4099), (1601, 12809)):
            array_cases(*shape)
