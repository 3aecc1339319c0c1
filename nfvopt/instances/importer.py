"""An instance from a network file or name, and tables of nodes, links, VNFs, requests and running replicas."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any, NamedTuple

from nfvopt.instances.tables import find_tables, holds_tables, read_tables
from nfvopt.instances.tables.chains import parse_chain
from nfvopt.instances.tables.numbers import DecimalMark
from nfvopt.instances.tables.table import Row, Table, TableOptions
from nfvopt.instances.topologies import load_topology
from nfvopt.instances.topologies.from_tables import with_tables
from nfvopt.instances.topologies.topology import KM_PER_MS, Fields, Topology, typical_delay
from nfvopt.model.bulk import building_in_bulk
from nfvopt.model.consistency import check_request
from nfvopt.model.errors import InputError, require_known
from nfvopt.model.instance import Instance, Objective, Parallel, Prices, Request, Running, Vnf
from nfvopt.model.limits import MAX_REQUESTS
from nfvopt.model.output import PathLike
from nfvopt.model.validation import located, validate
from nfvopt.model.wording import counted

_REPLICAS_A_NODE = 16  # of the largest VNF, where no node states its CPU
_CPU_WITHOUT_VNFS = 64.0


class Imported(NamedTuple):
    """`notes` count whatever was tidied, filled in or passed over."""

    instance: Instance
    notes: tuple[str, ...]


@building_in_bulk()
def import_instance(
    topology: PathLike | None = None,
    *,
    nodes: PathLike | None = None,
    links: PathLike | None = None,
    vnfs: PathLike | None = None,
    requests: PathLike | None = None,
    running: PathLike | None = None,
    cpu: float | None = None,
    bandwidth: float | None = None,
    delay: float | None = None,
    chain: str | None = None,
    objective: Objective = "cost",
    duplex: bool = False,
    settings: Mapping[str, object] | None = None,
    decimal: DecimalMark | None = None,
    encoding: str = "utf-8-sig",
    ignore_columns: Collection[str] = (),
) -> Imported:
    """`topology` may also be a workbook or folder of tables. `cpu`, `bandwidth`, `delay` and `chain` only fill gaps.

    `settings` are the fields of `Prices` and `Parallel`. Without a table of requests, the network's demands are used.
    """
    for name, amount in ("cpu", cpu), ("bandwidth", bandwidth), ("delay", delay):
        if amount is not None and not 0 <= amount < float("inf"):
            raise InputError(f"{name} must be a finite number from 0 up, not {amount}")
    if decimal not in (None, ".", ","):
        raise InputError(f"the decimal mark must be '.' or ',', not {decimal!r}")
    options = TableOptions(decimal, encoding, ignore_columns)
    files = {"nodes": nodes, "links": links, "vnfs": vnfs, "requests": requests, "running": running}
    tables = read_tables({kind: Path(file) for kind, file in files.items() if file is not None}, options)
    if topology is None or holds_tables(Path(topology)):
        tables = (find_tables(Path(topology), options) if topology else {}) | tables
        if not tables.keys() & {"nodes", "links"}:
            raise InputError("there is no network; give a topology, or a table of links")
        base = Topology(Path(topology or "instance").resolve().stem, (), ())
    else:
        base = load_topology(topology)
    network = with_tables(base, tables.get("nodes"), tables.get("links"))
    notes = [*(note for table in tables.values() for note in table.notes), *network.notes]

    types = _vnfs(tables.get("vnfs"))
    node_ids = {node["id"] for node in network.nodes}
    _check_references(tables, node_ids, types)
    with located("chain"):
        stages = None if chain is None else parse_chain(chain)
    if "requests" in tables:
        flows = list(_requests(tables["requests"], stages, node_ids, types))
    else:
        flows = _demands(network, stages, notes)
    document = {
        "name": network.name,
        "objective": objective,
        "network": {
            "nodes": _filled_nodes(network, cpu, types, notes),
            "links": _filled_links(network, delay, bandwidth, notes),
            "duplex": duplex or network.duplex,
        },
        "vnfs": list(types.values()),
        "running": [row.build(Running, row.fields) for row in _rows(tables, "running")],
        "requests": flows,
    }
    return Imported(validate(Instance, document | _settings(settings or {})), tuple(notes))


def _rows(tables: Mapping[str, Table], kind: str) -> list[Row]:
    return tables[kind].rows if kind in tables else []


def _vnfs(table: Table | None) -> dict[str, Vnf]:
    if table is None:
        return {}
    table.require_distinct_ids()
    return {row.fields["id"]: row.build(Vnf, row.fields) for row in table.rows}


def _check_references(tables: Mapping[str, Table], nodes: Collection[str], vnfs: Collection[str]) -> None:
    for row in _rows(tables, "nodes"):
        for field in "hosts", "processing_cost":
            if isinstance(names := row.fields.get(field), Collection):
                for name in names:
                    row.require_known(field, "VNF", name, vnfs)
    for row in _rows(tables, "running"):
        row.require_known("node", "node", row.fields["node"], nodes)
        row.require_known("vnf", "VNF", row.fields["vnf"], vnfs)


def _requests(table: Table, chain: object, nodes: Collection[str], vnfs: Collection[str]) -> Iterator[Request]:
    if len(table.rows) > MAX_REQUESTS:
        raise InputError(f"{table.origin}: has more than the {MAX_REQUESTS:,} requests that nfvopt takes; split it")
    if chain is None and "chain" not in table.positions:
        raise InputError(f"{table.origin}: has no column 'chain'; add it, or give one chain for all with --chain")
    needed = [field for field in ("id", "arrival", "lifetime") if any(field in row.fields for row in table.rows)]
    for number, row in enumerate(table.rows, 1):
        for field in needed:
            if field not in row.fields:
                raise row.error(field, "is empty; fill it in for all requests or for none")
        request = row.build(Request, {"id": f"r{number}", "chain": chain or ()} | row.fields)
        try:
            check_request(request, nodes, vnfs)
        except InputError as error:
            field = "source" if request.source not in nodes else "target" if request.target not in nodes else "chain"
            listed = field == "chain" and any("," in vnf or ";" in vnf for vnf in request.functions())
            raise row.error(field, f"{error}" + " (stages are joined by `>`)" * listed) from None
        yield request
    if "id" in needed:
        table.require_distinct_ids()


def _demands(network: Topology, chain: object, notes: list[str]) -> list[Any]:
    if network.demands:
        without = " with an empty chain (--chain)" * (chain is None)
        notes.append(f"{counted(len(network.demands), 'demand')} taken as requests{without}")
    return [
        {"id": f"r{number}", "chain": chain or ()} | demand._asdict()
        for number, demand in enumerate(network.demands, 1)
    ]


def _filled_nodes(network: Topology, cpu: float | None, vnfs: Mapping[str, Vnf], notes: list[str]) -> list[Fields]:
    lacking = sum("cpu" not in node for node in network.nodes)
    if cpu is None and not any(node.get("cpu") for node in network.nodes):
        cpu = max((_REPLICAS_A_NODE * vnf.cpu for vnf in vnfs.values()), default=_CPU_WITHOUT_VNFS)
    if lacking:
        notes.append(f"{counted(lacking, 'node')} without CPU: {f'given {cpu:g}' if cpu else 'switches'} (--cpu)")
    return [{"cpu": cpu or 0.0} | node for node in network.nodes]


def _filled_links(network: Topology, delay: float | None, bandwidth: float | None, notes: list[str]) -> list[Fields]:
    delays = network.known_delays()
    delay = typical_delay(delays) if delay is None else delay
    unknown = delays.count(None)
    speed = "unlimited" if bandwidth is None else f"given {bandwidth:g} Mb/s"
    gaps = (
        (
            sum("delay" not in link for link in network.links) - unknown,
            f"delay: by distance, at {KM_PER_MS:g} km per ms",
        ),
        (unknown, f"delay or distance: given {delay:g} ms (--delay)"),
        (sum("bandwidth" not in link for link in network.links), f"bandwidth: {speed} (--bandwidth)"),
    )
    notes += (f"{counted(count, 'link')} without {what}" for count, what in gaps if count)
    return [
        {"bandwidth": bandwidth, "delay": delay if known is None else known}
        | {field: value for field, value in link.items() if field != "length"}
        for link, known in zip(network.links, delays, strict=True)
    ]


def _settings(settings: Mapping[str, object]) -> dict[str, object]:
    kinds: dict[str, type[Prices | Parallel]] = {"prices": Prices, "parallel": Parallel}
    owners = {field.name: part for part, kind in kinds.items() for field in fields(kind)}
    for name in settings:
        require_known("setting", name, owners)
    return {
        part: validate(kind, {name: value for name, value in settings.items() if owners[name] == part}, from_text=True)
        for part, kind in kinds.items()
    }
