import json
import os
import signal
import subprocess
import sys
from importlib import metadata

import pytest

import nfvopt
from tests.support import examples

PACKING = examples.FOLDER / "packing.json"


def test_solve_finds_and_proves_the_optimum_of_the_demo(cli):
    lines = cli("solve", "abilene-30", "--time-limit", 120).out.splitlines()
    assert lines[:2] == ["abilene-30: 27 served, 3 rejected, cost 2411.26", "Proven optimal."]
    assert any(line.startswith("r19") and "needs at least 17.3 ms, allows 14.8" in line for line in lines)


def test_json_is_the_solution_file_and_check_accepts_it(cli, tmp_path):
    outcome = cli("solve", PACKING, "--solver", "myopic", "--json", "-o", tmp_path / "plan.json")
    printed = json.loads(outcome.out)
    assert outcome.err == ""
    assert printed == json.loads((tmp_path / "plan.json").read_text())
    assert (printed["status"], printed["bound"], printed["gap"]) == ("feasible", None, None)
    assert printed["metrics"]["objective"] == 30
    assert cli("check", PACKING, tmp_path / "plan.json").status == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["abilene-31"], "did you mean 'abilene-30'"),
        ([PACKING, "--solver", "myopc"], "did you mean 'myopic'"),
        ([PACKING, "--solver", "lns", "--option", "worker=1"], "did you mean 'workers'"),
        ([PACKING, "--solver", "lns", "--option", "workers=0"], "greater than 0"),
        ([PACKING, "--time-limit", "nan"], "above 0"),
        ([PACKING, "--seed", "-1"], "whole number from 0"),
        ([PACKING, "--warm-start", examples.FOLDER / "revisit.solution.json"], "not valid for this instance"),
        ([examples.FOLDER / "timed-profit.json", "--solver", "lns"], "does not handle timed requests; 'auto' does"),
    ],
)
def test_unusable_input_gets_one_message_and_status_2(cli, arguments, message):
    outcome = cli("solve", *arguments)
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (2, "", 1)
    assert message in outcome.err


@pytest.mark.parametrize("target", ["missing/plan.json", ".", "packing.json"])
def test_an_output_that_cannot_be_written_is_reported_before_solving(cli, tmp_path, monkeypatch, target):
    (tmp_path / "packing.json").write_bytes(PACKING.read_bytes())
    monkeypatch.setattr(nfvopt.Solver, "solve", lambda *_, **__: pytest.fail("it solved first"))
    outcome = cli("solve", tmp_path / "packing.json", "-o", tmp_path / target)
    assert outcome.status == 2
    assert "cannot write" in outcome.err
    assert [file.name for file in tmp_path.iterdir()] == ["packing.json"]


def test_the_solution_never_takes_the_place_of_the_weights(cli, tmp_path, monkeypatch):
    weights = tmp_path / "weights.safetensors"
    weights.write_bytes(b"hours of training")
    monkeypatch.setattr(nfvopt.Solver, "solve", lambda *_, **__: pytest.fail("it solved first"))
    outcome = cli("solve", PACKING, "--solver", "foresight", "--weights", weights, "-o", weights)
    assert outcome.status == 2
    assert "one of the inputs" in outcome.err


def test_the_summary_keeps_ids_as_text(cli, tmp_path):
    (tmp_path / "odd.json").write_text(PACKING.read_text().replace('"A"', '"[bold]A\\u001b[2J"'))
    out = cli("solve", tmp_path / "odd.json", "--solver", "myopic").out
    assert "[bold]A\\x1b[2J" in out
    assert "\x1b" not in out


def test_bound_judges_another_programs_solution(cli, tmp_path):
    cli("solve", "abilene-20", "--solver", "myopic", "-o", tmp_path / "plan.json")
    found = json.loads(cli("bound", "abilene-20", tmp_path / "plan.json", "--time-limit", 120, "--json").out)
    assert found["bound"] == {"served": 19, "objective": pytest.approx(1012.079775)}
    assert found["gap"] == pytest.approx(1 - 1012.079775 / 1705.958386)


def test_solvers_lists_what_each_handles(cli):
    rows = {line.split()[0]: line for line in cli("solvers").out.splitlines()[1:]}
    assert list(rows) == nfvopt.solver_names()
    assert rows["lns"].split()[1:6] == ["cost,", "profit,", "latency", "yes", "no"]


@pytest.mark.parametrize("solver", ["auto", "lns"])
def test_ctrl_c_saves_the_best_so_far(cli, tmp_path, monkeypatch, solver):
    solve = nfvopt.Solver.solve

    def press_once(progress):
        if progress.activity in ("improving", "proving") and not pressed:
            pressed.append(os.kill(os.getpid(), signal.SIGINT))

    pressed = []
    monkeypatch.setattr(nfvopt.Solver, "solve", lambda *a, **k: solve(*a, **k | {"progress": press_once}))
    outcome = cli("solve", "abilene-300", "--solver", solver, "--time-limit", 3600, "-o", tmp_path / "plan.json")
    assert outcome.status == 0
    assert "stopped by Ctrl-C" in outcome.out
    assert len(nfvopt.load_solution(tmp_path / "plan.json").placements) >= 100


@pytest.mark.parametrize("arguments", [["--help"], ["check", PACKING, examples.FOLDER / "packing.solution.json"]])
def test_light_commands_load_no_heavy_library(arguments):
    command = [sys.executable, "-X", "importtime", "-m", "nfvopt", *arguments]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    loaded = {line.split("|")[-1].strip() for line in report.splitlines()}
    assert "nfvopt" in loaded
    assert not loaded & {"numba", "numpy", "pyomo", "ortools", "pandas", "torch", "networkx", "matplotlib"}


def test_the_version(cli):
    assert cli("--version").out == f"nfvopt {metadata.version('nfvopt')}\n"
