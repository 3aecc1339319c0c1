"""Keeping the library: checking what it claims, adding an instance, and recording better solutions and bounds."""

import gzip
import math
from dataclasses import replace
from pathlib import Path

from nfvopt.instances.catalogue import Best, Entry, catalogue, catalogue_file, catalogue_text
from nfvopt.instances.files import instance_data
from nfvopt.instances.fingerprint import content_hash
from nfvopt.instances.library import best_solution, stored_instance, topohub_links
from nfvopt.model.bounds import is_refuted, tightest
from nfvopt.model.errors import InputError, InvalidSolutionError
from nfvopt.model.evaluate import evaluate
from nfvopt.model.instance import Instance, Objective
from nfvopt.model.limits import TOLERANCE
from nfvopt.model.output import json_text, replacing, write_text
from nfvopt.model.result import Bound, rank
from nfvopt.model.solution import Solution
from nfvopt.model.validation import adapter


def verify(entry: Entry) -> str | None:
    """What is wrong with the entry, if anything. A bound is only compared with the solution, not proven again."""
    try:
        instance = stored_instance(entry)
        if content_hash(instance) != entry.content_hash:
            return "the instance no longer has its content hash"
        if (best := entry.best) is None:
            return None
        evaluation = evaluate(instance, best_solution(entry.name))
    except InputError as error:
        return str(error)
    if not evaluation.valid:
        return f"the best known solution breaks a rule: {evaluation.violations[0]}"
    metrics = evaluation.metrics
    if metrics.served != best.served or not math.isclose(metrics.objective, best.objective, rel_tol=TOLERANCE):
        return f"the best known solution serves {metrics.served} at {metrics.objective!r}, not as recorded"
    return "the best known solution passes the bound" if _passes_its_bound(entry.objective, best) else None


def add(instance: Instance, *, family: str, source: str, licence: str, links_from: str | None = None) -> Entry:
    """Freezes `instance` under its name. With `links_from`, the ends of its links are left to that topohub network."""
    entries, digest = catalogue(), content_hash(instance)
    for other in entries.values():
        if other.name == instance.name or other.content_hash == digest:
            raise InputError(f"the library has this name or content already, as {other.name!r}")
    entry = Entry(
        name=instance.name,
        family=family,
        objective=instance.objective,
        nodes=len(instance.network.nodes),
        requests=len(instance.requests),
        timed=instance.timed,
        content_hash=digest,
        source=source,
        licence=licence,
        links_from=links_from,
    )
    data = instance_data(instance)
    if links_from:
        ends = [{end: link.pop(end) for end in ("source", "target")} for link in data["network"]["links"]]
        if ends != topohub_links(links_from):
            raise InputError(f"the links are not those of {links_from}, in its order")
    _store(entry, entry.instance_file, data)
    return entry


def record(name: str, solution: Solution, solver: str, bound: Bound | None = None) -> Entry:
    """Keeps the better of the two solutions and the tighter of the two bounds. `bound` must be a solver's own."""
    entry = catalogue()[name]
    evaluation = evaluate(stored_instance(entry), solution)
    if not evaluation.valid:
        raise InvalidSolutionError(f"{name}: the solution breaks a rule: {evaluation.violations[0]}")
    kind, old = entry.objective, entry.best
    offered = Best(evaluation.metrics.served, evaluation.metrics.objective, solver)
    winner = old if old and not _beats(kind, offered, old) else offered
    # The winner serves at least as many as either solution, so both bounds hold for it.
    winner = replace(winner, bound=tightest(kind, (old.bound if old else None, bound)))
    if _passes_its_bound(kind, winner):
        found = f"{winner.served} served at {winner.objective!r}"
        raise InvalidSolutionError(f"{name}: a solution ({found}) passes {winner.bound}, so that is no bound")
    entry = replace(entry, best=winner)
    if old is None or _beats(kind, offered, old):
        _store(entry, entry.solution_file, adapter(Solution).dump_python(solution, exclude_none=True))
    elif winner != old:
        _list(entry)
    return entry


def _beats(kind: Objective, new: Best, old: Best) -> bool:
    """By more than rounding."""
    (new_count, new_value), (old_count, old_value) = (rank(kind, b.served, b.objective) for b in (new, old))
    return (new_count, new_value + TOLERANCE * abs(old_value)) < (old_count, old_value)


def _passes_its_bound(kind: Objective, best: Best) -> bool:
    return best.bound is not None and is_refuted(kind, best.bound, best.served, best.objective, abs(best.objective))


def _store(entry: Entry, file: Path, data: object) -> None:
    with replacing(file) as draft:
        draft.write_bytes(gzip.compress(json_text(data).encode(), mtime=0))
        _list(entry)


def _list(entry: Entry) -> None:
    write_text(catalogue_file(), catalogue_text((catalogue() | {entry.name: entry}).values()))
