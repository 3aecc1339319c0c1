"""Weights files: safetensors, with a JSON header that says what they fit and how they were made."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import with_config
from pydantic_core import to_json

from nfvopt.instances.documents import parse_json
from nfvopt.model.errors import InputError
from nfvopt.model.output import PathLike, replacing
from nfvopt.model.validation import CONFIG, validate

Arrays = dict[str, NDArray[Any]]

_REMEDY = "give a weights.safetensors that `nfvopt train` wrote"


@with_config(CONFIG)
@dataclass(frozen=True, kw_only=True)
class Header:
    format: Literal["nfvopt-weights/1"] = "nfvopt-weights/1"
    solver: str
    network: dict[str, Any]  # the sizes to build it with
    recipe: dict[str, Any]
    epochs: int  # trained so far


def shipped(solver: str) -> Path:
    return Path(__file__).parent / "trained" / f"{solver}.safetensors"


def write_arrays(path: PathLike, arrays: Arrays, header: object) -> None:
    from safetensors.numpy import save

    with replacing(path) as draft:
        draft.write_bytes(save(arrays, {"nfvopt": to_json(header).decode()}))


def read_arrays(path: PathLike, remedy: str) -> tuple[Arrays, Any]:
    from safetensors import SafetensorError, safe_open

    if not Path(path).is_file():
        raise InputError(f"is not a file; {remedy}")
    try:
        with safe_open(path, "numpy") as file:
            header = (file.metadata() or {}).get("nfvopt")
            if header is None:
                raise InputError(f"was not written by nfvopt; {remedy}")
            return {name: file.get_tensor(name) for name in file.keys()}, parse_json(header.encode())  # noqa: SIM118
    except (SafetensorError, OSError, TypeError) as error:
        raise InputError(f"cannot be read as safetensors ({error}); {remedy}") from None


def read_weights(path: PathLike, solver: str) -> tuple[Arrays, Header]:
    arrays, fields = read_arrays(path, _REMEDY)
    if not isinstance(fields, dict) or fields.get("format") != Header.format:
        raise InputError(f"is not in the format {Header.format}; {_REMEDY}")
    header = validate(Header, fields)
    if header.solver != solver:
        raise InputError(f"holds weights of {header.solver!r}, not of {solver!r}; choose that solver, or another file")
    return arrays, header


def require_fit(arrays: Arrays, shapes: Mapping[str, tuple[int, ...]]) -> None:
    for name in sorted(arrays.keys() | shapes.keys()):
        found, wanted = arrays[name].shape if name in arrays else "none", shapes.get(name, "none")
        if found != wanted:
            raise InputError(f"does not fit the network: for {name!r} it has {found}, not {wanted}; {_REMEDY}")
        if not np.isfinite(arrays[name]).all():
            raise InputError(f"{name!r} holds numbers that are not finite; train again, at a lower learning rate")
