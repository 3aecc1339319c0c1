"""A recipe: which solver to train, on which instances, for how long, with which settings."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from random import Random
from typing import Annotated, Any, Literal

from pydantic import Field, with_config

from nfvopt.instances.documents import read_bytes
from nfvopt.instances.generators import generate_with_notes
from nfvopt.instances.parameters import Count, PositiveSpan
from nfvopt.instances.yaml_text import parse_yaml
from nfvopt.learned.weights import read_weights, shipped
from nfvopt.model.errors import InputError, suggest
from nfvopt.model.instance import Instance
from nfvopt.model.output import PathLike
from nfvopt.model.validation import CONFIG, located, validate

AtLeastOne = Annotated[Count, Field(ge=1)]

LEARNERS = {
    "foresight": "nfvopt.learned.foresight.evolution:Evolution",
    "pg-cnn": "nfvopt.learned.pg_cnn.reinforce:Reinforce",
    "rl-pareto": "nfvopt.learned.pareto.hybrid:Hybrid",
    "ppo": "nfvopt.learned.pareto.hybrid:PurePpo",
    "dqn": "nfvopt.learned.pareto.hybrid:PureDqn",
}

# Generated instances take their seeds from here on, which leaves all smaller ones unseen.
_FIRST_SEED = 10**9


@with_config(CONFIG)
@dataclass(frozen=True, kw_only=True)
class Generated:
    """`count` instances, each on one of the `topologies`, with a number of requests from the span."""

    family: str
    topologies: Annotated[tuple[str, ...], Field(min_length=1)]
    requests: PositiveSpan
    count: AtLeastOne
    parameters: dict[str, Any] = field(default_factory=dict)


@with_config(CONFIG)
@dataclass(frozen=True, kw_only=True)
class Recipe:
    format: Literal["nfvopt-recipe/1"] = "nfvopt-recipe/1"
    solver: str
    seed: Annotated[Count, Field(lt=2**63)] = 0
    epochs: Count
    instances: tuple[Generated, ...] = ()
    settings: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.solver not in LEARNERS:
            raise InputError(f"{self.solver!r} is not a learned solver; {suggest(self.solver, LEARNERS)}")

    def generate(self) -> list[Instance]:
        random, made = Random(self.seed), []
        for position, entry in enumerate(self.instances):
            low, high = entry.requests
            for _ in range(entry.count):
                requests = max(round(low * (high / low) ** random.random()), 1)  # each doubling is equally likely
                topology, seed = random.choice(entry.topologies), random.randrange(_FIRST_SEED, 2 * _FIRST_SEED)
                with located(f"instances[{position}]"):
                    made.append(generate_with_notes(entry.family, topology, requests, seed, entry.parameters)[0])
        return made


def load_recipe(source: PathLike) -> Recipe:
    """Reads a recipe file, or else the recipe that made the shipped weights of the solver of that name."""
    path, name = Path(source), str(source)
    with located(source):
        if not path.is_file() and name in LEARNERS:
            return validate(Recipe, read_weights(shipped(name), name)[1].recipe, from_text=True)
        if not path.is_file() and not path.suffix:
            raise InputError(f"is neither a recipe file nor a learned solver; {suggest(name, LEARNERS)}")
        recipe = validate(Recipe, parse_yaml(read_bytes(path)), from_text=True)
    return replace(recipe, instances=tuple(_beside(path.parent, entry) for entry in recipe.instances))


def _beside(folder: Path, entry: Generated) -> Generated:
    """Network files are looked for in the recipe's own folder first."""
    found = (str(folder / name) if (folder / name).is_file() else name for name in entry.topologies)
    return replace(entry, topologies=tuple(found))
