"""The evaluator's own ranking of simple paths: by delay, then links, then the nodes' order in the file."""

from collections.abc import Collection, Iterator, Sequence
from heapq import heappop, heappush
from itertools import islice, pairwise

from nfvopt.model.instance import Network
from nfvopt.model.limits import DECIMALS

Path = tuple[int, ...]


class PathRanking:
    def __init__(self, network: Network, count: int) -> None:
        self._count = count
        self._position = {node.id: position for position, node in enumerate(network.nodes)}
        self._delays: list[dict[int, float]] = [{} for _ in network.nodes]
        for link in network.links:
            u, v = self._position[link.source], self._position[link.target]
            self._delays[u][v] = self._delays[v][u] = link.delay
        self._distances: dict[int, dict[int, tuple[float, int]]] = {}
        self._verdicts: dict[Path, bool] = {}

    def allows(self, route: Sequence[str]) -> bool:
        """Whether `route`, a simple path of the network, is among the `count` best between its ends."""
        path = tuple(self._position[node] for node in route)
        if path not in self._verdicts:
            self._verdicts[path] = path in islice(self._ranked(path[0], path[-1]), self._count)
        return self._verdicts[path]

    def _ranked(self, source: int, target: int) -> Iterator[Path]:
        """Each candidate is the best path that begins with a prefix and then avoids some next nodes."""
        candidates: list[tuple[float, int, Path, int, tuple[int, ...]]] = []

        def propose(prefix: Path, avoided: tuple[int, ...]) -> None:
            if best := self._complete(prefix, avoided, target):
                heappush(candidates, (*best, len(prefix), avoided))

        propose((source,), ())
        while candidates:
            _, _, path, fixed, avoided = heappop(candidates)
            yield path
            for length in range(fixed, len(path)):
                propose(path[:length], (*avoided, path[length]) if length == fixed else (path[length],))

    def _complete(self, prefix: Path, avoided: Collection[int], target: int) -> tuple[float, int, Path] | None:
        remaining = self._distances_to(target)
        settled = set(prefix[:-1])
        frontier = [(0.0, 0, prefix, sum(self._delays[u][v] for u, v in pairwise(prefix)))]
        while frontier:
            _, _, path, delay = heappop(frontier)
            if path[-1] == target:
                return round(delay, DECIMALS), len(path), path
            if path[-1] in settled:
                continue
            settled.add(path[-1])
            for node, step in self._delays[path[-1]].items():
                if node not in settled and not (path is prefix and node in avoided):
                    rest, links = remaining[node]
                    estimate = round(delay + step + rest, DECIMALS)
                    heappush(frontier, (estimate, len(path) + links, (*path, node), delay + step))
        return None

    def _distances_to(self, target: int) -> dict[int, tuple[float, int]]:
        if target not in self._distances:
            settled = self._distances[target] = {}
            frontier = [(0.0, 0, 0.0, target)]
            while frontier:
                _, links, delay, node = heappop(frontier)
                if node not in settled:
                    settled[node] = delay, links
                    for other, step in self._delays[node].items():
                        if other not in settled:
                            heappush(frontier, (round(delay + step, DECIMALS), links + 1, delay + step, other))
        return self._distances[target]
