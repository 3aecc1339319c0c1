"""A solution on its network: active nodes, replicas and link load, or one request's route."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from textwrap import fill
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch
from matplotlib.patheffects import withStroke
from matplotlib.transforms import Bbox

from nfvopt.model.errors import InputError, suggest
from nfvopt.model.evaluate import evaluate
from nfvopt.model.instance import Instance
from nfvopt.model.metrics import Metrics, NodeUse
from nfvopt.model.solution import Placement, Solution, Step
from nfvopt.studies.layout import Positions, positions
from nfvopt.studies.style import COLOURS, axes, line_style, literal

SIZE = (10, 5.6)

_ACTIVE = COLOURS[1]
_MOST_NAMES = 40
_MOST_LINES = 32  # of the legend

Entry = tuple[Line2D, str]  # of the legend


def plot_solution(
    instance: Instance, solution: Solution, *, request: str | None = None, ax: Axes | None = None
) -> Axes:
    """Draws the network with what `solution` uses of it, each part at its fullest; or the route of one `request`."""
    evaluation = evaluate(instance, solution)
    if not evaluation.valid:
        raise InputError(f"the solution is not valid ({evaluation.violations[0]}); `nfvopt check` lists all faults")
    placement = None if request is None else _placement(instance, solution, request)
    ax, at, metrics = axes(ax, SIZE), positions(instance.network), evaluation.metrics
    scale = float(np.clip(6 / np.sqrt(len(at) or 1), 0.2, 1))  # of marks, which must shrink in a crowd
    segments = [(at[link.source], at[link.target]) for link in instance.network.links]
    ax.add_collection(LineCollection(segments, colors="0.82", linewidths=0.3 + 0.6 * scale, zorder=0))
    entries = list(_idle_nodes(ax, instance, at, scale))
    if placement is None:
        _link_load(ax, instance, metrics, at, scale)
        entries += _active_nodes(ax, metrics, at, scale)
        named = [use.node for use in _busiest(metrics)[:12]]
        served = f"{metrics.served} of {len(instance.requests)} served"
        title = f"{instance.name}: {served}, {instance.objective} {metrics.objective:,.2f}"
    else:
        entries = list(_route(ax, placement, at, scale))
        named = [hop.route[end] for hop in placement.hops() for end in (0, -1)]
        measured = next(served for served in metrics.requests if served.request == request)
        title = f"{instance.name}, request {request}: delay {measured.delay:.4g} ms"
        title += f", buffer {measured.buffer:.3g} Mb" * bool(measured.branches)
    _names(ax, [*named, *(at if len(at) <= _MOST_NAMES else ())], at, scale)
    _legend(ax, entries)
    ax.set_title(literal(title, 90), loc="left")
    ax.margins(0.07)
    ax.set_aspect("equal", adjustable="datalim")
    ax.set_axis_off()
    return ax


def _placement(instance: Instance, solution: Solution, request: str) -> Placement:
    for placement in solution.placements:
        if placement.request == request:
            return placement
    if request in (known := [other.id for other in instance.requests]):
        raise InputError(f"the solution rejects request {request!r}, so it has no route; choose another")
    raise InputError(f"the instance has no request {request!r}; {suggest(request, known)}")


def _names(ax: Axes, nodes: Sequence[str], at: Positions, scale: float) -> None:
    """Each below its node or else above it, and left out where it would cover an earlier one."""
    spans = np.ptp(list(at.values()) or [(0, 0)], axis=0)
    room = np.array([0.8, 1]) * ax.bbox.size * 72 / ax.figure.dpi  # in points, beside the legend
    zoom = 1 / max((spans / room).max(), 1e-12)
    boxes: list[Bbox] = []
    for node in dict.fromkeys(nodes):
        name, (x, y) = literal(node, 20), np.multiply(at[node], zoom)
        for rise in (-8 - 7 * scale, 8 + 7 * scale):
            box = Bbox.from_bounds(x - 2.3 * len(name), y + rise - 4, 4.6 * len(name), 8)
            if not box.count_overlaps(boxes):
                boxes.append(box)
                text = ax.annotate(name, at[node], (0, rise), textcoords="offset points", ha="center", va="center")
                text.set(fontsize=8, zorder=6, path_effects=[withStroke(linewidth=2.5, foreground="white")])
                break


def _legend(ax: Axes, entries: list[Entry]) -> None:
    heights = accumulate(label.count("\n") + 1.6 for _, label in entries)
    fitting = sum(height <= _MOST_LINES for height in heights)
    if fitting < len(entries):
        entries = [*entries[:fitting], (Line2D([], [], linestyle=""), f"and {len(entries) - fitting} more")]
    if entries:
        marks, labels = zip(*entries, strict=True)
        legend: dict[str, Any] = {"frameon": False, "fontsize": 8.5, "labelspacing": 0.8, "markerscale": 0.8}
        ax.legend(marks, labels, loc="center left", bbox_to_anchor=(1, 0.5), **legend)


def _busiest(metrics: Metrics) -> list[NodeUse]:
    return sorted(metrics.nodes, key=lambda use: -use.used)


def _marks(ax: Axes, points: Sequence[tuple[float, float]], marker: str, size: float, **look: object) -> Line2D:
    line = Line2D(*np.reshape(points, (-1, 2)).T, marker=marker, markersize=size, linestyle="", zorder=3)
    line.set(**look)
    ax.add_line(line)
    return line


def _idle_nodes(ax: Axes, instance: Instance, at: Positions, scale: float) -> Iterator[Entry]:
    if servers := [at[node.id] for node in instance.network.nodes if node.cpu]:
        yield _marks(ax, servers, "o", 8 * scale, color="0.4", markerfacecolor="white", mew=scale), "idle server"
    if switches := [at[node.id] for node in instance.network.nodes if not node.cpu]:
        yield _marks(ax, switches, ".", 8 * scale, color="0.4"), "switch"


def _link_load(ax: Axes, instance: Instance, metrics: Metrics, at: Positions, scale: float) -> None:
    """As a share of bandwidth, or in Mb/s if a used link has none. A duplex link shows its fuller direction."""
    limited = all(use.bandwidth for use in metrics.links)
    loads = sorted(
        (100 * use.used / (use.bandwidth or 1) if limited else use.used, use.source, use.target)
        for use in metrics.links
    )
    if not loads:
        return
    values = np.array([load for load, _, _ in loads])
    top = 100 if limited and values.max() > 50 else values.max()
    lines = LineCollection([(at[source], at[target]) for _, source, target in loads], array=values, zorder=1)
    blues = ListedColormap(colormaps["Blues"](np.linspace(0.35, 1, 100)))
    lines.set(cmap=blues, norm=Normalize(0, top), linewidth=(1.2 + 4.5 * values / top) * max(scale, 0.5))
    ax.add_collection(lines)
    label = ("Peak link load" if instance.timed else "Link load") + (" (% of bandwidth)" if limited else " (Mb/s)")
    ax.figure.colorbar(lines, ax=ax, location="bottom", label=label, shrink=0.45, aspect=30, pad=0.01)


def _active_nodes(ax: Axes, metrics: Metrics, at: Positions, scale: float) -> Iterator[Entry]:
    if not metrics.nodes:
        return
    numbered = len(metrics.nodes) <= _MOST_NAMES
    size = 11 + 6 * scale if numbered else 14 * scale
    marks = _marks(ax, [at[use.node] for use in metrics.nodes], "s", size, color=_ACTIVE, markeredgecolor="white")
    yield (
        Line2D([], [], marker="s", markersize=9, linestyle="", color=marks.get_color()),
        "active node" + ", with its replicas" * numbered,
    )
    for use in metrics.nodes if numbered else ():
        ax.text(
            *at[use.node],
            str(use.replicas),
            ha="center",
            va="center_baseline",
            color="white",
            size=8,
            weight="bold",
            zorder=4,
        )
    kinds: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for replica in metrics.replicas:
        kinds[replica.node][replica.vnf] += 1
    for use in _busiest(metrics):
        counts = (f"{count}\N{NO-BREAK SPACE}{literal(vnf, 20)}" for vnf, count in kinds[use.node].most_common())
        replicas = fill(", ".join(counts), 38, max_lines=3, placeholder=" …", break_on_hyphens=False)
        yield Line2D([], [], linestyle=""), f"{literal(use.node, 20)}: {use.used / use.cpu:.0%} of CPU\n{replicas}"


def _route(ax: Axes, placement: Placement, at: Positions, scale: float) -> Iterator[Entry]:
    """An arrow for each link crossed, in its branch's colour, and a legend that lists the steps."""
    hops = list(placement.hops())
    source, target = hops[0].route[0], hops[-1].route[-1]
    hosts = _marks(ax, [at[hop.route[-1]] for hop in hops if hop.vnf], "s", 7 + 4 * scale, color=_ACTIVE)
    ring = {"color": "black", "markerfacecolor": "none"}
    yield _marks(ax, [at[source]], "o", 12 + 6 * scale, **ring), f"from {literal(source, 20)}"
    crossed: Counter[tuple[str, str]] = Counter()
    for step in placement.steps:
        branches = [(step,)] if isinstance(step, Step) else step.branches
        for number, branch in enumerate(branches, start=int(not isinstance(step, Step))):
            style = line_style(number - 1) if number else {"color": "black", "linestyle": "-"}
            look: dict[str, Any] = {
                "color": style["color"],
                "linestyle": style["linestyle"],
                "linewidth": 1 + 0.6 * scale,
            }
            for start, end in (ends for hop in branch for ends in pairwise(hop.route)):
                crossed[start, end] += 1  # each further crossing bends further out
                arrow = FancyArrowPatch(at[start], at[end], arrowstyle="-|>", mutation_scale=6 + 7 * scale, zorder=5)
                arrow.set(connectionstyle=f"arc3,rad={0.11 * crossed[start, end]}", **look)
                arrow.shrinkA = arrow.shrinkB = 6 * scale
                ax.add_patch(arrow)
            if stops := [f"{literal(hop.vnf, 20)} at {literal(hop.route[-1], 20)}" for hop in branch if hop.vnf]:
                yield Line2D([], [], **look), f"branch {number}: " * bool(number) + ",\n".join(stops)
    yield _marks(ax, [at[target]], "D", 11 + 5 * scale, **ring), f"to {literal(target, 20)}"
    yield hosts, "runs its functions"
