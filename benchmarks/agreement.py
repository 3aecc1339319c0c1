"""Do the exact solvers prove the value that plain enumeration finds, on the examples and on tiny random instances?

usage: python -m benchmarks.agreement [--solvers milp,cpsat,auto] [--seeds 240] [--first 0]
"""

import argparse
import math
import sys
import time

import nfvopt
from tests.support import examples
from tests.support.enumeration import optimum
from tests.support.tiny import tiny_instance


def disagreement(result, served, objective):
    """How a result falls short of proving this optimum; None if it does not."""
    metrics = result.metrics
    same_count = metrics.served == served or result.instance.objective == "profit"
    if same_count and math.isclose(metrics.objective, objective, rel_tol=1e-6, abs_tol=1e-9):
        return None if result.status == "optimal" else f"found it, but proved only {result.bound}"
    return f"{result.status} with {metrics.served} served at {metrics.objective}, not {served} at {objective}"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--solvers", default="milp,cpsat,auto")
    parser.add_argument("--seeds", type=int, default=240)
    parser.add_argument("--first", type=int, default=0)
    arguments = parser.parse_args()
    seeds = range(arguments.first, arguments.first + arguments.seeds)
    instances = [*map(examples.instance, examples.NAMES), *map(tiny_instance, seeds)]
    optima = [optimum(instance) for instance in instances]
    print("| solver | instances | proved the enumerated optimum | CPU seconds |\n| --- | ---: | ---: | ---: |")
    failures = []
    for name in arguments.solvers.split(","):
        solver, started, agreed = nfvopt.get_solver(name), time.process_time(), 0
        for instance, best in zip(instances, optima, strict=True):
            if fault := disagreement(solver.solve(instance, time_limit=30), *best):
                failures.append(f"{name} on {instance.name}: {fault}")
            else:
                agreed += 1
        print(f"| {name} | {len(instances)} | {agreed} | {time.process_time() - started:.1f} |", flush=True)
    sys.exit("\n".join(failures) or 0)


if __name__ == "__main__":
    main()
