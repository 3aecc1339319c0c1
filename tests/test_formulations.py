from dataclasses import replace

import highspy
import pyomo.environ as pyo
import pytest

import nfvopt
from benchmarks.agreement import disagreement
from nfvopt import Instance, Network, Node, Request, Run, Solution, Vnf
from nfvopt.formulations import build_model, estimate_size, read_solution
from nfvopt.formulations.build import formulate
from nfvopt.formulations.layout import Layout
from nfvopt.formulations.starting import decisions, decisions_taken
from nfvopt.solvers.exact.highs import complete
from nfvopt.solvers.exact.program import compile_model
from nfvopt.solvers.milp import Milp
from tests.support import examples
from tests.support.enumeration import optimum, placements
from tests.support.tiny import tiny_instance


def solve_through_pyomo(model):
    pyo.SolverFactory("highs").solve(model, options={"threads": 1, "mip_rel_gap": 0})


@pytest.mark.parametrize("seed", range(50, 80))
def test_one_plain_solve_of_the_model_gives_the_enumerated_optimum(seed):
    instance = tiny_instance(seed)
    model, (served, objective) = build_model(instance), optimum(instance)
    solve_through_pyomo(model)
    metrics = nfvopt.evaluate(instance, read_solution(model)).metrics
    assert metrics.objective == pytest.approx(objective, abs=1e-9)
    assert metrics.served == served or instance.objective == "profit"


@pytest.mark.parametrize("indexed", [None, ()])
@pytest.mark.parametrize("seed", range(80, 110))
def test_any_solution_is_a_point_of_the_model_at_its_own_objective(seed, indexed):
    instance, placed = tiny_instance(seed), []
    for request in instance.requests:
        if options := placements(instance, request, placed):
            placed.append(options[seed * 31 % len(options)])
    solution = Solution(tuple(placed))
    model = formulate(Layout(instance, indexed, replicas=9))
    program, variables, _ = compile_model(model)
    decided, taken = set(map(id, decisions(model))), set(map(id, decisions_taken(model, solution)))
    columns = [column for column, variable in enumerate(variables) if id(variable) in decided]
    values = complete(program, columns, program.upper[columns] * [id(variables[c]) in taken for c in columns], Run())
    objective = nfvopt.evaluate(instance, solution).metrics.objective * (-1 if instance.objective == "profit" else 1)
    if indexed is None:
        assert program.costs @ values + program.offset == pytest.approx(objective, abs=1e-5)
    else:  # counting replicas is a relaxation
        assert program.costs @ values + program.offset <= objective + 1e-5


def test_the_model_s_five_costs_are_the_evaluator_s():
    model = build_model(examples.instance("timed-profit"))
    cost = Milp().solve_model(model).metrics.cost
    for part in ("processing", "forwarding", "deployment", "energy", "fragmentation"):
        assert pyo.value(model.component(part)) == pytest.approx(getattr(cost, part))


def test_an_added_constraint_is_kept_even_where_the_heuristic_breaks_it():
    model = build_model(examples.instance("packing"))
    model.small = pyo.Constraint(expr=model.deployment <= 25)  # two replicas at 10 each
    result = Milp().solve_model(model)
    assert disagreement(result, 2, 20) is None
    assert read_solution(model) == result.solution


def test_a_request_fixed_as_served_is_counted():
    """The two narrow requests would otherwise take the link."""
    requests = [Request(name, "A", "B", rate, ()) for name, rate in (("x", 1), ("y", 1), ("key", 2))]
    network = Network([Node("A"), Node("B")], [nfvopt.Link("A", "B", 1, 2, 3)])
    model = build_model(Instance(network=network, vnfs=[], requests=requests))
    model.served["key"].fix(1)
    assert disagreement(Milp().solve_model(model), 1, 6) is None
    assert model.served["key"].fixed


def test_another_objective_gets_no_bound_on_the_instance_s():
    model = build_model(examples.instance("packing"))
    model.objective.deactivate()
    model.own = pyo.Objective(expr=-model.deployment)
    with pytest.raises(nfvopt.InputError, match="objective was replaced"):
        Milp().solve_model(model)


