"""The figures of each epoch, as a table and as a picture."""

from collections.abc import Mapping, Sequence
from math import ceil
from pathlib import Path

from matplotlib.figure import Figure

from nfvopt.instances.csv_text import csv_text
from nfvopt.model.output import replacing, write_text

_COLUMNS = 3


def write_table(path: Path, curves: Sequence[Mapping[str, float]]) -> None:
    names = list(curves[0]) if curves else ["epoch"]
    write_text(path, csv_text(names, ([row[name] for name in names] for row in curves)))


def draw_curves(path: Path, solver: str, curves: Sequence[Mapping[str, float]]) -> None:
    names = [name for name in curves[0] if name not in ("epoch", "steps", "seconds")]
    rows = ceil(len(names) / _COLUMNS)
    figure = Figure((4 * _COLUMNS, 2.8 * rows), layout="constrained")
    figure.suptitle(f"Training {solver}")
    for position, name in enumerate(names, 1):
        ax = figure.add_subplot(rows, _COLUMNS, position, title=name.replace("_", " "), xlabel="epoch")
        ax.plot([row["epoch"] for row in curves], [row[name] for row in curves], marker=".", markersize=3, linewidth=1)
        ax.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    with replacing(path) as draft:
        figure.savefig(draft, dpi=100)
