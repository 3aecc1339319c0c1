"""Places service function chains on a network: near-optimal plans in seconds, with a proven gap."""

from importlib import import_module
from typing import TYPE_CHECKING

# Each name is imported on first use, so that a command loads only what it needs.
_MODULES = {
    "instances.files": "load_solution save",
    "instances.generators": "generate",
    "instances.importer": "import_instance",
    "instances.library": "library_names load",
    "instances.parallelize": "parallelize",
    "model.errors": "InputError InvalidSolutionError NfvoptError UnsupportedError",
    "model.evaluate": "evaluate",
    "model.instance": "Group Instance Link Network Node Parallel Prices Request Running Vnf",
    "model.metrics": "Evaluation Metrics",
    "model.result": "Bound Result",
    "model.solution": "GroupStep Placement Solution Step",
    "solvers.base": "Answer Handles Solver",
    "solvers.controller": "Controller Decision",
    "solvers.policy": "LedgerView Policy",
    "solvers.registry": "get_solver solver_names",
    "solvers.run": "Progress Run",
    "studies.series": "time_series",
}

if TYPE_CHECKING:
    from nfvopt.instances.files import load_solution, save
    from nfvopt.instances.generators import generate
    from nfvopt.instances.importer import import_instance
    from nfvopt.instances.library import library_names, load
    from nfvopt.instances.parallelize import parallelize
    from nfvopt.model.errors import InputError, InvalidSolutionError, NfvoptError, UnsupportedError
    from nfvopt.model.evaluate import evaluate
    from nfvopt.model.instance import Group, Instance, Link, Network, Node, Parallel, Prices, Request, Running, Vnf
    from nfvopt.model.metrics import Evaluation, Metrics
    from nfvopt.model.result import Bound, Result
    from nfvopt.model.solution import GroupStep, Placement, Solution, Step
    from nfvopt.solvers.base import Answer, Handles, Solver
    from nfvopt.solvers.controller import Controller, Decision
    from nfvopt.solvers.policy import LedgerView, Policy
    from nfvopt.solvers.registry import get_solver, solver_names
    from nfvopt.solvers.run import Progress, Run
    from nfvopt.studies.series import time_series

    __version__: str
else:

    def __getattr__(name: str) -> object:
        if name == "__version__":
            return import_module("importlib.metadata").version("nfvopt")
        for module, names in _MODULES.items():
            if name in names.split():
                return globals().setdefault(name, getattr(import_module(f"nfvopt.{module}"), name))
        raise AttributeError(f"module 'nfvopt' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})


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
