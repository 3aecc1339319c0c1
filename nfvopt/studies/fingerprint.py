"""What makes two solvers the same, so that a study redoes a run just when its solver has changed."""

import hashlib
import inspect
import json
import pickle
import sys
from collections.abc import Iterator, Mapping
from importlib import metadata
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle

from nfvopt.model.errors import InputError
from nfvopt.solvers.base import Solver, settings


def fingerprint(solver: Solver, files: Mapping[str, bytes]) -> str:
    """Covers nfvopt's version, the options, the files that they name, and the code of a user's own solver."""
    kind = type(solver)
    code = [list(_code(base)) for base in kind.__mro__ if _is_foreign(base)]
    return digest([metadata.version("nfvopt"), kind.__module__, kind.__qualname__, {**settings(solver), **files}, code])


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, default=_spelt).encode()).hexdigest()


def pack(solver: Solver, *, with_code: bool) -> bytes:
    """`with_code` sends the module of a user's own solver along, for machines that do not have it."""
    names = {base.__module__ for base in type(solver).__mro__ if with_code and _is_foreign(base)}
    modules = [sys.modules[name] for name in names - cloudpickle.list_registry_pickle_by_value() if name in sys.modules]
    modules = [module for module in modules if "site-packages" not in str(getattr(module, "__file__", ""))]
    try:
        for module in modules:
            cloudpickle.register_pickle_by_value(module)
        return bytes(cloudpickle.dumps(solver))
    except (TypeError, pickle.PicklingError) as error:
        remedy = "make that in `prepare` instead"
        raise InputError(
            f"the solver {type(solver).__name__!r} cannot be sent to a worker: {error}; {remedy}"
        ) from None
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


def _is_foreign(kind: type) -> bool:
    return kind.__module__.partition(".")[0] not in {"nfvopt", *sys.stdlib_module_names}


def _code(kind: type) -> Iterator[object]:
    """The text of the class's module or, in a notebook, its methods and what they use from the notebook."""
    file = getattr(sys.modules.get(kind.__module__), "__file__", None)
    if file and Path(file).is_file():
        yield Path(file).read_bytes()
        return
    waiting: list[Any] = [kind]
    seen = set()
    while waiting:
        part = inspect.unwrap(waiting.pop())
        if id(part) in seen or isinstance(part, ModuleType):
            continue
        seen.add(id(part))
        if isinstance(part, type | FunctionType) and part.__module__ != kind.__module__:
            yield part.__qualname__
        elif isinstance(part, type):
            waiting += [value for name, value in vars(part).items() if name == "__init__" or not _is_internal(name)]
        elif isinstance(part, property):
            waiting.append(part.fget)
        elif isinstance(part, FunctionType):
            codes = list(_nested(part.__code__))
            yield [(code.co_code, code.co_names, code.co_consts) for code in codes], part.__defaults__
            waiting += [part.__globals__[name] for code in codes for name in code.co_names if name in part.__globals__]
        elif isinstance(part, int | float | str | tuple | list | dict | set | frozenset):
            yield repr(part)


def _is_internal(name: str) -> bool:
    return name.startswith(("__", "_abc_"))


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def _spelt(value: object) -> str:
    """Stands for a value that JSON cannot hold, the same way in every process."""
    if isinstance(value, CodeType):
        return value.co_name  # its pickle would hold the notebook's file name, which changes at each start
    if isinstance(value, set | frozenset):
        return repr(sorted(map(repr, value)))
    return hashlib.sha256(value if isinstance(value, bytes) else cloudpickle.dumps(value)).hexdigest()
