import copy
import json
from dataclasses import asdict, replace

import pytest

import nfvopt
from nfvopt import Instance, Link, Network, Node, Placement, Request, Solution, Step, Vnf
from nfvopt.model.paths import PathRanking
from nfvopt.model.validation import validate
from tests.support import examples


@pytest.mark.parametrize("name", examples.NAMES)
def test_check_gives_the_stated_metrics(name, cli):
    outcome = cli("check", examples.FOLDER / f"{name}.json", examples.FOLDER / f"{name}.solution.json", "--json")
    found = json.loads(outcome.out)
    assert (outcome.status, found["violations"]) == (0, [])
    for field, stated in examples.metrics(name).items():
        assert found[field] == pytest.approx(stated, abs=1e-9), field


def broken_rules(name, side, path, value):
    """The rules broken once one value of an example's instance or solution is replaced."""
    files = {"instance": f"{name}.json", "solution": f"{name}.solution.json"}
    data = {key: json.loads((examples.FOLDER / file).read_text()) for key, file in files.items()}
    *parents, last = [int(part) if part.isdigit() else part for part in path.split(".")]
    target = data[side]
    for part in parents:
        target = target[part]
    target[last] = copy.deepcopy(value(target[last]) if callable(value) else value)
    evaluation = nfvopt.evaluate(validate(Instance, data["instance"]), validate(Solution, data["solution"]))
    return {violation.rule for violation in evaluation.violations}


GROUP = "placements.0.steps.1.branches"
BREAKS = [
    ("request", "packing", "solution", "placements.0.request", "nobody"),
    ("request", "packing", "solution", "placements.1.request", "r1"),
    ("chain", "packing", "solution", "placements.0.steps", lambda steps: steps[:1]),
    ("chain", "revisit", "solution", "placements.0.steps.2.vnf", "nat"),
    ("chain", "balanced-branches", "solution", "placements.0.steps.1", {"route": ["S"], "vnf": "ids", "replica": 0}),
    ("route", "packing", "solution", "placements.0.steps.1.route", ["A"]),
    ("route", "packing", "solution", "placements.0.steps.1.route", ["B"]),
    ("route", "packing", "solution", "placements.0.steps.1.route", []),
    ("route", "packing", "solution", "placements.0.steps.1.route", ["A", "nowhere", "B"]),
    ("route", "packing", "solution", "placements.0.steps.1.route", ["A", "B", "A", "B"]),
    ("route", "sharing-beats-shortest", "solution", "placements.0.steps.0.route", ["A", "C"]),
    ("paths", "balanced-branches", "instance", "parallel.paths", 1),
    ("hosts", "revisit", "instance", "network.nodes.0.hosts", ["nat"]),
    ("hosts", "running-replicas", "solution", "placements.0.steps.0.replica", 2),
    ("replica", "packing", "solution", "placements.0.steps.0.replica", None),
    ("replica", "packing", "solution", "placements.0.steps.0.replica", -1),
    ("replica", "sharing-beats-shortest", "instance", "vnfs.0.dedicated", True),
    ("replica", "sharing-beats-shortest", "instance", "sharing", False),
    ("capacity", "packing", "solution", "placements.1.steps.0.replica", 0),
    ("capacity", "running-replicas", "instance", "running.0.load", 61),
    ("capacity", "balanced-branches", "instance", "vnfs.0.capacity", 4999.99),
    ("capacity", "timed-profit", "instance", "vnfs.0.capacity", 99),
    ("cpu", "packing", "instance", "network.nodes.0.cpu", 5.9),
    ("bandwidth", "revisit", "instance", "network.links.0.bandwidth", 19),
    ("bandwidth", "parallel-at-least-cost", "instance", "network.duplex", False),
    ("delay", "balanced-branches", "instance", "requests.0.max_delay", 21.99),
    ("branches", "balanced-branches", "instance", "requests.0.chain.1.branches", 3),
    ("branches", "balanced-branches", "instance", "requests.0.chain.1.parallel", ["log", "monitor", "ids"]),
    ("branches", "balanced-branches", "solution", GROUP, lambda branches: branches[:1]),
    ("branches", "balanced-branches", "solution", GROUP, lambda branches: [*branches, [{"route": ["S", "U", "T"]}]]),
    ("branches", "balanced-branches", "solution", f"{GROUP}.1.1.route", ["V"]),
]


