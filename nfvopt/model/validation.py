"""Validation by pydantic, with its errors reworded as one message that names the place and the remedy."""

import dataclasses
import reprlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar, get_args

from pydantic import ConfigDict, TypeAdapter, ValidationError
from pydantic_core import ErrorDetails

from nfvopt.model.errors import InputError, suggest

T = TypeVar("T")

CONFIG = ConfigDict(extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False, defer_build=True)

_adapters: dict[type, TypeAdapter[Any]] = {}

_UNKNOWN_FIELD = ("unexpected_keyword_argument", "extra_forbidden")
_EXPECTED = {
    "float_type": "a number",
    "float_parsing": "a number such as 2.5 or 1e3",
    "finite_number": "a finite number",
    "int_type": "a whole number",
    "int_parsing": "a whole number",
    "int_from_float": "a whole number",
    "bool_type": "true or false",
    "bool_parsing": "true or false",
    "string_type": "text",
    "string_too_short": "text that is not empty",
    "tuple_type": "a list",
    "dataclass_type": "an object with named fields",
    "greater_than": "above {gt:g}",
    "greater_than_equal": "at least {ge:g}",
    "less_than_equal": "at most {le:g}",
    "literal_error": "{expected}",
}


class Validated(type):
    """Metaclass that gives construction in Python the same messages as a file."""

    def __call__(cls, *args: Any, **fields: Any) -> Any:
        try:
            return super().__call__(*args, **fields)
        except ValidationError as error:
            raise InputError(f"{cls.__name__}: {_describe(error, cls, fields)}") from None


def adapter(kind: type[T]) -> TypeAdapter[T]:
    if kind not in _adapters:
        _adapters[kind] = TypeAdapter(kind)
    return _adapters[kind]


def validate(kind: type[T], data: object, *, from_text: bool = False) -> T:
    """Builds `kind` from dicts and lists. With `from_text`, numbers and flags may be spelt as strings."""
    try:
        return adapter(kind).validate_python(data, strict=False if from_text else None)
    except ValidationError as error:
        raise InputError(_describe(error, kind, data)) from None


@contextmanager
def located(place: object) -> Iterator[None]:
    """Puts `place` in front of the message of any `InputError` raised inside."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def _describe(error: ValidationError, root: type, data: object) -> str:
    problems = error.errors(include_url=False)
    first = problems[0]
    # A misspelt field also shows as a missing one; the misspelling is the cause.
    siblings = (p for p in problems if p["type"] in _UNKNOWN_FIELD and p["loc"][:-1] == first["loc"][:-1])
    problem = next(siblings, first)
    path = [part for part in problem["loc"] if not str(part).startswith("<")]  # "<...>" tags a union's member
    if problem["type"] in _UNKNOWN_FIELD:
        field = str(path.pop())
        complaint = f"unknown field {field!r}; {suggest(field, _fields_at(root, path))}"
    elif problem["type"] == "missing":
        complaint = f"the field {path.pop()!r} is missing; add it"
    else:
        complaint = _complaint(problem)
    return f"{_place(path, data)}: {complaint}" if path else complaint


def _complaint(problem: ErrorDetails) -> str:
    kind, context = problem["type"], problem.get("ctx", {})
    if kind == "value_error":
        return str(context["error"])
    if kind == "too_long":
        return f"has more than the {context['max_length']:,} entries that nfvopt takes; split it"
    if kind == "too_short":
        return "is empty; give at least one entry"
    if kind in _EXPECTED:
        return f"must be {_EXPECTED[kind].format(**context)}, not {reprlib.repr(problem['input'])}"
    return problem["msg"]


def _place(path: Sequence[int | str], data: object) -> str:
    """`requests[3].rate (id 'r4')`: the id finds the entry in a long file."""
    place, label = "", ""
    for part in path:
        if isinstance(data, Mapping):
            data = data.get(part)
        elif isinstance(data, list | tuple) and isinstance(part, int):
            data = data[part]
        if isinstance(data, Mapping) and "id" in data:
            label = f" (id {reprlib.repr(data['id'])})"
        place += f"[{part}]" if isinstance(part, int) else f".{part}"
    return place.lstrip(".") + label


def _fields_at(root: type, path: Sequence[int | str]) -> list[str]:
    kinds = [root]
    for name in path:
        if isinstance(name, str):
            hints = [field.type for kind in kinds for field in dataclasses.fields(kind) if field.name == name]
            kinds = [kind for hint in hints for kind in _dataclasses_in(hint)]
    return [field.name for kind in kinds for field in dataclasses.fields(kind)]


def _dataclasses_in(hint: object) -> Iterator[type]:
    if isinstance(hint, type) and dataclasses.is_dataclass(hint):
        yield hint
    for argument in get_args(hint):
        yield from _dataclasses_in(argument)
