"""The figures of a report: those plots that have something to show in this study, laid out as panels."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from nfvopt.studies import plots
from nfvopt.studies.results import COSTS, GAPS, Results
from nfvopt.studies.style import literal

_WIDTH = 10.5
_MOST_ROWS = 6

Panel = tuple[str, Callable[..., Axes]]  # a title, and a plot that lacks only its `ax`


@dataclass(frozen=True, slots=True)
class Chart:
    name: str
    title: str
    caption: str
    figure: Figure


def charts(results: Results) -> Iterator[Chart]:
    runs = results.runs
    if not runs["served"].notna().any():
        return
    bars = 0.9 + 0.3 * max(len(results.solvers), 4)
    boxes = "The median, the quartiles and the whole range; in brackets, the runs that have a value, and all runs."

    def distributions(columns: Sequence[str]) -> list[Panel]:
        return [("", partial(plots.distribution, results, name)) for name in columns if runs[name].notna().any()]

    if panels := distributions(["acceptance", *GAPS]):
        caption = f"A run has a gap only if it serves as many as the best known solution. {boxes}"
        yield Chart("gaps", "Acceptance and gaps", caption, _grid(panels, 2, bars))
    yield Chart(
        "profile",
        "Performance profile",
        "Higher is better. A run that fails, or serves fewer than the best known solution, is never within a gap.",
        _grid([("", partial(plots.performance_profile, results))], 1),
    )
    if runs["seconds"].notna().any():
        yield Chart(
            "time",
            "Quality against time",
            "A gap is drawn once most runs serve as many as the best known solution. "
            "Each run's end is checked; earlier points are the solver's own reports.",
            _grid([("", partial(plots.quality_over_time, results, of)) for of in ("served", "gap")], 2),
        )
    if runs[list(COSTS)].sum().sum() and runs["served"].sum():
        caption = "Solvers that accept different requests pay for different things: read cost beside acceptance."
        yield Chart("costs", "Cost breakdown", caption, _grid([("", partial(plots.cost_breakdown, results))], 1, bars))
    if results.swept:
        *others, last = results.swept
        panels = [
            (title, partial(plots.along_sweep, part, last, column))
            for title, part in _parts(results, others)
            for column in ("acceptance", price_measure(results), "seconds_per_request")
        ]
        caption = "Means over the instances, set slightly apart, with 95% intervals; wide ones run off the panel."
        yield Chart("sweep", "Along the sweep", caption, _grid(panels, 3))
    if runs["served"].sum():
        parts = _parts(results, results.swept if (runs["goal"] == "latency").all() else [])
        panels = [(title, partial(plots.delay_cdf, part)) for title, part in parts]
        caption = "Of all requests, rejected ones included, so that each curve ends at the solver's acceptance."
        yield Chart("delays", "Delay", caption, _grid(panels, 3))
    if runs["mean_buffer"].sum():
        caption = f"What the merge nodes hold while a group's branches wait for the slowest. {boxes}"
        yield Chart("buffers", "Buffers", caption, _grid(distributions(["mean_buffer", "acceptance"]), 2, bars))


def price_measure(results: Results) -> str:
    """What a served request costs, in the terms of the paper that the study's instances belong to."""
    if (results.runs["goal"] != "latency").any():
        return "mean_admission_cost"
    return "mean_buffer" if results.runs["mean_buffer"].sum() else "mean_delay"


def _parts(results: Results, parameters: Sequence[str]) -> list[tuple[str, Results]]:
    """The results at each combination of `parameters`; or as a whole, if those are too many to show."""
    points = results.runs[[results.column(name) for name in parameters]].dropna().drop_duplicates()
    if not parameters or not 0 < len(points) <= _MOST_ROWS:
        return [("", results)]
    settings = [dict(zip(parameters, point, strict=True)) for point in points.itertuples(index=False)]
    return [(", ".join(f"{name} {value}" for name, value in at.items()), results.where(**at)) for at in settings]


def _grid(panels: Sequence[Panel], columns: int, height: float = 3.4) -> Figure:
    """The panels share one legend."""
    columns = min(columns, len(panels))
    rows = -(-len(panels) // columns)
    figure = Figure(
        (_WIDTH if columns > 1 else 0.75 * _WIDTH, height * rows),
        layout=ConstrainedLayoutEngine(h_pad=0.08, w_pad=0.08),
    )
    entries: dict[str, Any] = {}
    for position, (title, draw) in enumerate(panels, 1):
        ax = draw(ax=figure.add_subplot(rows, columns, position))
        ax.set_title(literal(title, 50), fontsize="medium")
        if legend := ax.get_legend():
            entries |= dict(zip([text.get_text() for text in legend.texts], legend.legend_handles, strict=True))
            legend.remove()
    if entries:
        figure.legend(list(entries.values()), list(entries), loc="outside right upper", frameon=False, handlelength=3)
    return figure
