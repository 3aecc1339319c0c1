from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import nfvopt
from nfvopt import Group, Instance, Link, Network, Node, Prices, Request, Vnf
from nfvopt.learned.training.recipe import LEARNERS, Generated, Recipe, load_recipe
from nfvopt.learned.weights import read_weights, shipped

pytest.importorskip("torch")
from nfvopt.learned.training.session import train

RECIPES = Path(__file__).parents[2] / "learned"
SMALL = {"instances_per_epoch": 4, "batch": 32, "minibatch": 32, "width": 8, "layers": 1, "replay": 100}


@pytest.fixture(autouse=True)
def no_pictures(request, monkeypatch):
    if "cli" not in request.fixturenames:
        monkeypatch.setattr("nfvopt.learned.training.session.draw_curves", lambda *_: None)


def trained(folder, solver, instance, epochs, **settings):
    train(Recipe(solver=solver, epochs=epochs, settings=settings), folder, instances=[instance], workers=1)
    return nfvopt.get_solver(solver, weights=folder / "weights.safetensors")


def test_foresight_learns_to_decline(tmp_path):
    """Taking the wide request fills the link, where eight narrow ones would fit. The one before it fits nowhere."""
    requests = [Request(f"r{i}", "a", "b", rate, ["f"]) for i, rate in enumerate([1] * 10 + [95, 80] + [10] * 8)]
    network = Network([Node("a", 9, processing_cost=1), Node("b")], [Link("a", "b", 1, 90)])
    instance = Instance(network=network, vnfs=[Vnf("f", 1, 100)], requests=requests)
    assert trained(tmp_path / "before", "foresight", instance, 0).solve(instance).metrics.served == 11
    solver = trained(tmp_path / "after", "foresight", instance, 20, instances_per_epoch=4, noise=0.4, learning_rate=0.1)
    assert solver.solve(instance).metrics.served == 18


@pytest.mark.parametrize("network", ["convolutional", "feed-forward"])
def test_pg_cnn_learns_the_cheap_node(tmp_path, network):
    nodes = [Node(name, 100, processing_cost=price) for name, price in zip("abcd", (3, 2, 4, 1), strict=True)]
    instance = Instance(
        network=Network(nodes, [Link(*pair, 1) for pair in ("ab", "bc", "cd")]),
        vnfs=[Vnf("f", 1, 1, dedicated=True)],
        requests=[Request(f"r{i}", "a", "d", 1, ["f"]) for i in range(16)],
        prices=Prices(revenue_per_vnf=1),
    )
    settings = {"network": network, "nodes": 4, "instances_per_epoch": 4, "batch": 16, "learning_rate": 0.2}
    assert trained(tmp_path / "before", "pg-cnn", instance, 0, **settings).solve(instance).metrics.objective > 16
    assert trained(tmp_path / "after", "pg-cnn", instance, 12, **settings).solve(instance).metrics.objective == 16


@pytest.mark.parametrize("solver", ["rl-pareto", "ppo", "dqn"])
def test_the_transformer_learns_to_avoid_skew(tmp_path, solver):
    """Both functions can run on the way from s to t. Each spur adds a detour, and with it delay and skew."""
    nodes = [Node(name, 99) for name in "xyzm"] + [Node("s"), Node("t")]
    links = [Link("s", "m", 1), Link("m", "t", 1), *(Link("m", spur, 1 + i / 4) for i, spur in enumerate("xyz"))]
    instance = Instance(
        objective="latency",
        network=Network(nodes, links),
        vnfs=[Vnf(name, 1, 1, delay=4, dedicated=True) for name in "fg"],
        requests=[Request(f"r{i}", "s", "t", 1, [Group(["f", "g"], 2)]) for i in range(8)],
    )
    settings = SMALL | {"learning_rate": 0.02}
    assert trained(tmp_path / "before", solver, instance, 0, **settings).solve(instance).metrics.objective > 8 * 6
    assert trained(tmp_path / "after", solver, instance, 10, **settings).solve(instance).metrics.objective == 8 * 6


@pytest.mark.parametrize("solver", LEARNERS)
def test_a_resumed_run_matches_an_unbroken_one(tmp_path, solver):
    sharing = solver in ("foresight", "pg-cnn")
    instances = Generated(
        family="sharing" if sharing else "parallel", topologies=("random-6", "random-8"), requests=(4, 6), count=3
    )
    settings = {"instances_per_epoch": 2} if sharing else SMALL
    recipe = Recipe(solver=solver, epochs=4, seed=7, instances=(instances,), settings=settings)

    def kill(figures):
        if figures["epoch"] == 2:
            raise KeyboardInterrupt

    unbroken = train(recipe, tmp_path / "a", workers=1)
    with pytest.raises(KeyboardInterrupt):
        train(recipe, tmp_path / "b", workers=1, checkpoint_seconds=0, progress=kill)
    seen = []
    resumed = train(recipe, tmp_path / "b", workers=1, progress=seen.append)
    assert [figures["epoch"] for figures in seen] == [3, 4]
    assert [row | {"seconds": 0} for row in resumed] == [row | {"seconds": 0} for row in unbroken]
    assert (tmp_path / "a/weights.safetensors").read_bytes() == (tmp_path / "b/weights.safetensors").read_bytes()
    train(replace(recipe, seed=8), tmp_path / "c", workers=1)
    first, other = (read_weights(tmp_path / name / "weights.safetensors", solver)[0] for name in "ac")
    assert not all(np.array_equal(first[name], other[name]) for name in first)


@pytest.mark.parametrize("solver", LEARNERS)
def test_the_shipped_weights_come_from_the_published_recipe(solver):
    recipe = load_recipe(RECIPES / f"{solver}.yaml")
    assert load_recipe(solver) == recipe
    assert read_weights(shipped(solver), solver)[1].epochs == recipe.epochs


def test_the_command_writes_weights_and_curves_and_overwrites_no_other_run(cli, tmp_path):
    command = "train", "pg-cnn", "abilene-20", "--out", tmp_path, "--option", "instances-per-epoch=2", "--epochs"
    assert cli(*command, 2).status == 0
    assert (tmp_path / "curves.csv").read_text().startswith("epoch,steps,reward,policy_loss,entropy,acceptance")
    assert (tmp_path / "curves.png").read_bytes().startswith(b"\x89PNG")
    weights = (tmp_path / "weights.safetensors").read_bytes()
    assert "another recipe" in cli(*command, 3).err
    (tmp_path / "checkpoint.safetensors").unlink()
    assert "would be overwritten" in cli(*command, 2).err
    assert (tmp_path / "weights.safetensors").read_bytes() == weights


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["pg-cn"], "did you mean 'pg-cnn'"),
        (["pg-cnn", "abilene-20", "--option", "learning-rat=1"], "did you mean 'learning_rate'"),
        (["pg-cnn", "abilene-20", "--device", "abacus"], "cannot use the device 'abacus'"),
        (["pg-cnn", "--epochs", "-1"], "epochs: must be at least 0"),
        (["ppo", "abilene-20"], "does not handle the cost objective"),
        (["pg-cnn", "abilene-20", "--weights", shipped("dqn")], "holds weights of 'dqn'"),
    ],
)
def test_bad_input_is_named(cli, tmp_path, arguments, message):
    outcome = cli("train", *arguments, "--out", tmp_path)
    assert outcome.status == 2
    assert message in outcome.err
