"""How traffic gets from host to host: link by link, or under `latency` by one of a few paths."""

from collections import defaultdict

from nfvopt.formulations.algebra import Family, Model, Rows, Term, binaries, total
from nfvopt.formulations.chains import leg_ends
from nfvopt.formulations.graph import Channel, Move
from nfvopt.formulations.itinerary import Leg


def declare(model: Model) -> None:
    legs = model.layout.legs
    model.flow = binaries((*leg.key, *move.key) for leg in legs if not leg.by_path for move in leg.moves)
    model.path = binaries((*leg.key, *move.key) for leg in legs if leg.by_path for move in leg.moves)
    flows, paths = iter(model.flow.values()), iter(model.path.values())
    model.moves = {leg.key: [(move, next(paths if leg.by_path else flows)) for move in leg.moves] for leg in legs}


def moves(model: Model, leg: Leg) -> list[tuple[Move, Term]]:
    """The links or paths that a leg may take, each with its variable."""
    found: list[tuple[Move, Term]] = model.moves[leg.key]
    return found


def flow_conservation(model: Model) -> Rows:
    """What departs from a node or flows into it, arrives at it or flows out."""
    for leg, departs, arrives in leg_ends(model):
        if not leg.by_path:
            leaving, entering = _by_end(model, leg)
            for node in leaving | entering | departs | arrives:
                supply = total(entering.get(node, ())) + departs.get(node, 0)
                demand = total(leaving.get(node, ())) + arrives.get(node, 0)
                if supply is not demand:
                    yield (*leg.key, node), supply == demand


def path_ends(model: Model) -> Rows:
    """A leg takes one path, from where it departs to where it arrives."""
    for leg, departs, arrives in leg_ends(model):
        if leg.by_path:
            for side, paths, position in zip(("from", "to"), _by_end(model, leg), (departs, arrives), strict=True):
                for node in paths | position:
                    yield (*leg.key, side, node), total(paths.get(node, ())) == position.get(node, 0)


def link_bandwidth(model: Model) -> Rows:
    layout = model.layout
    traffic: defaultdict[tuple[Channel, int], list[Term]] = defaultdict(list)
    most: defaultdict[tuple[Channel, int], float] = defaultdict(float)
    for leg in layout.legs:
        crossings: defaultdict[Channel, list[Term]] = defaultdict(list)
        for move, taken in moves(model, leg):
            for channel in move.channels:
                crossings[channel].append(leg.rate * taken)
        for period in layout.peaks.intersection(layout.periods(leg.request)):
            for channel, rates in crossings.items():
                traffic[channel, period] += rates
                most[channel, period] += leg.rate
    for (channel, period), rates in traffic.items():
        if most[channel, period] > layout.graph.bandwidths[channel]:
            yield (*channel, period), total(rates) <= layout.graph.bandwidths[channel]


def _by_end(model: Model, leg: Leg) -> tuple[dict[str, list[Term]], dict[str, list[Term]]]:
    leaving: dict[str, list[Term]] = {}
    entering: dict[str, list[Term]] = {}
    for move, taken in moves(model, leg):
        leaving.setdefault(move.route[0], []).append(taken)
        entering.setdefault(move.route[-1], []).append(taken)
    return leaving, entering


FAMILIES: tuple[Family, ...] = (flow_conservation, path_ends, link_bandwidth)
