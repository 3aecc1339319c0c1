"""A study's figures. Each function draws on `ax`, or on a new figure, and returns the axes."""

from collections.abc import Iterator
from numbers import Real
from typing import Any, Literal

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.collections import LineCollection
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from nfvopt.studies.gaps import Reference
from nfvopt.studies.results import COSTS, Results
from nfvopt.studies.style import COLOURS, axes, line_style, literal
from nfvopt.studies.tables import measure

_PLAIN_NUMBER = FuncFormatter(lambda value, _: f"{value:g}")
_POINTS = 120  # of a curve
_HATCHES = ("", "////", "", "....", "")


def distribution(results: Results, column: str = "gap_to_best", ax: Axes | None = None) -> Axes:
    """A box for each solver, of any column. The label counts the runs that have a value."""
    ax, shown = axes(ax), measure(column)
    labels = []
    for position, (solver, runs, style) in enumerate(_by_solver(results)):
        values = runs[results.column(column)].dropna().to_numpy(dtype=float) * shown.scale
        labels.append(f"{solver} ({len(values)}/{len(runs)})")
        if len(values):
            low, first, median, third, high = np.percentile(values, [0, 25, 50, 75, 100])
            ax.plot([low, high], [position] * 2, color=style["color"], marker="|", linewidth=1)
            ax.barh(position, third - first, 0.55, first, color=style["color"], alpha=0.35).patches[
                0
            ].sticky_edges.x.clear()
            ax.plot(median, position, color=style["color"], marker=style["marker"])
    ax.set_yticks(range(len(labels)), labels)
    ax.set_ylim(len(labels) - 0.5, -0.5)
    return _finish(ax, shown.title, "")


def performance_profile(results: Results, ax: Axes | None = None) -> Axes:
    """The share of runs that serve as many as the best known solution, and come within a gap of it."""
    ax = axes(ax)
    widest = max(results.runs["gap_to_best"].fillna(0).max() * 150, 1.0)
    ax.set_xscale("symlog", linthresh=0.1, linscale=0.5)
    ax.xaxis.set_major_formatter(_PLAIN_NUMBER)
    ax.set(xlim=(-0.01, widest), ylim=(-3, 103))
    for solver, runs, style in _by_solver(results):
        gaps = runs["gap_to_best"].dropna().to_numpy().round(9) * 100
        attempts = len(results.runs) / results.runs["solver"].nunique()  # those that it does not handle count too
        _cumulative(ax, gaps, np.full(len(gaps), 1 / attempts), solver, style)
    return _finish(ax, "Gap to best known (%)", "Runs within the gap (%)")


def quality_over_time(results: Results, of: Literal["gap", "served"] = "gap", ax: Axes | None = None) -> Axes:
    """The median run's gap to the best known, once it serves as many; or the mean of served ÷ best known served.

    The last point of a run is checked. Earlier ones are the solver's own reports."""
    ax = axes(ax)
    seconds = results.runs["seconds"].dropna().clip(lower=1e-6)
    grid = np.geomspace(seconds.min() / 2, seconds.max() * 2, _POINTS) if len(seconds) else np.ones(1)
    for solver, runs, style in _by_solver(results):
        if runs["seconds"].notna().any():
            curves = np.array([_quality(results, run, of, grid) for run in runs.itertuples()])
            middle = np.median(curves, axis=0) if of == "gap" else curves.mean(axis=0)
            middle[~np.isfinite(middle)] = np.nan
            ax.plot(grid, middle * 100, drawstyle="steps-post", label=solver, markevery=_marked(ax), **style)
    ax.set_xscale("log")
    ax.set_xlim(grid[0] * 0.9, grid[-1] * 1.1)
    _label_decades(ax.xaxis)
    return _finish(ax, "Time (s)", "Median gap to best known (%)" if of == "gap" else "Served (% of best known)")


def cost_breakdown(results: Results, ax: Axes | None = None) -> Axes:
    """The five costs per served request, with each solver's acceptance in its label."""
    ax = axes(ax)
    solvers = [(solver, runs) for solver, runs, _ in _by_solver(results) if runs["served"].sum()]
    parts = np.array(
        [runs[list(COSTS)].div(runs["served"].astype(float).replace(0, np.nan), axis=0).mean() for _, runs in solvers]
    ).reshape(-1, len(COSTS))
    starts = parts.cumsum(axis=1) - parts
    for part, (cost, colour, hatch) in enumerate(zip(COSTS, COLOURS, _HATCHES, strict=False)):
        look: dict[str, Any] = {"color": colour, "hatch": hatch, "edgecolor": "white", "linewidth": 0.5}
        ax.barh(range(len(solvers)), parts[:, part], 0.65, starts[:, part], label=cost.removeprefix("cost_"), **look)
    ax.set_yticks(range(len(solvers)), [f"{name} ({runs['acceptance'].mean():.0%} accepted)" for name, runs in solvers])
    ax.invert_yaxis()
    return _finish(ax, "Cost per served request", "")


