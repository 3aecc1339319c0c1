"""YAML with every scalar kept as typed, so that `NO` and `010` stay ids. The model decides what is a number."""

from collections.abc import Iterator
from typing import Any

import yaml

from nfvopt.model.errors import InputError
from nfvopt.model.limits import MAX_NESTING

_NULLS = ("", "~", "null", "Null", "NULL")
_ID_FIELDS = ("id", "name", "source", "target", "node", "vnf", "request")
_MAX_ALIASED = 1_000_000  # values that aliases may add, beside ten for each byte of the file


def parse_yaml(content: bytes) -> Any:
    try:
        return _Reader(content).document()
    except yaml.MarkedYAMLError as error:
        raise _at(error.problem_mark, f"{error.problem}; fix the YAML there") from None
    except yaml.YAMLError as error:
        raise InputError(f"{str(error).splitlines()[0]}; save the file as UTF-8 text") from None


def yaml_text(data: object) -> str:
    return yaml.dump(data, Dumper=yaml.CSafeDumper, sort_keys=False, allow_unicode=True, default_flow_style=None)


class _Reader:
    """Builds values from the parser's events, where depth and aliases can be counted before they do harm."""

    def __init__(self, content: bytes) -> None:
        self._events: Iterator[Any] = yaml.parse(content, yaml.CBaseLoader)
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._size = 0
        self._max_size = _MAX_ALIASED + 10 * len(content)

    def document(self) -> Any:
        starts = (event for event in self._events if isinstance(event, yaml.DocumentStartEvent))
        documents = [value for _ in starts if (value := self._value(next(self._events), 0))]
        if len(documents) != 1:
            raise InputError(f"holds {len(documents)} YAML documents; it must hold one")
        return documents[0]

    def _value(self, event: Any, depth: int) -> Any:
        if depth > MAX_NESTING:
            raise _at(event.start_mark, f"is nested more than {MAX_NESTING} levels deep; no such file is valid")
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event)
        size_before = self._size
        self._size += 1
        if isinstance(event, yaml.ScalarEvent):
            value: Any = event.value
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self._value(entry, depth + 1) for entry in self._entries()]
        else:
            value = self._mapping(depth + 1, in_braces=event.flow_style)
        if event.anchor:
            self._anchors[event.anchor] = value, self._size - size_before
        return value

    def _entries(self) -> Iterator[Any]:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield event

    def _alias(self, event: Any) -> Any:
        if event.anchor not in self._anchors:
            raise _at(event.start_mark, f"*{event.anchor} has no &{event.anchor} before it; define it, or quote it")
        value, size = self._anchors[event.anchor]
        self._size += size
        if self._size > self._max_size:
            raise _at(event.start_mark, f"aliases expand to over {self._max_size:,} values; write the entries out")
        return value

    def _mapping(self, depth: int, *, in_braces: bool) -> dict[str, Any]:
        fields: dict[str, Any] = {}
        inherited: dict[str, Any] = {}
        for key_event in self._entries():
            key = self._value(key_event, depth)
            value = self._value(event := next(self._events), depth)
            if not isinstance(key, str):
                raise _at(key_event.start_mark, "a field's name must be text")
            if key in fields:
                raise _at(key_event.start_mark, f"the field {key!r} stands twice; keep one")
            if in_braces and value == "" and not getattr(event, "style", None):  # {rate: 1,5} has a field "5"
                raise _at(key_event.start_mark, f"{key!r} has no value; write decimals with a point, and quote commas")
            if key == "<<":
                for parent in value if isinstance(value, list) else [value]:
                    if not isinstance(parent, dict):
                        raise _at(key_event.start_mark, "<< merges only mappings; give it an alias of one")
                    inherited = parent | inherited
            else:
                unquoted = isinstance(event, yaml.ScalarEvent) and not event.style
                fields[key] = None if unquoted and value in _NULLS and key not in _ID_FIELDS else value
        return {key: value for key, value in (inherited | fields).items() if value is not None}


def _at(mark: Any, complaint: str) -> InputError:
    return InputError(f"line {mark.line + 1}, column {mark.column + 1}: {complaint}")
