"""A binary heap in an array of ENTRY rows. The caller keeps its size."""

from nfvopt.engine.compiled import Records, inlined, record

ENTRY = record(key="f8", tie="f4", subject="i4")


@inlined
def push(heap: Records, size: int, key: float, tie: float, subject: int) -> int:
    """Returns the new size."""
    position = size
    while position:
        parent = heap[(position - 1) >> 1]
        if _precedes(parent.key, parent.tie, key, tie):
            break
        heap[position] = parent
        position = (position - 1) >> 1
    entry = heap[position]
    entry.key, entry.tie, entry.subject = key, tie, subject
    return size + 1


@inlined
def drop_first(heap: Records, size: int) -> int:
    """Removes `heap[0]`, the least entry. Returns the new size."""
    size -= 1
    last, position = heap[size], 0
    while 2 * position + 1 < size:
        child = 2 * position + 1
        if child + 1 < size:
            child += _precedes(heap[child + 1].key, heap[child + 1].tie, heap[child].key, heap[child].tie)
        if not _precedes(heap[child].key, heap[child].tie, last.key, last.tie):
            break
        heap[position] = heap[child]
        position = child
    heap[position] = last
    return size


@inlined
def _precedes(key: float, tie: float, other_key: float, other_tie: float) -> bool:
    return (key < other_key) | ((key == other_key) & (tie < other_tie))
