"""An instance: the network, the VNF types and the requests. Frozen and validated, so solvers can trust it."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import BeforeValidator, Discriminator, Field, Tag, WithJsonSchema
from pydantic.dataclasses import dataclass

from nfvopt.model import limits
from nfvopt.model.consistency import check_consistency
from nfvopt.model.errors import InputError, require_type
from nfvopt.model.validation import CONFIG, Validated, validate

if TYPE_CHECKING:
    import networkx as nx


def _refuse_flag(value: object) -> object:
    if isinstance(value, bool):
        raise InputError(f"must be a whole number, not {value}")
    return value


Objective = Literal["cost", "profit", "latency"]
Id = Annotated[str, Field(min_length=1), WithJsonSchema({"type": ["string", "number"], "minLength": 1})]
Number = Annotated[float, Field(strict=True)]
Amount = Annotated[float, Field(strict=True, ge=0)]
Positive = Annotated[float, Field(strict=True, gt=0)]
Flag = Annotated[bool, Field(strict=True)]
NotAFlag = BeforeValidator(_refuse_flag)
PricePerVnf = Annotated[
    Annotated[Amount, Tag("<number>")] | Annotated[Mapping[Id, Amount], Tag("<map>")],
    Discriminator(lambda value: "<map>" if isinstance(value, Mapping) else "<number>"),
]


@dataclass(frozen=True, slots=True, config=CONFIG)
class Node(metaclass=Validated):
    """A server, or a switch if it has no `cpu`. `hosts` names the VNFs that may start here; all, if left out."""

    id: Id
    cpu: Amount = 0.0
    idle_power: Amount = 0.0
    peak_power: Amount | None = None
    processing_cost: PricePerVnf = 0.0
    hosts: tuple[Id, ...] | None = None
    lon: Number | None = None
    lat: Number | None = None

    def __post_init__(self) -> None:
        if self.power_range < 0:
            raise InputError(f"peak_power {self.peak_power:g} is below idle_power {self.idle_power:g}; raise it")

    @property
    def power_range(self) -> float:
        """Watts between idle and full load."""
        return 0.0 if self.peak_power is None else self.peak_power - self.idle_power

    def may_host(self, vnf: str) -> bool:
        return self.hosts is None or vnf in self.hosts

    def processing_price(self, vnf: str) -> float:
        price = self.processing_cost
        return price if isinstance(price, (float, int)) else price.get(vnf, 0.0)


@dataclass(frozen=True, slots=True, config=CONFIG)
class Link(metaclass=Validated):
    """An undirected link: `delay` in ms, `bandwidth` in Mb/s (unlimited if left out), `cost` per Mb/s."""

    source: Id
    target: Id
    delay: Amount
    bandwidth: Amount | None = None
    cost: Amount = 0.0


@dataclass(frozen=True, slots=True, config=CONFIG)
class Network(metaclass=Validated):
    """Nodes and links. With `duplex`, each direction of a link has its whole bandwidth."""

    nodes: Annotated[tuple[Node, ...], Field(max_length=limits.MAX_NODES)]
    links: Annotated[tuple[Link, ...], Field(max_length=limits.MAX_LINKS)] = ()
    duplex: Flag = False

    @staticmethod
    def from_networkx(graph: "nx.Graph", *, duplex: bool = False) -> "Network":
        """Takes the attributes that are named like the fields of `Node` and `Link`, and ignores the others."""

        def known(kind: type[Node | Link], attributes: Mapping[str, Any]) -> dict[str, Any]:
            return {name: value for name, value in attributes.items() if name in kind.__dataclass_fields__}

        nodes = [known(Node, data) | {"id": str(node)} for node, data in graph.nodes(data=True)]
        links = [known(Link, data) | {"source": str(u), "target": str(v)} for u, v, data in graph.edges(data=True)]
        return validate(Network, {"nodes": nodes, "links": links, "duplex": duplex})


@dataclass(frozen=True, slots=True, config=CONFIG)
class Vnf(metaclass=Validated):
    """A type of network function. One replica takes `cpu` and handles up to `capacity` Mb/s."""

    id: Id
    cpu: Positive
    capacity: Positive
    delay: Amount = 0.0
    deploy_cost: Amount = 0.0
    rate_factor: Positive = 1.0
    dedicated: Flag = False
    # What it does to a packet; only `parallelize` looks at these.
    reads: tuple[Id, ...] | None = None
    writes: tuple[Id, ...] | None = None
    drops: Flag = False
    changes_headers: Flag = False


@dataclass(frozen=True, slots=True, config=CONFIG)
class Running(metaclass=Validated):
    """A shared replica that is there already, carrying `load` Mb/s."""

    node: Id
    vnf: Id
    load: Amount = 0.0


@dataclass(frozen=True, slots=True, config=CONFIG)
class Group(metaclass=Validated):
    """Functions that may run side by side, in `branches` branches; the solver chooses if that is left out."""

    parallel: Annotated[tuple[Id, ...], Field(min_length=1, max_length=limits.MAX_GROUP)]
    branches: Annotated[int, Field(ge=1), NotAFlag] | None = None

    def __post_init__(self) -> None:
        if self.branches is not None and self.branches > len(self.parallel):
            raise InputError(f"{len(self.parallel)} functions cannot fill {self.branches} branches; ask for fewer")


Stage = Annotated[
    Annotated[Id, Tag("<vnf>")] | Annotated[Group, Tag("<group>")],
    Discriminator(lambda value: "<group>" if isinstance(value, dict | Group) else "<vnf>"),
]


@dataclass(frozen=True, slots=True, config=CONFIG)
class Request(metaclass=Validated):
    """`rate` Mb/s from `source` through `chain` to `target`, within `max_delay` ms if that is given."""

    id: Id
    source: Id
    target: Id
    rate: Positive
    chain: tuple[Stage, ...]
    max_delay: Amount | None = None
    arrival: Amount | None = None
    lifetime: Positive | None = None

    @property
    def start(self) -> float:
        """When it arrives, rounded for comparing."""
        return round(self.arrival, limits.DECIMALS) if self.arrival else 0.0

    @property
    def duration(self) -> float:
        return self.lifetime or 1.0

    @property
    def end(self) -> float:
        """When it leaves, rounded for comparing."""
        return round((self.arrival or 0.0) + self.duration, limits.DECIMALS)

    def functions(self) -> Iterator[str]:
        """The VNF of each function in listed order, those in groups included."""
        for stage in self.chain:
            if isinstance(stage, str):
                yield stage
            else:
                yield from stage.parallel


@dataclass(frozen=True, slots=True, config=CONFIG)
class Prices(metaclass=Validated):
    """Money per unit of time: per watt, per idle CPU, and earned per Mb/s."""

    energy: Amount = 0.0
    idle_node_cpu: Amount = 0.0
    idle_vnf_cpu: Amount = 0.0
    revenue_per_vnf: Amount = 0.0
    revenue_per_hop: Amount = 0.0


@dataclass(frozen=True, slots=True, config=CONFIG)
class Parallel(metaclass=Validated):
    """What each extra branch adds to the delay, the weight of skew, and the paths a hop has under `latency`."""

    copy_delay: Amount = 0.0
    merge_delay: Amount = 0.0
    skew_weight: Amount = 1.0
    paths: Annotated[int, Field(ge=1, le=limits.MAX_PATHS), NotAFlag] = 3


@dataclass(frozen=True, slots=True, kw_only=True, repr=False, config=CONFIG)
class Instance(metaclass=Validated):
    """A placement problem. With `sharing` false, no replica serves two functions at once."""

    format: Literal["nfvopt/1"] = "nfvopt/1"
    name: str = "instance"
    objective: Objective = "cost"
    network: Network
    vnfs: Annotated[tuple[Vnf, ...], Field(max_length=limits.MAX_VNFS)]
    running: tuple[Running, ...] = ()
    requests: Annotated[tuple[Request, ...], Field(max_length=limits.MAX_REQUESTS)]
    prices: Prices = Field(default_factory=Prices)
    parallel: Parallel = Field(default_factory=Parallel)
    sharing: Flag = True

    def __post_init__(self) -> None:
        check_consistency(self)

    def __repr__(self) -> str:
        return f"<Instance {self.name!r}: {len(self.network.nodes)} nodes, {len(self.requests)} requests>"

    @property
    def timed(self) -> bool:
        """False for a batch, where every request arrives at 0 and stays for 1."""
        return any(request.arrival or request.duration != 1 for request in self.requests)

    @property
    def has_groups(self) -> bool:
        return any(not isinstance(stage, str) for request in self.requests for stage in request.chain)

    @property
    def horizon(self) -> float:
        return max((request.end for request in self.requests), default=1.0)


def require_instance(value: object) -> None:
    require_type(value, Instance, "nfvopt.load reads one from a file or the library")
