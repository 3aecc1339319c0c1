"""Which requests are served, where their functions run, and how groups split into branches."""

from collections.abc import Iterator

from nfvopt.formulations.algebra import Family, Model, Rows, Term, binaries, total
from nfvopt.formulations.itinerary import Fork, Function, Hop, Itinerary, Leg

Position = dict[str, Term]  # by node: 1 where the traffic is, and 0 elsewhere


def declare(model: Model) -> None:
    layout = model.layout
    model.served = binaries(request.id for request in layout.instance.requests)
    for request in set(model.served) - {request.id for request in layout.servable}:
        model.served[request].setub(0)
    model.host = binaries((*function.key, node) for function in layout.functions for node in function.nodes)
    model.merge = binaries((*fork.key, node) for fork in layout.forks for node in fork.merge_nodes)
    optional = [(fork, branch) for fork in layout.forks for branch in range(fork.required, len(fork.branches))]
    model.opens = binaries((*fork.key, branch, node) for fork, branch in optional for node in fork.copy_nodes)
    model.closes = binaries((*fork.key, branch, node) for fork, branch in optional for node in fork.merge_nodes)
    offers = [offer for fork in layout.forks for offer in _offers(fork)]
    model.runs = binaries((*function.key, branch, node) for branch, function, _ in offers for node in function.nodes)
    model.skips = binaries(
        (*function.key, branch, node) for branch, function, leg in offers for node in layout.graph.named(leg.before)
    )


def one_host(model: Model) -> Rows:
    """Each function of a served request runs on one node."""
    for function in model.layout.functions:
        yield function.key, total(_hosts(model, function).values()) == model.served[function.request.id]


def one_merge(model: Model) -> Rows:
    """The branches of a group meet at one node."""
    for fork in model.layout.forks:
        yield fork.key, total(_merges(model, fork).values()) == model.served[fork.key[0]]


def one_branch(model: Model) -> Rows:
    """A function of a group is run by one branch, at its host."""
    for fork in model.layout.forks:
        for member, function in enumerate(fork.functions):
            branches = range(min(member + 1, len(fork.branches)))
            for node, host in _hosts(model, function).items():
                yield (*function.key, node), total(model.runs[*function.key, b, node] for b in branches) == host


def branch_not_empty(model: Model) -> Rows:
    for fork in model.layout.forks:
        for branch in range(len(fork.branches)):
            functions = total(runs_on(model, function, branch) for function in fork.functions[branch:])
            yield (*fork.key, branch), functions >= branch_used(model, fork, branch)


def branch_order(model: Model) -> Rows:
    """Breaks symmetry: a branch runs a function only if the branch before it has run an earlier one."""
    for fork in model.layout.forks:
        for branch in range(1, len(fork.branches)):
            for member, function in enumerate(fork.functions[branch:], branch):
                earlier = total(runs_on(model, other, branch - 1) for other in fork.functions[branch - 1 : member])
                yield (*function.key, branch), runs_on(model, function, branch) <= earlier


def branch_ends(model: Model) -> Rows:
    """An optional branch opens only at the copy node, and closes only at the merge node."""
    for fork, copy in _copies(model):
        for branch in range(fork.required, len(fork.branches)):
            for node in fork.copy_nodes:
                yield (*fork.key, branch, "copy", node), model.opens[*fork.key, branch, node] <= copy[node]
            for node, merge in _merges(model, fork).items():
                yield (*fork.key, branch, "merge", node), model.closes[*fork.key, branch, node] <= merge


def skip_in_place(model: Model) -> Rows:
    """A branch that skips a function stays where it is."""
    for fork, copy in _copies(model):
        for leg, departs, _ in _branch_legs(model, fork, copy):
            yield from (((*leg.key, node), leaving >= 0) for node, leaving in departs.items())


def runs_on(model: Model, function: Function, branch: int) -> Term:
    return total(model.runs[*function.key, branch, node] for node in function.nodes)


def branch_used(model: Model, fork: Fork, branch: int) -> Term:
    if branch < fork.required:
        return model.served[fork.key[0]]
    return total(model.opens[*fork.key, branch, node] for node in fork.copy_nodes)


def leg_ends(model: Model) -> Iterator[tuple[Leg, Position, Position]]:
    """Each leg, with where its traffic departs and where it arrives."""
    for itinerary in model.layout.itineraries:
        for stage, before, after in _positions(model, itinerary):
            if isinstance(stage, Fork):
                yield from _branch_legs(model, stage, before)
            else:
                yield stage.leg, before, after


def _positions(model: Model, itinerary: Itinerary) -> Iterator[tuple[Hop | Fork, Position, Position]]:
    request = itinerary.request
    before = {request.source: model.served[request.id]}
    for stage in itinerary.stages:
        if isinstance(stage, Fork):
            after = _merges(model, stage)
        else:
            after = _hosts(model, stage.function) if stage.function else {request.target: model.served[request.id]}
        yield stage, before, after
        before = after


def _branch_legs(model: Model, fork: Fork, copy: Position) -> Iterator[tuple[Leg, Position, Position]]:
    """A branch passes the group's functions in order. It travels to each one and runs it, or skips it."""
    for branch, hops in enumerate(fork.branches):
        here, merge = copy, _merges(model, fork)
        if branch >= fork.required:
            here = {node: model.opens[*fork.key, branch, node] for node in copy}
            merge = {node: model.closes[*fork.key, branch, node] for node in merge}
        for hop in hops:
            if hop.function is None:
                yield hop.leg, here, merge
            else:
                skips = {node: model.skips[*hop.function.key, branch, node] for node in here}
                runs = {node: model.runs[*hop.function.key, branch, node] for node in hop.function.nodes}
                yield hop.leg, {node: here[node] - skips[node] for node in here}, runs
                here = {node: skips.get(node, 0) + runs.get(node, 0) for node in skips | runs}


def _copies(model: Model) -> Iterator[tuple[Fork, Position]]:
    for itinerary in model.layout.itineraries:
        if itinerary.forks:
            yield from ((stage, copy) for stage, copy, _ in _positions(model, itinerary) if isinstance(stage, Fork))


def _offers(fork: Fork) -> Iterator[tuple[int, Function, Leg]]:
    for branch, hops in enumerate(fork.branches):
        yield from ((branch, hop.function, hop.leg) for hop in hops if hop.function)


def _hosts(model: Model, function: Function) -> Position:
    return {node: model.host[*function.key, node] for node in function.nodes}


def _merges(model: Model, fork: Fork) -> Position:
    return {node: model.merge[*fork.key, node] for node in fork.merge_nodes}


FAMILIES: tuple[Family, ...] = (
    one_host,
    one_merge,
    one_branch,
    branch_not_empty,
    branch_order,
    branch_ends,
    skip_in_place,
)
