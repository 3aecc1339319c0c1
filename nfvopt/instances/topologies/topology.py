"""A network as its source states it, tidied to one link a pair. What the source leaves out stays absent."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from statistics import median
from typing import Any, NamedTuple

from nfvopt.instances.topologies.geography import great_circle
from nfvopt.model.errors import InputError
from nfvopt.model.limits import MAX_LINKS, MAX_NODES
from nfvopt.model.wording import counted

Fields = dict[str, Any]

KM_PER_MS = 200.0
_DELAY_OF_LAST_RESORT = 1.0


class Demand(NamedTuple):
    source: str
    target: str
    rate: float


@dataclass(frozen=True, slots=True)
class Topology:
    """Nodes and links have the model's fields, and a link may have a `length` in km. `notes` say what was tidied."""

    name: str
    nodes: tuple[Fields, ...]
    links: tuple[Fields, ...]
    demands: tuple[Demand, ...] = ()
    notes: tuple[str, ...] = ()
    terminals: tuple[str, ...] = ()  # where traffic starts and ends, if not at every node
    duplex: bool = False

    def distance_delays(self) -> list[float | None]:
        """Each link's delay by its length, or else by its ends' coordinates."""
        places = {node["id"]: (node["lon"], node["lat"]) for node in self.nodes if "lon" in node and "lat" in node}

        def delay(link: Fields) -> float | None:
            ends = places.get(link["source"]), places.get(link["target"])
            length = link.get("length", great_circle(ends[0], ends[1]) if ends[0] and ends[1] else None)
            return None if length is None else round(length / KM_PER_MS, 6)

        return [delay(link) for link in self.links]

    def known_delays(self) -> list[float | None]:
        """Each link's delay as stated, or else by distance."""
        return [link.get("delay", delay) for link, delay in zip(self.links, self.distance_delays(), strict=True)]


def typical_delay(delays: Iterable[float | None]) -> float:
    """What a link gets when nothing is known of it."""
    known = [delay for delay in delays if delay]
    return round(median(known), 6) if known else _DELAY_OF_LAST_RESORT


def require_size(nodes: int, links: float) -> None:
    for count, limit, noun in ((nodes, MAX_NODES, "nodes"), (links, MAX_LINKS, "links")):
        if count > limit:
            raise InputError(f"has {count:,.0f} {noun}, and nfvopt takes at most {limit:,}; use a smaller network")


def distinct(labels: Sequence[str]) -> list[str]:
    """The labels, with repeats numbered: `Paris`, `Paris-2`."""
    taken = set(labels)
    numbers: Counter[str] = Counter()
    ids = []
    for label in labels:
        numbers[label] += 1
        while numbers[label] > 1 and f"{label}-{numbers[label]}" in taken:
            numbers[label] += 1
        ids.append(label if numbers[label] == 1 else f"{label}-{numbers[label]}")
        taken.add(ids[-1])
    return ids


def merge_links(listed: Iterable[Fields]) -> tuple[tuple[Fields, ...], list[str]]:
    """One link a pair and no loops, with notes on what that took."""
    pairs: defaultdict[frozenset[str], list[Fields]] = defaultdict(list)
    for link in listed:
        pairs[frozenset((link["source"], link["target"]))].append(link)
    links = []
    loops = mirrored = parallel = 0
    for ends, bundle in pairs.items():
        if len(ends) == 1:
            loops += len(bundle)
            continue
        there = [link for link in bundle if link["source"] == bundle[0]["source"]]
        back = [link for link in bundle if link["source"] != bundle[0]["source"]]
        for direction in there, back:  # so that each link meets its own mirror image, however they were listed
            direction.sort(key=lambda link: -link.get("bandwidth", 0))
        cables = [_combine(filter(None, both), min) for both in zip_longest(there, back)]
        links.append(_combine(cables, sum) | {end: bundle[0][end] for end in ("source", "target")})
        mirrored += len(bundle) - len(cables)
        parallel += len(cables) - 1
    notes = (
        (loops, "loop", "dropped"),
        (mirrored, "link", "listed in both directions, taken once"),
        (parallel, "parallel link", "merged, adding bandwidth and keeping the larger delay"),
    )
    return tuple(links), [f"{counted(count, noun)} {what}" for count, noun, what in notes if count]


def _combine(links: Iterable[Mapping[str, Any]], bandwidth: Any) -> Fields:
    stated: defaultdict[str, list[Any]] = defaultdict(list)
    for link in links:
        for field, value in link.items():
            stated[field].append(value)
    return {field: (bandwidth if field == "bandwidth" else max)(values) for field, values in stated.items()}
