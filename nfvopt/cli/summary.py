"""A solution as a planner reads it."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict

from rich.console import RenderableType

from nfvopt.cli.terminal import console, number, plain, table
from nfvopt.model.instance import Instance
from nfvopt.model.metrics import Metrics
from nfvopt.model.result import Bound, Result

_ROWS = 15
_LINK_ROWS = 5


def print_metrics(instance: Instance, metrics: Metrics) -> None:
    _print([headline(instance, metrics), *_tables(instance, metrics)])


def print_result(result: Result, remarks: Sequence[str] = ()) -> None:
    stopped = ", stopped by Ctrl-C" if result.interrupted else ""
    heading = [
        headline(result.instance, result.metrics),
        quality(result.instance, result.metrics, result.bound),
        *remarks,
        f"Solved by {result.solver} in {result.seconds:.2f} s{stopped}.",
        *result.notes,
    ]
    rejected = [(rejection.request, rejection.reason) for rejection in result.rejected]
    _print(["\n".join(heading), *_tables(result.instance, result.metrics), *_listing(("Rejected", "Why"), rejected)])


def _print(blocks: Sequence[RenderableType]) -> None:
    output = console()
    for position, block in enumerate(blocks):
        if position:
            output.print()
        output.print(block)


def headline(instance: Instance, metrics: Metrics) -> str:
    counts = f"{metrics.served} served, {len(instance.requests) - metrics.served} rejected"
    return f"{plain(instance.name)}: {counts}, {instance.objective} {number(metrics.objective)}"


def quality(instance: Instance, metrics: Metrics, bound: Bound | None) -> str:
    """How far from optimal a solution can be, in plain words."""
    kind = instance.objective
    if bound is None:
        return "This solver proves no bound, so the distance from the optimum is unknown."
    if bound.proves(kind, metrics.served, metrics.objective):
        return "Proven optimal."
    gap = bound.gap(metrics.objective)
    within = "" if gap is None else f", so this one is within {100 * gap:.3g}% of the best"
    if kind == "profit":
        return f"No plan earns more than {number(bound.objective)}{within}."
    count = "more" if bound.served == metrics.served else f"more than {bound.served}"
    as_many = f"none that serves {metrics.served} has a {kind} below {number(bound.objective)}"
    return f"No plan serves {count}, and {as_many}{within}" + ("." if count == "more" or not within else " of those.")


def _tables(instance: Instance, metrics: Metrics) -> Iterator[RenderableType]:
    if metrics.cost.total or metrics.revenue:
        rows = [*asdict(metrics.cost).items(), ("total", metrics.cost.total)]
        yield table(("Cost", ""), rows + [("revenue", metrics.revenue)] * bool(metrics.revenue), numeric=[1])

    replicas: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for replica in metrics.replicas:
        replicas[replica.node][replica.vnf] += 1
    nodes = [
        (use.node, f"{use.used / use.cpu:.0%}", ", ".join(f"{n} {vnf}" for vnf, n in replicas[use.node].items()))
        for use in sorted(metrics.nodes, key=lambda use: -use.used)
        if use.cpu
    ]
    yield from _listing(("Active node", "Peak CPU" if instance.timed else "CPU", "Replicas"), nodes, [1])

    joint = " > " if instance.network.duplex else " - "
    loads = [(use.used / use.bandwidth, use) for use in metrics.links if use.bandwidth]
    fullest = sorted(loads, key=lambda pair: -pair[0])[:_LINK_ROWS]
    links = [(use.source + joint + use.target, use.used, f"{share:.0%}") for share, use in fullest]
    yield from _listing(("Fullest link", "Mb/s", "Used"), links, [1, 2])

    if instance.objective == "latency" or instance.has_groups:
        requests = [(r.request, ", ".join(map(str, r.branches)) or "-", r.delay, r.buffer) for r in metrics.requests]
        yield from _listing(("Request", "Branches", "Delay (ms)", "Buffer (Mb)"), requests, [1, 2, 3], most=50)


def _listing(
    headings: Sequence[str], rows: Sequence[Sequence[object]], numeric: Sequence[int] = (), most: int = _ROWS
) -> Iterator[RenderableType]:
    if rows:
        yield table(headings, rows[:most], numeric=numeric)
    if len(rows) > most:
        yield f"... and {len(rows) - most} more; --json lists them all."
