"""What a study runs, what it redoes, and what it refuses."""

import json
import sys
import types
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

import nfvopt
from nfvopt import InputError
from nfvopt.studies import runner
from nfvopt.studies.entrants import entrants
from nfvopt.studies.fingerprint import fingerprint
from nfvopt.studies.study_file import read_study
from tests.support.in_process import study_in
from tests.support.study_solvers import Configured, Spread, pair, starts

SPREAD = "tests.support.study_solvers:Spread"
STUDY_FILES = Path(__file__).parents[1] / "instances/studies"


@pytest.fixture
def study(tmp_path, monkeypatch):
    return study_in(tmp_path / "study", monkeypatch)


def test_a_row_says_how_its_run_was_made(study, tmp_path, cli):
    study(pair(), f"two={SPREAD}[replicas=2, time-limit=3]", seeds=[7])
    (row,) = pd.read_csv(tmp_path / "study/results.csv").itertuples()
    assert (row.instance, row.solver, row.seed, row.served, row.objective, row.time_limit) == (
        "pair",
        "two",
        7,
        4,
        20,
        3,
    )
    assert json.loads(row.options)["replicas"] == 2
    assert len(row.instance_hash) == 64
    assert "nfvopt " in row.versions
    assert cli("check", tmp_path / "study/generated/pair.json", tmp_path / "study" / row.solution).status == 0


def test_only_what_changed_is_redone(study, tmp_path):
    def redone(instances, solvers, **options):
        before = len(starts(tmp_path))
        study(instances, {label: replace(solver, log=str(tmp_path)) for label, solver in solvers.items()}, **options)
        return [start[:3] for start in starts(tmp_path)[before:]]

    a, b, one = pair(4, "a"), pair(5, "b"), {"x": Spread()}
    assert redone([a, b], one) == [("a", "1", "0"), ("b", "1", "0")]
    assert redone([b, replace(a, name="renamed")], {"relabelled": Spread()}) == []
    assert redone([a, pair(5, "b", deploy_cost=11)], one) == [("b", "1", "0")]
    assert redone([a], {"x": Spread(2)}) == [("a", "2", "0")]
    assert redone([a], one, seeds=2) == [("a", "1", "1")]
    assert redone([a], one, time_limit=2) == [("a", "1", "0")]
    assert redone([a, b], one) == []
    for file in (tmp_path / "study/solutions").glob("b.*"):
        file.write_text("{")
    assert redone([a, b], one) == [("b", "1", "0")]


def test_a_changed_file_of_an_option_is_a_changed_option(study, tmp_path):
    for replicas in (1, 3):
        (tmp_path / "weights").write_text(str(replicas))
        assert study(pair(), [Configured(tmp_path / "weights")]).runs["objective"][0] == 10 * replicas


@pytest.mark.parametrize("in_a_file", [True, False])
def test_changed_code_is_a_changed_solver(in_a_file, tmp_path, monkeypatch):
    def defined(cell, helper):
        module = types.ModuleType("mine")
        monkeypatch.setitem(sys.modules, "mine", module)
        code = f"import nfvopt\ndef helper(): return [{helper} for _ in 'ab']\n"
        code += "class Mine(nfvopt.Solver):\n    def search(self, instance, run): return helper()"
        if in_a_file:
            module.__file__ = str(tmp_path / cell)
            (tmp_path / cell).write_text(code)
        exec(compile(code, cell, "exec"), vars(module))
        return fingerprint(module.Mine(), {})

    assert defined("first", 1) == defined("second", 1) != defined("third", 2)


def test_runs_never_share_a_core(study, monkeypatch):
    batches, run = [], runner.run_locally
    monkeypatch.setattr(
        runner, "run_locally", lambda jobs, n, pool: batches.append((len(jobs), n)) or run(jobs, n, pool)
    )
    results = study(pair(), {"a": Spread(), "b": Spread(workers=3), "c": Spread(2)}, cores=7)
    assert list(results.runs["detail_workers"]) == [1, 3, 1]
    assert batches == [(2, 7), (1, 2)]


def test_other_programs_solutions_are_checked_and_not_believed(study, tmp_path):
    good = json.loads(Spread(2, workers=1).solve(pair()).to_json())
    good |= {"status": "optimal", "bound": {"served": 4, "objective": 20}, "metrics": {"objective": 1}}
    (tmp_path / "four.0.json").write_text(json.dumps(good))
    (tmp_path / "three.0.json").write_text(json.dumps(good))
    instances = [pair(4, "four"), pair(3, "three"), pair(2, "two")]
    runs = study(instances, f"other=files[path={tmp_path}/{{instance}}.{{seed}}.json]").runs
    assert list(runs["status"]) == ["feasible", "invalid", "invalid"]
    assert runs["objective"][0] == 20
    assert runs[["seconds", "bound_objective"]].isna().all().all()
    assert "no request 'r3'" in runs["message"][1]
    assert "two.0.json: cannot be read" in runs["message"][2]

    Spread(3, workers=1).solve(pair()).save(tmp_path / "four.0.json")
    assert study(instances, f"files[path={tmp_path}/{{instance}}.0.json]").runs["objective"][0] == 30


