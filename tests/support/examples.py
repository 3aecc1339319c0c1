"""The eight tiny instances, each with an optimal solution and its exact metrics."""

import json
from pathlib import Path

import nfvopt

FOLDER = Path(__file__).parents[1] / "examples"
NAMES = sorted(file.name.removesuffix(".solution.json") for file in FOLDER.glob("*.solution.json"))


def instance(name):
    return nfvopt.load(FOLDER / f"{name}.json")


def solution(name):
    return nfvopt.load_solution(FOLDER / f"{name}.solution.json")


def metrics(name):
    return json.loads((FOLDER / f"{name}.solution.json").read_text())["metrics"]
