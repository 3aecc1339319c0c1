import csv
from dataclasses import replace

from nfvopt import (
    Answer,
    Group,
    GroupStep,
    Instance,
    Link,
    Network,
    Node,
    Placement,
    Request,
    Solution,
    Solver,
    Step,
    Vnf,
)
from nfvopt.instances.plan_tables import save_plan_tables


class Given(Solver):
    def search(self, instance, run):
        branch = (Step(("=a", "010"), "f", 0), Step(("010",)))
        return Answer(Solution((Placement("r1", (GroupStep((branch, branch)), Step(("010",)))),)))


def test_a_plan_as_tables(tmp_path):
    request = Request("r1", "=a", "010", 2, [Group(["f", "f"])])
    network = Network([Node("=a"), Node("010", 1)], [Link("=a", "010", 1.5)])
    result = Given().solve(
        Instance(network=network, vnfs=[Vnf("f", 1, 5)], requests=[request, replace(request, id="r2")])
    )
    save_plan_tables(result, tmp_path / "new")
    _, *rows = csv.reader((tmp_path / "new/placements.csv").read_text().splitlines())
    assert rows[0] == ["r1", "served", "1", "1", "f", "'010", "0", "'=a > 010", "1.5", ""]
    assert [row[2:5] for row in rows[1:5]] == [["1", "1", ""], ["1", "2", "f"], ["1", "2", ""], ["2", "", ""]]
    assert rows[5:] == [["r2", "rejected", *[""] * 7, result.rejected[0].reason]]
    assert (tmp_path / "new/replicas.csv").read_text().splitlines()[1:] == ["'010,f,0,4.0,5.0,2"]
