"""Places service function chains on a network: near-optimal plans in seconds, with a proven gap."""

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

__all__ = [
    "Answer",
    "Bound",
    "Evaluation",
    "Group",
    "GroupStep",
    "Handles",
    "InputError",
    "Instance",
    "InvalidSolutionError",
    "Link",
    "Metrics",
    "Network",
    "NfvoptError",
    "Node",
    "Parallel",
    "Placement",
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
    "get_solver",
    "library_names",
    "load",
    "load_solution",
    "save",
    "solver_names",
]
