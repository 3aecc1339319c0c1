"""The checks that span an instance's parts: ids, references, and running replicas that fit."""

from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING, TypeVar

from nfvopt.model.errors import InputError, require_known
from nfvopt.model.limits import MAX_CHAIN, TOLERANCE
from nfvopt.model.validation import located

if TYPE_CHECKING:
    from nfvopt.model.instance import Instance, Node, Request, Vnf

Named = TypeVar("Named", "Node", "Vnf", "Request")


def check_consistency(instance: "Instance") -> None:
    nodes = _by_id("network.nodes", instance.network.nodes)
    vnfs = _by_id("vnfs", instance.vnfs)
    _by_id("requests", instance.requests)
    _check_nodes(instance, vnfs)
    _check_links(instance, nodes)
    _check_running(instance, nodes, vnfs)
    for position, request in enumerate(instance.requests):
        try:
            check_request(request, nodes, vnfs)
        except InputError as error:
            raise InputError(f"requests[{position}] (id {request.id!r}): {error}") from None
    for field in ("arrival", "lifetime"):
        lacking = [request.id for request in instance.requests if getattr(request, field) is None]
        if 0 < len(lacking) < len(instance.requests):
            raise InputError(f"requests (id {lacking[0]!r}): has no {field}; give it for all requests or for none")


def check_request(request: "Request", nodes: Collection[str], vnfs: Collection[str]) -> None:
    require_known("source node", request.source, nodes)
    require_known("target node", request.target, nodes)
    functions = list(request.functions())
    if len(functions) > MAX_CHAIN:
        raise InputError(f"its chain has {len(functions)} functions; nfvopt takes at most {MAX_CHAIN}")
    for vnf in functions:
        require_known("VNF", vnf, vnfs)


def _by_id(place: str, entries: Sequence[Named]) -> dict[str, Named]:
    found: dict[str, Named] = {}
    for position, entry in enumerate(entries):
        if entry.id in found:
            raise InputError(f"{place}[{position}]: the id {entry.id!r} is repeated; give each entry its own")
        found[entry.id] = entry
    return found


def _check_nodes(instance: "Instance", vnfs: Collection[str]) -> None:
    for position, node in enumerate(instance.network.nodes):
        priced = node.processing_cost if isinstance(node.processing_cost, Mapping) else ()
        for field, names in (("hosts", node.hosts or ()), ("processing_cost", priced)):
            for vnf in names:
                with located(f"network.nodes[{position}].{field} (id {node.id!r})"):
                    require_known("VNF", vnf, vnfs)


def _check_links(instance: "Instance", nodes: Collection[str]) -> None:
    joined: set[frozenset[str]] = set()
    for position, link in enumerate(instance.network.links):
        with located(f"network.links[{position}]"):
            require_known("source node", link.source, nodes)
            require_known("target node", link.target, nodes)
            ends = frozenset((link.source, link.target))
            if len(ends) == 1:
                raise InputError(f"joins {link.source!r} to itself; remove it")
            if ends in joined:
                raise InputError(f"{link.source!r} and {link.target!r} are joined already; keep one link a pair")
            joined.add(ends)


def _check_running(instance: "Instance", nodes: Mapping[str, "Node"], vnfs: Mapping[str, "Vnf"]) -> None:
    taken: dict[str, float] = {}
    for position, replica in enumerate(instance.running):
        with located(f"running[{position}]"):
            require_known("node", replica.node, nodes)
            require_known("VNF", replica.vnf, vnfs)
            node, vnf = nodes[replica.node], vnfs[replica.vnf]
            if vnf.dedicated:
                raise InputError(f"{vnf.id!r} is dedicated; list only replicas of shared types")
            if replica.load > vnf.capacity * (1 + TOLERANCE):
                raise InputError(f"load {replica.load:g} is above the capacity {vnf.capacity:g}; lower it")
            taken[node.id] = taken.get(node.id, 0.0) + vnf.cpu
            if taken[node.id] > node.cpu * (1 + TOLERANCE):
                raise InputError(
                    f"the replicas on {node.id!r} take {taken[node.id]:g} CPU of {node.cpu:g}; "
                    "remove one, or raise the node's cpu"
                )
