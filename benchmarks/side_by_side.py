"""Time oplearn and its peers in one sitting, and print the tables of docs/results-speed.md.

Each script in benchmarks/peers reports its cases. After each, oplearn_speed times the case of the same name, unless the
script has timed the oplearn command itself.
"""

import argparse
import json
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

PEERS = Path(__file__).parent / "peers"
TABLES = {
    "Training steps and forecasts": ["networks", "casadi_forecast"],
    "Time to accuracy": ["accuracy"],
    "Baselines": ["baselines"],
    "The dense kernel": ["products"],
    "Numerics and RBON": ["numerics", "rbon"],
    "Files": ["files"],
    "The command": ["command"],
    "A busy second core": ["busy_core"],
}
MICROSECONDS = {"ns": 1e-3, "us": 1.0, "ms": 1e3, "s": 1e6}


@dataclass(frozen=True)
class Timing:
    us: float
    who: str
    details: dict[str, float]  # such as "error", "parameters" and "peak_share"


@dataclass(frozen=True)
class Pair:
    """Two times that were taken one right after the other, as the speed of a machine drifts."""

    peer: Timing
    ours: Timing

    def ratio(self) -> float:
        return self.peer.us / self.ours.us


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def script_reports(script: str, pattern: str, programs: Path) -> Iterator[tuple[str, list[Timing]]]:
    """Each case that a script reports. The script waits until the next one is asked for."""
    command = [sys.executable, str(PEERS / f"{script}.py"), pattern]
    variables = os.environ | {"OPLEARN_PROGRAMS": str(programs), "OPLEARN_TAKE_TURNS": "1"}
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=variables) as process:
        for line in process.stdout or ():
            result = json.loads(line)
            ours = [Timing(result["ours"]["us"], "oplearn", result["ours"])] if "ours" in result else []
            yield result["case"], [Timing(result["us"], result["peer"], result), *ours]
            print(file=process.stdin, flush=True)
    if process.returncode != 0:
        raise subprocess.CalledProcessError(process.returncode, command)


def our_median(programs: Path, case: str) -> Timing:
    flags = [f"--benchmark_filter=^{case.replace('+', '[+]')}/real_time$", "--benchmark_min_time=0.15"]
    runs = output_of(programs / "oplearn_speed", "--benchmark_format=json", "--benchmark_repetitions=5", *flags)
    run = next(run for run in json.loads(runs)["benchmarks"] if run.get("aggregate_name") == "median")
    return Timing(run["real_time"] * MICROSECONDS[run["time_unit"]], "oplearn", run)


def measure(scripts: list[str], pattern: str, programs: Path, rounds: int) -> dict[str, dict[str, Pair]]:
    """For each case and peer, the round with the median ratio."""
    pairs: dict[str, dict[str, list[Pair]]] = {}
    for script in scripts * rounds:
        for case, (peer, *reported) in script_reports(script, pattern, programs):
            ours = reported[0] if reported else our_median(programs, case)
            pairs.setdefault(case, {}).setdefault(peer.who, []).append(Pair(peer, ours))
    return {
        case: {who: sorted(some, key=Pair.ratio)[(len(some) - 1) // 2] for who, some in peers.items()}
        for case, peers in pairs.items()
    }


def duration(us: float) -> str:
    value, unit = (us, "us") if us < 999.5 else (us / 1e3, "ms") if us < 999.5e3 else (us / 1e6, "s")
    return f"{value:.3g} {unit}"


def print_table(title: str, rows: list[dict[str, str]]) -> None:
    columns = [name for name in (rows[0] if rows else ()) if any(row[name] for row in rows)]
    if columns:
        lines = [f"| {' | '.join(cells)} |" for cells in [columns, *([row[name] for name in columns] for row in rows)]]
        print(f"## {title}\n", lines[0], "|---" * len(columns) + "|", *lines[1:], "", sep="\n", flush=True)


def ratio_row(case: str, pairs: dict[str, Pair]) -> dict[str, str]:
    pair = min(pairs.values(), key=lambda pair: pair.peer.us)
    peer, ours = pair.peer, pair.ours
    both = {name: (ours.details[name], peer.details[name]) for name in ours.details.keys() & peer.details.keys()}
    if len(set(both.get("parameters", ()))) > 1:
        raise RuntimeError(f"the networks of {case} differ: they have {both['parameters']} parameters")
    return {
        "Case": f"`{case}`",
        "oplearn": duration(ours.us),
        "Fastest peer": f"{peer.who}, {duration(peer.us)}",
        "Ratio": f"{pair.ratio():.{2 if pair.ratio() < 1.5 else 1}f}",
        "Of peak": f"{ours.details['peak_share']:.0%}" if "peak_share" in ours.details else "",
        "Error: ours, theirs": ", ".join(f"{error:.3g}" for error in both.get("error", ())),
    }


def build_row(case: str, pytorch: Timing, programs: Path, portable: Path) -> dict[str, str]:
    """A training step in double, and without -march=native."""
    single, double = (our_median(programs, name).us for name in (case, case.replace("/", "-double/")))
    row = {"Case": f"`{case}`", "Double": duration(double), "Over float": f"{double / single:.1f}"}
    if portable.exists():
        plain = our_median(portable, case).us
        row |= {"Portable": duration(plain), "PyTorch": duration(pytorch.us), "Ratio": f"{pytorch.us / plain:.1f}"}
    return row


def memory_row(case: str, job: Timing) -> dict[str, str]:
    return {
        "Job": f"`{case}`",
        "Values": f"{job.details['bytes'] / 1e6:.0f} MB",
        "Peak memory": f"{job.details['peak_bytes'] / 1e6:.0f} MB",
        "Ratio": f"{job.details['peak_bytes'] / job.details['bytes']:.1f}",
        "Time": duration(job.us),
        "With a tenth of the data": duration(job.details["tenth_us"]),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--programs", type=Path, default="build/release/bin", help="the folder of the built programs")
    parser.add_argument("--portable", type=Path, default="build/portable/bin", help="those without -march=native")
    parser.add_argument("--rounds", type=int, default=1, help="times to measure each case; the median ratio is shown")
    parser.add_argument("cases", nargs="?", default="", help="a regular expression for the cases to time")
    arguments = parser.parse_args()
    programs, portable = arguments.programs.resolve(), arguments.portable.resolve()
    for title, scripts in TABLES.items():
        cases = measure(scripts, arguments.cases, programs, arguments.rounds)
        print_table(title, [ratio_row(case, pairs) for case, pairs in cases.items()])
        steps = [case for case in cases if re.match("adam-step/(causal|deeponet)", case)]
        rows = [build_row(case, cases[case]["PyTorch"].peer, programs, portable) for case in steps]
        print_table("Double, and a portable build", rows)
    jobs = script_reports("memory", arguments.cases, programs)
    print_table("Memory", [memory_row(case, job) for case, (job,) in jobs])


if __name__ == "__main__":
    main()
