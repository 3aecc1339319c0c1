"""The report and the plots."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
from matplotlib.figure import Figure

import nfvopt
from nfvopt import Link, Network, Node
from nfvopt.studies import plot_solution, plots
from nfvopt.studies.layout import positions
from tests.support import examples
from tests.support.in_process import study_in
from tests.support.study_solvers import Spread, pair

HOSTILE = r"=<script>alert(1)</script> $\x$"


def blank():
    return Figure().add_subplot()


def curves(ax):
    return {line.get_label(): line.get_xydata() for line in ax.lines if not line.get_label().startswith("_")}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("study")


@pytest.fixture(scope="module")
def results(folder):
    solvers = {"one": Spread(bound=10), "two": Spread(2), "half": Spread(reject=2), HOSTILE: Spread(mishap="raise")}
    with pytest.MonkeyPatch.context() as monkeypatch:
        return study_in(folder, monkeypatch)(pair(4, HOSTILE), solvers, seeds=2, report=True)


def test_the_report_loads_offline_without_an_error(results, folder):
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    events, address = [], (folder / "report.html").as_uri()
    with playwright.sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=chromium, args=["--disable-gpu", "--disable-quic"]).new_page()
        for kind in ("console", "pageerror", "dialog"):
            page.on(kind, lambda event: events.append(event))
        page.on("request", lambda request: request.url.startswith("data:") or events.append(request.url))
        page.goto(address)
        widths = page.eval_on_selector_all("img", "images => images.map(image => image.naturalWidth)")
        ranking = page.locator("#ranking-table td:first-child").all_inner_texts()
    assert events == [address]
    assert ranking == ["one", "two", "half", HOSTILE]
    assert len(widths) == len(list((folder / "figures").glob("*.pdf"))) == 5
    assert min(widths) > 500


def test_a_spreadsheet_runs_no_name(results, folder):
    assert (folder / "results.csv").read_text().splitlines()[-1].startswith(f"'{HOSTILE},'{HOSTILE},1,error")


def test_the_profile_never_counts_a_run_that_rejects_or_fails(results):
    drawn = curves(plots.performance_profile(results, ax=blank()))
    assert [curve[-1, 1] for curve in drawn.values()] == [100, 100, 0, 50]
    assert drawn["two"][drawn["two"][:, 1] > 0, 0].min() == 50


def test_a_delay_curve_ends_at_the_acceptance(results):
    drawn = curves(plots.delay_cdf(results, ax=blank()))
    assert [curve[-1, 1] for curve in drawn.values()] == [100, 100, 50, 50]
    assert drawn["one"][drawn["one"][:, 1] > 0, 0].min() == 2


def test_quality_follows_the_reports_and_ends_at_the_checked_result(results):
    reports = [[(1.0, 1, 5.0), (2.0, 4, 40.0)]] * len(results.runs)
    slow = replace(results, runs=results.runs.assign(seconds=3.0), traces=reports).where(solver="two")
    for of, expected in ("served", [25, 100, 100]), ("gap", [np.nan, 75, 50]):
        seconds, levels = curves(plots.quality_over_time(slow, of, ax=blank()))["two"].T
        assert levels[np.searchsorted(seconds, [1.6, 2.5, 4])] == pytest.approx(expected, nan_ok=True)


def test_costs_are_per_served_request(results):
    deployment = plots.cost_breakdown(results, ax=blank()).containers[2]
    assert list(deployment.datavalues) == [10 / 4, 20 / 4, 10 / 2, 10 / 4]


def test_a_sweep_is_drawn_in_order(tmp_path, monkeypatch):
    swept = study_in(tmp_path, monkeypatch)([pair(4, "a"), pair(2, "b")], {"x": Spread(reject=1)})
    assert curves(plots.along_sweep(swept, "requests", ax=blank()))["x"].tolist() == [[2, 50], [4, 75]]


def test_a_study_without_any_solution_still_reports_and_leaves_no_older_figure(tmp_path, monkeypatch):
    study = study_in(tmp_path, monkeypatch)
    study(pair(0), [Spread()], report=True)
    assert (tmp_path / "figures/profile.pdf").exists()
    study(pair(), [Spread(mishap="raise")], seeds=[1], report=True)
    assert "ZeroDivisionError" in (tmp_path / "report.html").read_text()
    assert list((tmp_path / "figures").iterdir()) == []


@pytest.mark.parametrize("name", examples.NAMES)
def test_every_example_is_drawn_with_its_replicas_and_routes(name):
    instance, solution = examples.instance(name), examples.solution(name)
    counts = [text.get_text() for text in plot_solution(instance, solution, ax=blank()).texts]
    assert all(str(use.replicas) in counts for use in nfvopt.evaluate(instance, solution).metrics.nodes)
    first = solution.placements[0]
    arrows = plot_solution(instance, solution, request=first.request, ax=blank()).patches
    assert len(arrows) == sum(len(hop.route) - 1 for hop in first.hops())


def test_nodes_stand_at_their_coordinates_or_apart():
    links = (Link("a", "b", 1), Link("b", "c", 1))
    at = positions(Network((Node("a", lon=0, lat=60), Node("b", lon=10, lat=60), Node("c"), Node("alone")), links))
    assert at["b"] == pytest.approx((5, 60))  # a degree of longitude is half as long there
    assert 0 < np.hypot(*np.subtract(at["c"], at["b"])) < 1
    free = np.array(list(positions(Network(tuple(map(Node, ["a", "b", "c", "alone"])), links)).values()))
    assert min(np.hypot(*(free[i] - free[j])) for i in range(4) for j in range(i)) > 0.5


def test_the_plot_command(cli, tmp_path):
    nfvopt.save(pair(name=HOSTILE), tmp_path / "pair.json")
    Spread(reject=1, workers=1).solve(pair()).save(tmp_path / "plan.json")
    arguments = "plot", tmp_path / "pair.json", tmp_path / "plan.json"
    assert cli(*arguments).status == 0
    assert (tmp_path / "plan.png").read_bytes().startswith(b"\x89PNG")
    assert "rejects request 'r0'" in cli(*arguments, "--request", "r0").err
    assert "did you mean 'r1'" in cli(*arguments, "--request", "R1").err
    assert "no picture format" in cli(*arguments, "-o", tmp_path / "plan.json").err
    assert "not valid" in cli("plot", "abilene-20", tmp_path / "plan.json").err
