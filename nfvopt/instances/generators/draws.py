"""The draws that all families make: the network's figures, a request's ends, and its times."""

from collections.abc import Iterator, Sequence
from dataclasses import fields
from itertools import count
from math import floor, log10
from random import Random
from typing import Any

from nfvopt.instances.parameters import Common, ServicesParameters, SharingParameters
from nfvopt.instances.topologies.topology import Fields, Topology, typical_delay
from nfvopt.model.instance import Instance, Prices
from nfvopt.model.limits import DECIMALS
from nfvopt.model.validation import validate
from nfvopt.model.wording import counted


def uniform(random: Random, span: tuple[float, float]) -> float:
    """Rounded to a hundredth of the span or finer, which keeps files readable."""
    low, high = span
    decimals = 2 - floor(log10(high - low or 1))
    return min(max(round(random.uniform(low, high), decimals), low), high)


def whole(random: Random, span: tuple[float, float]) -> float:
    """A whole number if both ends of the span are."""
    low, high = span
    if low % 1 or high % 1 or high - low >= 100:
        return uniform(random, span)
    return low + floor(random.random() * (high - low + 1))


def scaled_vnf(
    name: str, cpu: float, capacity: float, deploy_cost: float, parameters: SharingParameters | ServicesParameters
) -> Fields:
    return {
        "id": name,
        "cpu": cpu * parameters.vnf_cpu_factor,
        "capacity": capacity * parameters.vnf_capacity_factor,
        "deploy_cost": deploy_cost * parameters.deploy_cost_factor,
    }


class Draws:
    """Each subject has its own stream, so one parameter changes one thing, and more requests extend fewer."""

    def __init__(self, topology: Topology, seed: int, parameters: Common) -> None:
        self.topology = topology
        self._seed = seed
        self._parameters = parameters

    def stream(self, subject: str) -> Random:
        return Random(f"{self._seed}/{subject}")

    def nodes(self) -> list[Fields]:
        parameters, random = self._parameters, self.stream("nodes")
        nodes = []
        for stated in self.topology.nodes:
            cpu = whole(random, parameters.cpu)
            drawn = {"cpu": cpu, "processing_cost": uniform(random, parameters.processing_cost)}
            if parameters.peak_power and (parameters.redraw or not stated.keys() & {"idle_power", "peak_power"}):
                drawn |= {"idle_power": parameters.idle_power, "peak_power": parameters.peak_power}
            nodes.append(stated if stated.get("cpu") == 0 else self._over(stated, drawn))  # a switch stays one
        return nodes

    def links(self) -> list[Fields]:
        parameters, random = self._parameters, self.stream("links")
        if parameters.link_delay:
            delays = [uniform(random, parameters.link_delay) for _ in self.topology.links]
        else:
            measured = self.topology.distance_delays()
            typical = typical_delay(self.topology.known_delays())
            delays = [typical if delay is None else delay for delay in measured]
        links, bandwidths, costs = [], self.stream("bandwidths"), self.stream("link costs")
        for stated, delay in zip(self.topology.links, delays, strict=True):
            bandwidth = parameters.bandwidth and uniform(bandwidths, parameters.bandwidth)
            link = self._over(
                stated, {"delay": delay, "bandwidth": bandwidth, "cost": uniform(costs, parameters.link_cost)}
            )
            link.pop("length", None)
            links.append(link)
        return links

    def notes(self) -> Iterator[str]:
        parameters, nodes, links = self._parameters, self.topology.nodes, self.topology.links
        delays = "drawn (--link-delay distance takes it from the map)" if parameters.link_delay else "by distance"
        for parts, noun, field, filling in (
            (nodes, "node", "cpu", "drawn (--cpu)"),
            (links, "link", "bandwidth", "drawn (--bandwidth)" if parameters.bandwidth else "unlimited"),
            (links, "link", "delay", delays),
        ):
            stated = 0 if parameters.redraw else sum(bool(part.get(field)) for part in parts)
            if stated:
                yield f"{field} of {counted(stated, noun)} kept as stated (--redraw replaces it)"
            if filled := sum(field not in part or parameters.redraw for part in parts):
                yield f"{field} of {counted(filled, noun)} {filling}"
        if not parameters.link_delay and (unknown := (known := self.topology.known_delays()).count(None)):
            yield f"{counted(unknown, 'link')} without distance: given {typical_delay(known):g} ms (--link-delay)"

    def ends(self) -> Iterator[tuple[str, str]]:
        """Endless pairs of different nodes, all equally likely."""
        random = self.stream("ends")
        terminals = self.topology.terminals or [node["id"] for node in self.topology.nodes]
        while True:
            source, target = random.sample(terminals, 2) if len(terminals) > 1 else (terminals[0], terminals[0])
            yield source, target

    def instance(self, nodes: list[Fields], vnfs: list[Fields], requests: Sequence[Fields], **rest: Any) -> Instance:
        """Numbers the requests, gives them their times, and puts the parts together."""
        parameters = self._parameters
        document = {
            "name": f"{self.topology.name}-{len(requests)}",
            "objective": parameters.objective,
            "network": {"nodes": nodes, "links": self.links(), "duplex": parameters.duplex or self.topology.duplex},
            "vnfs": vnfs,
            "requests": [request | heading for request, heading in zip(requests, self._headings(), strict=False)],
            "prices": {price.name: getattr(parameters, price.name) for price in fields(Prices)},
        }
        return validate(Instance, document | rest)

    def _headings(self) -> Iterator[Fields]:
        rate, random = self._parameters.arrival_rate, self.stream("times")
        clock = 0.0
        for number in count(1):
            heading: Fields = {"id": f"r{number}"}
            if rate:
                clock += random.expovariate(rate)
                lifetime = max(round(random.expovariate(1 / self._parameters.lifetime), DECIMALS), 10**-DECIMALS)
                heading |= {"arrival": round(clock, DECIMALS), "lifetime": lifetime}
            yield heading

    def _over(self, stated: Fields, drawn: Fields) -> Fields:
        return stated | drawn if self._parameters.redraw else drawn | stated
