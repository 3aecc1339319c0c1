"""What a study found: a row for each run, and the tables made of them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import pandas as pd

from nfvopt.instances.catalogue import catalogue
from nfvopt.instances.csv_text import csv_text
from nfvopt.model.errors import InputError, suggest
from nfvopt.studies import statistics
from nfvopt.studies.gaps import Finding, Row, add_gaps
from nfvopt.studies.jobs import SOLVED, Outcome, Report
from nfvopt.studies.plan import Planned

GAPS = ("gap_to_optimum", "gap_to_bound", "gap_to_best")
COSTS = ("cost_processing", "cost_forwarding", "cost_deployment", "cost_energy", "cost_fragmentation")

_FIGURES = (
    *("served", "objective", *GAPS, "seconds", "acceptance", "seconds_per_request"),
    *("bound_served", "bound_objective", "gap", "best_served", "best_objective"),
    *("best_bound_served", "best_bound_objective", "mean_admission_cost", "mean_cost", "mean_delay", "mean_buffer"),
    *("bandwidth_utilisation", "revenue", *COSTS, "load_seconds", "solve_seconds"),
)
_LEADING = ("instance", "solver", "seed", "status", "requests", *_FIGURES, "best_is_optimal")
_TRAILING = ("goal", "nodes", "instance_hash", "options", "time_limit", "versions", "solution", "message")


@dataclass(frozen=True, eq=False)
class Results:
    """`runs` is results.csv as a frame. By its index, `traces` has each run's reports of (seconds, served,
    objective), and `delays` the sorted delays of its served requests, thinned evenly to 200 at most."""

    title: str
    runs: pd.DataFrame = field(repr=False)
    traces: Sequence[Sequence[Report]] = field(repr=False)
    delays: Sequence[Sequence[float]] = field(repr=False)

    @property
    def solvers(self) -> list[str]:
        return list(self.runs["solver"].cat.categories)

    @property
    def swept(self) -> list[str]:
        """The parameters that a study file varied."""
        return [name.removeprefix("sweep_") for name in self.runs if name.startswith("sweep_")]

    @property
    def failures(self) -> pd.DataFrame:
        """The runs that gave no valid solution."""
        return self.runs.loc[~self.runs["status"].isin(SOLVED), ["instance", "solver", "seed", "status", "message"]]

    def where(self, **values: object) -> "Results":
        """The part in which the swept parameters, or other columns, have these values."""
        runs = self.runs
        for name, value in values.items():
            runs = runs[runs[self.column(name)] == value]
        return replace(self, runs=runs)

    def means(self, *measures: str, by: str | Sequence[str] = ()) -> pd.DataFrame:
        """Each solver's mean of each measure, with half its 95% interval as `_ci` and the sample's size as `_n`."""
        names = [by] if isinstance(by, str) else list(by)
        keys = [self.column(name) for name in names]
        table = statistics.means(self.runs, [self.column(name) for name in measures or ["acceptance"]], keys)
        return table.rename_axis([*names, "solver"])

    def ranking(self) -> pd.DataFrame:
        """The solvers by their mean place among each other, each gap beside the requests served."""
        places = statistics.standings(self.runs).groupby(level="solver", observed=True)
        runs = self.runs.assign(solved=self.runs["status"].isin(SOLVED))
        runs["as_many"] = (runs["served"] >= runs["best_served"]).fillna(False)
        counts = runs.groupby("solver", observed=True)[["solved", "as_many"]].mean().astype(float)
        table = pd.concat([places["place"].mean(), places["first"].mean(), counts], axis=1)
        table.index = table.index.astype(str)
        table = table.join(self.means("acceptance", *GAPS, "seconds"))
        return table.rename_axis("solver").sort_values(["place", "seconds"], kind="stable")

    def paired_tests(self, against: str | None = None) -> pd.DataFrame:
        """Every pair of solvers, or each `against` one, compared instance by instance."""
        order = list(self.ranking().index)
        if against is not None and against not in order:
            raise InputError(f"the study has no solver {against!r}; {suggest(against, order)}")
        return statistics.paired_tests(self.runs, order, against)

    def to_csv(self) -> str:
        """The text of results.csv, which a spreadsheet opens with users' text still text."""
        return csv_text(list(self.runs), self.runs.astype(object).where(self.runs.notna(), None).to_numpy().tolist())

    def column(self, name: str) -> str:
        """The column of `runs` for a swept parameter or a measure."""
        for column in (f"sweep_{name}", name):
            if column in self.runs:
                return column
        raise InputError(f"the results have no column {name!r}; {suggest(name, [*self.swept, *self.runs])}")


def collect(title: str, runs: Sequence[Planned], outcomes: Mapping[str, Outcome]) -> Results:
    ended = [outcomes[run.job.key] for run in runs]
    rows = [run.row(outcome) for run, outcome in zip(runs, ended, strict=True)]
    by_instance: defaultdict[str, list[Row]] = defaultdict(list)
    for row in rows:
        by_instance[row["instance_hash"]].append(row)
        if row["status"] not in (*SOLVED, "unsupported"):
            row["acceptance"] = 0.0  # so that failing on the hard instances never looks good
    known = {entry.content_hash: entry.best for entry in catalogue().values()}
    for content, alike in by_instance.items():
        best = known.get(content)
        add_gaps(alike, Finding("the library", best.served, best.objective, best.bound) if best else None)

    frame = pd.DataFrame(rows)
    extra = [name for name in frame if name not in (*_LEADING, *_TRAILING)]
    frame = frame.reindex(columns=[*_LEADING, *extra, *_TRAILING])
    frame = frame.astype({name: "Int64" if name.endswith("served") else float for name in _FIGURES})
    frame["seconds_per_request"] = frame["seconds"] / frame["requests"].where(frame["requests"] > 0)
    frame["best_is_optimal"] = frame["best_is_optimal"].eq(True)
    for name in ("instance", "solver", *(name for name in extra if name.startswith("sweep_"))):
        values = pd.Series([row.get(name) for row in rows], dtype=object)
        frame[name] = pd.Categorical(values, categories=values.dropna().unique())  # keeps the study's order
    return Results(title, frame, [outcome.trace for outcome in ended], [outcome.delays for outcome in ended])
