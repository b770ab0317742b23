"""Time Adam steps and single forecasts of the benchmark networks in PyTorch, JAX and ONNX Runtime.

Each peer gets its fastest ordinary form: per-step branches as one batched product, the trunk
evaluated once per query, fused Adam, and the whole JAX loop inside one compiled scan.
All in float32.
"""

import io
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import onnxruntime
import optax
import torch
from timing import microseconds, report, wanted

Layers = list[tuple[Any, Any]]
rng = np.random.default_rng(0)


def normal(*shape: int) -> np.ndarray:
    return rng.standard_normal(shape).astype(np.float32)


def layers(widths: list[int], stack: tuple[int, ...] = ()) -> Layers:
    return [(normal(*stack, a, b) / np.float32(a**0.5), 0.1 * normal(*stack, 1, b)) for a, b in zip(widths, widths[1:])]


def mlp(xp: Any, net: Layers, x: Any, activation: Callable[[Any], Any] | None = None) -> Any:
    for weight, bias in net[:-1]:
        x = (activation or xp.tanh)(x @ weight + bias)
    return x @ net[-1][0] + net[-1][1]


@dataclass
class Workload:
    nets: list[Layers]
    forward: Callable[..., Any]  # (xp, nets, constants, *inputs)
    constants: list[np.ndarray]
    inputs: Callable[[int], list[np.ndarray]]
    target: np.ndarray


def causal(batch: int, horizon: int, states: int, inputs: int, width: int, q: int, depth: int = 2) -> Workload:
    steps, p = horizon + 1, (horizon + 1) * q
    times = np.arange(1, steps, dtype=np.float32)[:, None] / horizon
    gates = np.repeat(np.arange(1, steps)[:, None] >= np.arange(steps), q, axis=1)

    def forward(xp: Any, nets: list[Layers], constants: list[Any], x0: Any, u: Any) -> Any:
        root, branches, trunk = nets
        c = xp.moveaxis(mlp(xp, branches, u), 0, 1).reshape(-1, p)
        return (mlp(xp, root, x0) * c) @ (mlp(xp, trunk, constants[0]) * constants[1]).T

    return Workload(
        [
            layers([states, *[width] * depth, p]),
            layers([inputs, *[width] * depth, q], (steps,)),
            layers([1, *[width] * depth, p]),
        ],
        forward,
        [times, gates.astype(np.float32)],
        lambda n: [normal(n, states), normal(steps, n, inputs)],
        normal(batch, horizon),
    )


def deeponet(batch: int, queries: int, branch: list[int], trunk: list[int]) -> Workload:
    def forward(xp: Any, nets: list[Layers], constants: list[Any], u: Any) -> Any:
        return mlp(xp, nets[0], u) @ xp.tanh(mlp(xp, nets[1], constants[0])).T

    return Workload(
        [layers(branch), layers(trunk)],
        forward,
        [normal(queries, trunk[0])],
        lambda n: [normal(n, branch[0])],
        normal(batch, queries),
    )


WORKLOADS = {
    "causal-room": causal(batch=128, horizon=4, states=1, inputs=3, width=16, q=8),
    "causal-mpc": causal(batch=256, horizon=24, states=4, inputs=4, width=32, q=8),
    "causal-single": causal(batch=1, horizon=7, states=2, inputs=1, width=13, q=3),
    "causal-long": causal(batch=300, horizon=97, states=3, inputs=5, width=27, q=5),
    "deeponet-single": deeponet(1, 61, [37, 23, 23], [1, 23, 23]),
    "deeponet-odd": deeponet(333, 421, [211, 75, 75, 75], [2, 75, 75, 75]),
    "deeponet-small": deeponet(150, 100, [100, 40, 40], [1, 40, 40]),
    "deeponet-large": deeponet(1000, 1024, [256, 128, 128, 128], [2, 128, 128, 128]),
}


