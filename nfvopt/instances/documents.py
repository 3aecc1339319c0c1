"""JSON and YAML text as plain dicts and lists."""

import json
import unicodedata
from pathlib import Path
from typing import Any

from nfvopt.model.errors import InputError
from nfvopt.model.limits import MAX_FILE_BYTES, MAX_NESTING

_INVISIBLE = str.maketrans("\xa0\u202f", "  ", "\u200b\ufeff")


def read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:  # a pipe has no size, so the reading is limited too
            if path.stat().st_size > MAX_FILE_BYTES or len(content := file.read(MAX_FILE_BYTES + 1)) > MAX_FILE_BYTES:
                raise InputError(f"is larger than the {MAX_FILE_BYTES >> 20:,} MiB that nfvopt reads; split it")
        return content
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}; check the path") from None


def parse_json(content: bytes) -> Any:
    try:
        return json.loads(content, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        raise InputError(f"line {error.lineno}, column {error.colno}: {_json_complaint(error)}") from None
    except UnicodeDecodeError as error:
        raise InputError(f"byte {error.start} is not UTF-8 text; save the file as UTF-8") from None
    except RecursionError:
        raise InputError(f"is nested more than {MAX_NESTING} levels deep; no such file is valid") from None
    except InputError:
        raise
    except ValueError:
        raise InputError("holds a number of thousands of digits; shorten it") from None


def _json_complaint(error: json.JSONDecodeError) -> str:
    before, after = error.doc[: error.pos].rstrip(), error.doc[error.pos :].lstrip()
    if not after:
        return "the JSON ends too early; the file may be cut short" if before else "is empty; write the JSON in it"
    if after.startswith(("/", "#")):
        return "JSON has no comments; remove this one, or use YAML"
    if after.startswith(("'", "\u201c", "\u201e")):
        return 'JSON has only straight double quotes; use "'
    if before.endswith(",") and after[0] in "]}":
        return "a comma stands before the closing bracket; remove it"
    if after[0].isdigit() and before.endswith(",") and before[-2:-1].isdigit():
        return "a number has a comma in it; write it like 1200.5"
    return f"{error.msg}, at {after[:12].splitlines()[0]!r}; fix the JSON there"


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


def decode(content: bytes, encoding: str = "utf-8-sig") -> str:
    try:
        return content.decode(encoding)
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(f"line {line} is not {error.encoding.upper()} text; save the file as UTF-8") from None
    except LookupError:
        raise InputError(f"unknown encoding {encoding!r}; try cp1252 or utf-16") from None


def as_seen(text: str) -> str:
    """One spelling for text that looks the same, so that a name in one file matches that in another."""
    return text.strip() if text.isascii() else unicodedata.normalize("NFC", text.translate(_INVISIBLE)).strip()