@pytest.mark.parametrize(("rule", "name", "side", "path", "value"), BREAKS)
def test_each_broken_rule_is_caught(rule, name, side, path, value):
    found = broken_rules(name, side, path, value)
    assert rule in found
    assert found <= {rule, "cpu"}  # a larger dedicated share takes more CPU too


def test_branches_must_merge_where_the_next_function_runs():
    instance, solution = examples.instance("parallel-at-least-cost"), examples.solution("parallel-at-least-cost")
    group, _, last = solution.placements[0].steps
    early = [(branch[0], Step(("A", "B")[branch[0].route[-1] == "B" :])) for branch in group.branches]
    steps = nfvopt.GroupStep(tuple(early)), Step(("B", "A"), "compress", 0), last
    violations = nfvopt.evaluate(instance, Solution((Placement("r1", steps),))).violations
    assert any("merge node" in violation.message for violation in violations)


def test_check_lists_every_broken_rule_and_exits_with_1(cli, tmp_path):
    instance = examples.instance("revisit")
    (request,) = instance.requests
    nfvopt.save(replace(instance, requests=[replace(request, rate=60, max_delay=1)]), tmp_path / "tight.json")
    outcome = cli("check", tmp_path / "tight.json", examples.FOLDER / "revisit.solution.json")
    assert outcome.status == 1
    assert [line.split(":")[0].strip() for line in outcome.out.splitlines()[1:]] == [
        "delay",
        "capacity",
        "capacity",
        "bandwidth",
    ]


def test_figures_of_each_request_node_replica_and_link():
    name = "sharing-beats-shortest"
    metrics = nfvopt.evaluate(examples.instance(name), examples.solution(name)).metrics
    # r1 pays 10 to deploy, 15 for energy, 3.4 idle, 2 for processing and 6 for three links.
    # r2 pays 3 + 3, less 0.15 for the idle capacity that it fills.
    assert [(r.delay, r.slack) for r in metrics.requests] == [(6.5, 3.5), (2.5, 0.5)]
    assert [r.admission_cost for r in metrics.requests] == pytest.approx([36.4, 5.85])
    assert [asdict(use) for use in metrics.nodes] == [{"node": "C", "used": 2, "cpu": 8, "replicas": 1}]
    assert [(use.node, use.load, use.functions) for use in metrics.replicas] == [("C", 50, 2)]
    assert [(use.source, use.target, use.used) for use in metrics.links] == [("A", "B", 20), ("B", "C", 70)]
    assert metrics.bandwidth_utilisation == pytest.approx((0.2 + 0.7) / 4)
    assert metrics.acceptance == pytest.approx(2 / 3)


def test_a_replica_starts_anew_when_its_last_user_leaves_as_the_next_arrives():
    requests = [Request("x", "a", "a", 1, ["f"], None, 0.1, 0.2), Request("y", "a", "a", 1, ["f"], None, 0.3, 1)]
    instance = Instance(network=Network([Node("a", 1)]), vnfs=[Vnf("f", 1, 1, deploy_cost=7)], requests=requests)
    steps = Step(("a",), "f", 0), Step(("a",))
    evaluation = nfvopt.evaluate(instance, Solution((Placement("x", steps), Placement("y", steps))))
    assert evaluation.valid
    assert evaluation.metrics.cost.deployment == 14


@pytest.mark.parametrize(("count", "allowed"), [(1, ["st"]), (2, ["st", "sbt"]), (3, ["st", "sbt", "sat"])])
def test_tied_paths_rank_by_links_and_then_by_the_files_order(count, allowed):
    links = [Link("s", "a", 0.1), Link("a", "t", 0.2), Link("s", "b", 0.2), Link("b", "t", 0.1), Link("s", "t", 0.3)]
    ranking = PathRanking(Network([Node(name) for name in "sbat"], links), count)
    assert [route for route in ("st", "sbt", "sat") if ranking.allows(route)] == allowed