def test_constraints_that_nothing_meets_are_named_as_the_cause():
    model = build_model(examples.instance("packing"))
    model.least_served = 3
    model.small = pyo.Constraint(expr=model.deployment <= 25)
    with pytest.raises(nfvopt.InputError, match="no solution; relax"):
        Milp().solve_model(model)


def test_more_replicas_can_be_offered_than_the_optimum_needs():
    requests = [Request(name, "A", "A", 1, ("f",)) for name in "xy"]
    instance = Instance(network=Network([Node("A", 2)]), vnfs=[Vnf("f", 1, 9, deploy_cost=1)], requests=requests)
    model = build_model(instance, replicas=2)
    model.apart = pyo.Constraint(expr=model.joins["x", 0, "A", 0] + model.joins["y", 0, "A", 0] <= 1)
    assert disagreement(Milp().solve_model(model), 2, 2) is None


def test_values_that_are_no_solution_are_not_read_as_one():
    model = build_model(examples.instance("packing"))
    with pytest.raises(nfvopt.InputError, match="solve it first"):
        read_solution(model)
    model.served["r1"].value = 1
    with pytest.raises(nfvopt.InvalidSolutionError):
        read_solution(model)


def test_what_misses_the_deadline_has_no_variable():
    model = build_model(examples.instance("sharing-beats-shortest"))
    # r2 has 3 ms from B to C, which are 2 ms apart; the third request cannot be served at all.
    assert [key[2] for key in model.host if key[0] != "r1"] == ["B", "C"]
    assert {key[2:] for key in model.flow if key[0] != "r1"} == {("B", "C")}


def test_the_size_is_estimated_within_a_half():
    instance = nfvopt.load("bics-30")
    program, *_ = compile_model(formulate(Layout(instance, ())))
    size = estimate_size(instance)
    assert (size.variables, size.nonzeros) == pytest.approx((len(program.costs), program.matrix.nnz), rel=0.5)


@pytest.mark.parametrize("suffix", [".lp", ".mps"])
@pytest.mark.parametrize("name", ["balanced-branches", "revisit", "timed-profit", "packing"])
def test_an_exported_file_has_the_optimum(cli, tmp_path, name, suffix, caplog):
    assert cli("export", examples.FOLDER / f"{name}.json", "-o", tmp_path / f"model{suffix}") == (0, "", "")
    assert not caplog.records
    sign = -1 if (name, suffix) == ("timed-profit", ".mps") else 1  # MPS files minimise
    assert solve_file(tmp_path / f"model{suffix}") == pytest.approx(sign * examples.metrics(name)["objective"])


@pytest.mark.parametrize("suffix", [".lp", ".mps"])
def test_exported_names_are_readable_and_distinct_whatever_the_ids(cli, tmp_path, suffix):
    instance = examples.instance("packing")
    requests = [replace(old, id=new) for old, new in zip(instance.requests, ["a b", "a:b", "a\nb"], strict=True)]
    nfvopt.save(replace(instance, requests=requests), tmp_path / "odd.json")
    assert cli("export", tmp_path / "odd.json", "-o", tmp_path / f"odd{suffix}").status == 0
    assert "host(a_b,0,A)" in (tmp_path / f"odd{suffix}").read_text()
    assert solve_file(tmp_path / f"odd{suffix}") == pytest.approx(30)


def test_export_names_the_formats(cli, tmp_path):
    outcome = cli("export", "abilene-20", "-o", tmp_path / "model.txt")
    assert (outcome.status, ".lp or .mps" in outcome.err) == (2, True)


def solve_file(path):
    highs = highspy.Highs()
    highs.setOptionValue("output_flag", False)
    highs.setOptionValue("threads", 1)
    highs.readModel(str(path))
    highs.run()
    return highs.getObjectiveValue()


def test_another_pyomo_solver_can_stand_in():
    instance = examples.instance("revisit")
    result = nfvopt.get_solver("milp", backend="appsi_highs").solve(instance, time_limit=60)
    assert disagreement(result, 1, examples.metrics("revisit")["objective"]) is None
    with pytest.raises(nfvopt.InputError, match="Pyomo finds no solver 'no-such-solver'"):
        nfvopt.get_solver("milp", backend="no-such-solver").solve(instance)
