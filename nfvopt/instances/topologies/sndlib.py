"""SNDlib's native and XML formats. A link's bandwidth is its installed capacity; modules on offer are not."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple
from xml.etree.ElementTree import Element

from nfvopt.instances.topologies.attributes import build_topology, number
from nfvopt.instances.topologies.geography import could_be_degrees
from nfvopt.instances.topologies.topology import Fields, Topology
from nfvopt.model.errors import InputError
from nfvopt.model.validation import located

_MEGABITS = {"KBITPERSEC": 1e-3, "MBITPERSEC": 1.0, "GBITPERSEC": 1e3}
_WORD = r"([^\s()]+)"
_PAIR = rf"\(\s*{_WORD}\s+{_WORD}\s*\)"
# For each section, the pattern of a line and an example of one.
_LINES = {
    "NODES": (rf"{_WORD}(?:\s*{_PAIR})?", "Berlin ( 13.4 52.5 )"),
    "LINKS": (rf"{_WORD}\s*{_PAIR}\s*{_WORD}\s+{_WORD}\s+{_WORD}\s+{_WORD}\s*\([^()]*\)", "L1 ( A B ) 40 0 0 0 ( )"),
    "DEMANDS": (rf"{_WORD}\s*{_PAIR}\s*{_WORD}\s+{_WORD}\s+{_WORD}", "D1 ( A B ) 1 10.0 UNLIMITED"),
}


class _Link(NamedTuple):
    source: str
    target: str
    capacity: str
    routing_cost: str


def is_native(text: str) -> bool:
    return bool(re.search(r"^[ \t]*(\?SNDlib|NODES\s*\()", text, re.MULTILINE))


def from_native(name: str, text: str) -> Topology:
    entries: dict[str, list[tuple[str, ...]]] = {section: [] for section in _LINES}
    unit = ""
    for line_number, section, line in _section_lines(text):
        if section == "META" and (stated := re.fullmatch(r"unit\s*=\s*(\w+)", line)):
            unit = stated[1]
        elif section in _LINES:
            pattern, example = _LINES[section]
            if not (match := re.fullmatch(pattern, line)):
                raise InputError(f"line {line_number}: is no entry of {section}; write it like `{example}`")
            entries[section].append(match.groups(""))
    links = [_Link(source, target, capacity, cost) for _, source, target, capacity, _, cost, _ in entries["LINKS"]]
    demands = [(source, target, value) for _, source, target, _, value, _ in entries["DEMANDS"]]
    return _topology(name, entries["NODES"], links, demands, unit, coordinates="")


def from_xml(name: str, root: Element) -> Topology:
    def text(element: Element, path: str, default: str = "") -> str:
        return element.findtext("/".join(f"{{*}}{tag}" for tag in path.split("/")), "").strip() or default

    if (listing := root.find("{*}networkStructure/{*}nodes")) is None:
        raise InputError("is neither GraphML nor an SNDlib network; export it as one of them")
    nodes = [(node.get("id", ""), text(node, "coordinates/x"), text(node, "coordinates/y")) for node in listing]
    links = [
        _Link(
            text(link, "source"),
            text(link, "target"),
            text(link, "preInstalledModule/capacity", "0"),
            text(link, "routingCost", "0"),
        )
        for link in root.iterfind("{*}networkStructure/{*}links/{*}link")
    ]
    demands = [
        (text(demand, "source"), text(demand, "target"), text(demand, "demandValue"))
        for demand in root.iterfind("{*}demands/{*}demand")
    ]
    return _topology(name, nodes, links, demands, text(root, "meta/unit"), listing.get("coordinatesType", ""))


def _section_lines(text: str) -> Iterator[tuple[int, str, str]]:
    section, depth = "", 0
    for line_number, raw in enumerate(text.splitlines(), 1):
        line = raw.partition("#")[0].strip()
        if not line or line.startswith("?"):
            continue
        if depth == 0:
            if not (opening := re.fullmatch(r"(META|NODES|LINKS|DEMANDS|ADMISSIBLE_PATHS)\s*\((\s*\))?", line)):
                raise InputError(f"line {line_number}: stands outside a section; start one like `NODES (`")
            section, depth = opening[1], 0 if opening[2] else 1
        elif section == "ADMISSIBLE_PATHS":
            depth += line.count("(") - line.count(")")
        elif line == ")":
            depth = 0
        else:
            yield line_number, section, line
    if depth:
        raise InputError(f"the section {section} is never closed; the file may be cut short")


def _topology(
    name: str,
    nodes: Sequence[tuple[str, ...]],
    links: Sequence[_Link],
    demands: Sequence[tuple[str, str, str]],
    unit: str,
    coordinates: str,
) -> Topology:
    megabits = _MEGABITS.get(unit.upper(), 1.0)
    points = {}
    for node, x, y in nodes:
        with located(f"node {node!r}"):
            if x or y:
                points[node] = number("x", x, signed=True), number("y", y, signed=True)
    degrees = coordinates == "geographical" if coordinates else could_be_degrees(points.values())
    places: dict[str, Fields] = {node: {"lon": x, "lat": y} for node, (x, y) in points.items() if degrees}
    listed, rates = [], []
    for source, target, capacity, cost in links:
        with located(f"link {source!r} - {target!r}"):
            stated = {"bandwidth": number("capacity", capacity) * megabits, "cost": number("cost", cost) / megabits}
        listed.append((source, target, {field: value for field, value in stated.items() if value}))
    for source, target, value in demands:
        with located(f"demand {source!r} - {target!r}"):
            rates.append((source, target, number("its value", value) * megabits))
    notes = ["coordinates not used: they are a drawing's, not degrees"] if points and not degrees else []
    return build_topology(name, [(node, places.get(node, {})) for node, _, _ in nodes], listed, rates, notes)
