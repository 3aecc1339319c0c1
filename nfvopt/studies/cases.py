"""The instances of a study, each under a name that is its own and safe in a path."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from nfvopt.instances.fingerprint import content_hash
from nfvopt.instances.library import load
from nfvopt.model.errors import InputError
from nfvopt.model.instance import Instance
from nfvopt.model.output import PathLike


@dataclass(frozen=True)
class Case:
    """`source` is its file or library name, if it has one. `sweep` has the swept parameters that made it."""

    name: str
    instance: Instance
    source: str = ""
    sweep: Mapping[str, object] = field(default_factory=dict)

    @cached_property
    def hash(self) -> str:
        return content_hash(self.instance)

    @property
    def stem(self) -> str:
        """What `{instance}` stands for in the path of another program's solution."""
        return Path(self.source).stem if Path(self.source).is_file() else slug(self.name)


def case_of(source: PathLike | Instance) -> Case:
    if isinstance(source, Instance):
        return Case(source.name, source)
    instance = load(source)
    return Case(instance.name, instance, str(source))


def distinct(cases: Iterable[Case]) -> list[Case]:
    """Drops what is listed twice, and tells apart different instances of one name by their file or position."""
    unique = list({(case.name, case.hash, repr(case.sweep)): case for case in cases}.values())
    if not unique:
        raise InputError("the study has no instance; name files, library instances or a study file")
    uses = Counter(slug(case.name).casefold() for case in unique)
    return [
        replace(case, name=case.source or f"{case.name}-{position}") if uses[slug(case.name).casefold()] > 1 else case
        for position, case in enumerate(unique, 1)
    ]


def slug(name: str) -> str:
    return re.sub(r"[^\w.=+-]+", "-", name).encode()[-90:].decode(errors="ignore").strip("-.") or "unnamed"
