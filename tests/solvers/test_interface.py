from dataclasses import dataclass, replace

import pytest

import nfvopt
from nfvopt import Answer, Bound, Instance, Link, Network, Node, Request, Solution, Vnf
from tests.support import examples


@dataclass
class Says(nfvopt.Solver):
    answer: Answer

    def search(self, instance, run):
        return self.answer


def test_an_invalid_answer_is_an_error():
    with pytest.raises(nfvopt.InvalidSolutionError, match="chain: request 'r1'"):
        Says(Answer(examples.solution("revisit"))).solve(examples.instance("packing"))


@pytest.mark.parametrize("bound", [Bound(3, 30.1), Bound(2, 30.0), Bound(3, float("nan"))])
def test_a_bound_that_the_answer_passes_is_an_error(bound):
    with pytest.raises(nfvopt.InvalidSolutionError, match="claims"):
        Says(Answer(examples.solution("packing"), bound)).solve(examples.instance("packing"))


def test_likely_slips_name_their_remedy(tmp_path):
    instance, solver = examples.instance("packing"), nfvopt.get_solver("myopic")
    result = solver.solve(instance)
    for slip, remedy in (
        (lambda: solver.solve("abilene-30"), "nfvopt.load"),
        (lambda: nfvopt.Controller("abilene-30"), "nfvopt.load"),
        (lambda: solver.solve(instance, warm_start=result), "result's `solution`"),
        (lambda: nfvopt.evaluate(instance, result), "result's `solution`"),
        (lambda: nfvopt.save(result, tmp_path / "plan.json"), "its own `save`"),
        (lambda: Says(result.solution).solve(instance), r"Answer\(solution\)"),
        (lambda: nfvopt.get_solver("mine.py:Packer"), "write mine:Packer"),
    ):
        with pytest.raises(nfvopt.InputError, match=remedy):
            slip()


@pytest.mark.parametrize("file", ["plan.json", "plan.yaml"])
def test_a_bare_solution_can_be_saved(tmp_path, file):
    for name in examples.NAMES:
        nfvopt.save(examples.solution(name), tmp_path / file)
        assert nfvopt.load_solution(tmp_path / file) == examples.solution(name)


def test_the_result_is_never_worse_than_the_warm_start():
    result = Says(Answer(Solution(()))).solve(examples.instance("packing"), warm_start=examples.solution("packing"))
    assert result.metrics.served == 3


def test_an_installed_package_registers_a_solver_by_entry_point(tmp_path, monkeypatch):
    info = tmp_path / "theirs-1.0.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: theirs\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[nfvopt.solvers]\ntheirs = nfvopt.solvers.myopic:Myopic\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert "theirs" in nfvopt.solver_names()
    assert nfvopt.get_solver("theirs", work_limit="7").work_limit == 7


FIRST = Request("first", "a", "b", 8, ["f"])


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"target": "island"}, "no path joins 'a' and 'island'"),
        ({"rate": 11}, "brings 11 Mb/s to 'f', of which one replica takes 10"),
        ({"chain": ["huge"]}, "no node may host 'huge' and has the 9 CPU for it"),
        ({"max_delay": 1.25}, "needs at least 2.0 ms, allows 1.2"),
        ({"rate": 3}, "no replica of 'f' has 3 Mb/s free, and no node the CPU for another"),
        ({"rate": 2}, "needs 2 Mb/s, and links are full: 'a' to 'b' (1 free)"),
    ],
)
def test_a_rejection_says_why(changes, reason):
    instance = Instance(
        network=Network([Node("a", 1), Node("b"), Node("island")], [Link("a", "b", 2, 9)]),
        vnfs=[Vnf("f", 1, 10), Vnf("huge", 9, 10)],
        requests=[FIRST, replace(FIRST, id="second", **changes)],
    )
    (rejection,) = nfvopt.get_solver("myopic").solve(instance).rejected
    assert rejection.request == "second"
    assert reason in rejection.reason


def test_the_public_names_are_those_that_can_be_loaded():
    assert sorted(nfvopt.__all__) == sorted(" ".join(nfvopt._MODULES.values()).split())
    assert all(getattr(nfvopt, name).__name__ == name for name in nfvopt.__all__)


def test_cpsat_counts_only_the_cores_that_it_may_use(monkeypatch):
    monkeypatch.setattr("os.cpu_count", lambda: 128)
    monkeypatch.setattr("os.sched_getaffinity", lambda _: set(range(12)), raising=False)
    assert nfvopt.get_solver("cpsat").make_backend().workers == 12
