"""The decorators of every compiled function, and their cache.

Compiled code allocates nothing and counts no references: callers pass scratch arrays in. That keeps calls cheap,
and lets threads share arrays without contention.
"""

import hashlib
import logging
import os
import re
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
import platformdirs
from numba.core import event
from numpy.typing import NDArray

Function = TypeVar("Function", bound=Callable[..., Any])
Floats = NDArray[np.float64]
Ints = NDArray[np.int32]
Flags = NDArray[np.bool_]
Records = NDArray[Any]

_ROOT = Path(__file__).parents[2]
# Of the model, compiled code sees only the limits.
_IMPORT = re.compile(r"^from (nfvopt\.(?!model\.(?!limits))[\w.]*) import", re.MULTILINE)


def kernel(function: Function) -> Function:
    """Compiles a function that Python may call."""
    return _compile(function)


def routine(function: Function) -> Function:
    """Compiles a large function that only compiled code may call."""
    return _compile(function, no_cpython_wrapper=True)


def inlined(function: Function) -> Function:
    """Compiles a small function that only compiled code may call, into its callers."""
    return _compile(function, no_cpython_wrapper=True, forceinline=True)


def pasted(function: Function) -> Function:
    """Pastes a function into its callers.

    Numba demands that of one that returns part of an array. It also spares compiling a large callee once more.
    """
    return _compile(function, inline="always")


def record(**fields: str) -> np.dtype[Any]:
    """A structured type whose fields read as attributes, compiled or not."""
    return np.dtype((np.record, np.dtype(list(fields.items()), align=True)))


def _compile(function: Function, **options: object) -> Function:
    folder = _cache_folder(Path(function.__code__.co_filename))
    usual = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(folder)  # numba reads this when it decorates
    try:
        jit = numba.njit(
            cache=folder is not None, nogil=True, error_model="numpy", no_cfunc_wrapper=True, _nrt=False, **options
        )
        compiled = jit(function)
    finally:
        numba.config.CACHE_DIR = usual
    if hasattr(compiled, "get_call_template"):  # not under NUMBA_DISABLE_JIT
        specialise = compiled.get_call_template
        compiled.get_call_template = lambda kinds, keywords: specialise(tuple(map(widened, kinds)), keywords)
    return cast(Function, compiled)


def widened(kind: Any) -> Any:
    """Numba would compile a callee again for each constant and each width of integer that it is called with."""
    return numba.int64 if isinstance(kind, numba.types.Integer) and kind.signed else numba.types.unliteral(kind)


@cache
def _cache_folder(source: Path) -> Path | None:
    """Named by all that `source` imports, since numba itself misses a change to a callee in another file."""
    texts = sorted(_text(file) for file in _with_imports(source, set()))
    digest = hashlib.sha256("".join([numba.__version__, *texts]).encode()).hexdigest()[:16]
    folder = Path(os.environ.get("NFVOPT_CACHE") or platformdirs.user_cache_dir("nfvopt")) / digest
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return None
    return folder


def _with_imports(source: Path, found: set[Path]) -> set[Path]:
    if source not in found:
        found.add(source)
        for file in _imports(source):
            _with_imports(file, found)
    return found


@cache
def _imports(source: Path) -> list[Path]:
    paths = [_ROOT.joinpath(*module.split(".")) for module in _IMPORT.findall(_text(source))]
    return [file for path in paths for file in (path.glob("*.py") if path.is_dir() else [path.with_suffix(".py")])]


@cache
def _text(source: Path) -> str:
    return source.read_text(encoding="utf-8")


class _Announcer(event.Listener):  # type: ignore[misc]
    """Logs the first real compilation; loading from the cache raises no event."""

    announced = False

    def on_start(self, compilation: Any) -> None:
        if not self.announced and compilation.data["dispatcher"].py_func.__module__.startswith("nfvopt."):
            self.announced = True
            logging.getLogger("nfvopt").info("Compiling the engine. This is done once, outside the time limit.")

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
