"""JSON and YAML text as plain dicts and lists."""

import json
from pathlib import Path
from typing import Any

from nfvopt.model.errors import InputError
from nfvopt.model.limits import MAX_FILE_BYTES, MAX_NESTING


def read_bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"is larger than the {MAX_FILE_BYTES >> 20:,} MiB that nfvopt reads; split it")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}; check the path") from None


def parse_json(content: bytes) -> Any:
    try:
        return json.loads(content, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        raise InputError(f"line {error.lineno}, column {error.colno}: {error.msg}; fix the JSON there") from None
    except UnicodeDecodeError as error:
        raise InputError(f"byte {error.start} is not UTF-8 text; save the file as UTF-8") from None
    except RecursionError:
        raise InputError(f"is nested more than {MAX_NESTING} levels deep; no such file is valid") from None
    except ValueError as error:
        raise InputError(str(error)) from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        seen: set[str] = set()
        for key, _ in pairs:
            if key in seen:
                owner = f" with id {fields['id']!r}" if "id" in fields else ""
                raise InputError(f"the field {key!r} stands twice in one object{owner}; keep one")
            seen.add(key)
    return fields