def torch_nets(work: Workload, trainable: bool) -> list[Layers]:
    return [
        [(torch.tensor(w, requires_grad=trainable), torch.tensor(b, requires_grad=trainable)) for w, b in net]
        for net in work.nets
    ]


def torch_step(work: Workload) -> float:
    nets = torch_nets(work, trainable=True)
    constants = [torch.tensor(c) for c in work.constants]
    inputs = [torch.tensor(x) for x in work.inputs(len(work.target))]
    target = torch.tensor(work.target)
    adam = torch.optim.Adam([t for net in nets for layer in net for t in layer], fused=True)

    def step() -> None:
        adam.zero_grad()
        torch.nn.functional.mse_loss(work.forward(torch, nets, constants, *inputs), target).backward()
        adam.step()

    timings = []
    for threads in (1, 2):
        torch.set_num_threads(threads)
        timings.append(microseconds(step))
    return min(timings)


def jax_step(work: Workload, steps: int = 20) -> float:
    adam = optax.adam(1e-3)

    @jax.jit
    def run(state: Any, inputs: Any, target: Any) -> Any:
        def loss(nets: Any) -> Any:
            return jnp.mean((work.forward(jnp, nets, work.constants, *inputs) - target) ** 2)

        def step(state: Any, _: None) -> Any:
            updates, moments = adam.update(jax.grad(loss)(state[0]), state[1])
            return (optax.apply_updates(state[0], updates), moments), None

        return jax.lax.scan(step, state, length=steps)[0]

    arguments = jax.device_put(((work.nets, adam.init(work.nets)), work.inputs(len(work.target)), work.target))
    return microseconds(lambda: jax.block_until_ready(run(*arguments)), steps)


def jax_forecast(work: Workload, with_jacobian: bool) -> float:
    def forecast(*inputs: Any) -> Any:
        return work.forward(jnp, work.nets, work.constants, *inputs)

    inputs = jax.device_put(work.inputs(1))
    jacobian = jax.jacrev(forecast, argnums=tuple(range(len(inputs))))
    run = jax.jit((lambda *x: (forecast(*x), jacobian(*x))) if with_jacobian else forecast)
    return microseconds(lambda: jax.block_until_ready(run(*inputs)))


def onnx_forecast(work: Workload) -> float:
    nets = torch_nets(work, trainable=False)
    constants = [torch.tensor(c) for c in work.constants]

    class Forecast(torch.nn.Module):
        def forward(self, *inputs: torch.Tensor) -> torch.Tensor:
            return work.forward(torch, nets, constants, *inputs)

    inputs, graph = work.inputs(1), io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(Forecast(), tuple(map(torch.tensor, inputs)), graph, dynamo=False)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(graph.getvalue(), options, providers=["CPUExecutionProvider"])
    feed = {port.name: x for port, x in zip(session.get_inputs(), inputs)}
    return microseconds(lambda: session.run(None, feed))


def report_for_both_interfaces(task: str, name: str, peer: str, us: float) -> None:
    """A forecast also stands against oplearn's C interface."""
    report(f"{task}/{name}", peer, us)
    if task.startswith("forecast"):
        report(f"c-{task}/{name}", peer, us)


def main() -> None:
    for name, work in WORKLOADS.items():
        cases: list[tuple[str, str, Callable[[], float]]] = [
            ("adam-step", "PyTorch", lambda: torch_step(work)),
            ("adam-step", "JAX", lambda: jax_step(work)),
            ("forecast", "ONNX Runtime", lambda: onnx_forecast(work)),
            ("forecast", "JAX", lambda: jax_forecast(work, False)),
        ]
        if name.startswith("causal"):
            cases.append(("forecast+jacobian", "JAX", lambda: jax_forecast(work, True)))
        for task, peer, measure in cases:
            if wanted(f"{task}/{name}"):
                report_for_both_interfaces(task, name, peer, measure())


if __name__ == "__main__":
    main()
