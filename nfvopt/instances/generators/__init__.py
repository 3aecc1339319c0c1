"""Random instances of the papers' kinds, on any network."""

from collections.abc import Callable, Mapping
from dataclasses import fields
from typing import Annotated, Any

from pydantic import Field

from nfvopt.instances.generators.draws import Draws
from nfvopt.instances.generators.parallel import parallel_instance
from nfvopt.instances.generators.services import services_instance
from nfvopt.instances.generators.sharing import sharing_instance
from nfvopt.instances.parameters import FAMILIES, Count
from nfvopt.instances.topologies import load_topology
from nfvopt.model.errors import InputError, require_known, suggest
from nfvopt.model.instance import Instance
from nfvopt.model.limits import MAX_REQUESTS
from nfvopt.model.output import PathLike
from nfvopt.model.validation import located, validate

_BUILDERS: dict[str, Callable[[Draws, int, Any], Instance]] = {
    "sharing": sharing_instance,
    "parallel": parallel_instance,
    "services": services_instance,
}
_Seed: Any = Count
_Requests: Any = Annotated[Count, Field(le=MAX_REQUESTS)]


def generate(family: str, topology: PathLike, requests: int, seed: int = 0, **parameters: object) -> Instance:
    """An instance of `family` on a network file or name. Numbers and spans may be given as text."""
    return generate_with_notes(family, topology, requests, seed, parameters)[0]


def generate_with_notes(
    family: str, topology: PathLike, requests: int, seed: int, parameters: Mapping[str, object]
) -> tuple[Instance, list[str]]:
    """The notes count what was tidied in the network, and what was kept of it."""
    require_known("family", family, _BUILDERS)
    known = [parameter.name for parameter in fields(FAMILIES[family])]
    for name in parameters:
        if name not in known:
            raise InputError(f"the family {family!r} has no parameter {name!r}; {suggest(name, known)}")
    settings = validate(FAMILIES[family], parameters, from_text=True)
    with located("requests"):
        count = validate(_Requests, requests)
    with located("seed"):
        seed = validate(_Seed, seed)
    network = load_topology(topology, seed=seed, link_probability=settings.link_probability)
    draws = Draws(network, seed, settings)
    return _BUILDERS[family](draws, count, settings), [*network.notes, *draws.notes()]
