"""Time oplearn and its peers in one sitting, and print the tables of docs/results-speed.md.

Each script in benchmarks/peers reports its cases, and oplearn_speed then times those of the same names.
"""

import argparse
import json
import os
import re
import subprocess
import sys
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


Cases = dict[str, list[Timing]]


def output_of(*command: str | Path, **variables: str) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, env=os.environ | variables).stdout


def script_timings(script: str, pattern: str, programs: Path) -> Cases:
    """A script that runs the oplearn command finds it in OPLEARN_PROGRAMS, and reports it as the peer "oplearn"."""
    timings: Cases = {}
    for line in output_of(sys.executable, PEERS / f"{script}.py", pattern, OPLEARN_PROGRAMS=str(programs)).splitlines():
        result = json.loads(line)
        timings.setdefault(result["case"], []).append(Timing(result["us"], result["peer"], result))
    return timings


def our_medians(programs: Path, cases: list[str]) -> dict[str, Timing]:
    if not cases:
        return {}
    pattern = "|".join(f"^{case.replace('+', '[+]')}/real_time$" for case in cases)
    flags = [f"--benchmark_filter={pattern}", "--benchmark_repetitions=5", "--benchmark_min_time=0.15"]
    runs = json.loads(output_of(programs / "oplearn_speed", "--benchmark_format=json", *flags))["benchmarks"]
    return {
        run["run_name"].removesuffix("/real_time"): Timing(
            run["real_time"] * MICROSECONDS[run["time_unit"]], "oplearn", run
        )
        for run in runs
        if run.get("aggregate_name") == "median"
    }


def measure(scripts: list[str], pattern: str, programs: Path) -> Cases:
    """Ours follow each script at once, as the speed of a machine drifts."""
    cases: Cases = {}
    for script in scripts:
        for case, timings in script_timings(script, pattern, programs).items():
            cases.setdefault(case, []).extend(timings)
        untimed = [case for case, timings in cases.items() if all(timing.who != "oplearn" for timing in timings)]
        for case, ours in our_medians(programs, untimed).items():
            cases[case].append(ours)
    return cases


def timing_of(who: str, timings: list[Timing]) -> Timing:
    return next(timing for timing in timings if timing.who == who)


def duration(us: float) -> str:
    value, unit = (us, "us") if us < 999.5 else (us / 1e3, "ms") if us < 999.5e3 else (us / 1e6, "s")
    return f"{value:.3g} {unit}"


def print_table(title: str, rows: list[dict[str, str]]) -> None:
    columns = [name for name in (rows[0] if rows else ()) if any(row[name] for row in rows)]
    if columns:
        lines = [f"| {' | '.join(cells)} |" for cells in [columns, *([row[name] for name in columns] for row in rows)]]
        print(f"## {title}\n", lines[0], "|---" * len(columns) + "|", *lines[1:], "", sep="\n", flush=True)


def ratio_row(case: str, timings: list[Timing]) -> dict[str, str]:
    ours = timing_of("oplearn", timings)
    peer = min((timing for timing in timings if timing is not ours), key=lambda timing: timing.us)
    both = {name: (ours.details[name], peer.details[name]) for name in ours.details.keys() & peer.details.keys()}
    if len(set(both.get("parameters", ()))) > 1:
        raise RuntimeError(f"the networks of {case} differ: they have {both['parameters']} parameters")
    return {
        "Case": f"`{case}`",
        "oplearn": duration(ours.us),
        "Fastest peer": f"{peer.who}, {duration(peer.us)}",
        "Ratio": f"{peer.us / ours.us:.{2 if peer.us < 1.1 * ours.us else 1}f}",
        "Of peak": f"{ours.details['peak_share']:.0%}" if "peak_share" in ours.details else "",
        "Error: ours, theirs": ", ".join(f"{error:.3g}" for error in both.get("error", ())),
    }


def build_rows(cases: Cases, programs: Path, portable: Path) -> list[dict[str, str]]:
    """Training steps in double, and without -march=native."""
    steps = [case for case in cases if re.match("adam-step/(causal|deeponet)", case)]
    in_double = {case: case.replace("/", "-double/") for case in steps}
    doubles = our_medians(programs, list(in_double.values()))
    plain = our_medians(portable, steps if portable.exists() else [])
    return [
        {
            "Case": f"`{case}`",
            "Double": duration(doubles[in_double[case]].us),
            "Over float": f"{doubles[in_double[case]].us / timing_of('oplearn', cases[case]).us:.1f}",
            "Portable": duration(plain[case].us) if plain else "",
            "PyTorch": duration(timing_of("PyTorch", cases[case]).us) if plain else "",
            "Ratio": f"{timing_of('PyTorch', cases[case]).us / plain[case].us:.1f}" if plain else "",
        }
        for case in steps
    ]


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
    parser.add_argument("cases", nargs="?", default="", help="a regular expression for the cases to time")
    arguments = parser.parse_args()
    programs = arguments.programs.resolve()
    for title, scripts in TABLES.items():
        cases = measure(scripts, arguments.cases, programs)
        print_table(title, [ratio_row(case, timings) for case, timings in cases.items()])
        print_table("Double, and a portable build", build_rows(cases, programs, arguments.portable.resolve()))
    jobs = script_timings("memory", arguments.cases, programs)
    print_table("Memory", [memory_row(case, job) for case, (job,) in jobs.items()])


if __name__ == "__main__":
    main()
