"""Where to draw a network's nodes."""

from math import cos, radians

import networkx as nx
import numpy as np
from scipy.sparse.csgraph import shortest_path

from nfvopt.model.instance import Network

Positions = dict[str, tuple[float, float]]

_PIVOTS = 40
_MOST_TO_REFINE = 1000


def positions(network: Network) -> Positions:
    """Nodes stand at their coordinates. Those without any stand among their neighbours."""
    graph = nx.Graph()
    graph.add_nodes_from(node.id for node in network.nodes)
    graph.add_edges_from((link.source, link.target) for link in network.links)
    known = {node.id: (node.lon, node.lat) for node in network.nodes if node.lon is not None and node.lat is not None}
    if len(set(known.values())) < 2:
        return _by_hops(graph)
    if all(abs(lon) <= 360 and abs(lat) <= 90 for lon, lat in known.values()):  # degrees, not pixels
        narrowing = max(cos(radians(sum(lat for _, lat in known.values()) / len(known))), 0.2)
        known = {node: (lon * narrowing, lat) for node, (lon, lat) in known.items()}
    return _filled_in(graph, known)


def _filled_in(graph: nx.Graph, known: Positions) -> Positions:
    corners = np.array(list(known.values()))
    step = 0.05 * np.ptp(corners, axis=0).max()
    placed = dict(known)
    nearest_first = [node for layer in nx.bfs_layers(graph, list(known)) for node in layer]
    for turn, node in enumerate(dict.fromkeys([*nearest_first, *graph])):
        if node not in placed:
            centre = np.mean(
                [placed[other] for other in graph[node] if other in placed] or [corners.min(axis=0)], axis=0
            )
            placed[node] = centre[0] + step * np.cos(2.4 * turn), centre[1] + step * np.sin(2.4 * turn)
    return placed


def _by_hops(graph: nx.Graph) -> Positions:
    """Distances on paper follow hop counts: pivot MDS, then stress majorisation. networkx's layouts of this quality
    take many seconds on 500 nodes."""
    size = len(graph)
    if size < 3:
        return {node: (float(index), 0.0) for index, node in enumerate(graph)}
    random = np.random.default_rng(0)
    pivots = np.arange(size) if size <= _MOST_TO_REFINE else random.choice(size, _PIVOTS, replace=False)
    hops = shortest_path(nx.to_scipy_sparse_array(graph), unweighted=True, indices=pivots).T
    hops[np.isinf(hops)] = hops[np.isfinite(hops)].max() + 1
    squares = hops[:, :: max(len(pivots) // _PIVOTS, 1)] ** 2
    squares = squares - squares.mean(axis=0) - squares.mean(axis=1, keepdims=True) + squares.mean()
    directions, lengths, _ = np.linalg.svd(squares, full_matrices=False)
    points = directions[:, :2] * np.sqrt(lengths[:2] + 1e-9)
    points = points / np.ptp(points) * hops.max() + random.normal(0, 0.05, (size, 2))  # parts nodes that coincide
    if size <= _MOST_TO_REFINE:
        weights = np.divide(1, hops**2, out=np.zeros_like(hops), where=hops > 0)
        for _ in range(min(30_000 // size, 300)):
            apart = np.hypot(*(points[:, None] - points).transpose(2, 0, 1))
            pulls = weights * hops / np.maximum(apart, 1e-9)
            pulled = (weights - pulls) @ points + pulls.sum(axis=1, keepdims=True) * points
            points = pulled / weights.sum(axis=1, keepdims=True)
    width, height = np.ptp(points, axis=0)
    stretch = np.clip(1.5 * height / width, 1, 1.5)  # pictures are wider than high
    return {node: (stretch * x, y) for node, (x, y) in zip(graph, points, strict=True)}
