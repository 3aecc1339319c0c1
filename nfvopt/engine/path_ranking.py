"""Ranks the simple paths between two nodes by delay, then links, then nodes, by Yen's method.

The arcs that leave a node are in order of head, so comparing two paths' arcs compares their nodes. A detour follows
the target's tree of best paths where that is simple, and is searched for only if it could still be among the best.
"""

from typing import NamedTuple

import numpy as np

from nfvopt.engine.compiled import Flags, Ints, Records, Row, inlined, record, routine
from nfvopt.engine.heap import ENTRY, drop_first, push
from nfvopt.engine.plan import NONE
from nfvopt.model.limits import DECIMALS

_LEAD = record(delay="f8", links="i4", arc="i4")  # a node's best way to a target
_DRAFT = record(delay="f8", length="i4", fork="i4", row="i4")  # `fork` arcs are those of the path it came from
_SCALE = 10.0**DECIMALS


class Scratch(NamedTuple):
    trees: Records  # [target, node]; memory is touched only for the rows in use
    rooted: Flags  # [target]
    leads: Records  # [node], of a search that avoids a prefix
    closed: Flags  # [node]
    banned: Flags  # [arc]
    heap: Records
    drafts: Records  # the best so far in order, then a spare one
    draft_arcs: Ints  # [row, position]


def new_scratch(nodes: int, arcs: int, count: int) -> Scratch:
    drafts = np.zeros(count + 1, _DRAFT)
    drafts["row"] = np.arange(count + 1)
    return Scratch(
        trees=np.empty((nodes, nodes), _LEAD),
        rooted=np.zeros(nodes, bool),
        leads=np.empty(nodes, _LEAD),
        closed=np.zeros(nodes, bool),
        banned=np.zeros(arcs, bool),
        heap=np.empty(arcs + 1, ENTRY),
        drafts=drafts,
        draft_arcs=np.empty((count + 1, 2 * nodes), np.int32),
    )


@inlined
def rank_paths(first_arc: Ints, arcs: Records, scratch: Scratch, source: int, target: int) -> int:
    """Leaves the best paths in `scratch.drafts`, and returns how many there are."""
    drafts, rows, wanted = scratch.drafts, scratch.draft_arcs, len(scratch.drafts) - 1
    _grow_tree(first_arc, arcs, scratch, target)
    tree = scratch.trees[target]
    if tree[source].delay == np.inf:
        return 0
    drafts[0].fork = 0
    _finish_draft(arcs, tree, drafts[0], rows, 0, source)
    count, rank = 1, 0
    while rank < min(count, wanted - 1):
        for fork in range(drafts[rank].fork, drafts[rank].length):
            _ban(scratch, rank, fork, True)
            exists = _draft_detour(first_arc, arcs, scratch, rank, fork, count, target)
            _ban(scratch, rank, fork, False)
            if exists:
                position = count
                while position > rank + 1 and _precedes(drafts[position], drafts[position - 1], rows):
                    _swap(drafts[position], drafts[position - 1])
                    position -= 1
                count = min(count + 1, wanted)
        rank += 1
    return count


@inlined
def _ban(scratch: Scratch, rank: int, fork: int, banned: bool) -> None:
    """Marks the next arc of each path up to `rank` that shares its first `fork` arcs with that one."""
    own = scratch.draft_arcs[scratch.drafts[rank].row]
    for earlier in range(rank + 1):
        other, shared = scratch.draft_arcs[scratch.drafts[earlier].row], 0
        while shared < fork and other[shared] == own[shared]:
            shared += 1
        if shared == fork:
            scratch.banned[other[fork]] = banned


