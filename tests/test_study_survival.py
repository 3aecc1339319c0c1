"""Studies with real workers, which crash, hang and are killed."""

import os
import pickle
import signal
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import nfvopt
from nfvopt.studies import run_study
from nfvopt.studies.fingerprint import pack
from nfvopt.studies.jobs import Job, perform
from tests.support.study_solvers import Configured, SlowToPrepare, Spread, eventually, is_running, pair, starts

ROOT = Path(__file__).parents[1]
ENVIRONMENT = os.environ | {"PYTHONPATH": str(ROOT)}
SPREAD = "tests.support.study_solvers:Spread"


@pytest.fixture(scope="module", autouse=True)
def compiled():
    """So that no test waits for a first compilation."""
    Spread(workers=1).solve(pair())


def test_each_mishap_is_a_row_and_a_rerun_does_those_alone(tmp_path):
    mishaps = ["hang", "kill", "exit", "raise", "ctrl-c", "print"]
    solvers = {name: Spread(number, log=str(tmp_path), mishap=name) for number, name in enumerate(mishaps, 1)}
    options = {"out": tmp_path / "study", "seeds": 3, "deadline": 1, "cores": 1, "report": False}
    first = run_study(pair(6), solvers, **options)

    failures = first.failures.set_index("solver")
    assert list(failures["seed"]) == [1] * 5
    assert list(failures["status"]) == ["timeout", "crashed", "crashed", "error", "interrupted"]
    assert "deadline of 1 s" in failures["message"]["hang"]
    assert "signal 9" in failures["message"]["kill"]
    assert "status 3" in failures["message"]["exit"]
    assert "ZeroDivisionError: division by zero (study_solvers.py, line" in failures["message"]["raise"]
    workers = {pid for *_, pid in starts(tmp_path)}
    assert len(workers) == 4  # a new one only after the three that died
    assert not any(map(is_running, [*workers, *(tmp_path / "hanging").read_text().split()]))

    (tmp_path / "mended").touch()
    second = run_study(pair(6), solvers, **options)
    assert [start[1:3] for start in starts(tmp_path)[18:]] == [(str(number), "1") for number in range(1, 6)]
    assert list(second.runs["objective"]) == [10 * replicas for replicas in range(1, 7) for _ in range(3)]


def test_the_quick_runs_behind_a_mishap_are_done_once_each(tmp_path):
    """With so many they leave in batches, and seed 1 is not the last of its batch."""
    solvers = {name: Spread(2, log=str(tmp_path), mishap=name) for name in ("kill", "hang")}
    seeds = [*range(2, 12), 1, *range(12, 40)]
    runs = run_study(pair(), solvers, out=tmp_path / "study", seeds=seeds, deadline=1, cores=1, report=False).runs
    assert list(runs["status"][runs["seed"] == 1]) == ["crashed", "timeout"]
    assert set(runs["status"][runs["seed"] != 1]) == {"feasible"}
    assert [int(start[2]) for start in starts(tmp_path)] == seeds * 2


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_study_takes_its_workers_along_and_resumes(tmp_path, stop, cli):
    nfvopt.save(pair(), tmp_path / "pair.json")
    solvers = f"{SPREAD}[log={tmp_path}],{SPREAD}[replicas=2,log={tmp_path},mishap=hang]"
    arguments = ["study", tmp_path / "pair.json", "--solvers", solvers, "--seeds", "3", "--cores", "1", "--no-report"]
    arguments += ["--out", tmp_path / "study"]
    with subprocess.Popen(
        [sys.executable, "-m", "nfvopt", *arguments],
        env=ENVIRONMENT,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job ignores it
    ) as study:
        try:
            eventually((tmp_path / "hanging").exists, 60)
            eventually(lambda: len(list((tmp_path / "study/solutions").iterdir())) == 4)
            assert "another study is running" in cli(*arguments).err
        finally:
            study.send_signal(stop)
        message = study.communicate()[1].decode()
    if stop == signal.SIGINT:
        assert (study.returncode, message[:8]) == (130, "Stopped.")
    eventually(lambda: not any(map(is_running, (tmp_path / "hanging").read_text().split())), 5)

    (tmp_path / "mended").touch()
    assert cli(*arguments).status == 0
    assert [start[1:3] for start in starts(tmp_path)[5:]] == [("2", "1"), ("2", "2")]
    rows = pd.read_csv(tmp_path / "study/results.csv")
    assert list(rows["objective"]) == [10, 10, 10, 20, 20, 20]
    for row in rows.itertuples():
        solution = nfvopt.load_solution(tmp_path / "study" / row.solution)
        assert nfvopt.evaluate(pair(), solution).metrics.objective == row.objective


def test_preparing_counts_for_neither_the_deadline_nor_the_time(tmp_path):
    run = run_study(pair(), [SlowToPrepare()], out=tmp_path, deadline=1, report=False).runs.iloc[0]
    assert run["status"] == "feasible"
    assert run["load_seconds"] > 1.2 > run["seconds"]


def test_a_plain_script_needs_no_guard_and_may_define_its_solver(tmp_path):
    (tmp_path / "script.py").write_text(
        "import nfvopt, nfvopt.studies\n"
        "print('started')\n"
        "class Mine(nfvopt.Solver):\n"
        "    def search(self, instance, run):\n"
        "        return nfvopt.Answer(nfvopt.Solution(()))\n"
        "runs = nfvopt.studies.run_study('abilene-20', [Mine()], out='study', report=False).runs\n"
        "print(runs['solver'][0], runs['status'][0], runs['served'][0])\n"
    )
    done = subprocess.run([sys.executable, "script.py"], cwd=tmp_path, env=ENVIRONMENT, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("started\nMine feasible 0\n", "")


def test_a_job_carries_the_files_that_its_options_name(tmp_path):
    solver = pack(Configured(tmp_path / "not-on-this-machine"), with_code=False)
    job = Job("key", pickle.dumps(pair()), solver, {"weights": b"3"}, 0, 1.0, 1.0)
    assert perform(job, lambda: None).figures["objective"] == 30


def test_a_dask_cluster_gives_the_same_rows(tmp_path, monkeypatch):
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        host="127.0.0.1",
        dashboard_address=None,
        worker_dashboard_address="127.0.0.1:0",
        n_workers=2,
        threads_per_worker=1,
    ) as cluster:
        # Made after the cluster started, so its workers cannot import it.
        (tmp_path / "only_here.py").write_text("from tests.support.study_solvers import *\nclass Own(Spread): ...")
        monkeypatch.syspath_prepend(tmp_path)
        solvers = {"own": f"only_here:Own[replicas=2,log={tmp_path}]", "hang": Spread(bound=10, mishap="hang")}
        study = [pair(4, "four"), pair(5, "five")], solvers
        options = {"seeds": 2, "deadline": 1, "report": False}
        remote = run_study(*study, out=tmp_path / "remote", cluster=cluster.scheduler_address, **options).runs
        eventually(lambda: not any(is_running(pid) for *_, pid in starts(tmp_path)))
    local = run_study(*study, out=tmp_path / "local", **options).runs
    assert list(remote["status"]) == ["feasible", "feasible", "optimal", "timeout"] * 2
    pd.testing.assert_frame_equal(*(runs.drop(columns=runs.filter(like="seconds")) for runs in (remote, local)))
