"""CPU time per request of each solver that places one at a time, on networks of about 12, 80 and 315 nodes.

Timed `sharing` instances with chains of three. The time covers all of `search`: building the arrays, shortest paths,
booking, releasing and writing the solution.

usage: python -m benchmarks.per_request [--requests 1000] [--solvers myopic,viterbi]
"""

import argparse
import re
import time
from dataclasses import replace

import nfvopt
from nfvopt.instances.generators import generate
from nfvopt.solvers.online import OnlineSolver
from nfvopt.solvers.registry import solver_class

# With the longest deadline in ms, which grows with the network so that most requests can be served.
NETWORKS = {"sndlib/abilene": 40, "gabriel/75/0": 90, "gabriel/325/0": 180}
SECONDS = 5  # a slow solver is timed on the requests that it gets through in this long


def measure(solver, instance):
    """µs per request, and the share of requests served."""
    solver.prepare(instance)
    started = time.process_time()
    try:
        answer = solver.search(instance, nfvopt.Run().part(SECONDS))
    except nfvopt.UnsupportedError:
        return "refuses"
    spent = time.process_time() - started
    unseen = re.search(r"ended with (\d+) request", " ".join(answer.notes).replace(",", ""))
    tried = len(instance.requests) - (int(unseen[1]) if unseen else 0)
    if not tried:
        return f"over {spent * 1e6:,.0f}"
    return f"{spent * 1e6 / tried:,.0f} ({len(answer.solution.placements) / tried:.0%})"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--requests", type=int, default=1000)
    parser.add_argument("--solvers", help="default: all that place one request at a time")
    arguments = parser.parse_args()
    if arguments.solvers:
        names = arguments.solvers.split(",")
    else:
        names = [name for name in nfvopt.solver_names() if issubclass(solver_class(name), OnlineSolver)]
    instances = [
        generate("sharing", network, arguments.requests, arrival_rate=50, chain_length=3, max_delay=(most / 2, most))
        for network, most in NETWORKS.items()
    ]
    sizes = " | ".join(f"{len(instance.network.nodes)} nodes" for instance in instances)
    print(f"| µs a request (served) | {sizes} |\n| --- |{' ---: |' * len(instances)}")
    for name in names:
        solver = nfvopt.get_solver(name)
        suited = [replace(instance, objective=solver.handles.objectives[0]) for instance in instances]
        print(f"| `{name}` | {' | '.join(measure(solver, instance) for instance in suited)} |", flush=True)


if __name__ == "__main__":
    main()
