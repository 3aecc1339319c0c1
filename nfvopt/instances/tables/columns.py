"""The columns of each kind of table, and the headings that people give them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from nfvopt.instances.tables.numbers import KILOMETRES, MEGABITS, MILLISECONDS, WATTS, Units


@dataclass(frozen=True, slots=True)
class Column:
    """`absent` are the words that say what an empty cell says. `aliases` count only if the name itself is missing."""

    holds: Literal["text", "number", "flag", "names", "chain", "prices"] = "number"
    aliases: tuple[str, ...] = ()
    units: Units = field(default_factory=dict)
    required: bool = False
    absent: tuple[str, ...] = ()


_UNLIMITED = ("unlimited", "inf", "infinity", "∞", "none")
_CPU = ("cores", "cpus", "cpucores", "vcpu", "vcpus")
_SOURCE = Column("text", ("from", "src", "origin", "ingress"), required=True)
_TARGET = Column("text", ("to", "dst", "destination", "egress"), required=True)
_DELAY = Column(aliases=("latency",), units=MILLISECONDS)

TABLES: Mapping[str, Mapping[str, Column]] = {
    "nodes": {
        "id": Column("text", ("node", "nodeid", "name", "site"), required=True),
        "cpu": Column(aliases=_CPU),
        "idle_power": Column(units=WATTS),
        "peak_power": Column(units=WATTS),
        "processing_cost": Column("prices"),
        "hosts": Column("names", absent=("all",)),
        "lon": Column(aliases=("longitude", "lng", "long")),
        "lat": Column(aliases=("latitude",)),
    },
    "links": {
        "source": _SOURCE,
        "target": _TARGET,
        "delay": _DELAY,
        "bandwidth": Column(aliases=("bw", "capacity"), units=MEGABITS, absent=_UNLIMITED),
        "cost": Column(),
        "length": Column(aliases=("distance", "dist", "km"), units=KILOMETRES),
    },
    "vnfs": {
        "id": Column("text", ("vnf", "vnfid", "name"), required=True),
        "cpu": Column(aliases=_CPU, required=True),
        "capacity": Column(aliases=("throughput",), units=MEGABITS, required=True),
        "delay": _DELAY,
        "deploy_cost": Column(),
        "rate_factor": Column(),
        "dedicated": Column("flag"),
        "reads": Column("names"),
        "writes": Column("names"),
        "drops": Column("flag"),
        "changes_headers": Column("flag"),
    },
    "requests": {
        "id": Column("text", ("request", "requestid", "name")),
        "source": _SOURCE,
        "target": _TARGET,
        "rate": Column(aliases=("bandwidth", "demand"), units=MEGABITS, required=True),
        "chain": Column("chain", ("sfc", "servicechain")),
        "max_delay": Column(aliases=("maxlatency", "deadline"), units=MILLISECONDS, absent=_UNLIMITED),
        "arrival": Column(),
        "lifetime": Column(),
    },
    "running": {
        "node": Column("text", required=True),
        "vnf": Column("text", required=True),
        "load": Column(units=MEGABITS),
    },
}


def folded(heading: str) -> str:
    """`Max. Delay` as `maxdelay`."""
    return re.sub(r"[\W_]", "", heading.casefold())


def meaning(heading: str, columns: Mapping[str, Column]) -> tuple[str, str] | None:
    """The field and the unit that a heading such as `Delay (ms)` or `delay_ms` names."""
    readings = [(heading, "", True)]
    if bracketed := re.fullmatch(r"([^(\[]*)[(\[](.*)[)\]]\W*", heading, re.DOTALL):
        readings.append((bracketed[1], bracketed[2].strip(), True))
    elif suffixed := re.fullmatch(r"(.*?)(?: in)?[\s_]([^\s_]+)", heading[:200], re.DOTALL):
        readings.append((suffixed[1], suffixed[2], False))
    for name, unit, certain in readings:
        key = folded(name)
        for candidate, column in columns.items():
            if key in (candidate.replace("_", ""), *column.aliases) and (certain or unit.casefold() in column.units):
                return candidate, unit
    return None
