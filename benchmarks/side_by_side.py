"""Time oplearn and its peers in one sitting, and print the table of ratios.

    micromamba create -y -p ENV -c conda-forge --file benchmarks/peers/packages.txt
    ENV/bin/python benchmarks/side_by_side.py [--program build/release/bin/oplearn_speed] [PEER ...]

A peer is a script in benchmarks/peers that prints a JSON line for each task and workload that it times.
"""

import argparse
import json
import re
import subprocess
import sys
from pathlib import Path

PEERS = Path(__file__).parent / "peers"
MICROSECONDS = {"ns": 1e-3, "us": 1.0, "ms": 1e3, "s": 1e6}


def output_of(*command: str) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def fastest_peers(scripts: list[str]) -> dict[str, tuple[float, str]]:
    """The least microseconds of each case, and whose they are."""
    fastest: dict[str, tuple[float, str]] = {}
    for script in scripts:
        for line in output_of(sys.executable, str(PEERS / f"{script}.py")).splitlines():
            result = json.loads(line)
            case, timing = f"{result['task']}/{result['workload']}", (result["us"], result["peer"])
            fastest[case] = min(timing, fastest.get(case, timing))
    return fastest


def our_medians(program: str, cases: list[str]) -> dict[str, float]:
    pattern = "|".join(f"^{case.replace('+', '[+]')}(/|$)" for case in cases)
    flags = [f"--benchmark_filter={pattern}", "--benchmark_repetitions=5", "--benchmark_min_time=0.2"]
    runs = json.loads(output_of(program, "--benchmark_format=json", *flags))["benchmarks"]
    return {
        re.sub("/real_time$", "", run["run_name"]): run["real_time"] * MICROSECONDS[run["time_unit"]]
        for run in runs
        if run.get("aggregate_name") == "median"
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--program", default="build/release/bin/oplearn_speed")
    parser.add_argument("peers", nargs="*", default=["networks", "casadi_forecast", "rbon", "files"])
    arguments = parser.parse_args()
    peers = fastest_peers(arguments.peers)
    ours = our_medians(arguments.program, list(peers))
    print("| Case | oplearn, us | Fastest peer | Peer, us | Ratio |\n|---|---|---|---|---|")
    for case in sorted(ours.keys() & peers.keys()):
        us, peer = peers[case]
        print(f"| `{case}` | {ours[case]:.4g} | {peer} | {us:.4g} | {us / ours[case]:.1f}x |")


if __name__ == "__main__":
    main()
