"""Measure the peak memory of the largest jobs, and their time beside that of a tenth of the data. There is no peer."""

import os
import subprocess
import tempfile
import time
from pathlib import Path

from sample_files import write_arrays, write_log
from timing import report, wanted

PROGRAMS = Path(os.environ.get("OPLEARN_PROGRAMS", "build/release/bin")).resolve()
ROWS, CHANNELS, FUNCTIONS, POINTS = 10_000_000, 3, 1000, 100_000
LOG_BYTES, ARRAY_BYTES = 8 * ROWS * CHANNELS, 8 * FUNCTIONS * POINTS
LOG = "log.csv --outputs y --inputs u,w --horizon 3"
ARRAYS = "--inputs inputs.npy --outputs outputs.npy --queries queries.npy"
LIBRARY = "oplearn_speed --benchmark_min_time=0 --benchmark_filter=memory/"
# The bytes of the values, and the command. The first job of each kind of model leaves its file for the others.
JOBS = {
    "log-library": (LOG_BYTES, f"{LIBRARY}log"),
    "log-fit": (LOG_BYTES, f"oplearn fit {LOG} -o log.model"),
    "log-fit-encoding": (LOG_BYTES, f"oplearn fit {LOG} --encoding cp1252 -o log.model"),
    "log-evaluate": (LOG_BYTES, "oplearn evaluate log.model log.csv"),
    "log-predict": (LOG_BYTES, "oplearn predict log.model log.csv -o /dev/null"),
    "rbon-library-float": (ARRAY_BYTES // 2, f"{LIBRARY}rbon-float"),
    "rbon-fit": (ARRAY_BYTES, f"oplearn fit {ARRAYS} -o rbon.model"),
    "rbon-predict": (ARRAY_BYTES, "oplearn predict rbon.model --inputs inputs.npy -o /dev/null"),
    "deeponet-library-float": (ARRAY_BYTES // 2, f"{LIBRARY}deeponet-float"),
    "deeponet-fit": (ARRAY_BYTES, f"oplearn fit {ARRAYS} --model deeponet -o deeponet.model"),
    "deeponet-predict": (ARRAY_BYTES, "oplearn predict deeponet.model --inputs inputs.npy -o /dev/null"),
    "mlp-fit": (ARRAY_BYTES, f"oplearn fit {ARRAYS} --model mlp -o mlp.model"),
    "linear-fit": (ARRAY_BYTES, f"oplearn fit {ARRAYS} --model linear -o linear.model"),
    # These would train for hours, and they hold all that they need from their first steps on.
    **{
        f"{kind}-fit-2-steps": (ARRAY_BYTES, f"oplearn fit {ARRAYS} --model {kind} --iterations 2 -o {kind}.model")
        for kind in ("fno", "lno", "lstm")
    },
}


def run(command: str, folder: Path) -> tuple[float, int]:
    """Microseconds, and the peak of resident bytes."""
    program, *arguments = command.split()
    start = time.perf_counter()
    with subprocess.Popen(
        [PROGRAMS / program, *arguments], cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    ) as process:
        _, status, usage = os.wait4(process.pid, 0)
        if status != 0:
            raise RuntimeError(f"{command} failed: {process.communicate()[1]}")
    return (time.perf_counter() - start) * 1e6, usage.ru_maxrss * 1024


def run_jobs(names: list[str], divisor: int) -> list[tuple[float, int]]:
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        write_log(folder / "log.csv", ROWS // divisor)
        write_arrays(folder, FUNCTIONS, POINTS // divisor, noise=0.01)
        results = [run(JOBS[name][1], folder) for name in names]
        # A short job runs twice, as a virtual machine can take longer over the first use of a page than the job does.
        return [min(r, run(JOBS[n][1], folder)) if r[0] < 2e6 else r for n, r in zip(names, results, strict=True)]


if __name__ == "__main__":
    kinds = {name.split("-")[0] for name in JOBS if wanted(f"memory/{name}")}
    if names := [name for name in JOBS if name.split("-")[0] in kinds]:
        for name, (tenth_us, _), (us, peak) in zip(names, run_jobs(names, 10), run_jobs(names, 1), strict=True):
            report(f"memory/{name}", "oplearn", us, tenth_us=tenth_us, bytes=JOBS[name][0], peak_bytes=peak)
