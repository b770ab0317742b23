"""Time fits by the oplearn command while another program keeps a core busy: with all threads, and with one."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from command import oplearn
from sample_files import write_arrays, write_log
from timing import report, wanted

LOG = "log.csv --outputs y --inputs u,w --horizon 7"
ARRAYS = "--inputs inputs.npy --outputs outputs.npy --queries queries.npy"
FITS = {
    "causal-default": f"{LOG} --iterations 300",
    "causal-paper": f"{LOG} --paper",
    "deeponet": f"{ARRAYS} --model deeponet --iterations 1000",
    "fno": f"{ARRAYS} --model fno --iterations 300",
    "rbon": ARRAYS,
}


def seconds(arguments: str) -> float:
    start = time.perf_counter()
    oplearn(f"fit {arguments} -o model")
    return time.perf_counter() - start


def main() -> None:
    write_log(Path("log.csv"), 3001)
    write_arrays(Path(), 499, 211)
    for name, arguments in FITS.items():
        if wanted(case := f"busy-core/{name}"):
            pairs = [(seconds(arguments), seconds(f"{arguments} --threads 1")) for _ in range(15)]
            all_threads, one_thread = (1e6 * statistics.median(times) for times in zip(*pairs))
            report(case, "oplearn, one thread", one_thread, ours={"us": all_threads})


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, subprocess.Popen([sys.executable, "-c", "while True: pass"]) as other:
        os.chdir(folder)
        try:
            main()
        finally:
            other.kill()
