"""What all figures share: colours that colour-blind readers can tell apart, and users' text kept as text."""

from typing import Any

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from nfvopt.model.errors import InputError
from nfvopt.model.output import PathLike, replacing
from nfvopt.studies.text import printable

# Okabe and Ito's palette, without its yellow, which is faint on white.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
_MARKERS = "osD^vPX<>*h"
_DASHES = ("-", "--", "-.", ":")


def line_style(position: int) -> dict[str, Any]:
    """A solver has one look in every figure. Markers and dashes tell it apart without colour."""
    return {
        "color": COLOURS[position % len(COLOURS)],
        "marker": _MARKERS[position % len(_MARKERS)],
        "linestyle": _DASHES[position % len(_DASHES)],
        "markersize": 5,
        "markerfacecolor": "none",
        "linewidth": 1.4,
    }


def literal(text: object, most: int = 40) -> str:
    """matplotlib would read what stands between dollar signs as mathematics."""
    shown = printable(text)
    return (shown if len(shown) <= most else shown[: most - 1] + "…").replace("$", r"\$")


def axes(ax: Axes | None, size: tuple[float, float] = (7, 4)) -> Axes:
    """`ax`, or else a new one from pyplot, which a notebook shows by itself."""
    if ax is None:
        from matplotlib import pyplot

        _, ax = pyplot.subplots(figsize=size, layout="constrained")
    return ax


def save_figure(figure: Figure, path: PathLike) -> None:
    """In the format that the suffix names."""
    formats = figure.canvas.get_supported_filetypes()
    with replacing(path) as draft, rc_context({"pdf.fonttype": 42}):  # journals refuse Type 3 fonts
        if draft.suffix[1:].lower() not in formats:
            raise InputError(f"cannot write {path}: its suffix names no picture format; use .png, .pdf or .svg")
        figure.savefig(draft, dpi=150)
