"""The learned solvers against their baselines, on networks and seeds that no training has seen.

Give `foresight`, `foresight-everywhere`, `pg-cnn` or `rl-pareto` to print that part alone. Figures are means, with 95%
intervals, and none depends on timing.
"""

import sys
import tempfile
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np

import nfvopt
from nfvopt.instances.generators import generate
from nfvopt.instances.topologies.named import named_topology, topohub_names
from nfvopt.learned.training.recipe import load_recipe
from nfvopt.learned.training.session import train
from nfvopt.studies.statistics import interval

NETWORKS = "abilene", "nsfnet", "usnet", "bics"
BATCHES = (30, 200, 20_000), (100, 60, 40_000), (300, 10, 40_000)  # requests, seeds, iterations of `lns`


def solve_all(instances, name, **options):
    solver = nfvopt.get_solver(name, **options)
    return [solver.solve(instance) for instance in instances]


def column(results, figure):
    return np.array([getattr(result.metrics, figure) for result in results], float)


def acceptance(results):
    return 100 * column(results, "served") / len(results[0].instance.requests)


def per_served(results, figure):
    return column(results, figure) / np.maximum(column(results, "served"), 1)


def mean(values, digits=1):
    centre, half, _ = interval(values)
    return f"{centre:.{digits}f} ± {half:.{digits}f}"


def percent(parts, wholes):
    """The ratio of two paired means, with its interval by the delta method."""
    ratio = parts.mean() / wholes.mean()
    return f"{100 * ratio:.0f}% ± {100 * interval(parts - ratio * wholes)[1] / abs(wholes.mean()):.0f}"


def heading(*names, text=2):
    print()
    row(*names)
    row(*["---"] * text, *["---:"] * (len(names) - text))


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def against_hindsight(label, instances, iterations):
    runs = (
        solve_all(instances, "myopic"),
        solve_all(instances, "foresight"),
        solve_all(instances, "lns", workers=1, iterations=iterations),
    )
    for figure in "served", "objective":
        myopic, ours, best = (column(results, figure) for results in runs)
        # Where hindsight serves many more, the count decides, and its cost is that of other requests.
        overloaded = column(runs[2], "served").mean() > 1.05 * column(runs[0], "served").mean()
        closed = percent(ours - myopic, best - myopic) if overloaded == (figure == "served") else ""
        measure, digits = ("served", 1) if figure == "served" else ("cost", 0)
        row(label, measure, *(mean(values, digits) for values in (myopic, ours, best)), closed)


def foresight_everywhere():
    """One instance on each real network of 10 to 60 nodes that the recipe leaves out."""
    trained_on = {name for group in load_recipe("foresight").instances for name in group.topologies}
    others = [name for name in topohub_names() if name.startswith(("sndlib/", "topozoo/")) and name not in trained_on]
    others = [name for name in others if 10 <= len(named_topology(name).nodes) <= 60]
    heading("batch", "measure", "`myopic`", "`foresight`", "`lns`", "distance closed")
    for requests, _, iterations in BATCHES:
        instances = [generate("sharing", name, requests, 5000 + number) for number, name in enumerate(others)]
        against_hindsight(f"{len(others)} networks, {requests}", instances, iterations)


def foresight():
    heading("batch", "measure", "`myopic`", "`foresight`", "`lns`", "distance closed")
    for (requests, seeds, iterations), topology in product(BATCHES, NETWORKS):
        instances = [generate("sharing", topology, requests, seed) for seed in range(seeds)]
        against_hindsight(f"{topology}, {requests}", instances, iterations)

    heading("instances", "measure", "`myopic`", "`foresight`", "difference")
    cases = {
        "1,000 timed, 30 at once": (1000, {"arrival_rate": 30}),
        "1,000 timed, 100 at once": (1000, {"arrival_rate": 100}),
        "100 for profit": (100, {"objective": "profit", "revenue_per_vnf": 1}),
    }
    for label, (requests, parameters) in cases.items():
        for topology in NETWORKS:
            instances = [generate("sharing", topology, requests, seed, **parameters) for seed in range(10)]
            runs, objective = (
                (solve_all(instances, "myopic"), solve_all(instances, "foresight")),
                instances[0].objective,
            )
            for figure, measure in [("served", "served")] * (objective == "cost") + [("objective", objective)]:
                myopic, ours = (column(results, figure) for results in runs)
                row(f"{topology}, {label}", measure, *(mean(values, 0) for values in (myopic, ours, ours - myopic)))


def pg_cnn():
    heading("instances", "solver", "accepted %", "cost per served request", "`pg-cnn` is cheaper by")
    rivals = {
        "`viterbi`": ("viterbi", {}),
        "`viterbi`, no split": ("viterbi", {"split_delay": False}),
        "`myopic`": ("myopic", {}),
    }
    for topology, requests in ("abilene", 100), ("bics", 30), ("random-80", 200):
        instances = [generate("sharing", topology, requests, seed) for seed in range(20)]
        ours, label = solve_all(instances, "pg-cnn"), f"{topology}, {requests}"
        row(label, "`pg-cnn`", mean(acceptance(ours)), mean(per_served(ours, "objective")), "")
        for rival, (name, options) in rivals.items():
            results = solve_all(instances, name, **options)
            costs = per_served(results, "objective")
            row(
                "", rival, mean(acceptance(results)), mean(costs), percent(costs - per_served(ours, "objective"), costs)
            )


def rl_pareto():
    heading("instances", "solver", "accepted %", "buffer, Mb a request", "fallback tried %", "fallback served %")
    with tempfile.TemporaryDirectory() as folder:
        train(replace(load_recipe("rl-pareto"), epochs=0), folder, instances=[generate("parallel", "random-5", 1)])
        solvers = {
            "`rl-pareto`": ("rl-pareto", {}),
            "… without fallback": ("rl-pareto", {"fallback": False}),
            "… untrained": ("rl-pareto", {"weights": Path(folder) / "weights.safetensors"}),
            **{f"`{name}`": (name, {}) for name in ("ppo", "dqn", "sipa", "myopic")},
        }
        for chains, parameters in (
            ("chains of 4–8", {}),
            ("chains of 8, 4 branches", {"chain_length": 8, "branches": 4}),
        ):
            for topology in "nsfnet", "usnet":
                instances = [generate("parallel", topology, 50, seed, alpha=1.2, **parameters) for seed in range(20)]
                for position, (label, (name, options)) in enumerate(solvers.items()):
                    results = solve_all(instances, name, **options)
                    falls_back = name == "rl-pareto" and options.get("fallback", True)
                    shares = (
                        mean([2 * result.details[key] for result in results]) if falls_back else ""
                        for key in ("fallbacks", "served_by_fallback")
                    )
                    case = "" if position else f"{topology}, {chains}"
                    row(case, label, mean(acceptance(results)), mean(per_served(results, "buffer")), *shares)


TABLES = {
    "foresight": foresight,
    "foresight-everywhere": foresight_everywhere,
    "pg-cnn": pg_cnn,
    "rl-pareto": rl_pareto,
}

if __name__ == "__main__":
    for table in sys.argv[1:] or TABLES:
        TABLES[table]()
