"""The layers of the FNO and the LNO in PyTorch, on fields of batch x one or two axes x channels."""

import math

import torch
from torch import Tensor, nn


class Fourier(nn.Module):
    """By the FFT of the field, padded with zeros by an eighth."""

    def __init__(self, grid: list[int], channels: int, modes: int) -> None:
        super().__init__()
        self.modes = modes
        count = modes if len(grid) == 1 else 2 * modes * modes
        self.weights = nn.Parameter((2 * torch.rand(count, channels, channels, 2) - 1) / channels**0.5)

    def mix(self, low: Tensor) -> Tensor:
        by_mode = low.flatten(1, -2).transpose(0, 1)
        return torch.bmm(by_mode, torch.view_as_complex(self.weights)).transpose(0, 1).reshape(low.shape)

    def forward(self, field: Tensor) -> Tensor:
        batch, *grid, channels = field.shape
        padded, m = [size + size // 8 for size in grid], self.modes
        if len(grid) == 1:
            mixed = self.mix(torch.fft.rfft(field, padded[0], dim=1)[:, :m])
            result: Tensor = torch.fft.irfft(mixed, padded[0], dim=1)[:, : grid[0]]
            return result
        spectrum = torch.fft.rfft2(field, s=padded, dim=(1, 2))
        top, bottom = self.mix(torch.cat([spectrum[:, :m, :m], spectrum[:, -m:, :m]], dim=1)).chunk(2, dim=1)
        spectrum = torch.cat([top, top.new_zeros(batch, padded[0] - 2 * m, m, channels), bottom], dim=1)
        result = torch.fft.irfft2(spectrum, s=padded, dim=(1, 2))[:, : grid[0], : grid[1]]
        return result


def waves(frequencies: Tensor, points: int, period: float) -> Tensor:
    """Frequencies x points of a unitary transform."""
    return torch.exp(-2j * math.pi * frequencies[:, None] * torch.arange(points) / period) / math.sqrt(period)


class TruncatedFourier(Fourier):
    """By matrix products that give the kept frequencies alone, as oplearn does it."""

    def __init__(self, grid: list[int], channels: int, modes: int) -> None:
        super().__init__(grid, channels, modes)
        inner = waves(torch.arange(modes), grid[-1], 1.125 * grid[-1])
        self.inner = torch.cat([inner.real, inner.imag])
        self.outer = waves(torch.arange(-modes, modes), grid[0], 1.125 * grid[0])

    def forward(self, field: Tensor) -> Tensor:
        lines = torch.complex(*(self.inner @ field).chunk(2, dim=-2))
        if field.dim() == 3:
            lines = self.mix(lines)
        else:
            mixed = self.mix((self.outer @ lines.flatten(2)).unflatten(2, lines.shape[2:]))
            lines = (self.outer.mH @ mixed.flatten(2)).reshape(lines.shape)
        return self.inner.T @ torch.cat([lines.real, lines.imag], dim=-2)


class Laplace(nn.Module):
    """As in include/oplearn/nn/laplace_layer.hpp, an axis at a time. In einsum, b is the batch, i and o are channels,
    p and q poles, m and n frequencies, and s and t points."""

    def __init__(self, grid: list[int], channels: int, poles: int, modes: int) -> None:
        super().__init__()
        self.grid = grid
        self.frequencies = torch.arange(-modes, modes)
        self.waves = [waves(self.frequencies, size, size) for size in grid]
        self.poles = nn.Parameter(2 * torch.rand(len(grid), 2, channels, channels, poles, 1) - 1)
        self.residues = nn.Parameter(torch.randn(channels, channels, *[poles] * len(grid), 2) / (channels * poles))
        self.kept: tuple[list[Tensor], list[Tensor], Tensor] | None = None

    def tables(self) -> tuple[list[Tensor], list[Tensor], Tensor]:
        poles = torch.complex(-self.poles[:, 0].exp(), self.poles[:, 1])
        r = [1 / (1j * self.frequencies - mu) for mu in poles]
        e = [torch.exp(mu * (2 * math.pi / n * torch.arange(n))) / math.sqrt(n) for mu, n in zip(poles, self.grid)]
        residues = torch.view_as_complex(self.residues)
        return r, e, (residues[..., None] * r[0]).sum(2) if len(r) == 1 else r[0].mT @ residues @ r[1]

    def forward(self, field: Tensor) -> Tensor:
        if self.training or self.kept is None:
            self.kept = self.tables()
        r, e, transfer = self.kept
        residues = torch.view_as_complex(self.residues)
        if len(r) == 1:
            spectrum = torch.fft.fft(field, dim=1, norm="ortho")[:, self.frequencies]
            steady = field.new_zeros(field.shape, dtype=torch.cfloat)
            steady[:, self.frequencies] = torch.einsum("bmi,iom->bmo", spectrum, transfer)
            amplitudes = residues * torch.einsum("bmi,iopm->biop", spectrum, r[0])
            transient = torch.einsum("biop,iopt->bto", amplitudes, e[0])
            result: Tensor = (torch.fft.ifft(steady, dim=1, norm="ortho") - transient).real
            return result
        normalised = nn.functional.instance_norm(field.movedim(-1, 1))
        spectrum = self.waves[0] @ normalised.cfloat() @ self.waves[1].T
        steady = self.waves[0].mH @ torch.einsum("bimn,iomn->bomn", spectrum, transfer) @ self.waves[1].conj()
        halfway = torch.einsum("bimn,iopm->biopn", spectrum, r[0])
        amplitudes = residues * torch.einsum("biopn,ioqn->biopq", halfway, r[1])
        transient = torch.einsum("biopt,iops->bost", torch.einsum("biopq,ioqt->biopt", amplitudes, e[1]), e[0])
        return nn.functional.instance_norm((steady + transient).real).movedim(1, -1)