@inlined
def _draft_detour(
    first_arc: Ints, arcs: Records, scratch: Scratch, rank: int, fork: int, count: int, target: int
) -> bool:
    """Writes to draft `count` the best path that leaves draft `rank` at `fork`, unless it cannot be wanted."""
    drafts, rows, closed, tree = scratch.drafts, scratch.draft_arcs, scratch.closed, scratch.trees[target]
    draft, parent, full = drafts[count], rows[drafts[rank].row], count == len(drafts) - 1
    spur, draft.fork, before = arcs[parent[fork]].tail, fork, 0.0
    closed[:] = False
    for position in range(fork):
        rows[draft.row, position] = parent[position]
        closed[arcs[parent[position]].tail] = True
        before += arcs[parent[position]].delay
    lead = scratch.leads[spur]
    lead.delay, lead.links, lead.arc = np.inf, 0, NONE
    for arc in range(first_arc[spur], first_arc[spur + 1]):
        if not (scratch.banned[arc] or closed[arcs[arc].head]):
            _offer(lead, tree[arcs[arc].head].delay + arcs[arc].delay, tree[arcs[arc].head].links + 1, arc)
    if lead.arc == NONE:
        return False
    rows[draft.row, fork] = lead.arc
    _finish_draft(arcs, tree, draft, rows, fork + 1, arcs[lead.arc].head)
    if full and not _precedes(draft, drafts[count - 1], rows):
        return False
    simple = True
    for position in range(fork, draft.length):
        node = arcs[rows[draft.row, position]].head
        simple &= node != spur and not closed[node]
    if not simple:
        _grow_tree(first_arc, arcs, scratch, spur)
        reach = drafts[count - 1].delay - before + 2 / _SCALE if full else np.inf
        if not _search(first_arc, arcs, scratch, scratch.leads, target, spur, reach):
            return False
        _finish_draft(arcs, scratch.leads, draft, rows, fork, spur)
    return True


@inlined
def _grow_tree(first_arc: Ints, arcs: Records, scratch: Scratch, target: int) -> None:
    if not scratch.rooted[target]:
        _search(first_arc, arcs, scratch, scratch.trees[target], target, NONE, np.inf)
        scratch.rooted[target] = True


@routine
def _search(
    first_arc: Ints, arcs: Records, scratch: Scratch, leads: Records, target: int, spur: int, reach: float
) -> bool:
    """Fills `leads` backwards from `target`: all of them, or, around what is closed and banned, until `spur`."""
    heap, closed = scratch.heap, scratch.closed
    for lead in leads:
        lead.delay, lead.links, lead.arc = np.inf, 0, NONE
    leads[target].delay = 0.0
    size = push(heap, 0, 0.0, 0.0, target)
    while size and heap[0].subject != spur:
        node = heap[0].subject
        size = drop_first(heap, size)
        if leads[node].links < 0:
            continue
        delay, links = leads[node].delay, leads[node].links
        leads[node].links = -1 - links  # negative while it is settled
        for outward in arcs[first_arc[node] : first_arc[node + 1]]:
            tail, key = outward.head, delay + outward.delay
            if spur != NONE:
                key += scratch.trees[spur, tail].delay
                if closed[tail] or scratch.banned[outward.reverse] or key > reach:
                    continue
            if leads[tail].links >= 0 and _offer(leads[tail], delay + outward.delay, links + 1, outward.reverse):
                size = push(heap, size, _rounded(key), links + 1.0, tail)
    for lead in leads:
        lead.links = max(lead.links, -1 - lead.links)
    return size > 0


@inlined
def _offer(lead: Row, delay: float, links: int, arc: int) -> bool:
    """Takes that way if it is the better one."""
    better = (_rounded(delay), links, arc) < (_rounded(lead.delay), lead.links, lead.arc)
    if better:
        lead.delay, lead.links, lead.arc = delay, links, arc
    return bool(better)


@inlined
def _finish_draft(arcs: Records, leads: Records, draft: Row, rows: Ints, length: int, node: int) -> None:
    """Follows `leads` from `node`, which the draft's first `length` arcs reach."""
    while leads[node].arc != NONE:
        rows[draft.row, length] = leads[node].arc
        node = arcs[leads[node].arc].head
        length += 1
    draft.length, draft.delay = length, 0.0
    for position in range(length):
        draft.delay += arcs[rows[draft.row, position]].delay


@inlined
def _precedes(draft: Row, other: Row, rows: Ints) -> bool:
    if _rounded(draft.delay) != _rounded(other.delay):
        return bool(draft.delay < other.delay)
    if draft.length != other.length:
        return bool(draft.length < other.length)
    for position in range(draft.length):
        if rows[draft.row, position] != rows[other.row, position]:
            return bool(rows[draft.row, position] < rows[other.row, position])
    return False


@inlined
def _swap(draft: Row, other: Row) -> None:
    draft.delay, other.delay = other.delay, draft.delay
    draft.length, other.length = other.length, draft.length
    draft.fork, other.fork = other.fork, draft.fork
    draft.row, other.row = other.row, draft.row


@inlined
def _rounded(delay: float) -> float:
    return float(np.rint(delay * _SCALE))
