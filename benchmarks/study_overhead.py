"""How much of a study of 1,000 short runs is spent outside loading and solving.

Each line is one whole `nfvopt study` process on one core, in a new folder. Loading is reading the instances, and each
worker's loading of instance and solver; solving is the calls of `solve`. Everything else is overhead: starting
Python and the worker, passing jobs, storing solutions, the statistics, and the report where there is one.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

import nfvopt
from nfvopt.instances.generators import generate

RUNS, INSTANCES = 1000, 20
SIZES = [("abilene", 30), ("bics", 100), ("bics", 300)]


def timed_study(files: list[Path], out: Path, *options: str) -> tuple[float, pd.DataFrame]:
    command = [sys.executable, "-m", "nfvopt", "study", *files, "--solvers", "myopic", "--out", out, "--cores", "1"]
    started = time.perf_counter()
    subprocess.run([*command, "--seeds", str(RUNS // INSTANCES), *options], check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - started, pd.read_csv(out / "results.csv")


def main() -> None:
    nfvopt.get_solver("myopic").solve(nfvopt.load("abilene-20"))  # compiles, if nothing has yet
    print("| Network, requests | Report | `solve` (ms a run) | Whole study (s) | Overhead (s) | Overhead |")
    print("| --- | --- | ---: | ---: | ---: | ---: |")
    for topology, requests in SIZES:
        with tempfile.TemporaryDirectory() as name:
            files = [Path(name) / f"{seed}.json" for seed in range(INSTANCES)]
            for seed, file in enumerate(files):
                nfvopt.save(generate("sharing", topology, requests, seed), file)
            started = time.perf_counter()
            for file in files:
                nfvopt.load(file)
            reading = time.perf_counter() - started
            for report, options in ("no", ["--no-report"]), ("yes", []):
                whole, runs = timed_study(files, Path(name) / report, *options)
                assert len(runs) == RUNS and set(runs["status"]) == {"feasible"}
                overhead = whole - reading - runs["load_seconds"].sum() - runs["solve_seconds"].sum()
                figures = f"{1000 * runs['solve_seconds'].mean():.1f} | {whole:.1f} | {overhead:.1f}"
                print(f"| {topology}, {requests} | {report} | {figures} | {overhead / whole:.0%} |", flush=True)


if __name__ == "__main__":
    main()
