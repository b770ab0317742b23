"""How every peer is timed, and how it reports."""

import json
import os
import re
import statistics
import sys
import time
from collections.abc import Callable


def microseconds(call: Callable[[], object], calls_inside: int = 1) -> float:
    """The median of five spells of 0.2 s after a warm-up, or of three calls that take longer than a second."""
    start = time.perf_counter()
    call()
    samples = []
    for _ in range(3 if time.perf_counter() - start > 1 else 5):
        count, start = 0, time.perf_counter()
        while time.perf_counter() - start < 0.2:
            call()
            count += 1
        samples.append((time.perf_counter() - start) / count / calls_inside * 1e6)
    return statistics.median(samples)


def wanted(case: str) -> bool:
    """A script's first argument, if any, is a pattern for the cases to time."""
    return len(sys.argv) < 2 or re.search(sys.argv[1], case) is not None


def report(case: str, peer: str, us: float, **details: float | dict[str, float]) -> None:
    """`case` is "task/workload". oplearn_speed has a case of that name, or else `ours` holds oplearn's figures."""
    print(json.dumps({"case": case, "peer": peer, "us": float(f"{us:.4g}")} | details), flush=True)
    if "OPLEARN_TAKE_TURNS" in os.environ:
        input()
