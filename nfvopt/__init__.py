"""Places service function chains on a network: near-optimal plans in seconds, with a proven gap."""

from importlib import import_module
from typing import TYPE_CHECKING

from nfvopt.instances.files import load_solution, save
from nfvopt.instances.library import library_names, load
from nfvopt.model.errors import InputError, InvalidSolutionError, NfvoptError, UnsupportedError
from nfvopt.model.evaluate import evaluate
from nfvopt.model.instance import Group, Instance, Link, Network, Node, Parallel, Prices, Request, Running, Vnf
from nfvopt.model.metrics import Evaluation, Metrics
from nfvopt.model.result import Bound, Result
from nfvopt.model.solution import GroupStep, Placement, Solution, Step
from nfvopt.solvers.base import Answer, Handles, Solver
from nfvopt.solvers.registry import get_solver, solver_names
from nfvopt.solvers.run import Progress, Run

# These load numba, networkx or pandas, so each is imported on first use.
_LAZY = {
    "Controller": "solvers.controller",
    "Decision": "solvers.controller",
    "LedgerView": "solvers.policy",
    "Policy": "solvers.policy",
    "generate": "instances.generators",
    "import_instance": "instances.importer",
    "parallelize": "instances.parallelize",
    "time_series": "studies.series",
}

if TYPE_CHECKING:
    from nfvopt.instances.generators import generate
    from nfvopt.instances.importer import import_instance
    from nfvopt.instances.parallelize import parallelize
    from nfvopt.solvers.controller import Controller, Decision
    from nfvopt.solvers.policy import LedgerView, Policy
    from nfvopt.studies.series import time_series
else:

    def __getattr__(name: str) -> object:
        if name not in _LAZY:
            raise AttributeError(f"module 'nfvopt' has no attribute {name!r}")
        return getattr(import_module(f"nfvopt.{_LAZY[name]}"), name)


__all__ = [
    "Answer",
    "Bound",
    "Controller",
    "Decision",
    "Evaluation",
    "Group",
    "GroupStep",
    "Handles",
    "InputError",
    "Instance",
    "InvalidSolutionError",
    "LedgerView",
    "Link",
    "Metrics",
    "Network",
    "NfvoptError",
    "Node",
    "Parallel",
    "Placement",
    "Policy",
    "Prices",
    "Progress",
    "Request",
    "Result",
    "Run",
    "Running",
    "Solution",
    "Solver",
    "Step",
    "UnsupportedError",
    "Vnf",
    "evaluate",
    "generate",
    "get_solver",
    "import_instance",
    "library_names",
    "load",
    "load_solution",
    "parallelize",
    "save",
    "solver_names",
    "time_series",
]
