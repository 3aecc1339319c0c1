"""What the evaluator reports about a solution."""

from dataclasses import dataclass, field
from typing import Literal

Rule = Literal[
    "request", "chain", "branches", "route", "paths", "hosts", "replica", "capacity", "cpu", "bandwidth", "delay"
]


@dataclass(frozen=True, slots=True)
class Violation:
    """A broken rule."""

    rule: Rule
    message: str

    def __str__(self) -> str:
        return f"{self.rule}: {self.message}"


@dataclass(frozen=True, slots=True)
class Costs:
    processing: float
    forwarding: float
    deployment: float
    energy: float
    fragmentation: float

    @property
    def total(self) -> float:
        return self.processing + self.forwarding + self.deployment + self.energy + self.fragmentation


@dataclass(frozen=True, slots=True)
class RequestMetrics:
    """A served request. `bandwidth_share` is what it adds to the mean use of the limited links while it stays."""

    request: str
    delay: float
    slack: float | None
    branches: tuple[int, ...]
    skew: float
    buffer: float
    admission_cost: float
    revenue: float
    bandwidth_share: float


@dataclass(frozen=True, slots=True)
class NodeUse:
    """A node that is ever active, at its fullest."""

    node: str
    used: float
    cpu: float
    replicas: int


@dataclass(frozen=True, slots=True)
class ReplicaUse:
    """A replica at its fullest, and how many functions it served in all."""

    node: str
    vnf: str
    replica: int
    load: float
    capacity: float
    functions: int


@dataclass(frozen=True, slots=True)
class LinkUse:
    """A link that carries traffic, at its fullest. In a duplex network, one direction."""

    source: str
    target: str
    used: float
    bandwidth: float | None


@dataclass(frozen=True, slots=True)
class Metrics:
    served: int
    objective: float
    cost: Costs
    revenue: float
    delay: float
    skew: float
    buffer: float
    acceptance: float | None
    mean_admission_cost: float | None
    bandwidth_utilisation: float | None
    requests: tuple[RequestMetrics, ...] = field(repr=False)
    nodes: tuple[NodeUse, ...] = field(repr=False)
    replicas: tuple[ReplicaUse, ...] = field(repr=False)
    links: tuple[LinkUse, ...] = field(repr=False)


@dataclass(frozen=True, slots=True)
class Evaluation:
    """Every broken rule, and the metrics. These leave out placements too malformed to follow."""

    violations: tuple[Violation, ...]
    metrics: Metrics

    @property
    def valid(self) -> bool:
        return not self.violations
