"""Means, intervals, places and paired tests. The unit is the instance: its seeds are averaged first."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from math import inf, isclose, nan, sqrt
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special  # scipy.stats would take most of a second to import

from nfvopt.model.limits import OPTIMAL_GAP
from nfvopt.model.result import rank
from nfvopt.studies.jobs import SOLVED


def interval(sample: ArrayLike) -> tuple[float, float, int]:
    """The mean, the half-width of its 95% interval by Student's t, and the size. Missing values are left out."""
    values = np.asarray(sample, dtype=float)
    values = values[~np.isnan(values)]
    size = len(values)
    if size < 2:
        return float(values[0]) if size else nan, nan, size
    return float(values.mean()), float(special.stdtrit(size - 1, 0.975) * values.std(ddof=1) / sqrt(size)), size


def means(runs: pd.DataFrame, measures: Sequence[str], by: Sequence[str]) -> pd.DataFrame:
    """For each measure its mean, `_ci` and `_n`. With one instance in the study, the unit is the seed."""
    keys = [*by, "solver"]
    unit = ["instance"] if runs["instance"].nunique() > 1 else ["seed"]
    units = runs.groupby(list(dict.fromkeys(keys + unit)), observed=True)[list(measures)].mean()
    rows = []
    for labels, group in units.groupby(level=keys, observed=True):
        row = dict(zip(keys, labels if isinstance(labels, tuple) else [labels], strict=True))
        for measure, sample in zip(measures, group.to_numpy(dtype=float).T, strict=True):
            row |= zip((measure, f"{measure}_ci", f"{measure}_n"), interval(sample), strict=True)
        rows.append(row)
    columns = [measure + suffix for measure in measures for suffix in ("", "_ci", "_n")]
    return pd.DataFrame(rows, columns=keys + columns).set_index(keys)


def standings(runs: pd.DataFrame) -> pd.DataFrame:
    """Each solver on each instance, with its `place` in the model's order. One that failed a run comes last."""
    table = (
        runs.assign(failed=~runs["status"].isin(SOLVED), served=runs["served"].astype(float))
        .groupby(["instance", "solver"], observed=True)
        .agg({"goal": "first", "failed": "any", "served": "mean", "objective": "mean", "acceptance": "mean"})
    )
    scores = [
        (inf, inf) if failed else rank(goal, served, objective)
        for goal, failed, served, objective in table[["goal", "failed", "served", "objective"]].to_numpy()
    ]
    places, firsts = np.zeros(len(table)), np.zeros(len(table), dtype=bool)
    for members in table.groupby(level="instance", observed=True).indices.values():
        for member in members:
            ties = sum(_tied(scores[member], scores[other]) for other in members)
            ahead = sum(
                scores[other] < scores[member] and not _tied(scores[member], scores[other]) for other in members
            )
            places[member], firsts[member] = ahead + (ties + 1) / 2, not ahead
    return table.assign(place=places, first=firsts & ~table["failed"])


def paired_tests(runs: pd.DataFrame, order: Sequence[str], against: str | None) -> pd.DataFrame:
    table = standings(runs)
    sides = {solver: _columns(table.xs(solver, level="solver")) for solver in order}
    pairs = [(solver, against) for solver in order if solver != against] if against else combinations(order, 2)
    rows = [(solver, other, *_compare(sides[solver], sides[other])) for solver, other in pairs]
    columns = ["solver", "against", "wins", "ties", "losses", "p"]
    columns += [f"{name}_difference{end}" for name in ("acceptance", "objective") for end in ("", "_ci", "_n", "_p")]
    tests = pd.DataFrame(rows, columns=columns).set_index(["solver", "against"])
    return tests.assign(**{name: holm(tests[name]) for name in columns if name == "p" or name.endswith("_p")})


def holm(p_values: ArrayLike) -> Any:
    """Holm's correction for making many tests at once."""
    values = np.array(p_values, dtype=float)
    order = np.argsort(values)[: np.count_nonzero(~np.isnan(values))]
    values[order] = np.minimum(np.maximum.accumulate(values[order] * np.arange(len(order), 0, -1)), 1)
    return values


def _columns(table: pd.DataFrame) -> dict[str, Any]:
    return {name: table[name].to_numpy() for name in table}


def _compare(ours: dict[str, Any], theirs: dict[str, Any]) -> Iterator[float]:
    handled = ~(np.isnan(ours["acceptance"]) & ours["failed"] | np.isnan(theirs["acceptance"]) & theirs["failed"])
    lead = (theirs["place"] - ours["place"])[handled]
    wins, losses = int((lead > 0).sum()), int((lead < 0).sum())
    yield from (wins, len(lead) - wins - losses, losses)
    yield min(2 * float(special.bdtr(min(wins, losses), wins + losses, 0.5)), 1.0)  # the exact sign test
    yield from _t_test(ours["acceptance"] - theirs["acceptance"])
    alike = (ours["goal"] == "profit") | (ours["served"] == theirs["served"])
    alike &= ~ours["failed"] & ~theirs["failed"] & (theirs["objective"] != 0)
    yield from _t_test((ours["objective"] - theirs["objective"])[alike] / abs(theirs["objective"][alike]))


def _t_test(differences: ArrayLike) -> tuple[float, float, int, float]:
    """The interval of paired differences and its two-sided p-value, of which there is none if they do not vary."""
    mean, half_width, size = interval(differences)
    if not half_width > 1e-12:
        return mean, half_width, size, nan
    statistic = abs(mean) / half_width * special.stdtrit(size - 1, 0.975)
    return mean, half_width, size, 2 * float(special.stdtr(size - 1, -statistic))


def _tied(first: tuple[float, float], second: tuple[float, float]) -> bool:
    return first[0] == second[0] and isclose(first[1], second[1], rel_tol=OPTIMAL_GAP)
