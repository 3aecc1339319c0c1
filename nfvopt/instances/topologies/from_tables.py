"""A network from tables of nodes and links, alone or laid over another network."""

from dataclasses import replace

from nfvopt.instances.tables.columns import folded
from nfvopt.instances.tables.table import Row, Table
from nfvopt.instances.topologies.geography import on_globe
from nfvopt.instances.topologies.topology import Fields, Topology, merge_links, require_size
from nfvopt.model.errors import suggest
from nfvopt.model.instance import Link, Node
from nfvopt.model.validation import located

_TOTALS = ("total", "totals", "grandtotal", "sum", "summe")


def with_tables(base: Topology, nodes: Table | None, links: Table | None) -> Topology:
    """A row sets the fields that it fills, and adds its node or link if that is new."""
    known = {node["id"]: node for node in base.nodes}
    link_rows = links.rows if links else []
    notes = list(base.notes)
    if nodes:
        nodes.require_distinct_ids()
        linked = {row.fields[end] for row in link_rows for end in ("source", "target")}
        for row in nodes.rows:
            name = row.fields["id"]
            if name not in known and name not in linked and folded(name) in _TOTALS:
                raise row.error("id", f"{name!r} has no link, and looks like a total; remove the row")
            if base.nodes and name not in known and name not in linked:
                raise row.error("id", f"the network has no node {name!r}; {suggest(name, known)}")
            if not on_globe([(row.fields.get("lon", 0), row.fields.get("lat", 0))]):
                raise row.error(
                    "lon" if abs(row.fields.get("lon", 0)) > 180 else "lat", "is not in degrees; correct it"
                )
            known[name] = known.get(name, {}) | row.fields
            row.build(Node, known[name])
    if not known:
        known = _implied_nodes(link_rows)
    for row in link_rows:
        for end in ("source", "target"):
            row.require_known(end, "node", row.fields[end], known)
        row.build(Link, {"delay": 0.0} | {field: value for field, value in row.fields.items() if field != "length"})
        if row.fields.get("length", 0) < 0:
            raise row.error("length", "must be at least 0")
    if nodes and (linked or any(len(row.fields) > 1 for row in nodes.rows)) and not base.nodes:
        for row in nodes.rows:
            if len(row.fields) == 1 and (name := row.fields["id"]) not in linked:
                raise row.error("id", f"{name!r} has no link and no value; remove the row, or give it a cpu")
    listed, merging = merge_links(row.fields for row in link_rows)
    pairs: dict[frozenset[str], Fields] = {}
    for link in (*base.links, *listed):
        ends = frozenset((link["source"], link["target"]))
        pairs[ends] = pairs.get(ends, {}) | link
    with located("the network"):
        require_size(len(known), len(pairs))
    return replace(base, nodes=tuple(known.values()), links=tuple(pairs.values()), notes=(*notes, *merging))


def _implied_nodes(links: list[Row]) -> dict[str, Fields]:
    spellings: dict[str, str] = {}
    for row in links:
        for end in ("source", "target"):
            name = row.fields[end]
            if (first := spellings.setdefault("".join(name.casefold().split()), name)) != name:
                raise row.error(end, f"{name!r} may or may not be {first!r}; spell them alike, or add a nodes table")
    return {name: {"id": name} for name in spellings.values()}
