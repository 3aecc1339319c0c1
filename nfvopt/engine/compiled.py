"""The decorators of every compiled function, and the arrays that those take.

Compiled code allocates nothing and counts no references: callers pass scratch arrays in. That keeps calls cheap,
and lets threads share arrays without contention.
"""

import logging
from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar, TypeVarTuple, cast

import numba
import numpy as np
from numba.core import event
from numpy.typing import NDArray

from nfvopt.engine.store import Store

Function = TypeVar("Function", bound=Callable[..., Any])
Arguments = TypeVarTuple("Arguments")
Answer = TypeVar("Answer")
Floats = NDArray[np.float64]
Ints = NDArray[np.int32]
Flags = NDArray[np.bool_]
Records = NDArray[Any]
Row: TypeAlias = Any  # one row of `Records`

_entry_points: dict[object, Any] = {}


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


def padded(rows: Records, length: int) -> Records:
    """A copy whose last axis is filled up to `length` with zeros."""
    longer = np.zeros((*rows.shape[:-1], length), rows.dtype)
    longer[..., : rows.shape[-1]] = rows
    return longer


def call_unchecked(function: Callable[[*Arguments], Answer], *arguments: *Arguments) -> Answer:
    """Calls a kernel without numba's look at each argument's type, which takes longer than many a kernel.

    So every such call of one kernel must pass the very types that the first did.
    """
    entry = _entry_points.get(function)
    if entry is None:
        entry = dispatcher = cast(Any, function)
        if hasattr(dispatcher, "overloads"):  # not under NUMBA_DISABLE_JIT
            entry = dispatcher.compile(tuple(map(dispatcher.typeof_pyval, arguments)))
        _entry_points[function] = entry
    return entry(*arguments)  # type: ignore[no-any-return]


def _compile(function: Function, **options: object) -> Function:
    compiled = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, _nrt=False, **options)(function)
    if hasattr(compiled, "get_call_template"):  # not under NUMBA_DISABLE_JIT
        compiled._cache = Store(function)
        specialise = compiled.get_call_template
        compiled.get_call_template = lambda kinds, keywords: specialise(tuple(map(widened, kinds)), keywords)
    return cast(Function, compiled)


def widened(kind: Any) -> Any:
    """Numba would compile a callee again for each constant and each width of integer that it is called with."""
    return numba.int64 if isinstance(kind, numba.types.Integer) and kind.signed else numba.types.unliteral(kind)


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
