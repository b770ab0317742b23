"""Time PyTorch to a test error on two public data sets: a DeepONet on the antiderivative, and an FNO on Darcy flow.

The DeepONet is that of DeepXDE's demo. The FNO has the sizes, batches, loss and schedule of oplearn's default,
with the usual FFT, fused Adam and weight decay from the start.
Prints one JSON line per case; the seconds are for training alone, in float32.

    python operators.py DATA_FOLDER [--threads N] [--steps N] [--cases antiderivative darcy]
"""

import argparse
import json
import math
import time
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn


def load(folder: Path, part: str) -> tuple[Tensor, Tensor]:
    inputs, outputs = (np.load(folder / f"{part}_{role}.npy").astype(np.float32) for role in ("inputs", "outputs"))
    return torch.from_numpy(inputs), torch.from_numpy(outputs)


def norms(functions: Tensor) -> Tensor:
    result: Tensor = functions.flatten(1).norm(dim=1)
    return result


def relative_error(truth: Tensor, prediction: Tensor) -> float:
    return float((norms(truth - prediction.detach()) / norms(truth)).mean())


def antiderivative(folder: Path, steps: int) -> dict[str, float]:
    queries = torch.from_numpy(np.load(folder / "queries.npy").astype(np.float32))
    branch = nn.Sequential(nn.Linear(100, 40), nn.ReLU(), nn.Linear(40, 40))
    trunk = nn.Sequential(nn.Linear(1, 40), nn.ReLU(), nn.Linear(40, 40), nn.ReLU())
    bias = nn.Parameter(torch.zeros(()))
    for layer in (*branch, *trunk):
        if isinstance(layer, nn.Linear):
            nn.init.xavier_normal_(layer.weight)
            nn.init.zeros_(layer.bias)

    def network(functions: Tensor) -> Tensor:
        return torch.addmm(bias, branch(functions), trunk(queries).T)

    inputs, outputs = load(folder, "train")
    adam = torch.optim.Adam([*branch.parameters(), *trunk.parameters(), bias], lr=1e-3, fused=True)
    start = time.perf_counter()
    for _ in range(steps or 10_000):
        adam.zero_grad()
        torch.autograd.backward(nn.functional.mse_loss(network(inputs), outputs))
        adam.step()
    seconds = time.perf_counter() - start
    inputs, outputs = load(folder, "test")
    return {"seconds": seconds, "test": relative_error(outputs, network(inputs))}


class Spectral(nn.Module):
    """On fields of batch x rows x columns x channels, which it pads with zeros by an eighth."""

    def __init__(self, channels: int, modes: int) -> None:
        super().__init__()
        self.modes = modes
        self.weights = nn.Parameter((2 * torch.rand(2 * modes * modes, channels, channels, 2) - 1) / channels**0.5)

    def forward(self, field: Tensor) -> Tensor:
        batch, size, _, channels = field.shape
        padded, m = size + size // 8, self.modes
        spectrum = torch.fft.rfft2(field, s=(padded, padded), dim=(1, 2))
        low = torch.cat([spectrum[:, :m, :m], spectrum[:, -m:, :m]], dim=1).reshape(batch, -1, channels)
        mixed = torch.bmm(low.transpose(0, 1), torch.view_as_complex(self.weights)).transpose(0, 1)
        top, bottom = mixed.reshape(batch, 2 * m, m, channels).chunk(2, dim=1)
        spectrum = torch.cat([top, top.new_zeros(batch, padded - 2 * m, m, channels), bottom], dim=1)
        result: Tensor = torch.fft.irfft2(spectrum, s=(padded, padded), dim=(1, 2))[:, :size, :size]
        return result


class Fno(nn.Module):
    def __init__(self, channels: int = 16, modes: int = 6, layers: int = 4) -> None:
        super().__init__()
        self.lift = nn.Linear(3, channels)
        self.spectral = nn.ModuleList(Spectral(channels, modes) for _ in range(layers))
        self.pointwise = nn.ModuleList(nn.Linear(channels, channels) for _ in range(layers))
        self.head = nn.Sequential(nn.Linear(channels, 2 * channels), nn.GELU(), nn.Linear(2 * channels, 1))

    def forward(self, inputs: Tensor) -> Tensor:
        axis = 3.5 * (torch.arange(inputs.shape[1]) / inputs.shape[1] - 0.5)
        field = self.lift(torch.stack([inputs, axis.expand_as(inputs), axis[:, None].expand_as(inputs)], dim=-1))
        for index, (spectral, pointwise) in enumerate(zip(self.spectral, self.pointwise)):
            if index > 0:
                field = nn.functional.gelu(field)
            field = spectral(field) + pointwise(field)
        outputs: Tensor = self.head(field)[..., 0]
        return outputs


def darcy(folder: Path, steps: int, batch: int = 8) -> dict[str, float]:
    inputs, outputs = load(folder, "train")
    (input_scale, input_mean), (output_scale, output_mean) = torch.std_mean(inputs), torch.std_mean(outputs)
    fno = Fno()

    def network(functions: Tensor) -> Tensor:
        scaled: Tensor = fno((functions - input_mean) / input_scale)
        return scaled * output_scale + output_mean

    steps = steps or 1250  # about the fewest that reach errors of 0.093 and 0.12
    adam = torch.optim.Adam(fno.parameters(), lr=1e-2, weight_decay=1e-5, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        adam, lambda step: min(1, 0.1 + step / steps / 0.03) * (0.5 + 0.5 * math.cos(math.pi * step / steps))
    )
    start = time.perf_counter()
    epochs = torch.cat([torch.randperm(len(inputs)) for _ in range(steps * batch // len(inputs) + 1)])
    for rows in epochs.split(batch)[:steps]:
        adam.zero_grad()
        torch.autograd.backward((norms(network(inputs[rows]) - outputs[rows]) / norms(outputs[rows])).square().mean())
        adam.step()
        schedule.step()
    result = {"seconds": time.perf_counter() - start}
    for part in ("test", "test32"):
        test_inputs, test_outputs = load(folder, part)
        result[part] = relative_error(test_outputs, network(test_inputs))
    return result


def main() -> None:
    cases = {"antiderivative": antiderivative, "darcy": darcy}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--steps", type=int, default=0, help="instead of each case's own number")
    parser.add_argument("--cases", nargs="+", choices=cases, default=list(cases))
    arguments = parser.parse_args()
    torch.set_num_threads(arguments.threads)
    for name in arguments.cases:
        torch.manual_seed(0)
        result = cases[name](arguments.data / "operators" / name, arguments.steps)
        print(json.dumps({"case": name, "peer": "pytorch"} | {key: float(f"{x:.4g}") for key, x in result.items()}))


if __name__ == "__main__":
    main()
