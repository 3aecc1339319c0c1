"""From the attributes that graph files have, under each tool's names, to the model's fields."""

import math
import reprlib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from nfvopt.instances.documents import as_seen
from nfvopt.instances.topologies.geography import Point, could_be_degrees, great_circle, on_globe
from nfvopt.instances.topologies.topology import Demand, Fields, Topology, distinct, merge_links, require_size
from nfvopt.model.errors import InputError, require_known
from nfvopt.model.validation import located
from nfvopt.model.wording import counted

Attributes = Mapping[str, Any]

# Names are compared in lower case; the first that a node or link has counts.
_NODE_NUMBERS = {
    "cpu": ("cpu", "nodecap"),
    "idle_power": ("idle_power",),
    "peak_power": ("peak_power",),
    "lon": ("lon", "longitude", "lng"),
    "lat": ("lat", "latitude"),
}
_LINK_NUMBERS = {
    "delay": ("delay", "latency", "linkdelay"),
    "bandwidth": ("bandwidth", "bw", "capacity", "linkfwdcap", "linkspeedraw", "linkbkwdcap"),
    "cost": ("cost",),
    "length": ("length", "dist", "distance", "km"),
}
_BITS_PER_MEGABIT = 1e6


def build_topology(
    name: str,
    nodes: Sequence[tuple[object, Attributes]],
    links: Sequence[tuple[object, object, Attributes]],
    demands: Iterable[tuple[object, object, object]] = (),
    notes: Sequence[str] = (),
) -> Topology:
    """`links` and `demands` name nodes by their keys in `nodes`; a node's id is its label, where it has one."""
    require_size(len(nodes), len(links))
    if not nodes:
        raise InputError("has no nodes; check that it is a network file")
    keyed: dict[str, Fields] = {}
    for key, attributes in nodes:
        if str(key) in keyed:
            raise InputError(f"the node {key!r} is listed twice; keep one")
        keyed[str(key)] = {str(attribute).lower(): value for attribute, value in attributes.items()}
    labels = [_label(key, attributes) for key, attributes in keyed.items()]
    ids = dict(zip(keyed, distinct(labels), strict=True))

    def find(key: object) -> str:
        require_known("node", str(key), ids)
        return ids[str(key)]

    stated_nodes, stated_links, stated_demands = [], [], []
    positions = {}
    for key, attributes in keyed.items():
        with located(f"node {ids[key]!r}"):
            others = {field: attributes[field] for field in ("processing_cost", "hosts") if field in attributes}
            stated_nodes.append({"id": ids[key]} | _numbers(attributes, _NODE_NUMBERS) | others)
            if isinstance(position := attributes.get("pos"), list | tuple) and len(position) == 2:
                positions[ids[key]] = number("pos", position[0], signed=True), number("pos", position[1], signed=True)
    for source, target, attributes in links:
        with located(f"link {source!r} - {target!r}"):
            lowered = {str(attribute).lower(): value for attribute, value in attributes.items()}
            stated_links.append({"source": find(source), "target": find(target)} | _numbers(lowered, _LINK_NUMBERS))
    for source, target, rate in demands:
        with located(f"demand {source!r} - {target!r}"):
            stated_demands.append(Demand(find(source), find(target), number("its value", rate)))

    notes = [*notes, *_settle_coordinates(stated_nodes, stated_links, positions)]
    if renamed := len(labels) - len(set(labels)):
        notes.append(f"{counted(renamed, 'repeated label')} numbered, to give each node its own id")
    if idle := sum(not demand.rate for demand in stated_demands):
        notes.append(f"{counted(idle, 'demand')} of 0 left out")
    merged, merging = merge_links(stated_links)
    return Topology(name, tuple(stated_nodes), merged, tuple(d for d in stated_demands if d.rate), (*notes, *merging))


def number(name: str, value: Any, *, signed: bool = False) -> float:
    try:
        amount = math.nan if isinstance(value, bool) else float(value)
    except (TypeError, ValueError, OverflowError):
        amount = math.nan
    if not math.isfinite(amount) or (amount < 0 and not signed):
        raise InputError(f"{name} must be a plain number{'' if signed else ' from 0 up'}, not {reprlib.repr(value)}")
    return amount


def _label(key: str, attributes: Attributes) -> str:
    labels = (attributes.get("label"), attributes.get("name"))
    return next((text for label in labels if label is not None and (text := as_seen(str(label)))), as_seen(key))


def _numbers(attributes: Attributes, names: Mapping[str, Sequence[str]]) -> Fields:
    fields = {}
    for field, aliases in names.items():
        if name := next((alias for alias in aliases if attributes.get(alias) not in (None, "")), None):
            amount = number(name, attributes[name], signed=field in ("lon", "lat"))
            fields[field] = amount / _BITS_PER_MEGABIT if name == "linkspeedraw" else amount
    return fields


def _settle_coordinates(nodes: list[Fields], links: list[Fields], positions: dict[str, Point]) -> list[str]:
    """Leaves `lon` and `lat` only where they are degrees, and drops lengths that someone computed from pixels.

    A `pos` is often a drawing's, so it counts only where the links' lengths show that it was meant as degrees.
    """
    named = {node["id"]: (node["lon"], node["lat"]) for node in nodes if "lon" in node and "lat" in node}
    points = named or positions
    measured = [link for link in links if "length" in link and link["source"] in points and link["target"] in points]
    agreeing = sum(
        math.isclose(link["length"], great_circle(points[link["source"]], points[link["target"]]), rel_tol=0.02)
        for link in measured
    )
    lengths_follow = 2 * agreeing > len(measured)
    degrees = on_globe(named.values()) if named else lengths_follow and could_be_degrees(positions.values())
    for node in nodes:
        node.pop("lon", None)
        node.pop("lat", None)
        if degrees and node["id"] in points:
            node["lon"], node["lat"] = points[node["id"]]
    if degrees or not points:
        return []
    if lengths_follow:
        for link in links:
            link.pop("length", None)
        return ["coordinates not used, nor the lengths computed from them: they are a drawing's, not degrees"]
    return ["coordinates not used: they are not known to be degrees"]
