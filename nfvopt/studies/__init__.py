"""Optimality-gap studies: instances × solvers × seeds, with tables, plots and a report."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from nfvopt.studies.network_plot import plot_solution
    from nfvopt.studies.results import Results
    from nfvopt.studies.runner import run_study
    from nfvopt.studies.tables import to_latex, to_markdown

__all__ = ["Results", "plot_solution", "run_study", "to_latex", "to_markdown"]

_MODULES = {
    "Results": "results",
    "plot_solution": "network_plot",
    "run_study": "runner",
    "to_latex": "tables",
    "to_markdown": "tables",
}


def __getattr__(name: str) -> object:
    """Imports on first use: every worker imports this package, and needs neither pandas nor matplotlib."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
