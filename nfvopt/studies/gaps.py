"""Each run beside all that is known about its instance: the best solution, the best bound, and the optimum."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from nfvopt.model.instance import Objective
from nfvopt.model.limits import OPTIMAL_GAP
from nfvopt.model.result import Bound, rank
from nfvopt.studies.jobs import SOLVED

Row = dict[str, Any]


class Finding(NamedTuple):
    """A checked solution, with the bound that came with it."""

    by: str
    served: int
    objective: float
    bound: Bound | None


@dataclass(frozen=True, slots=True)
class Reference:
    """The best known solution of an instance, and the tightest bound on those that serve as many."""

    goal: Objective
    served: int
    objective: float
    bound: Bound | None

    @property
    def proven(self) -> bool:
        return self.bound is not None and self.bound.proves(self.goal, self.served, self.objective)

    def gap(self, served: int, objective: float, to: float) -> float | None:
        """None for a solution that serves fewer: its lower cost is no merit."""
        if self.goal != "profit" and served < self.served:
            return None
        return Bound(self.served, to).gap(objective)


def add_gaps(rows: Sequence[Row], known: Finding | None) -> None:
    """Completes the rows of one instance. `known` is what the library has on it."""
    goal = rows[0]["goal"]
    solved = [(row, _finding(row)) for row in rows if row["status"] in SOLVED]
    everything = [finding for _, finding in solved] + ([known] if known else [])
    if not everything:
        return
    best = min(everything, key=lambda finding: rank(goal, finding.served, finding.objective))
    rivals = {finding: _refutation(goal, finding, everything) for finding in everything if finding.bound}
    # A bound holds for every solution that serves at least as many as its own, and so for the best.
    bounds = [finding.bound for finding, rival in rivals.items() if finding.bound and rival is None]
    tightest = min if goal == "profit" else max
    bound = Bound(min(b.served for b in bounds), tightest(b.objective for b in bounds)) if bounds else None
    reference = Reference(goal, best.served, best.objective, bound)

    for row in rows:
        row |= {"best_served": best.served, "best_objective": best.objective, "best_is_optimal": reference.proven}
        if bound:
            row |= {"best_bound_served": bound.served, "best_bound_objective": bound.objective}
    for row, finding in solved:
        if rival := rivals.get(finding):
            message = f"its bound is false, and is left out: {rival.by} serves {rival.served} at {rival.objective:.10g}"
            row |= {
                "status": "feasible",
                "bound_served": None,
                "bound_objective": None,
                "gap": None,
                "message": message,
            }
        row["gap_to_best"] = reference.gap(finding.served, finding.objective, best.objective)
        row["gap_to_optimum"] = row["gap_to_best"] if reference.proven else None
        row["gap_to_bound"] = bound and reference.gap(finding.served, finding.objective, bound.objective)


def _finding(row: Row) -> Finding:
    bound = None if row["bound_served"] is None else Bound(row["bound_served"], row["bound_objective"])
    return Finding(row["solver"], row["served"], row["objective"], bound)


def _refutation(goal: Objective, claim: Finding, findings: Sequence[Finding]) -> Finding | None:
    """A solution that passes the bound of `claim`."""
    assert claim.bound
    for finding in findings:
        excess = (claim.bound.objective - finding.objective) * (-1 if goal == "profit" else 1)
        covered = goal == "profit" or finding.served >= claim.served
        if finding.served > claim.bound.served or (covered and excess > OPTIMAL_GAP * abs(finding.objective) + 1e-12):
            return finding
    return None
