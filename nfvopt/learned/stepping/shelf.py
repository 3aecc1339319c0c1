"""Many named tuples of one type, which a single compiled call can visit.

Compiled code counts no references, so to it such a tuple is a plain struct, and a row of bytes can hold it.
Numba's own lists would need the counting, and are compiled anew in every process.
"""

from typing import Any, NamedTuple

import numba
import numpy as np
from numba.extending import intrinsic
from numpy.typing import NDArray

from nfvopt.engine.compiled import kernel


class Shelf(NamedTuple):
    """The rows only point to the tuples' arrays: whoever puts a tuple here keeps it alive."""

    sample: Any  # gives compiled code the type
    rows: NDArray[np.uint64]


def new_shelf(sample: Any, slots: int) -> Shelf:
    return Shelf(sample, np.zeros((slots, _words(sample)), np.uint64))


def put(shelf: Shelf, slot: int, entry: Any) -> None:
    _put(shelf.sample, shelf.rows[slot], entry)


@intrinsic  # type: ignore[untyped-decorator]
def take(typing: Any, sample: Any, row: Any) -> Any:
    """For compiled code: `take(shelf.sample, shelf.rows[slot])` is the tuple that was put there."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_pointer(context, builder, signature, arguments))

    return sample(sample, row), emit


@intrinsic  # type: ignore[untyped-decorator]
def _store(typing: Any, sample: Any, row: Any, entry: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _pointer(context, builder, signature, arguments))
        return context.get_dummy_value()

    return (numba.void(sample, row, entry), emit) if entry == sample else None


@intrinsic  # type: ignore[untyped-decorator]
def _size_of(typing: Any, sample: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return context.get_constant(numba.int64, context.get_abi_sizeof(context.get_value_type(sample)))

    return numba.int64(sample), emit


def _pointer(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    row = context.make_array(signature.args[1])(context, builder, arguments[1])
    return builder.bitcast(row.data, context.get_value_type(signature.args[0]).as_pointer())


@kernel
def _words(sample: Any) -> int:
    return int((_size_of(sample) + 7) // 8)


@kernel
def _put(sample: Any, row: NDArray[np.uint64], entry: Any) -> None:
    _store(sample, row, entry)
