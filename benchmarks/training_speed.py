"""Training steps a second, updates included, and the time to place a request, on one core by CPU time.

A step is one choice of the policy; for `foresight`, a whole request. Each recipe runs with its own settings.
"""

import tempfile
import time
from dataclasses import replace

import nfvopt
from nfvopt.instances.generators import generate
from nfvopt.learned.training.recipe import LEARNERS, load_recipe
from nfvopt.learned.training.session import train
from nfvopt.learned.weights import shipped

NODES = 14, 50, 100


def instances_for(solver, nodes, count):
    family = "parallel" if "latency" in nfvopt.get_solver(solver).handles.objectives else "sharing"
    topology = "nsfnet" if nodes == 14 else f"random-{nodes}"
    return [generate(family, topology, 50, seed) for seed in range(count)]


def steps_per_second(solver, nodes):
    """Of one epoch that begins with the shipped weights: an untrained policy would give up early."""
    recipe, stamps = load_recipe(solver), []
    settings = (
        recipe.settings | {"instances_per_epoch": 8} | ({"replay": 4096} if solver in ("rl-pareto", "dqn") else {})
    )
    with tempfile.TemporaryDirectory() as folder:
        curves = train(
            replace(recipe, epochs=2, settings=settings),
            folder,
            instances=instances_for(solver, nodes, 8),
            start=shipped(solver),
            workers=1,
            checkpoint_seconds=float("inf"),
            progress=lambda _: stamps.append(time.process_time()),
        )
    return curves[1]["steps"] / (stamps[1] - stamps[0])  # the first epoch may compile


def milliseconds_per_request(solver, nodes):
    instances, chosen = instances_for(solver, nodes, 4), nfvopt.get_solver(solver)
    chosen.prepare(instances[0])
    started = time.process_time()
    for instance in instances:
        chosen.search(instance, nfvopt.Run())
    return 1000 * (time.process_time() - started) / sum(len(instance.requests) for instance in instances)


def main():
    headings = [f"{measure}, {nodes} nodes" for measure in ("steps/s", "ms a request") for nodes in NODES]
    print("| solver | " + " | ".join(headings) + " |")
    print("| --- |" + " ---: |" * len(headings))
    for solver in LEARNERS:
        speeds = [f"{steps_per_second(solver, nodes):,.0f}" for nodes in NODES]
        times = [f"{milliseconds_per_request(solver, nodes):.2f}" for nodes in NODES]
        print(f"| `{solver}` | " + " | ".join(speeds + times) + " |", flush=True)


if __name__ == "__main__":
    main()
