"""Time the matrix products of benchmarks/speed/product.cpp in PyTorch and NumPy, on one core, in float32."""

import numpy as np
import torch
from threadpoolctl import threadpool_limits
from timing import microseconds, report, wanted


def measure(rows: int, depth: int, cols: int) -> None:
    case = f"product/{rows}x{depth}x{cols}"
    if not wanted(case):
        return
    left, right, result = torch.randn(rows, depth), torch.randn(depth, cols), torch.empty(rows, cols)
    report(case, "PyTorch", microseconds(lambda: torch.mm(left, right, out=result)))
    a, b, c = left.numpy(), right.numpy(), result.numpy()
    report(case, "NumPy", microseconds(lambda: np.dot(a, b, out=c)))


if __name__ == "__main__":
    torch.set_num_threads(1)
    with threadpool_limits(1):
        for sizes in ((31, 19, 43), (64, 128, 128), (101, 301, 450), (997, 1024, 1024)):
            measure(*sizes)
