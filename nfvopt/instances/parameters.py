"""Each family's parameters. A span is drawn from uniformly, and is written as `2-10`, `(2, 10)` or one number."""

import re
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field, with_config

from nfvopt.model import limits
from nfvopt.model.errors import InputError
from nfvopt.model.instance import Amount, NotAFlag, Objective, Positive
from nfvopt.model.validation import CONFIG


def _ends(value: object) -> object:
    ends = re.split(r"(?<=[\d\s])(?:-|\.\.|:)", value) if isinstance(value, str) else value
    ends = list(ends) if isinstance(ends, list | tuple) else [ends]
    if not 1 <= len(ends) <= 2:
        raise InputError(f"must be a number or a span such as 2-10, not {value!r}")
    return ends[0], ends[-1]


def _ordered(span: tuple[float, float]) -> tuple[float, float]:
    if span[0] > span[1]:
        raise InputError(f"the span runs from {span[0]:g} down to {span[1]:g}; put the smaller number first")
    return span


def _names(value: object) -> object:
    return value.replace(",", " ").split() if isinstance(value, str) else value


Count = Annotated[int, Field(ge=0), NotAFlag]
Share = Annotated[float, Field(gt=0, le=1)]
Span = Annotated[tuple[Amount, Amount], BeforeValidator(_ends), AfterValidator(_ordered)]
PositiveSpan = Annotated[tuple[Positive, Positive], BeforeValidator(_ends), AfterValidator(_ordered)]
Length = Annotated[Count, Field(le=limits.MAX_CHAIN)]
LengthSpan = Annotated[tuple[Length, Length], BeforeValidator(_ends), AfterValidator(_ordered)]
Unlimited = BeforeValidator(lambda value: None if value == "unlimited" else value)
Distance = BeforeValidator(lambda value: None if value == "distance" else value)
Service = Literal["web", "voip", "video", "gaming"]


@with_config(CONFIG)
@dataclass(frozen=True, kw_only=True)
class Common:
    """What all families have; the defaults are the sharing paper's."""

    objective: Objective = "cost"
    arrival_rate: Positive | None = None
    lifetime: Positive = 1.0
    link_probability: Share | None = None
    redraw: bool = False
    duplex: bool = False
    cpu: Span = (60_000, 80_000)
    idle_power: Amount = 80.5
    peak_power: Amount = 2735.0
    processing_cost: Span = (0.15, 0.22)
    bandwidth: Annotated[Span | None, Unlimited] = (400, 800)
    link_delay: Annotated[Span | None, Distance] = (2, 5)
    link_cost: Span = (0.05, 0.12)
    energy: Amount = 0.01
    idle_node_cpu: Amount = 0.01
    idle_vnf_cpu: Amount = 0.01
    revenue_per_vnf: Amount = 0.22
    revenue_per_hop: Amount = 0.12

    def __post_init__(self) -> None:
        if self.peak_power < self.idle_power:
            raise InputError(f"peak_power {self.peak_power:g} is below idle_power {self.idle_power:g}; raise it")
        if self.arrival_rate is None and self.lifetime != 1:
            raise InputError("a batch has no lifetimes; give arrival_rate as well")


@with_config(CONFIG)
@dataclass(frozen=True, kw_only=True)
class SharingParameters(Common):
    """Table IV of the sharing paper."""

    rate: PositiveSpan = (4.8, 48)
    chain_length: LengthSpan = (2, 10)
    max_delay: Annotated[Span | None, Unlimited] = (10, 30)
    vnf_delay: Span = (0.045, 0.3)
    vnf_cpu_factor: Positive = 1.0
    vnf_capacity_factor: Positive = 1.0
    deploy_cost_factor: Amount = 1.0


