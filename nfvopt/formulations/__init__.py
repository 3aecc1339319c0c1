"""The placement problem as a Pyomo model, with one named function for each family of constraints."""

from nfvopt.formulations.build import build_model
from nfvopt.formulations.reading import read_solution
from nfvopt.formulations.size import Size, estimate_size

__all__ = ["Size", "build_model", "estimate_size", "read_solution"]
