"""A chain typed on one line: `firewall > ids | monitor > nat`, or with `(a | b | c):2` for two branches."""

import re
from typing import Any

from nfvopt.model.errors import InputError

_ARROW = re.compile(r"-{0,2}>|=>|→")
_BRACKETED = re.compile(r"\((.*)\)(?:\s*:\s*(\d{1,9}))?", re.DOTALL)


def parse_chain(text: str) -> tuple[str | dict[str, Any], ...]:
    stages: list[str | dict[str, Any]] = []
    for stage in _ARROW.split(text) if text.strip() else ():
        if (name := stage.strip()) and "|" not in name and name[0] != "(":
            stages.append(name)
            continue
        bracketed = _BRACKETED.fullmatch(name)
        names = [member.strip() for member in re.split(r"\|\|?", bracketed[1] if bracketed else name)]
        if not all(names):
            raise InputError(f"a VNF is missing in {text!r}; write it like `firewall > ids | monitor > nat`")
        branches = int(bracketed[2]) if bracketed and bracketed[2] else None
        stages.append({"parallel": names, "branches": branches} if bracketed or len(names) > 1 else names[0])
    return tuple(stages)
