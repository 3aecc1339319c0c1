"""The files that a reader gets: the tables in Markdown and LaTeX, the figures in PDF, and all of them in one page."""

import base64
import io
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from jinja2 import Environment, StrictUndefined
from matplotlib import rc_context
from matplotlib.backends import backend_pdf, backend_svg  # noqa: F401  so that they load while the study runs
from matplotlib.figure import Figure

from nfvopt.model.output import write_text
from nfvopt.studies.figures import charts, price_measure
from nfvopt.studies.jobs import SOLVED
from nfvopt.studies.results import Results
from nfvopt.studies.store import Store
from nfvopt.studies.style import save_figure
from nfvopt.studies.tables import cells, to_latex, to_markdown

_TEMPLATE = Path(__file__).with_name("report.html")
_MOST_ROWS = 200  # on the page; the table's own files have all


@dataclass(frozen=True, slots=True)
class Table:
    name: str
    title: str
    caption: str
    frame: pd.DataFrame


def write_report(results: Results, store: Store) -> None:
    tables = list(_tables(results))
    for table in tables:
        write_text(store.subfolder("tables") / f"{table.name}.md", to_markdown(table.frame))
        write_text(store.subfolder("tables") / f"{table.name}.tex", to_latex(table.frame))
    figures = []
    for chart in charts(results):
        figures.append((chart, _picture(chart.figure)))
        chart.figure.set_layout_engine("none")  # laying out takes longer than drawing, so do it once
        save_figure(chart.figure, store.subfolder("figures") / f"{chart.name}.pdf")
    template = Environment(autoescape=True, undefined=StrictUndefined).from_string(_TEMPLATE.read_text("utf-8"))
    page = template.render(
        title=results.title,
        runs=results.runs,
        failures=len(results.failures),
        tables=[(table, cells(table.frame.head(_MOST_ROWS)), len(table.frame) - _MOST_ROWS) for table in tables],
        figures=figures,
    )
    write_text(store.folder / "report.html", page)


def _tables(results: Results) -> Iterator[Table]:
    runs = results.runs
    yield Table(
        "ranking",
        "Ranking",
        "On each instance the solvers are placed by requests served, and then by objective (under profit, by profit "
        "alone); a failed run comes last and accepts nothing. A gap is |objective − reference| ÷ |objective|. It "
        "counts only the runs that serve as many as the best known solution, on the n instances that have such runs. "
        "The gap to the optimum needs a proof as well.",
        results.ranking(),
    )
    if len(noted := runs[runs["message"] != ""]):
        # A line for each kind of failure, and for each remark whatever its figures.
        kind = noted["message"].str.replace(r"\d", "", regex=True).str[:18].where(noted["status"].isin(SOLVED), "")
        frame = noted.groupby(["solver", "status", kind.rename("kind")], observed=True).agg(
            runs=("seed", "size"), first_instance=("instance", "first"), message=("message", "first")
        )
        caption = "Runs without a solution, and what solvers noted. results.csv has each run's message."
        yield Table("remarks", "Failures and remarks", caption, frame.droplevel("kind"))
    costs = ["mean_admission_cost", "mean_cost"] if runs["mean_cost"].sum() else []
    if costs and np.allclose(runs[costs[0]], runs[costs[1]], equal_nan=True):  # as in any batch with nothing running
        costs.pop()
    measures = ["acceptance", *costs, "mean_delay", *["mean_buffer"] * bool(runs["mean_buffer"].sum())]
    measures += ["bandwidth_utilisation", "seconds_per_request"]
    yield Table("means", "Means", "Costs, delays and buffers are of the served requests.", results.means(*measures))
    if results.swept:
        frame = results.means("acceptance", price_measure(results), "seconds_per_request", by=results.swept)
        yield Table("sweep", "Means along the sweep", "At each combination of the swept parameters.", frame)
    if len(results.solvers) > 1:
        yield Table(
            "tests",
            "Paired tests",
            "Wins, ties and losses by place, on the instances that both handle, with the sign test's p. Then the "
            "differences, solver minus the other, with the paired t-test's p; objectives are compared only where both "
            "serve as many. Each column of p is corrected by Holm's method.",
            results.paired_tests(),
        )
    columns = [
        "goal",
        "nodes",
        "requests",
        "best_served",
        "best_objective",
        "best_bound_served",
        "best_bound_objective",
    ]
    frame = runs.drop_duplicates("instance").set_index("instance")[[*columns, "best_is_optimal"]]
    yield Table("instances", "Instances", "The best known is the best of this study and of the library.", frame)


def _picture(figure: Figure) -> str:
    """SVG in base64. As an image it can run no script, and its ids meet no other figure's."""
    picture = io.BytesIO()
    with rc_context({"svg.fonttype": "none"}):
        figure.savefig(picture, format="svg", metadata={"Date": None})
    return base64.b64encode(picture.getvalue()).decode()
