import pytest

import nfvopt
from nfvopt import Group, Instance, Link, Network, Node, Request, Vnf
from nfvopt.instances.parallelize import parallelize

HEADER = ["addresses", "ports"]
ACTIONS = {
    "firewall": {"reads": HEADER, "drops": True},
    "monitor": {"reads": HEADER},
    "ids": {"reads": [*HEADER, "payload"]},
    "nat": {"reads": HEADER, "writes": HEADER},
    "compression": {"reads": ["Payload"], "writes": ["Payload"]},
    "tunnel": {"changes_headers": True},
    "counter": {"reads": []},
    "unknown": {},
}


def instance_with(chain):
    return Instance(
        objective="latency",
        network=Network([Node("a", cpu=20), Node("b")], [Link("a", "b", 1)]),
        vnfs=[Vnf(name, 1, 100, delay=2, **actions) for name, actions in ACTIONS.items()],
        requests=[Request("r", "a", "b", 10, chain)],
    )


def stages(text):
    return tuple(Group(stage.split("|")) if "|" in stage else stage for stage in text.split())


@pytest.mark.parametrize(
    "expected",
    [
        "",
        "monitor|ids|firewall",
        "firewall monitor",  # the monitor must not count what the firewall drops
        "firewall tunnel",
        "firewall|counter",
        "monitor|nat",
        "nat monitor",
        "compression ids",  # field names match whatever their case
        "nat|compression monitor",  # the monitor may run beside its neighbour, but not beside the nat
        "tunnel monitor|tunnel",
        "monitor unknown unknown monitor|ids",
        "|".join(["monitor"] * 12) + " monitor",
    ],
)
def test_forms_the_groups(expected):
    instance = instance_with(expected.replace("|", " ").split())
    assert parallelize(instance) == instance_with(stages(expected))
    assert parallelize(parallelize(instance)) == parallelize(instance)


def test_keeps_the_groups_that_are_there():
    instance = instance_with(["monitor", Group(["nat", "ids"], branches=2), "monitor"])
    assert parallelize(instance) == instance


def test_the_command_writes_a_faster_instance(cli, tmp_path):
    source, output = tmp_path / "in.json", tmp_path / "out.json"
    nfvopt.save(instance_with(["unknown", "monitor", "ids", "firewall"]), source)
    outcome = cli("parallelize", source, "-o", output)
    assert "1 × unknown > (monitor | ids | firewall)" in outcome.out
    assert "Kept in order, for want of `reads` or `writes`: 'unknown'." in outcome.out
    delays = [nfvopt.get_solver("myopic").solve(nfvopt.load(file)).metrics.delay for file in (source, output)]
    assert delays == [9, 5]
    assert cli("parallelize", source, "-o", source).status == 2
