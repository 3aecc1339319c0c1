"""Networks by name: topohub's, USNET, random graphs and fat trees."""

import re
from functools import cache, lru_cache
from importlib.resources import files
from itertools import product
from pathlib import Path
from random import Random

from nfvopt.instances.documents import parse_json
from nfvopt.instances.topologies.node_link import from_node_link
from nfvopt.instances.topologies.topology import Fields, Topology, require_size
from nfvopt.model.errors import InputError, suggest

# The sharing paper's Abilene is the Zoo's, and the parallel paper's NSFNET is not.
_ALIASES = {"abilene": "topozoo/Abilene", "nsfnet": "sndlib/nobel-us"}
_USNET_KM = {
    0: {1: 800, 5: 1000}, 1: {2: 1100, 5: 950}, 2: {3: 250, 4: 1000, 6: 1000}, 3: {4: 800, 6: 850}, 4: {7: 1200},
    5: {6: 1000, 8: 1200, 10: 1900}, 6: {7: 1150, 8: 1000}, 7: {9: 900}, 8: {9: 1000, 10: 1400, 11: 1000},
    9: {12: 950, 13: 850}, 10: {11: 900, 14: 1300, 18: 2600}, 11: {12: 900, 15: 1000}, 12: {13: 650, 16: 1100},
    13: {17: 1200}, 14: {15: 600, 19: 1300}, 15: {16: 1000, 20: 1000, 21: 800}, 16: {17: 800, 21: 850, 22: 1000},
    17: {23: 900}, 18: {19: 1200}, 19: {20: 700}, 20: {21: 300}, 21: {22: 600}, 22: {23: 900},
}  # fmt: skip
_CABLE_KM = 0.1


def named_topology(name: str, seed: int = 0, link_probability: float | None = None) -> Topology:
    """Case does not matter, and a topohub name may leave out its set where that is unambiguous."""
    key = name.casefold()
    if key == "usnet":
        return _usnet()
    if sized := re.fullmatch(r"(random|fat-?tree)[-:/]?(\d{1,9})", key):
        size = int(sized[2])
        return _random_graph(size, seed, link_probability) if sized[1] == "random" else _fat_tree(size)
    names = [*_ALIASES, "usnet", "random-30", "fat-tree-4", *topohub_names()]
    wanted = _ALIASES.get(key, key).casefold()
    matches = [known for known in topohub_names() if wanted in (known.casefold(), known.casefold().partition("/")[2])]
    if len(matches) > 1:
        raise InputError(f"names several networks; use one of {', '.join(map(repr, matches))}")
    if not matches:
        short = [known.partition("/")[2] for known in names if known.startswith(("sndlib/", "topozoo/"))]
        raise InputError(f"is neither a file nor a known network; {suggest(name, names + short)}")
    return _from_topohub(matches[0], key if key in _ALIASES else matches[0].partition("/")[2].casefold())


@cache
def topohub_names() -> tuple[str, ...]:
    folder = _topohub_folder()
    return tuple(sorted(file.relative_to(folder).as_posix().removesuffix(".json") for file in folder.rglob("*.json")))


def _topohub_folder() -> Path:
    return Path(str(files("topohub"))) / "data"


@lru_cache(maxsize=16)
def _from_topohub(key: str, name: str) -> Topology:
    # topohub.get would decode the file by the locale, and leave it open.
    data = parse_json((_topohub_folder() / f"{key}.json").read_bytes())
    return from_node_link(key.replace("/", "-") if name[0].isdigit() else name, data)


def _usnet() -> Topology:
    links = (
        {"source": str(a), "target": str(b), "length": km} for a, row in _USNET_KM.items() for b, km in row.items()
    )
    return Topology("usnet", tuple({"id": str(node)} for node in range(24)), tuple(links))


def _random_graph(size: int, seed: int, probability: float | None) -> Topology:
    """Each pair is linked with the given probability; then one more link joins each stray part to the rest."""
    import networkx as nx

    if size < 1:
        raise InputError("has no nodes; ask for at least one")
    if probability is None:
        probability = min(0.2, 12 / size)  # past the paper's 60 nodes, the mean degree stays at 12
    require_size(size, probability * size * (size - 1) / 2)
    random = Random(f"{seed}/graph")
    graph = nx.fast_gnp_random_graph(size, probability, seed=random)
    joined, *strays = sorted(map(sorted, nx.connected_components(graph)))
    for part in strays:
        graph.add_edge(random.choice(joined), random.choice(part))
        joined += part
    links = ({"source": f"n{a}", "target": f"n{b}"} for a, b in sorted(map(sorted, graph.edges)))
    return Topology(f"random{size}", tuple({"id": f"n{node}"} for node in range(size)), tuple(links))


def _fat_tree(ports: int) -> Topology:
    """Three layers of switches with `ports` ports each, over ports³ / 4 servers."""
    if ports < 2 or ports % 2:
        raise InputError("a fat tree's switches have an even number of ports; try fat-tree-4")
    require_size(ports**3 // 4 + 5 * ports**2 // 4, 0)
    half = range(ports // 2)
    cables = []
    for pod, a, b in product(range(ports), half, half):
        edge, aggregation = f"edge-{pod}-{a}", f"aggregation-{pod}-{b}"
        cables += [(f"server-{pod}-{a}-{b}", edge), (edge, aggregation), (aggregation, f"core-{b}-{a}")]
    servers = tuple(server for server, _ in cables[::3])
    switches = dict.fromkeys(upper for _, upper in cables)
    nodes: list[Fields] = [{"id": server} for server in servers]
    nodes += ({"id": switch, "cpu": 0.0} for switch in switches)
    links = tuple({"source": lower, "target": upper, "length": _CABLE_KM} for lower, upper in cables)
    return Topology(f"fat-tree{ports}", tuple(nodes), links, terminals=servers)
