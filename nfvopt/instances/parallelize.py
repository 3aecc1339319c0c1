"""Turns sequential chains into parallel ones, by what their VNFs declare that they do to a packet."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from nfvopt.model.instance import Group, Instance, Vnf
from nfvopt.model.limits import MAX_GROUP


def parallelize(instance: Instance) -> Instance:
    """The instance with each run of functions that may work side by side as a group of any number of branches.

    Groups that are there already stay as they are, and so does a VNF that declares nothing.
    """
    vnfs = {vnf.id: vnf for vnf in instance.vnfs}
    chains = {chain: tuple(_stages(chain, vnfs)) for chain in {request.chain for request in instance.requests}}
    return replace(instance, requests=tuple(replace(r, chain=chains[r.chain]) for r in instance.requests))


def is_declared(vnf: Vnf) -> bool:
    return vnf.reads is not None or vnf.writes is not None or vnf.drops or vnf.changes_headers


def must_precede(first: Vnf, second: Vnf) -> bool:
    """Whether `second` has to see the packet as `first` leaves it."""
    if not (is_declared(first) and is_declared(second)):
        return True
    touches = bool(second.reads or second.writes)
    return (
        not _fields(first.writes).isdisjoint(_fields(second.reads))
        or (first.changes_headers and touches)
        or (first.drops and (touches or second.changes_headers))
    )


def _fields(names: Sequence[str] | None) -> set[str]:
    return {name.strip().casefold() for name in names or ()}


def _stages(chain: Sequence[str | Group], vnfs: Mapping[str, Vnf]) -> Iterator[str | Group]:
    """A function joins the run before it only if it depends on none of its members: any two may end up apart."""
    run: list[str] = []
    for stage in chain:
        if isinstance(stage, Group) or len(run) == MAX_GROUP or any(must_precede(vnfs[f], vnfs[stage]) for f in run):
            yield from _as_stage(run)
            run = []
        if isinstance(stage, Group):
            yield stage
        else:
            run.append(stage)
    yield from _as_stage(run)


def _as_stage(run: Sequence[str]) -> Sequence[str | Group]:
    return [Group(tuple(run))] if len(run) > 1 else run
