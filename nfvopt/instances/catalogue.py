"""What is known of each library instance. One small file, so that listing and looking up load no instance."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

from nfvopt.model.instance import Objective
from nfvopt.model.output import json_text
from nfvopt.model.result import Bound

FOLDER = Path(__file__).parent / "data"
_FORMAT = "nfvopt-library/1"


@dataclass(frozen=True, slots=True)
class Best:
    """The best known solution's figures, who found it, and the best bound that any solver has proven."""

    served: int
    objective: float
    solver: str
    bound: Bound | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Entry:
    """`links_from` names the topohub network whose links are not shipped, and are filled in on loading."""

    name: str
    family: str
    objective: Objective
    nodes: int
    requests: int
    timed: bool
    content_hash: str
    source: str
    licence: str
    links_from: str | None = None
    best: Best | None = None

    @property
    def gap(self) -> float | None:
        return self.best.bound.gap(self.best.objective) if self.best and self.best.bound else None

    @property
    def status(self) -> Literal["optimal", "feasible"]:
        best = self.best
        return (
            "optimal"
            if best and best.bound and best.bound.proves(self.objective, best.served, best.objective)
            else "feasible"
        )

    @property
    def instance_file(self) -> Path:
        return FOLDER / f"{self.name}.json.gz"

    @property
    def solution_file(self) -> Path:
        return FOLDER / f"{self.name}.solution.json.gz"


def catalogue_file() -> Path:
    return FOLDER / "catalogue.json"


def catalogue() -> dict[str, Entry]:
    return dict(_parsed(catalogue_file().read_bytes()))


@lru_cache(maxsize=1)
def _parsed(content: bytes) -> dict[str, Entry]:
    """Kept by content, since `nfvopt library` rewrites the file."""
    return {fields["name"]: _entry(fields) for fields in json.loads(content)["instances"]}


def catalogue_text(entries: Iterable[Entry]) -> str:
    ordered = sorted(entries, key=lambda entry: (entry.family, entry.nodes, entry.requests, entry.name))
    return json_text({"format": _FORMAT, "instances": [asdict(entry) for entry in ordered]})


def _entry(fields: Mapping[str, Any]) -> Entry:
    best = fields["best"] and Best(
        **fields["best"] | {"bound": fields["best"]["bound"] and Bound(**fields["best"]["bound"])}
    )
    return Entry(**{**fields, "best": best})
