"""The errors that a user can act on. The command line prints them without a traceback."""

from collections.abc import Callable, Collection, Iterable, Mapping
from difflib import get_close_matches
from typing import TypeVar
from unicodedata import normalize

K = TypeVar("K")
T = TypeVar("T")


class NfvoptError(Exception):
    """Base of every error that nfvopt raises on purpose."""


class InputError(NfvoptError, ValueError):
    """A file, value or option that cannot be used."""


class UnsupportedError(NfvoptError):
    """A solver was given an instance that it does not handle."""


class InvalidSolutionError(NfvoptError):
    """A solver's answer broke a rule of the model."""


def require_type(value: object, kind: type, remedy: str) -> None:
    if not isinstance(value, kind):
        raise InputError(f"expected nfvopt.{kind.__name__}, not {type(value).__name__}; {remedy}")


def all_of(attempts: Mapping[K, Callable[[], T]]) -> dict[K, T]:
    """Makes every attempt, and reports all that fail at once, so that a user need not come back for each."""
    made, faults = {}, []
    for key, attempt in attempts.items():
        try:
            made[key] = attempt()
        except InputError as error:
            faults.append(str(error))
    if faults:
        raise InputError("\n".join(faults))
    return made


def suggest(word: str, known: Iterable[str]) -> str:
    """The remedy for an unknown name: the nearest known one, or else a few to choose from."""
    names = list(known)
    by_folded = {normalize("NFC", name).casefold(): name for name in names}
    if nearest := get_close_matches(normalize("NFC", word).casefold(), by_folded, n=1):
        name = by_folded[nearest[0]]
        if normalize("NFC", name) == normalize("NFC", word):
            return f"its accents are spelt {word!a} here and {name!a} there; type them alike"
        return f"did you mean {name!r}?"
    if not names:
        return "none is defined"
    return "use one of " + ", ".join(map(repr, names[:15])) + (", ..." if len(names) > 15 else "")


def require_known(kind: str, name: str, known: Collection[str]) -> None:
    if name not in known:
        raise InputError(f"unknown {kind} {name!r}; {suggest(str(name), known)}")