@with_config(CONFIG)
@dataclass(frozen=True, kw_only=True)
class ParallelParameters(Common):
    """Table II of the paper on parallel chains, where nothing has a price."""

    objective: Objective = "latency"
    cpu: Span = (20, 30)
    idle_power: Amount = 0.0
    peak_power: Amount = 0.0
    processing_cost: Span = (0, 0)
    bandwidth: Annotated[Span | None, Unlimited] = (200_000, 200_000)
    link_delay: Annotated[Span | None, Distance] = (4, 8)
    link_cost: Span = (0, 0)
    energy: Amount = 0.0
    idle_node_cpu: Amount = 0.0
    idle_vnf_cpu: Amount = 0.0
    revenue_per_vnf: Amount = 0.0
    revenue_per_hop: Amount = 0.0
    rate: PositiveSpan = (5000, 5000)
    chain_length: LengthSpan = (4, 8)
    vnf_delay: Span = (1, 2)
    branches: LengthSpan = (2, 4)
    alpha: Positive = 1.5
    vnf_types: Annotated[Count, Field(ge=1, le=limits.MAX_VNFS)] = 10
    vnf_capacity: Positive = 5000.0
    host_share: Share = 0.4
    pool: Count = 0
    copy_delay: Amount = 2.0
    merge_delay: Amount = 2.0
    skew_weight: Amount = 1.0
    paths: Annotated[Count, Field(ge=1, le=limits.MAX_PATHS)] = 3

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.chain_length[0] < 3 or self.chain_length[1] > limits.MAX_GROUP + 2:
            span = f"3-{limits.MAX_GROUP + 2}"
            raise InputError(f"chain_length counts a group and a function on each side; keep it within {span}")
        if self.chain_length[1] > self.vnf_types:
            raise InputError(f"a chain's functions all differ; raise vnf_types to {self.chain_length[1]}")


@with_config(CONFIG)
@dataclass(frozen=True, kw_only=True)
class ServicesParameters(Common):
    """Web, VoIP, video and gaming chains, on servers whose CPU is counted in cores."""

    cpu: Span = (64, 128)
    idle_power: Amount = 200.0
    peak_power: Amount = 800.0
    processing_cost: Span = (0.01, 0.02)
    bandwidth: Annotated[Span | None, Unlimited] = (10_000, 10_000)
    link_delay: Annotated[Span | None, Distance] = None
    link_cost: Span = (0.02, 0.02)
    energy: Amount = 0.1
    idle_node_cpu: Amount = 0.0
    idle_vnf_cpu: Amount = 0.0
    vnf_cpu_factor: Positive = 1.0
    vnf_capacity_factor: Positive = 1.0
    deploy_cost_factor: Amount = 1.0
    services: Annotated[tuple[Service, ...], Field(min_length=1), BeforeValidator(_names)] = (
        "web",
        "voip",
        "video",
        "gaming",
    )
    users: Positive = 25.0
    max_delay_factor: Positive = 1.0


FAMILIES: dict[str, type[Common]] = {
    "sharing": SharingParameters,
    "parallel": ParallelParameters,
    "services": ServicesParameters,
}

MEANINGS = {
    "objective": "cost, profit or latency",
    "arrival_rate": "Poisson arrivals per unit of time; without it, a batch",
    "lifetime": "mean of the exponential lifetimes, with an arrival rate",
    "link_probability": "of random graphs; 0.2, or a mean degree of 12 past 60 nodes",
    "redraw": "draw CPU, bandwidth, delay and costs even where the topology states them",
    "duplex": "each direction of a link has the whole bandwidth",
    "cpu": "CPU of a node",
    "idle_power": "watts of an active node without load",
    "peak_power": "watts of a full node",
    "processing_cost": "a node's price per Mb/s",
    "bandwidth": "Mb/s of a link, or 'unlimited'",
    "link_delay": "ms of a link, or 'distance'",
    "link_cost": "a link's price per Mb/s",
    "energy": "price of a watt",
    "idle_node_cpu": "price of an active node's idle CPU",
    "idle_vnf_cpu": "price of a replica's idle CPU",
    "revenue_per_vnf": "earned per Mb/s and function",
    "revenue_per_hop": "earned per Mb/s and hop",
    "rate": "Mb/s of a request",
    "chain_length": "functions in a chain",
    "max_delay": "a request's deadline in ms, or 'unlimited'",
    "vnf_delay": "ms of a VNF",
    "vnf_cpu_factor": "scales each VNF's CPU",
    "vnf_capacity_factor": "scales each VNF's capacity",
    "deploy_cost_factor": "scales each VNF's deploy cost",
    "branches": "branches of a group, at most its size; 0 lets the solver choose",
    "alpha": "a request's deadline over its least delay on the empty network",
    "vnf_types": "number of VNF types",
    "vnf_capacity": "Mb/s that one CPU of a VNF handles",
    "host_share": "share of the nodes that may host each type",
    "pool": "running replicas of a type on each of its hosts; with a pool, no others start",
    "copy_delay": "ms to copy, for each extra branch",
    "merge_delay": "ms to merge, for each extra branch",
    "skew_weight": "weight of skew in the objective",
    "paths": "paths that a hop chooses from",
    "services": "the services to draw from; repeat one to weight it",
    "users": "users of a request between two nodes with the mean demand",
    "max_delay_factor": "scales each service's deadline",
}
