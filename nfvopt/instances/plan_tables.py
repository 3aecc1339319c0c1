"""A plan as tables for a spreadsheet."""

from collections.abc import Iterator
from pathlib import Path

from nfvopt.instances.csv_text import csv_text
from nfvopt.model.errors import InputError
from nfvopt.model.limits import DECIMALS
from nfvopt.model.output import PathLike, replacing, require_writable
from nfvopt.model.result import Result
from nfvopt.model.solution import Step

_PLACEMENTS = ("request", "status", "stage", "branch", "vnf", "node", "replica", "route", "request_delay", "reason")
_REPLICAS = ("node", "vnf", "replica", "load", "capacity", "functions")
_FILES = ("placements.csv", "replicas.csv")


def prepare_plan_tables(folder: PathLike) -> None:
    """Makes the folder, and fails now rather than after a long solve."""
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make the folder {folder}: {error.strerror}; choose another path") from None
    for name in _FILES:
        require_writable(Path(folder) / name)


def save_plan_tables(result: Result, folder: PathLike) -> None:
    """Writes placements.csv, with a row for each hop or rejection, and replicas.csv, each replica at its fullest."""
    prepare_plan_tables(folder)
    replicas = ([getattr(use, field) for field in _REPLICAS] for use in result.metrics.replicas)
    with replacing(Path(folder) / _FILES[0]) as first, replacing(Path(folder) / _FILES[1]) as second:
        first.write_bytes(csv_text(_PLACEMENTS, _placement_rows(result)).encode())
        second.write_bytes(csv_text(_REPLICAS, replicas).encode())


def _placement_rows(result: Result) -> Iterator[tuple[object, ...]]:
    delays = {metrics.request: round(metrics.delay, DECIMALS) for metrics in result.metrics.requests}
    for placement in result.solution.placements:
        for stage, step in enumerate(placement.steps, 1):
            branches = {None: (step,)} if isinstance(step, Step) else dict(enumerate(step.branches, 1))
            for branch, hops in branches.items():
                for hop in hops:
                    where = hop.vnf, hop.route[-1], hop.replica, " > ".join(hop.route)
                    yield placement.request, "served", stage, branch, *where, delays[placement.request], None
    for rejection in result.rejected:
        yield rejection.request, "rejected", *[None] * (len(_PLACEMENTS) - 3), rejection.reason
