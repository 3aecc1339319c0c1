"""Where compiled code is kept between runs, named by content alone: any copy of the same source finds it.

Numba's own cache misses a change to a callee in another file, is tied to the source's folder, and has an index that
two processes can spoil. Here each compiled signature is one file, which is written whole or not at all.
"""

import hashlib
import os
import pickle
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
import platformdirs
from numba.core import caching, compiler, serialize, sigutils
from numba.core.runtime import rtsys

from nfvopt.model.errors import InputError
from nfvopt.model.output import replacing

_ROOT = Path(__file__).parents[2]
# Of the model, compiled code sees only the limits.
_IMPORT = re.compile(r"\nfrom (nfvopt\.(?!model\.(?!limits))[\w.]*) import")


class Store(caching.NullCache):  # type: ignore[misc]
    """Takes the place of one function's cache. Where nothing can be read or written, the function is compiled."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self._sources = _digest(Path(function.__code__.co_filename))  # now: the files may change while this runs

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            content = self._file(signature, context).read_bytes()
            parts = pickle.loads(content)
        except (OSError, EOFError, pickle.UnpicklingError):
            return None
        # Numba would ready its whole compiler here, which takes longer than all the rest of a short run.
        if b"NRT_" in content:
            rtsys.initialize(context)
        return compiler.CompileResult._rebuild(context, *parts)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if not compiled.library.has_dynamic_globals:  # addresses that hold in this process only
            file = self._file(signature, compiled.target_context)
            with suppress(OSError, InputError):
                file.parent.mkdir(parents=True, exist_ok=True)
                with replacing(file) as draft:
                    draft.write_bytes(serialize.dumps(compiled._reduce()))

    def _file(self, signature: Any, context: Any) -> Path:
        function, arguments = self._function, sigutils.normalize_signature(signature)[0]
        machine = sys.implementation.cache_tag, context.codegen().magic_tuple()
        key = _hashed(function.__module__, function.__code__.co_firstlineno, *machine, *arguments)
        root = os.environ.get("NFVOPT_CACHE") or platformdirs.user_cache_dir("nfvopt")
        return Path(root, self._sources, f"{function.__name__}-{key}")


def _hashed(*parts: object) -> str:
    return hashlib.sha256("\0".join(map(str, parts)).encode()).hexdigest()[:20]


@cache
def _digest(source: Path) -> str:
    """Of `source` and all that it imports."""
    return _hashed(numba.__version__, *sorted(_scanned(file)[0] for file in _with_imports(source, set())))


def _with_imports(source: Path, found: set[Path]) -> set[Path]:
    if source not in found:
        found.add(source)
        for file in _scanned(source)[1]:
            _with_imports(file, found)
    return found


@cache
def _scanned(source: Path) -> tuple[str, list[Path]]:
    """The hash of a file's text, and the files that it imports."""
    text = source.read_text(encoding="utf-8")
    paths = [_ROOT.joinpath(*module.split(".")) for module in _IMPORT.findall("\n" + text)]
    files = [file for path in paths for file in (path.glob("*.py") if path.is_dir() else [path.with_suffix(".py")])]
    return _hashed(text), files
