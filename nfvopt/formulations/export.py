"""Writes a model as an LP or MPS file whose names can be read."""

import re
from pathlib import Path

import pyomo.environ  # noqa: F401  (registers the writers)

from nfvopt.formulations.algebra import Model, Term
from nfvopt.model.errors import InputError
from nfvopt.model.output import PathLike, replacing

_LONGEST = 90  # some readers take 100 characters, and Pyomo adds a few


def file_format(path: PathLike) -> str:
    suffix = Path(path).suffix.lower()
    if suffix not in (".lp", ".mps"):
        raise InputError(f"cannot tell the format of {path}; end its name in .lp or .mps")
    return suffix[1:]


def write_model(model: Model, path: PathLike) -> None:
    """The suffix, `.lp` or `.mps`, chooses the format."""
    kind = file_format(path)
    names: set[str] = set()

    def label(component: Term) -> str:
        """Ids may hold any character, and may differ only in those that the formats forbid."""
        index = component.index()
        parts = () if index is None else index if isinstance(index, tuple) else (index,)
        inside = ",".join(re.sub(r"[^A-Za-z0-9_.]", "_", str(part)) for part in parts)
        name = (component.parent_component().local_name + (f"({inside})" if parts else ""))[:_LONGEST]
        name += f"#{len(names)}" if name in names else ""
        names.add(name)
        return str(name)

    with replacing(path) as draft:
        model.write(str(draft), format=kind, io_options={"labeler": label}, int_marker=kind == "mps")
