"""The frames of `Results` as text: each mean with its interval, in Markdown, LaTeX or plain cells."""

import re
from collections.abc import Iterable
from math import isnan, nan
from typing import Any, NamedTuple

import pandas as pd

from nfvopt.studies.text import printable


class Measure(NamedTuple):
    """How a column is shown: its value times `scale`, with `decimals`, or else three significant digits."""

    title: str
    scale: float = 1
    decimals: int | None = None


_MEASURES = {
    "place": Measure("Mean place", 1, 2),
    "first": Measure("First (%)", 100, 0),
    "solved": Measure("Solved (%)", 100, 1),
    "as_many": Measure("Serves as many as best (%)", 100, 0),
    "acceptance": Measure("Accepted (%)", 100, 1),
    "gap_to_optimum": Measure("Gap to optimum (%)", 100, 2),
    "gap_to_bound": Measure("Gap to bound (%)", 100, 2),
    "gap_to_best": Measure("Gap to best known (%)", 100, 2),
    "gap": Measure("Own gap (%)", 100, 2),
    "seconds": Measure("Time (s)"),
    "seconds_per_request": Measure("Time per request (ms)", 1000),
    "mean_admission_cost": Measure("Mean admission cost"),
    "mean_cost": Measure("Cost per served request"),
    "mean_delay": Measure("Mean delay (ms)"),
    "mean_buffer": Measure("Buffer per served request (Mb)"),
    "bandwidth_utilisation": Measure("Bandwidth used (%)", 100, 1),
    "objective": Measure("Objective", 1, 2),
    "best_served": Measure("Best known: served"),
    "best_objective": Measure("Best known: objective", 1, 2),
    "best_bound_served": Measure("Bound: served"),
    "best_bound_objective": Measure("Bound: objective", 1, 2),
    "best_is_optimal": Measure("Proven optimal"),
    "acceptance_difference": Measure("Accepted, difference (points)", 100, 1),
    "objective_difference": Measure("Objective, difference (%)", 100, 2),
    "p": Measure("p"),
}
_LATEX = {character: "\\" + character for character in "#$%&_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # after a line break, a bracket or a star would be read as its argument
    "]": "{]}",
    "*": "{*}",
    "±": r"$\pm$",
}


class Cells(NamedTuple):
    """A table in plain text, not yet escaped. `numeric` says which columns to align on the right."""

    headings: list[str]
    rows: list[list[str]]
    numeric: list[bool]


def measure(column: str) -> Measure:
    name = "p" if column.endswith("_p") else column.removeprefix("sweep_").removeprefix("detail_")
    return _MEASURES.get(name) or Measure(name.replace("_", " ").capitalize())


def cells(frame: pd.DataFrame) -> Cells:
    """A column's `_ci` joins it as `mean ± half-width`, and so does its `_n` if it is not the table's largest."""
    labels = [name for name in frame.index.names if name is not None]
    frame = frame.reset_index() if labels else frame
    shown = [name for name in frame if not (name.endswith(("_ci", "_n")) and name.rpartition("_")[0] in frame)]
    whole = max((frame[name].max() for name in frame if name not in shown and name.endswith("_n")), default=0)
    rows = [
        [printable(row[name]) if name in labels else _cell(row, name, whole) for name in shown]
        for row in frame.to_dict("records")
    ]
    numeric = [name not in labels and pd.api.types.is_numeric_dtype(frame[name]) for name in shown]
    return Cells([printable(measure(name).title) for name in shown], rows, numeric)


def to_markdown(frame: pd.DataFrame) -> str:
    """A frame of `Results` as a Markdown table."""

    def line(texts: Iterable[str]) -> str:
        return "| " + " | ".join(re.sub(r"([\\`*_\[\]<>|&$~])", r"\\\1", text) for text in texts) + " |\n"

    table = cells(frame)
    rule = ("---:" if numeric else "---" for numeric in table.numeric)
    return line(table.headings) + line(rule) + "".join(map(line, table.rows))


def to_latex(frame: pd.DataFrame) -> str:
    """A frame of `Results` as a `tabular` for the booktabs package."""

    def line(texts: Iterable[str]) -> str:
        return " & ".join(text.translate(str.maketrans(_LATEX)) for text in texts) + r" \\"

    table = cells(frame)
    columns = "".join("r" if numeric else "l" for numeric in table.numeric)
    body = [r"\toprule", line(table.headings), r"\midrule", *map(line, table.rows), r"\bottomrule"]
    return "\n".join([rf"\begin{{tabular}}{{{columns}}}", *body, r"\end{tabular}", ""])


def _cell(row: dict[str, Any], name: str, whole: int) -> str:
    value = row[name]
    if pd.isna(value):
        return "-"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if not isinstance(value, float):
        return printable(value)
    title, scale, decimals = measure(name)
    if title == "p":
        return "<0.001" if value < 0.001 else f"{value:.3f}"
    if decimals is None:
        decimals = max(2 - int(f"{value * scale:.2e}".partition("e")[2] or 0), 0)
    text = f"{value * scale:z.{decimals}f}"
    if not isnan(half_width := row.get(f"{name}_ci", nan)):
        text += f" ± {half_width * scale:.{decimals}f}"
    return text + (f" (n={row[f'{name}_n']})" if row.get(f"{name}_n", whole) < whole else "")
