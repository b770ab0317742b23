"""Time PyTorch on the networks of benchmarks/speed/baselines.cpp: an Adam step, and a prediction for the same batch.

Each time is the better of one thread and two, in float32 with fused Adam. Whatever depends on the weights alone is
left out of a prediction's time.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial

import torch
from spectral_layers import Fourier, Laplace, TruncatedFourier
from timing import microseconds, report, wanted
from torch import Tensor, nn

Workload = tuple[list[nn.Module], list[Tensor]]  # forms of one network, and its inputs


def mlp(batch: int, widths: list[int]) -> Workload:
    layers = [part for a, b in zip(widths, widths[1:]) for part in (nn.Linear(a, b), nn.GELU())]
    return [nn.Sequential(*layers[:-1])], [torch.randn(batch, widths[0])]


class Rnn(nn.Module):
    """A step reads the state and two samples of the inputs. The inputs' part is one product for all steps."""

    def __init__(self, states: int, inputs: int, width: int) -> None:
        super().__init__()
        self.of_inputs = nn.Linear(2 * inputs, width)
        self.of_state = nn.Parameter(torch.randn(states, width) / math.sqrt(states))
        self.last = nn.Linear(width, states)

    def forward(self, state: Tensor, inputs: Tensor) -> Tensor:
        path = []
        for drive in self.of_inputs(torch.cat([inputs[:-1], inputs[1:]], dim=-1)):
            state = self.last(torch.addmm(drive, state, self.of_state).tanh_())
            path.append(state)
        return torch.stack(path)[..., 0]


class Lstm(nn.Module):
    def __init__(self, states: int, inputs: int, width: int) -> None:
        super().__init__()
        self.cells = nn.LSTM(2 * states + inputs, width)
        self.cells.bias_hh_l0.requires_grad_(False)  # it repeats the other bias
        self.head = nn.Linear(width, 1)

    def forward(self, sequence: Tensor) -> Tensor:
        outputs: Tensor = self.head(self.cells(sequence)[0][1:])
        return outputs


def rnn(batch: int, horizon: int, states: int, inputs: int, width: int) -> Workload:
    return [Rnn(states, inputs, width)], [torch.randn(batch, states), torch.randn(horizon + 1, batch, inputs)]


def lstm(batch: int, horizon: int, states: int, inputs: int, width: int) -> Workload:
    return [Lstm(states, inputs, width)], [torch.randn(horizon + 1, batch, 2 * states + inputs)]


class Sine(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return x.sin()


class FieldNetwork(nn.Module):
    """On fields of batch x grid x channels. The first has a value and its coordinates at each point."""

    def __init__(self, axes: int, channels: int, links: Sequence[nn.Module], head: int, activation: nn.Module) -> None:
        super().__init__()
        self.lift = nn.Linear(1 + axes, channels)
        self.links = nn.ModuleList(links)
        self.pointwise = nn.ModuleList(nn.Linear(channels, channels) for _ in links)
        self.activation = activation
        self.head = nn.Sequential(nn.Linear(channels, head), activation, nn.Linear(head, 1))

    def forward(self, features: Tensor) -> Tensor:
        field = self.lift(features)
        for index, (link, pointwise) in enumerate(zip(self.links, self.pointwise)):
            if index > 0:
                field = self.activation(field)
            field = link(field) + pointwise(field)
        outputs: Tensor = self.head(field)[..., 0]
        return outputs


def fno(batch: int, grid: list[int], channels: int, modes: int) -> Workload:
    forms: list[nn.Module] = [
        FieldNetwork(len(grid), channels, [link(grid, channels, modes) for _ in range(4)], 2 * channels, nn.GELU())
        for link in (Fourier, TruncatedFourier)
    ]
    return forms, [torch.randn(batch, *grid, 1 + len(grid))]


def lno(batch: int, grid: list[int], channels: int, poles: int, modes: int, head: int) -> Workload:
    network = FieldNetwork(len(grid), channels, [Laplace(grid, channels, poles, modes)], head, Sine())
    return [network], [torch.randn(batch, *grid, 1 + len(grid))]


SEQUENCES = {"small": (1, 5, 1, 2, 13), "usual": (128, 23, 2, 3, 19), "large": (100, 97, 3, 5, 43)}
WORKLOADS: dict[str, Callable[[], Workload]] = {
    "mlp-small": lambda: mlp(1, [37, 23, 11]),
    "mlp-usual": lambda: mlp(32, [101, 250, 250, 257]),
    "mlp-large": lambda: mlp(100, [301, 450, 450, 701]),
    **{f"{kind.__name__}-{size}": partial(kind, *SEQUENCES[size]) for kind in (rnn, lstm) for size in SEQUENCES},
    "fno-small": lambda: fno(1, [61], 11, 7),
    "fno-usual": lambda: fno(8, [421], 16, 16),
    "fno-large": lambda: fno(8, [53, 59], 21, 7),
    "lno-small": lambda: lno(1, [61], 5, 3, 9, 33),
    "lno-usual": lambda: lno(8, [421], 8, 4, 128, 128),
    "lno-large": lambda: lno(8, [53, 59], 11, 4, 13, 128),
}


def on_best_threads(call: Callable[[], object]) -> float:
    timings = []
    for threads in (1, 2):
        torch.set_num_threads(threads)
        timings.append(microseconds(call))
    return min(timings)


def adam_step(network: nn.Module, inputs: list[Tensor]) -> float:
    target = torch.randn_like(network.train()(*inputs))
    adam = torch.optim.Adam(network.parameters(), fused=True)

    def step() -> None:
        adam.zero_grad()
        torch.autograd.backward(nn.functional.mse_loss(network(*inputs), target))
        adam.step()

    return on_best_threads(step)


def predict(network: nn.Module, inputs: list[Tensor]) -> float:
    network.eval()
    with torch.inference_mode():
        return on_best_threads(lambda: network(*inputs))


def main() -> None:
    torch.set_flush_denormal(True)
    for task, measure in (("adam-step", adam_step), ("predict", predict)):
        for name, make in WORKLOADS.items():
            if wanted(f"{task}/{name}"):
                forms, inputs = make()
                count = sum(values.numel() for values in forms[0].parameters() if values.requires_grad)
                report(f"{task}/{name}", "PyTorch", min(measure(form, inputs) for form in forms), parameters=count)


if __name__ == "__main__":
    main()
