"""Studies without worker processes, for the tests that are not about those: each takes a second to start."""

from nfvopt.studies import run_study, runner
from nfvopt.studies.jobs import perform


def without_workers(monkeypatch):
    monkeypatch.setattr(runner, "run_locally", lambda jobs, *_: ((job, perform(job, lambda: None)) for job in jobs))


def study_in(folder, monkeypatch):
    without_workers(monkeypatch)
    return lambda *arguments, **options: run_study(*arguments, **{"out": folder, "report": False} | options)