def test_instances_of_one_name_stay_apart(study, tmp_path):
    for requests in (2, 3):
        nfvopt.save(pair(requests), tmp_path / f"{requests}.json")
    runs = study([tmp_path / "2.json", tmp_path / "3.json", tmp_path / "2.json", pair(4, "../up")], [Spread()]).runs
    assert list(runs["instance"]) == [str(tmp_path / "2.json"), str(tmp_path / "3.json"), "../up"]
    assert len(list((tmp_path / "study/solutions").iterdir())) == 3


def test_a_study_file_sweeps_and_has_a_quick_size(study, tmp_path):
    (tmp_path / "files").mkdir()
    nfvopt.save(pair(), tmp_path / "files/pair.json")
    text = """
        solvers = ["myopic"]
        instances = ["files/*.json", "abilene-20"]
        seeds = 2
        [[generate]]
        family = "sharing"
        seeds = [5, 6]
        parameters = { topology = "abilene", chain_length = 2 }
        sweep = { rate = [[1, 2], 3], requests = [2, 3] }
        [quick]
        seeds = 1
        instances = []
        generate = { seeds = 1, sweep = { requests = [1] } }
    """
    (tmp_path / "files/../sweep.toml").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    full = study(tmp_path / "sweep.toml")
    assert (full.title, full.swept, len(full.runs)) == ("sweep", ["rate", "requests"], (2 + 2 * 2 * 2) * 2)
    assert list(full.where(rate=3, requests=3).runs["requests"]) == [3] * 4
    quick = study(tmp_path / "sweep.toml", quick=True, time_limit=3).runs
    assert list(quick["instance"]) == [f"sharing-abilene-rate={rate}-requests=1-seed=0" for rate in ("1-2", 3)]
    assert list(quick["time_limit"]) == [3, 3]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("solver = ['myopic']", "unknown field 'solver'; did you mean 'solvers'"),
        ("solvers = [myopic]", "line 1.*fix the TOML"),
        ("seeds = 0", "seeds: is empty"),
        ("solvers = ['myopic']", "no instance"),
        ("instances = ['abilene-20']", "no solver"),
        ("instances = ['none/*.json']", "no file matches"),
        ("[quick]\ntime_limit = -1", "quick: time_limit: must be above 0"),
        ("[[generate]]\nfamily = 'sharing'", r"generate\[0\]: 'topology' is missing"),
    ],
)
def test_a_faulty_study_file_is_named(study, tmp_path, text, message):
    (tmp_path / "study.toml").write_text(text)
    with pytest.raises(InputError, match=message):
        study(tmp_path / "study.toml")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--solvers", "myopik"], "did you mean 'myopic'"),
        (["--solvers", "myopic,myopic"], "2 solvers are called 'myopic'"),
        (["--solvers", "myopic[work_limit]"], "has no value"),
        (["--solvers", "myopic[work_limit=3"], "is no solver"),
        (["--solvers", "myopic[time_limit=soon]"], "seconds above 0"),
        (["--solvers", "myopic", "--time-limit", "0"], "must be above 0"),
        (["--solvers", "myopic", "--cores", "0"], "at least 1 core"),
        (["--solvers", "myopic", "--quick"], "only a study file"),
    ],
)
def test_bad_arguments_are_refused_before_anything_is_written(cli, tmp_path, arguments, message):
    outcome = cli("study", "abilene-20", "--out", tmp_path / "study", *arguments)
    assert outcome.status == 2
    assert message in outcome.err
    assert not (tmp_path / "study").exists()


def test_files_that_no_study_made_are_left_alone(study, tmp_path):
    (tmp_path / "results.csv").write_text("mine")
    with pytest.raises(InputError, match="was not made by a study"):
        study(pair(), [Spread()], out=tmp_path)
    with pytest.raises(InputError, match="cannot write"):
        study(pair(), [Spread()], out=tmp_path / "results.csv")
    assert (tmp_path / "results.csv").read_text() == "mine"


@pytest.mark.parametrize("file", sorted(STUDY_FILES.glob("*.toml")), ids=lambda file: file.stem)
def test_the_papers_study_files_name_solvers_that_handle_their_instances(file):
    settings, cases = read_study(file, quick=True)
    assert cases
    assert not any(
        entrant.solver.handles.lacks(cases[0].instance) for entrant in entrants(settings.solvers, file.parent)
    )
    assert f"({file.name})" in (STUDY_FILES / "README.md").read_text()
