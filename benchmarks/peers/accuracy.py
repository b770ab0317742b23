"""Time a tuned JAX Adam run to its validation error, without the time that JAX takes to compile it.

    python accuracy.py [PATTERN]           time the tuned runs
    python accuracy.py PATTERN --tune      search the grids again, which takes some minutes

The simulated room comes from the program example_simulate_room in OPLEARN_PROGRAMS. burgers_random is left out unless
OPLEARN_DATA names the public data. benchmarks/speed/accuracy.cpp has the same data, splits and errors.
"""

import itertools
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import networks
import numpy as np
import optax
from timing import report, wanted

SEEDS = 3


class Settings(NamedTuple):
    width: int
    batch: int
    steps: int
    rate: float


@dataclass
class Problem:
    """Rows are samples, scaled for a network."""

    inputs: np.ndarray
    targets: np.ndarray
    network: Callable[[int], tuple[Any, Callable[[Any, Any], Any]]]  # from a width to first weights and a forward pass
    loss: Callable[[Any, Any], Any]
    validation_inputs: np.ndarray
    error: Callable[[np.ndarray], float]


def room(history: int) -> Problem:
    """The published Causal-DeepONet at a horizon of 4. Its root reads `history` past samples.
    The error is the MSE in K^2 on the last fifth of the log."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "room.csv"
        program = Path(os.environ["OPLEARN_PROGRAMS"]) / "example_simulate_room"
        subprocess.run([program, path], check=True, stdout=subprocess.DEVNULL)
        log = np.loadtxt(path, delimiter=",", skiprows=1, usecols=(1, 2, 3, 4), dtype=np.float32)
    cut = len(log) * 4 // 5
    scale = log[:cut].std(axis=0)
    scaled = (log - log[:cut].mean(axis=0)) / scale

    past = 4 * history + 1

    def windows(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        spans = np.lib.stride_tricks.sliding_window_view(rows, history + 5, axis=0).transpose(0, 2, 1)
        return spans.reshape(len(spans), -1), spans[:, -4:, 0]

    def network(width: int) -> tuple[Any, Callable[[Any, Any], Any]]:
        work = networks.causal(1, horizon=4, states=past, inputs=3, width=width, q=width // 2, depth=width // 8)
        for factor in (0, 2):  # a product of three small factors has a flat start
            work.nets[factor][-1][1][:] *= 6
        work.nets[1][-1][0][:] /= np.sqrt(2.5 * width)
        return work.nets, lambda nets, x: work.forward(
            jnp, nets, work.constants, x[:, :past], x[:, -20:].reshape(-1, 5, 4)[:, :, 1:].transpose(1, 0, 2)
        )

    later, outcomes = windows(scaled[cut:])
    return Problem(
        *windows(scaled[:cut]),
        network,
        lambda y, target: jnp.mean((y - target) ** 2),
        later,
        lambda y: float(np.mean((y - outcomes) ** 2) * scale[0] ** 2),
    )


def burgers(pod: bool) -> Problem:
    """A DeepONet with a trunk, or on the principal modes of the outputs. The error is the mean relative L2 error on the
    last tenth of the training functions."""
    folder = Path(os.environ["OPLEARN_DATA"]) / "operators" / "burgers_random"
    inputs, outputs = (np.load(folder / f"train_{role}.npy").astype(np.float32) for role in ("inputs", "outputs"))
    cut = len(inputs) * 9 // 10
    inputs = (inputs - inputs[:cut].mean(axis=0)) / inputs[:cut].std(axis=0)
    outputs = outputs.reshape(len(outputs), -1) / outputs[:cut].std()
    queries = np.array(list(itertools.product(np.linspace(-1, 1, 17), np.linspace(-1, 1, 16))), dtype=np.float32)
    modes = np.linalg.svd(outputs[:cut], full_matrices=False)[2][:64] * np.float32(np.sqrt(len(queries) / 64))

    def network(width: int) -> tuple[Any, Callable[[Any, Any], Any]]:
        branch, trunk = (networks.layers([size, width, width, 64]) for size in (16, 2))
        branch[-1][0][:] /= np.sqrt(width)
        if pod:
            return branch, lambda net, x: networks.mlp(jnp, net, x, jax.nn.gelu)
        trunk[0][0][:] *= 2  # so that the first layer bends all over the domain
        trunk[0][1][:] *= 10
        return (
            [branch, trunk],
            lambda nets, x: (
                networks.mlp(jnp, nets[0], x, jax.nn.gelu) @ networks.mlp(jnp, nets[1], queries, jax.nn.gelu).T
            ),
        )

    def relative(xp: Any, y: Any, target: Any) -> Any:
        return xp.mean(xp.linalg.norm(y - target, axis=1) / xp.linalg.norm(target, axis=1))

    return Problem(
        inputs[:cut],
        outputs[:cut] @ np.linalg.pinv(modes) if pod else outputs[:cut],
        network,
        lambda y, target: relative(jnp, y, target),
        inputs[cut:],
        lambda y: float(relative(np, y @ modes if pod else y, outputs[cut:])),
    )


def runner(problem: Problem, width: int, batch: int, steps: int) -> Callable[[float, int], tuple[float, float]]:
    """Compiles a whole run with a warm-up and a cosine decay. It goes from a rate and a seed to error and seconds."""
    weights, forward = problem.network(width)

    def train(nets: Any, rate: Any, batches: Any, inputs: Any, targets: Any) -> Any:
        adam = optax.adam(lambda step: rate * optax.warmup_cosine_decay_schedule(0.1, 1, steps // 30, steps)(step))

        def step(state: Any, rows: Any) -> Any:
            gradient = jax.grad(lambda n: problem.loss(forward(n, inputs[rows]), targets[rows]))(state[0])
            updates, moments = adam.update(gradient, state[1])
            return (optax.apply_updates(state[0], updates), moments), None

        return jax.lax.scan(step, (nets, adam.init(nets)), batches)[0][0]

    data = jax.device_put((problem.inputs, problem.targets))
    compiled = jax.jit(train).lower(weights, 0.0, np.zeros((steps, batch), np.int32), *data).compile()

    def run(rate: float, seed: int) -> tuple[float, float]:
        random = networks.rng = np.random.default_rng(seed)
        count = len(problem.inputs)
        order = np.concatenate([random.permutation(count) for _ in range(steps * batch // count + 1)])
        arguments = jax.device_put((problem.network(width)[0], rate, order[: steps * batch].reshape(steps, batch)))
        start = time.perf_counter()
        nets = jax.block_until_ready(compiled(*arguments, *data))
        seconds = time.perf_counter() - start
        return problem.error(np.asarray(forward(nets, problem.validation_inputs))), seconds

    return run


class Case(NamedTuple):
    problem: Callable[[], Problem]
    widths: tuple[int, ...]
    tuned: Settings  # as tune() found them


CASES = {
    "room": Case(lambda: room(0), (8, 16), Settings(8, 32, 16000, 0.01)),
    "room-history": Case(lambda: room(6), (8, 16), Settings(8, 128, 16000, 0.03)),
    "burgers-trunk": Case(lambda: burgers(False), (64, 128), Settings(128, 128, 16000, 0.01)),
    "burgers-pod": Case(lambda: burgers(True), (64, 128), Settings(128, 128, 16000, 0.003)),
}
LIKE_DEFAULTS = {"room-history": "room-defaults", "burgers-pod": "burgers-defaults"}  # in what they read and how


def tune(case: Case) -> Settings:
    """The quickest settings whose error is within 5% of the least."""
    problem, results = case.problem(), {}
    for sizes in itertools.product(case.widths, (32, 128), (4000, 16000)):
        run = runner(problem, *sizes)
        for rate in (0.003, 0.01, 0.03):
            settings = Settings(*sizes, rate)
            results[settings] = run(rate, 0)
            print(settings, "error and seconds:", results[settings], flush=True)
    least = min(error for error, _ in results.values())
    return min((seconds, settings) for settings, (error, seconds) in results.items() if error <= 1.05 * least)[1]


def main() -> None:
    for name, case in CASES.items():
        if not wanted(f"to-accuracy/{name}") or (name.startswith("burgers") and "OPLEARN_DATA" not in os.environ):
            continue
        if "--tune" in sys.argv:
            print(name, "is tuned at", tune(case))
            continue
        run = runner(case.problem(), *case.tuned[:3])
        error, seconds = np.median([run(case.tuned.rate, seed) for seed in range(SEEDS)], axis=0)
        report(f"to-accuracy/{name}", "JAX", 1e6 * seconds, error=error)
        if name in LIKE_DEFAULTS:
            report(f"to-accuracy/{LIKE_DEFAULTS[name]}", "JAX", 1e6 * seconds, error=error)


if __name__ == "__main__":
    main()
