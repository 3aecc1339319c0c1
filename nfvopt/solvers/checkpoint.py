"""The file of a saved controller."""

import logging
from base64 import b64decode, b64encode
from collections.abc import Sequence
from dataclasses import dataclass, is_dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field, with_config

from nfvopt.engine.compiled import Records
from nfvopt.instances.documents import parse_json, read_bytes
from nfvopt.instances.files import instance_data
from nfvopt.model.errors import InputError
from nfvopt.model.instance import Instance, Request
from nfvopt.model.output import PathLike, write_json
from nfvopt.model.solution import Placement
from nfvopt.model.validation import CONFIG, adapter, validate
from nfvopt.solvers.base import Solver, settings
from nfvopt.solvers.registry import get_solver, solver_class, solver_names

Base64 = Annotated[str, Field(pattern=r"^([A-Za-z0-9+/]{4})*([A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?$")]


@with_config(CONFIG)
@dataclass(frozen=True, kw_only=True)
class Checkpoint:
    format: Literal["nfvopt-controller/1"]
    solver: str
    options: dict[str, Any]
    instance: Instance  # without requests
    requests: tuple[Request, ...]
    placements: tuple[Placement, ...]
    next_dedicated: Annotated[int, Field(ge=0, lt=2**61)]
    random: Annotated[str, Field(pattern=r"^[0-9a-f]{73}$")]
    memory: tuple[Base64, ...]

    @staticmethod
    def read(path: PathLike) -> "Checkpoint":
        data = parse_json(read_bytes(Path(path)))
        if not (isinstance(data, dict) and str(data.get("format")).startswith("nfvopt-controller/")):
            raise InputError("is not a saved controller; name a file that Controller.save wrote")
        return validate(Checkpoint, data)

    def write(self, path: PathLike) -> None:
        data = adapter(Checkpoint).dump_python(self, mode="json", exclude_none=True)
        write_json(path, data | {"instance": instance_data(self.instance)})

    def saved_solver(self) -> Solver:
        if self.solver not in solver_names():  # a file must not be able to import code
            raise InputError(f"its solver {self.solver!r} is not a registered one; pass a solver to Controller.load")
        return get_solver(self.solver, **self.options)

    def restore_random(self, random: np.random.Generator) -> None:
        state, step, spare, has_spare = (int(self.random[a:b], 16) for a, b in ((0, 32), (32, 64), (64, 72), (72, 73)))
        words = {"state": {"state": state, "inc": step}, "uinteger": spare, "has_uint32": has_spare}
        random.bit_generator.state = {"bit_generator": "PCG64", **words}

    def restore_memory(self, solver: Solver, memory: Sequence[Records]) -> None:
        """Another solver starts with its own memory empty."""
        if solver_name(solver) != self.solver:
            return
        saved = [b64decode(text) for text in self.memory]
        if [len(content) for content in saved] != [array.nbytes for array in memory]:
            logging.getLogger("nfvopt").warning("What %r remembered no longer fits it; it starts afresh.", self.solver)
            return
        for array, content in zip(memory, saved, strict=True):
            array[...] = np.frombuffer(content, array.dtype).reshape(array.shape)


def solver_name(solver: Solver) -> str:
    kind = type(solver)
    registered = solver.name in solver_names() and solver_class(solver.name) is kind
    return solver.name if registered else f"{kind.__module__}:{kind.__qualname__}"


def solver_options(solver: Solver) -> dict[str, Any]:
    """Those of a registered solver: any other is passed to `load` again."""
    return settings(solver) if ":" not in solver_name(solver) and is_dataclass(solver) else {}


def random_text(random: np.random.Generator) -> str:
    state = random.bit_generator.state
    return f"{state['state']['state']:032x}{state['state']['inc']:032x}{state['uinteger']:08x}{state['has_uint32']:x}"


def memory_texts(memory: Sequence[Records]) -> tuple[str, ...]:
    return tuple(b64encode(array.tobytes()).decode() for array in memory)
