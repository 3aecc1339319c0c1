"""Writing files so that a failure never damages what was there."""

import errno
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pydantic_core import to_json

from nfvopt.model.errors import InputError

PathLike = str | os.PathLike[str]


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yields a draft, with the same suffix, that takes the place of `path` if the block succeeds."""
    with _draft_for(path) as (draft, target):
        yield draft
        if draft != target:
            with draft.open("rb+") as written:
                os.fsync(written.fileno())
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)


def write_text(path: PathLike, text: str) -> None:
    with replacing(path) as draft:
        draft.write_bytes(text.encode())


def json_text(value: object) -> str:
    """JSON with a line for each entry of a list: short, and easy to read, search and compare.

    An iterator counts as a list, and an entry that is bytes is JSON already.
    """
    return b"".join(_json_pieces(value, b"\n")).decode() + "\n"


def write_json(path: PathLike, value: object) -> None:
    """Writes `json_text(value)` without holding all of it."""
    with replacing(path) as draft, draft.open("wb") as file:
        file.writelines(_json_pieces(value, b"\n"))
        file.write(b"\n")


def _json_pieces(value: object, new_line: bytes) -> Iterator[bytes]:
    inner = new_line + b"  "
    before, between = inner, b"," + inner
    if isinstance(value, dict):
        yield b"{"
        for key, entry in value.items():
            yield before + to_json(key) + b": "
            yield from _json_pieces(entry, inner)
            before = between
        yield new_line + b"}" if before is between else b"}"
    elif isinstance(value, list | tuple | Iterator):
        yield b"["
        for entry in value:
            yield before + (entry if type(entry) is bytes else to_json(entry))
            before = between
        yield new_line + b"]" if before is between else b"]"
    else:
        yield to_json(value)


def require_writable(path: PathLike) -> None:
    """Fails now, rather than after a long solve."""
    with _draft_for(path):
        pass


@contextmanager
def _draft_for(path: PathLike) -> Iterator[tuple[Path, Path]]:
    try:
        if Path(path).is_char_device() or Path(path).is_fifo():  # /dev/null and pipes must not be replaced
            yield Path(path), Path(path)
            return
        target = Path(path).resolve()
        if target.is_dir():
            raise OSError(errno.EISDIR, "it is a folder")
        if target.exists() and not os.access(target, os.W_OK):
            raise OSError(errno.EACCES, "it is read-only")
        draft = target.with_name(f".{secrets.token_hex(6)}{target.suffix}")
        draft.touch(exist_ok=False)
        try:
            yield draft, target
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}; choose another path") from None
