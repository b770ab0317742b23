"""Time oplearn and its peers in one sitting, and print the table of ratios.

    micromamba create -y -p ENV -c conda-forge --file benchmarks/peers/packages.txt
    ENV/bin/python benchmarks/side_by_side.py [--cases PATTERN] [SCRIPT ...]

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
SCRIPTS = ["networks", "casadi_forecast", "numerics", "rbon", "files", "command", "memory"]
MICROSECONDS = {"ns": 1e-3, "us": 1.0, "ms": 1e3, "s": 1e6}


@dataclass(frozen=True, order=True)
class Timing:
    us: float
    who: str
    peak_share: float = 0


def output_of(*command: str | Path, **variables: str) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, env=os.environ | variables).stdout


def script_timings(script: str, pattern: str, programs: Path) -> dict[str, list[Timing]]:
    """A script that runs the oplearn command finds it in OPLEARN_PROGRAMS, and reports it as the peer "oplearn"."""
    timings: dict[str, list[Timing]] = {}
    for line in output_of(sys.executable, PEERS / f"{script}.py", pattern, OPLEARN_PROGRAMS=str(programs)).splitlines():
        result = json.loads(line)
        timings.setdefault(result["case"], []).append(Timing(result["us"], result["peer"]))
    return timings


def our_medians(programs: Path, cases: list[str]) -> dict[str, Timing]:
    pattern = "|".join(f"^{case.replace('+', '[+]')}/real_time$" for case in cases)
    flags = [f"--benchmark_filter={pattern}", "--benchmark_repetitions=5", "--benchmark_min_time=0.2"]
    runs = json.loads(output_of(programs / "oplearn_speed", "--benchmark_format=json", *flags))["benchmarks"]
    return {
        re.sub("/real_time$", "", run["run_name"]): Timing(
            run["real_time"] * MICROSECONDS[run["time_unit"]], "oplearn", run.get("peak_share", 0)
        )
        for run in runs
        if run.get("aggregate_name") == "median"
    }


def duration(us: float) -> str:
    value, unit = (us, "us") if us < 999.5 else (us / 1e3, "ms") if us < 999.5e3 else (us / 1e6, "s")
    return f"{value:.3g} {unit}"


def row(case: str, timings: list[Timing]) -> str:
    (ours,) = (timing for timing in timings if timing.who == "oplearn")
    peer = min(timing for timing in timings if timing is not ours)
    share = f"{ours.peak_share:.0%}" if ours.peak_share else ""
    return f"| `{case}` | {duration(ours.us)} | {peer.who} | {duration(peer.us)} | {peer.us / ours.us:.1f} | {share} |"


def memory_table(pattern: str, programs: Path) -> str:
    lines = ["| Job | Values | Peak memory | Ratio | Time | With a tenth of the data |\n|---|---|---|---|---|---|"]
    for line in output_of(sys.executable, PEERS / "memory.py", pattern, OPLEARN_PROGRAMS=str(programs)).splitlines():
        job = json.loads(line)
        sizes = (
            f"{job['bytes'] / 1e6:.0f} MB | {job['peak_bytes'] / 1e6:.0f} MB | {job['peak_bytes'] / job['bytes']:.1f}"
        )
        lines.append(f"| `{job['case']}` | {sizes} | {duration(job['us'])} | {duration(job['tenth_us'])} |")
    return "\n".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--programs", type=Path, default="build/release/bin", help="the folder of the built programs")
    parser.add_argument("--cases", default="", help="a regular expression for the cases to time")
    parser.add_argument("scripts", nargs="*", default=SCRIPTS)
    arguments = parser.parse_args()
    programs = arguments.programs.resolve()
    cases: dict[str, list[Timing]] = {}
    for script in (name for name in arguments.scripts if name != "memory"):
        timings = script_timings(script, arguments.cases, programs)
        # Ours follow each script at once, as the speed of a machine drifts.
        untimed = [case for case in timings if case not in cases and all(t.who != "oplearn" for t in timings[case])]
        for case, ours in (our_medians(programs, untimed) if untimed else {}).items():
            timings[case].append(ours)
        for case, found in timings.items():
            cases.setdefault(case, []).extend(found)
    print("| Case | oplearn | Fastest peer | Its time | Ratio | Of peak |\n|---|---|---|---|---|---|")
    print(*(row(case, timings) for case, timings in cases.items()), sep="\n")
    if "memory" in arguments.scripts:
        print(f"\n{memory_table(arguments.cases, programs)}")


if __name__ == "__main__":
    main()
