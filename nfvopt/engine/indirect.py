"""Calling a kernel by its address.

Numba optimises and assembles a copy of each callee inside each caller. For the searches, that is most of the time
that a first run spends compiling; a call by address leaves one copy.
"""

from collections.abc import Callable
from typing import Any

import numba
from numba.extending import intrinsic, overload

from nfvopt.engine.compiled import widened

_INTERPRETED: dict[int, Callable[..., int]] = {}  # under NUMBA_DISABLE_JIT


def address_of(function: Any, *arguments: object) -> int:
    """Of a kernel that returns an integer, compiled for the types of `arguments`."""
    if not hasattr(function, "overloads"):
        _INTERPRETED[id(function)] = function
        return id(function)
    kinds = tuple(map(function.typeof_pyval, arguments))
    function.compile(kinds)
    compiled = function.overloads[kinds]
    assert compiled.signature.return_type == numba.int64
    return int(compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name))


def call(address: int, arguments: tuple[Any, ...]) -> int:
    """`arguments` must have the types that the address was taken for."""
    return _INTERPRETED[address](*arguments)


def _native_call(_: Any, address: Any, arguments: Any) -> Any:
    kinds = tuple(map(widened, arguments))

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        given = [builder.extract_value(values[1], position) for position in range(len(kinds))]
        passed = [context.cast(builder, *each) for each in zip(given, arguments, kinds, strict=True)]
        callee = builder.inttoptr(values[0], context.call_conv.get_function_type(numba.int64, kinds).as_pointer())
        status, result = context.call_conv.call_function(builder, callee, numba.int64, kinds, passed)
        with builder.if_then(status.is_error, likely=False):
            context.call_conv.return_status_propagate(builder, status)
        return result

    return numba.int64(address, arguments), generate


_native = intrinsic(_native_call)
overload(call, inline="always", strict=False)(
    lambda address, arguments: lambda address, arguments: _native(address, arguments)
)