def along_sweep(results: Results, parameter: str, column: str = "acceptance", ax: Axes | None = None) -> Axes:
    """Each solver's mean of a column against a swept parameter, with 95% intervals."""
    ax, shown, column = axes(ax), measure(column), results.column(column)
    values = list(results.runs[results.column(parameter)].dropna().unique())
    numeric = all(isinstance(value, Real) and not isinstance(value, bool) for value in values)
    values = sorted(values) if numeric else values
    places = values if numeric else list(range(len(values)))
    table = results.means(column, by=parameter)[[column, f"{column}_ci"]] * shown.scale
    step = np.diff(places).min() if len(places) > 1 else 1
    shift = min(0.2 * step, 0.06 * np.ptp(places or [0])) / len(results.solvers)  # so that no interval hides another
    for position, solver in enumerate(results.solvers):
        mean, half_width = table.reindex([(value, solver) for value in values]).to_numpy(dtype=float).T
        across, style = np.add(places, shift * (position - (len(results.solvers) - 1) / 2)), line_style(position)
        if not np.isnan(mean).all():
            ax.plot(across, mean, label=literal(solver), **style)
            ends = zip(across, mean - half_width, mean + half_width, strict=True)
            bars = LineCollection([[(x, low), (x, high)] for x, low, high in ends])
            bars.set(color=style["color"], linewidth=0.8, alpha=0.7)
            ax.add_collection(bars, autolim=False)  # a wide interval of few instances must not flatten the curves
    ax.margins(y=0.15)
    if column.startswith("seconds") and ax.lines:
        ax.set_yscale("log")
        _label_decades(ax.yaxis)
    elif column == "acceptance":
        ax.set_ylim(max(ax.get_ylim()[0], -2), min(ax.get_ylim()[1], 102))
    if numeric and len(values) > 8:
        ax.xaxis.set_major_locator(MaxNLocator(6))
    else:
        slanted = sum(len(str(value)) for value in values) > 28
        ax.set_xticks(places, map(literal, values), rotation=30 * slanted, ha="right" if slanted else "center")
    return _finish(ax, measure(parameter).title, shown.title)


def delay_cdf(results: Results, ax: Axes | None = None) -> Axes:
    """The share of all requests that are served within a delay, so that each curve ends at its acceptance."""
    ax = axes(ax)
    longest = max((results.delays[index][-1] for index in results.runs.index if results.delays[index]), default=0)
    ax.set(xlim=(0, longest * 1.04 or 1), ylim=(-3, 103))
    for solver, runs, style in _by_solver(results):
        delays = np.array([delay for index in runs.index for delay in results.delays[index]])
        counts = np.array([len(results.delays[index]) for index in runs.index])
        weights = np.repeat(runs["acceptance"].to_numpy() / counts.clip(1), counts) / max(runs["acceptance"].count(), 1)
        _cumulative(ax, delays, weights, solver, style)
    return _finish(ax, "End-to-end delay (ms)", "Requests served within it (%)")


def _by_solver(results: Results) -> Iterator[tuple[str, pd.DataFrame, dict[str, Any]]]:
    handled = results.runs[results.runs["status"] != "unsupported"]
    for solver, runs in handled.groupby("solver", observed=True):
        yield literal(solver), runs, line_style(results.solvers.index(solver))


def _quality(results: Results, run: Any, of: str, grid: Any) -> Any:
    """A run's gap, or share served, at each time of `grid`."""
    levels, times = [np.inf if of == "gap" else 0.0], []
    if not np.isnan(run.seconds):
        best = Reference(run.goal, run.best_served, run.best_objective, None)
        reports = [report for report in results.traces[run.Index] if report[0] < run.seconds]
        for seconds, served, objective in [*reports, (run.seconds, run.served, run.objective)]:
            gap = None if objective is None else best.gap(served, objective, best.objective)
            levels.append(served / (best.served or 1) if of == "served" else np.inf if gap is None else gap)
            times.append(seconds)
    return np.array(levels)[np.searchsorted(times, grid, side="right")]


def _cumulative(ax: Axes, values: Any, weights: Any, label: str, style: dict[str, Any]) -> None:
    """The sum of the weights up to each value, from 0 to the right end of the axis."""
    order, scale = np.argsort(values), ax.xaxis.get_transform()
    corners = values[order][:: len(values) // _POINTS + 1]  # no more than can be seen
    left, right = scale.transform(np.array([0, ax.get_xlim()[1]]))
    even = scale.inverted().transform(np.linspace(left, right, _POINTS))
    across = np.union1d(even, corners)
    sums = np.append(0, weights[order].cumsum())[np.searchsorted(values[order], across, side="right")]
    marked = list(np.searchsorted(across, even[_marked(ax)]))
    ax.plot(across, 100 * sums, drawstyle="steps-post", label=label, markevery=marked, **style)


def _label_decades(axis: Axis) -> None:
    low, high = axis.get_view_interval()
    axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 50 * low else (1,)))
    axis.set_major_formatter(_PLAIN_NUMBER)
    axis.set_minor_locator(NullLocator())  # they would also double the time that drawing takes


def _marked(ax: Axes) -> slice:
    """Which of the even points get a marker: others from line to line, so that equal curves all show."""
    return slice(7 * len(ax.lines) % 20, None, 20)


def _finish(ax: Axes, across: str, up: str) -> Axes:
    ax.set(xlabel=literal(across), ylabel=literal(up))
    ax.grid(color="0.92", linewidth=0.8)
    ax.set_axisbelow(True)
    ax.spines[["top", "right"]].set_visible(False)
    drawn: list[Any] = [*ax.lines, *ax.containers]  # matplotlib itself would skip a label that starts with "_"
    named = [artist for artist in drawn if not artist.get_label().startswith(("_child", "_container"))]
    if named:
        labels = [artist.get_label() for artist in named]
        ax.legend(named, labels, loc="upper left", bbox_to_anchor=(1.01, 1), frameon=False, handlelength=3)
    return ax
