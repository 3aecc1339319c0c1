"""Parallel chains of 8 with 4-6 branches and deadlines of 1.2 × the least delay: against `sipa`, and against `milp`.

usage: python -m benchmarks.parallel [--seeds 10] [--first-seed 1000] [--time-limit 10] [--milp-requests 1]
"""

import argparse
import math
from dataclasses import replace
from statistics import mean, median

import nfvopt
from nfvopt.instances.generators import generate

NETWORKS = "nsfnet", "usnet"
REQUESTS = 50


def quality_rows(network, instances, solvers, time_limit):
    baseline = None
    for name in solvers:
        results = [nfvopt.get_solver(name).solve(instance, time_limit=time_limit) for instance in instances]
        served = sum(result.metrics.served for result in results)
        accepted = 100 * served / (REQUESTS * len(results))
        buffer, delay = (sum(getattr(r.metrics, part) for r in results) / (served or 1) for part in ("buffer", "delay"))
        baseline = baseline or (accepted, buffer)
        saved = f"{100 * (1 - buffer / baseline[1]):.1f}%" if baseline[1] else "-"
        seconds = mean(result.seconds for result in results)
        gain = f"{accepted - baseline[0]:+.1f}"
        yield network, name, f"{accepted:.1f}%", gain, f"{buffer:.2f}", saved, f"{delay:.1f}", f"{seconds:.3f}"


def speed_row(network, instances, count, time_limit):
    """Both place the same single requests on the empty network. A `milp` that runs out of time counts as done."""
    myopic, milp = nfvopt.get_solver("myopic"), nfvopt.get_solver("milp", heuristic_start=False)
    alone = [replace(instance, requests=(request,)) for instance in instances for request in instance.requests[:count]]
    fast = [myopic.solve(instance) for instance in alone]
    slow = [milp.solve(instance, time_limit=time_limit) for instance in alone]
    proven = [(ours, theirs) for ours, theirs in zip(fast, slow, strict=True) if theirs.status == "optimal"]
    agreed = sum(
        math.isclose(ours.metrics.objective, theirs.metrics.objective, rel_tol=1e-6) for ours, theirs in proven
    )
    in_batch = mean(myopic.solve(instance).seconds for instance in instances) / REQUESTS
    ours, theirs = mean(result.seconds for result in fast), mean(result.seconds for result in slow)
    ratio = median(b.seconds / a.seconds for a, b in zip(fast, slow, strict=True))
    milliseconds = (f"{1000 * seconds:.2f}" for seconds in (in_batch, ours, theirs))
    ratios = (f"{value:.0f}×" for value in (theirs / in_batch, theirs / ours, ratio))
    return network, *milliseconds, *ratios, f"{len(proven)} of {len(alone)}", f"{agreed} of {len(proven)}"


def print_table(headings, rows):
    print("| " + " | ".join(headings) + " |\n|" + " --- |" * len(headings))
    for row in rows:
        print("| " + " | ".join(row) + " |", flush=True)
    print()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--first-seed", type=int, default=1000)
    parser.add_argument("--time-limit", type=float, default=10, help="seconds for each batch")
    parser.add_argument("--solvers", default="sipa,myopic,auto", help="the first is the baseline")
    parser.add_argument("--milp-requests", type=int, default=1, help="of each instance; 0 skips the second table")
    parser.add_argument("--milp-time-limit", type=float, default=2, help="seconds for each request")
    parser.add_argument("--cpu", default="20-30", help="of a node")
    arguments = parser.parse_args()
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.seeds)
    settings = {"chain_length": 8, "branches": "4-6", "alpha": 1.2, "cpu": arguments.cpu}
    suites = {name: [generate("parallel", name, REQUESTS, seed, **settings) for seed in seeds] for name in NETWORKS}
    solvers = arguments.solvers.split(",")
    print_table(
        ("network", "solver", "accepted", "points gained", "Mb of buffer", "buffer saved", "delay (ms)", "seconds"),
        (row for suite in suites.items() for row in quality_rows(*suite, solvers, arguments.time_limit)),
    )
    if arguments.milp_requests:
        times = "myopic in a batch (ms a request)", "myopic alone (ms)", "milp alone (ms)"
        ratios = "milp ÷ in a batch", "milp ÷ alone", "its median"
        print_table(
            ("network", *times, *ratios, "milp proved", "same optimum"),
            (speed_row(*suite, arguments.milp_requests, arguments.milp_time_limit) for suite in suites.items()),
        )


if __name__ == "__main__":
    main()
