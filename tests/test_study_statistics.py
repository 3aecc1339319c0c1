"""Gaps, places, intervals and tests, on runs whose objectives are 10 for each replica."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from nfvopt import Prices, load
from nfvopt.instances.library import known_best
from nfvopt.studies import to_latex, to_markdown
from nfvopt.studies.statistics import holm
from tests.support.in_process import study_in
from tests.support.study_solvers import Spread, pair

GAPS = ["gap_to_optimum", "gap_to_bound", "gap_to_best"]


@pytest.fixture
def study(tmp_path, monkeypatch):
    return study_in(tmp_path, monkeypatch)


def gaps(results):
    return results.runs.set_index("solver")[GAPS].fillna(-1).T.to_dict("list")


def test_the_three_gaps_are_kept_apart(study):
    solvers = {"two": Spread(2), "four": Spread(4, bound=8), "rejects": Spread(1, reject=1)}
    # The best is 20 and the bound 8. The run at 10 serves one fewer, and so has no gap at all.
    assert gaps(study(pair(), solvers)) == {"two": [-1, 0.6, 0], "four": [-1, 0.8, 0.5], "rejects": [-1, -1, -1]}
    # One run's bound of 10 proves another run's solution optimal.
    proven = study(pair(), {"one": Spread(1), "four": Spread(4, bound=10)})
    assert gaps(proven) == {"one": [0, 0, 0], "four": [0.75, 0.75, 0.75]}


def test_the_library_lends_its_best_known_solution(study):
    best = known_best(load("abilene-20")).best
    run = study(replace(load("abilene-20"), name="renamed"), "gaa").runs.iloc[0]
    assert (run["best_served"], run["best_objective"]) == (best.served, best.objective)
    assert run["served"] < best.served
    assert np.isnan(run["gap_to_best"])


def test_a_bound_on_cost_proves_nothing_while_more_might_be_served(study):
    assert gaps(study(pair(), {"a": Spread(reject=1, bound=10)})) == {"a": [-1, 0, 0]}


def test_a_bound_that_another_run_passes_is_dropped(study):
    results = study(pair(), {"boasts": Spread(2, bound=20), "one": Spread(1)})
    assert gaps(results) == {"boasts": [-1, -1, 0.5], "one": [-1, -1, 0]}
    assert results.runs["status"][0] == "feasible"
    assert "its bound is false, and is left out: one serves 4 at 10" in results.runs["message"][0]


def test_under_profit_rejecting_may_be_best(study):
    instance = replace(pair(), objective="profit", prices=Prices(revenue_per_vnf=10))
    results = study(instance, {"all": Spread(3, bound=30), "three": Spread(1, reject=1)})  # 40 - 30, and 30 - 10
    assert gaps(results) == {"all": [-1, 2, 1], "three": [-1, 0.5, 0]}
    assert list(results.ranking().index) == ["three", "all"]


def test_neither_rejecting_nor_failing_looks_good(study):
    solvers = {"fails": Spread(mishap="invalid"), "rejects": Spread(reject=1), "dear": Spread(4), "cheap": Spread(2)}
    results = study([pair(4, "a"), pair(8, "b")], solvers, seeds=2)
    ranking = results.ranking()
    assert ranking["place"].to_dict() == {"cheap": 1, "dear": 2, "rejects": 3, "fails": 4}
    assert list(ranking["acceptance"]) == [1, 1, (3 / 4 + 7 / 8) / 2, 0.5]
    assert list(ranking["as_many"]) == [1, 1, 0, 0.5]
    assert list(results.failures["status"]) == ["invalid"] * 2


def test_an_instance_that_is_not_handled_stays_out_of_the_means(study):
    results = study([pair(), replace(pair(name="other"), objective="latency")], [Spread()])
    assert list(results.runs["status"]) == ["feasible", "unsupported"]
    assert results.ranking().iloc[0][["solved", "acceptance", "acceptance_n"]].tolist() == [0.5, 1, 1]


def test_intervals_and_tests_agree_with_scipy(study):
    sizes = np.array([2, 3, 4, 5, 7, 9, 12])
    instances = [pair(int(size), f"n{size}") for size in sizes]
    results = study(instances, {"two": Spread(2), "many": Spread(5), "rejects": Spread(reject=1)}, seeds=2)

    accepted = (sizes - 1) / sizes  # seeds add no samples
    means = results.means("acceptance").loc["rejects"]
    assert means["acceptance_n"] == 7
    assert means["acceptance"] + means["acceptance_ci"] == pytest.approx(
        stats.ttest_1samp(accepted, 0).confidence_interval().high
    )

    tests = results.paired_tests(against="two")
    assert tests[["wins", "ties", "losses"]].to_numpy().tolist() == [[0, 1, 6], [0, 0, 7]]
    assert list(tests["p"]) == pytest.approx([stats.binomtest(0, 6).pvalue, 2 * stats.binomtest(0, 7).pvalue])
    dearer = np.minimum(sizes, 5) / 2 - 1
    many, rejects = tests.iloc[0], tests.iloc[1]
    assert many["objective_difference"] == pytest.approx(dearer.mean())
    assert many["objective_difference_p"] == pytest.approx(stats.ttest_1samp(dearer, 0).pvalue)
    assert rejects["acceptance_difference_p"] == pytest.approx(stats.ttest_rel(accepted, np.ones(7)).pvalue)
    assert rejects["objective_difference_n"] == 0


def test_holm_multiplies_by_the_tests_left_and_keeps_the_order():
    assert list(holm([0.04, np.nan, 0.01, 0.03])) == pytest.approx([0.06, np.nan, 0.03, 0.06], nan_ok=True)


def test_tables_show_intervals_and_keep_text_as_text(study):
    results = study([pair(2, "a"), pair(4, "b")], {r"50%_a|b\c": Spread(reject=1), "all": Spread()})
    table = results.means("acceptance", "gap_to_best")
    # 50% and 75%: a standard error of 12.5 points, times t = 12.706.
    assert to_markdown(table).splitlines() == [
        "| Solver | Accepted (%) | Gap to best known (%) |",
        "| --- | ---: | ---: |",
        r"| 50%\_a\|b\\c | 62.5 ± 158.8 | - |",
        "| all | 100.0 ± 0.0 | 0.00 ± 0.00 |",
    ]
    assert r"50\%\_a\textbar{}b\textbackslash{}c & 62.5 $\pm$ 158.8 & - \\" in to_latex(table).splitlines()
