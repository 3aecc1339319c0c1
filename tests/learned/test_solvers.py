import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import nfvopt
from nfvopt.engine.compiled import kernel
from nfvopt.instances.generators import generate
from nfvopt.learned.foresight.siting import SURE, improve, new_siting
from nfvopt.learned.foresight.trial import Trial
from nfvopt.learned.training.recipe import LEARNERS
from nfvopt.learned.weights import read_weights, shipped, write_arrays
from tests.support.tiny import tiny_instance

pytest.importorskip("torch")


@pytest.mark.parametrize("name", LEARNERS)
def test_answers_are_valid_whatever_the_features(name):
    """`solve` has the evaluator check each answer."""
    solver, ours, exact = nfvopt.get_solver(name), 0, 0
    groups = None if solver.handles.groups else False
    for seed in range(60):
        objective = solver.handles.objectives[seed % len(solver.handles.objectives)]
        instance = tiny_instance(seed, objective=objective, groups=groups, requests=6)
        ours += solver.solve(instance).metrics.served
        exact += nfvopt.get_solver("myopic").solve(instance).metrics.served
    assert ours > 0.8 * exact


@pytest.mark.parametrize("timed", [False, True])
def test_training_scores_foresight_as_the_evaluator_does(timed):
    solver = nfvopt.get_solver("foresight")
    for seed in range(30):
        instance = tiny_instance(seed, objective=("cost", "profit")[seed % 2], groups=False, timed=timed, requests=8)
        metrics, weights = solver.solve(instance).metrics, solver.network[instance.objective]
        for served, cost, revenue in Trial(instance).scores(np.array([weights, weights])):
            assert served == metrics.served
            assert (revenue - cost if seed % 2 else cost) == pytest.approx(metrics.objective)


def test_a_saved_controller_keeps_what_foresight_has_seen(tmp_path):
    instance = nfvopt.load("abilene-300")
    controller = nfvopt.Controller(instance, "foresight")
    for request in instance.requests[:100]:
        controller.admit(request)
    controller.save(tmp_path / "saved.json")
    loaded = nfvopt.Controller.load(tmp_path / "saved.json")
    assert all(loaded.admit(request).cost == controller.admit(request).cost for request in instance.requests[100:150])


def totals(name, instances):
    results = map(nfvopt.get_solver(name).solve, instances)
    return np.sum([(result.metrics.served, result.metrics.objective) for result in results], axis=0)


def test_foresight_beats_myopic():
    full, light = ([generate("sharing", "bics", requests, seed) for seed in range(6)] for requests in (300, 30))
    assert totals("foresight", full)[0] > 1.1 * totals("myopic", full)[0]
    assert totals("foresight", light)[1] < 0.95 * totals("myopic", light)[1]


def test_foresight_spends_less_on_a_stream():
    instances = [generate("sharing", "abilene", 300, seed, arrival_rate=30) for seed in range(4)]
    ours, theirs = totals("foresight", instances), totals("myopic", instances)
    assert ours[0] >= 0.99 * theirs[0]
    assert ours[1] < 0.92 * theirs[1]


def test_foresight_declines_nothing_while_everything_fits():
    instance = generate("sharing", "gabriel/75/0", 400, arrival_rate=50, chain_length=3, max_delay=(45, 90))
    assert nfvopt.get_solver("foresight").solve(instance).metrics.served == 400


def test_siting_gives_up_the_node_that_reaches_the_most_for_a_better_pair():
    """Node 1 reaches four of the six probes, but needs both others beside it. Nodes 0 and 2 reach all."""

    @kernel
    def run(siting, chosen, regrets):
        improve(siting, chosen, 60.0, regrets)

    siting, chosen, regrets = new_siting(4, 6), np.zeros(4, bool), np.zeros(4)
    siting.chances[0, :3] = siting.chances[1, 1:5] = siting.chances[2, 3:] = siting.chances[3, :3] = SURE
    siting.prices[:] = 1, 1, 1, 1.25
    run(siting, chosen, regrets)
    assert list(chosen) == [True, False, True, False]
    assert list(regrets) == [0, 1, 0, 0.25]


def test_auto_does_as_well_as_rl_pareto_on_a_stream():
    instance = nfvopt.load("nsfnet-parallel-300-timed")
    auto, learned, myopic = (
        nfvopt.get_solver(name).solve(instance, time_limit=60).metrics.served
        for name in ("auto", "rl-pareto", "myopic")
    )
    assert auto >= learned > myopic


def test_rl_pareto_beats_sipa_and_counts_its_fallbacks():
    instance = generate("parallel", "nsfnet", 50, alpha=1.2)
    ours, sipa = (nfvopt.get_solver(name).solve(instance) for name in ("rl-pareto", "sipa"))
    assert ours.metrics.served >= sipa.metrics.served + 5
    assert ours.metrics.buffer / ours.metrics.served < sipa.metrics.buffer / sipa.metrics.served / 2
    assert ours.details["fallbacks"] - ours.details["served_by_fallback"] == len(ours.rejected)
    assert nfvopt.get_solver("rl-pareto", fallback=False).solve(instance).details["fallbacks"] == 0


def damaged(tmp_path, change):
    arrays, header = read_weights(shipped("pg-cnn"), "pg-cnn")
    write_arrays(tmp_path / "own", *change(arrays, header))
    return tmp_path / "own"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda arrays, header: (arrays, replace(header, solver="dqn")), "holds weights of 'dqn', not of 'pg-cnn'"),
        (lambda arrays, header: (arrays, replace(header, format="nfvopt-weights/2")), "is not in the format"),
        (lambda arrays, header: (arrays, replace(header, network={"hidden": 3})), "does not fit the network"),
        (lambda arrays, header: ({}, header), "does not fit the network"),
        (lambda arrays, header: ({name: a * np.nan for name, a in arrays.items()}, header), "not finite"),
    ],
)
def test_weights_that_do_not_fit_are_refused(tmp_path, change, message):
    with pytest.raises(nfvopt.InputError, match=message):
        nfvopt.get_solver("pg-cnn", weights=damaged(tmp_path, change)).solve(nfvopt.load("abilene-20"))


def test_other_files_are_refused(cli, tmp_path):
    (tmp_path / "cut").write_bytes(shipped("foresight").read_bytes()[:-9])
    for name, message in ("cut", "cannot be read as safetensors"), ("absent", "is not a file"):
        outcome = cli("solve", "abilene-20", "--solver", "foresight", "--option", f"weights={tmp_path / name}")
        assert outcome.status == 2
        assert message in outcome.err


def test_without_the_extra_the_solvers_are_listed_and_name_the_install_command():
    program = """if True:
        from importlib.machinery import PathFinder
        find, extra = PathFinder.find_spec, ("torch", "safetensors", "gymnasium")
        PathFinder.find_spec = lambda name, *rest: None if name in extra else find(name, *rest)
        from nfvopt.cli.app import main
        for arguments in "solvers", "solve abilene-20 --solver pg-cnn", "train dqn --out unused":
            try:
                main(arguments.split())
            except SystemExit as stop:
                print("status", stop.code)
    """
    run = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert "cannot be loaded" not in run.stdout
    assert run.stdout.count("status 2") == run.stderr.count('pip install "nfvopt[learn]"') == 2
