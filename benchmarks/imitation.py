"""Another way to train `foresight`: imitate hindsight, where the shipped weights come from evolution strategies.

`lns` solves training instances, and its plans are replayed in order of arrival. From the state at each arrival, the
network learns the odds that a channel will end up full and that an idle node will stay idle. Those become its prices.
"""

import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

import nfvopt
from benchmarks.learned import column, heading, mean, row, solve_all
from nfvopt.engine.state import State
from nfvopt.instances.generators import generate
from nfvopt.learned.foresight import network
from nfvopt.learned.foresight.history import new_history
from nfvopt.learned.foresight.pricing import decide, new_desk
from nfvopt.learned.training.recipe import load_recipe
from nfvopt.learned.weights import read_weights, shipped, write_arrays

PARTS = (network.CHANNEL_START, network.CHANNEL_INPUTS), (network.NODE_START, network.NODE_INPUTS)


def lessons(instance, weights):
    """For channels and for idle nodes: rows of the inputs, then the outcome with hindsight."""
    state, final = State(instance), State(instance)
    plans = state.plans_of(nfvopt.get_solver("lns", workers=1, iterations=10_000).solve(instance).solution)
    for request, plan in plans.items():
        final.reserve(request, plan)
    full, stays_idle = final.ledger.traffic > 0.95 * final.problem.bandwidth, final.ledger.replica_count == 0
    history, desk = new_history(state), new_desk(state.problem, state.delays)
    channels, nodes = [], []
    for request in state.arrivals():
        decide(state.problem, state.ledger, history, desk, weights, request)
        channels.append(np.vstack([desk.tables.channels[: network.CHANNEL_INPUTS], full]).T)
        nodes.append(
            np.vstack([desk.tables.nodes[: network.NODE_INPUTS], stays_idle]).T[state.ledger.replica_count == 0]
        )
        if request in plans:
            state.reserve(request, plans[request])
    return np.vstack(channels), np.vstack(nodes)


def imitate():
    recipe, random = load_recipe("foresight"), np.random.default_rng(0)
    batches = [replace(entry, count=count) for entry, count in zip(recipe.instances, (60, 20, 10), strict=False)]
    first = network.first_weights(random)
    taught = [lessons(instance, first) for instance in replace(recipe, instances=tuple(batches)).generate()]
    weights = torch.tensor(first, requires_grad=True)
    optimizer = torch.optim.Adam([weights], 0.01)
    for _ in range(3000):
        optimizer.zero_grad()
        for part, (start, count) in enumerate(PARTS):
            tables = [taught[index][part] for index in random.integers(len(taught), size=16)]
            rows = torch.tensor(np.vstack([table[random.integers(len(table), size=32)] for table in tables]))
            inputs, middle = rows[:, :-1], start + network.HIDDEN * count
            hidden = (inputs @ weights[start:middle].view(-1, count).T).relu()
            odds = torch.cat([inputs, hidden], dim=1) @ weights[middle : middle + count + network.HIDDEN]
            torch.nn.functional.binary_cross_entropy_with_logits(odds, rows[:, -1]).backward()
        optimizer.step()
    return first, weights.detach().numpy()


def main():
    torch.set_num_threads(1)
    arrays, header = read_weights(shipped("foresight"), "foresight")
    with tempfile.TemporaryDirectory() as folder:
        files = {name: Path(folder) / name for name in ("untrained", "imitation")}
        for file, weights in zip(files.values(), imitate(), strict=True):
            write_arrays(file, arrays | {"cost": weights}, header)
        heading("batch", "measure", *files, "evolution")
        for topology, requests, seeds, figure in [
            ("abilene", 30, 20, "objective"),
            ("bics", 30, 20, "objective"),
            ("abilene", 300, 10, "served"),
            ("bics", 300, 10, "served"),
        ]:
            instances = [generate("sharing", topology, requests, seed) for seed in range(seeds)]
            runs = [solve_all(instances, "foresight", weights=file) for file in (*files.values(), None)]
            measure = "served" if figure == "served" else "cost"
            row(f"{topology}, {requests}", measure, *(mean(column(results, figure), 0) for results in runs))


if __name__ == "__main__":
    main()
