import json
import random

import pytest

from nfvopt import InputError, Link, save
from nfvopt.instances.generators import generate
from nfvopt.instances.importer import import_instance
from nfvopt.instances.topologies import load_topology

# One degree along the equator is 111.195 km.
DEGREE_MS = pytest.approx(111.195 / 200, abs=1e-5)
GML = """graph [ # as the Zoo writes it
  node [ id 0 label "Concepción" Longitude 0 Latitude 0 cpu 7 ]
  node [ id 1 label "B" Longitude 1.0 Latitude 0.0 ]
  node [ id 2 label "B" ]
  node [ id 3 ]
  edge [ source 0 target 1 LinkSpeedRaw 1e9 ]
  edge [ source 0 target 1 LinkSpeedRaw 155000000.0 ]
  edge [ source 1 target 1 ]
  edge [ source 1 target 2 ]
]"""
GRAPHML = """<?xml version="1.0"?>
<graphml xmlns="http://graphml.graphdrawing.org/xmlns">
<key id="c" for="node" attr.name="NodeCap" attr.type="int"><default>5</default></key>
<key id="d" for="edge" attr.name="LinkDelay" attr.type="int"/>
<key id="b" for="edge" attr.name="LinkFwdCap" attr.type="int"/>
<graph edgedefault="undirected">
<node id="a"><data key="c">10</data></node><node id="b"/>
<edge id="e" source="a" target="b"><data key="d">2.5</data><data key="b">100</data></edge>
<edge id="e" source="a" target="b"><data key="d">1</data><data key="b">50</data></edge>
</graph></graphml>"""
NATIVE = """?SNDlib native format; type: network; version: 1.0
META (
  unit = GBITPERSEC
)
NODES (
  A ( 0.5 0.0 )  # a remark
  B ( 1.5 0.0 )
)
LINKS (
  L1 ( A B ) 2.00 0.00 0.00 9.00 ( 40.00 25.55 )
  L2 ( B A ) 2.00 0.00 0.00 9.00 ( )
)
DEMANDS (
  D1 ( B A ) 1 0.25 UNLIMITED
)
ADMISSIBLE_PATHS (
  D1 (
    P_0 ( L2 )
  )
)"""
SNDLIB_XML = """<network xmlns="http://sndlib.zib.de/network"><meta><unit>GBITPERSEC</unit></meta><networkStructure>
<nodes coordinatesType="geographical">
<node id="A"><coordinates><x>0.5</x><y>0</y></coordinates></node>
<node id="B"><coordinates><x>1.5</x><y>0</y></coordinates></node></nodes>
<links><link id="L"><source>A</source><target>B</target>
<preInstalledModule><capacity>2</capacity></preInstalledModule></link></links></networkStructure>
<demands><demand id="D"><source>B</source><target>A</target><demandValue>0.25</demandValue></demand></demands>
</network>"""
NODE_LINK = """{"directed": true, "graph": {"demands": {"0": {"1": 5}}}, "nodes": [{"id": 0, "name": "A"}, {"id": 1}],
"links": [{"source": 0, "target": 1, "distance": 400, "bw": 9},
{"source": 1, "target": 0, "distance": 600, "bw": 9}]}"""
LATENCIES = "Perth,+Australia1 Darwin2 7\nDarwin2 Perth,+Australia1 8\n"
FILES = {
    "a.gml": GML,
    "a.graphml": GRAPHML,
    "a.txt": NATIVE,
    "a.xml": SNDLIB_XML,
    "a.json": NODE_LINK,
    "a.intra": LATENCIES,
}


@pytest.fixture
def imported(tmp_path):
    def run(name, text=None, **options):
        (tmp_path / name).write_bytes((FILES[name] if text is None else text).encode())
        return import_instance(tmp_path / name, **options)

    return run


def test_gml_with_the_zoos_quirks(imported):
    instance, notes = imported("a.gml", delay=3, cpu=2)
    nodes, (merged, unplaced) = instance.network.nodes, instance.network.links
    assert [(node.id, node.cpu) for node in nodes] == [("Concepción", 7), ("B", 2), ("B-2", 2), ("3", 2)]
    assert (merged.bandwidth, merged.delay) == (1155, DEGREE_MS)
    assert unplaced == Link("B", "B-2", delay=3)
    for counted in "1 loop", "1 parallel link", "1 repeated label", "3 nodes without CPU", "1 link without bandwidth":
        assert any(note.startswith(counted) for note in notes)


def test_graphml_keeps_what_it_states(imported):
    network = imported("a.graphml", cpu=1, delay=9, bandwidth=1).instance.network
    assert [node.cpu for node in network.nodes] == [10, 5]
    assert network.links == (Link("a", "b", delay=2.5, bandwidth=150),)


@pytest.mark.parametrize("name", ["a.txt", "a.xml"])
def test_sndlib(imported, name):
    instance = imported(name).instance
    ((link,), (request,)) = instance.network.links, instance.requests
    assert (link.bandwidth, link.delay) == (2000, DEGREE_MS)
    assert (request.source, request.target, request.rate) == ("B", "A", 250)


@pytest.mark.parametrize("key", ["links", "edges"])
def test_node_link(imported, key):
    instance = imported("a.json", NODE_LINK.replace("links", key)).instance
    assert instance.network.links == (Link("A", "1", delay=3, bandwidth=9),)
    assert [(request.source, request.target, request.rate) for request in instance.requests] == [("A", "1", 5)]


def test_rocketfuel(imported):
    assert imported("a.intra").instance.network.links == (Link("Perth,+Australia1", "Darwin2", delay=8),)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", NATIVE.replace("1.5 0.0", "86.5 534.0")),
        ("a.txt", NATIVE.replace("0.5 0.0", "3.0 4.0").replace("1.5 0.0", "48.0 49.0")),
        ("a.xml", SNDLIB_XML.replace("geographical", "pixel")),
        ("a.gml", "graph [ node [ id 0 pos 0.1 pos 0.7 ] node [ id 1 pos 0.4 pos 0.2 ] edge [ source 0 target 1 ] ]"),
    ],
    ids=["off the globe", "a grid", "declared", "a layout"],
)
def test_pixels_are_not_degrees(imported, name, text):
    network = imported(name, text, delay=7).instance.network
    assert (network.links[0].delay, network.nodes[0].lon) == (7, None)


def test_topohubs_lengths_count_only_where_they_are_kilometres():
    pixels = "atlanta di-yuan france giul39 india35 newyork norway pioro40 sun ta1 ta2 zib54"
    assert all(set(load_topology(f"sndlib/{name}").known_delays()) == {None} for name in pixels.split())
    assert load_topology("sndlib/polska").known_delays()[0] == pytest.approx(273.93 / 200)
    plane = load_topology("gabriel/25/0")
    assert (plane.known_delays()[0], "lon" in plane.nodes[0]) == (pytest.approx(127.58 / 200), False)


def test_generators_keep_what_a_file_states(imported, tmp_path):
    save(imported("a.graphml").instance, tmp_path / "instance.json")
    for file in tmp_path / "a.graphml", tmp_path / "instance.json":
        kept, drawn = (generate("sharing", file, 1, redraw=redraw).network for redraw in (False, True))
        assert (kept.nodes[0].cpu, kept.links[0].bandwidth, kept.links[0].delay) == (10, 150, 2.5)
        assert drawn.nodes[0].cpu >= 60_000


@pytest.mark.parametrize("seed", range(20))
def test_a_random_network_reads_alike_in_every_line_format(imported, seed):
    draw = random.Random(seed)
    names = [f"{draw.choice(['N', 'é', '0', 'a,b', 'NODES'])}{number}" for number in range(draw.randint(2, 6))]
    links = [(*draw.choices(names, k=2), draw.randint(1, 9)) for _ in range(draw.randint(1, 12))]
    pairs = {frozenset((a, b)) for a, b, _ in links if a != b}
    listed = {pair: [(a, value) for a, b, value in links if {a, b} == pair] for pair in pairs}

    def lines(entries):
        return "".join(
            draw.choice([" ", "\t", "  "]).join(map(str, e)) + draw.choice(["\n", "\r\n\n"]) for e in entries
        )

    delays = {
        frozenset((k.source, k.target)): k.delay for k in imported("a.intra", lines(links)).instance.network.links
    }
    assert delays == {pair: max(value for _, value in listed[pair]) for pair in pairs}

    native = lines([("NODES", "("), *[(name,) for name in names], (")",), ("LINKS", "(")])
    native += lines([*[("L", "(", a, b, ")", value, 0, 0, 0, "(", ")") for a, b, value in links], (")",)])
    edges = [{"source": a, "target": b, "bandwidth": value} for a, b, value in links]
    network = imported("a.txt", native).instance.network
    assert [node.id for node in network.nodes] == names
    assert network == imported("a.json", json.dumps({"nodes": [{"id": n} for n in names], "edges": edges}))[0].network
    for link in network.links:
        if len({start for start, _ in listed[frozenset((link.source, link.target))]}) == 1:
            assert link.bandwidth == sum(value for _, value in listed[frozenset((link.source, link.target))])


@pytest.mark.parametrize("name", FILES)
def test_damaged_files_import_or_get_a_message(imported, name):
    draw, refused = random.Random(name), 0
    for _ in range(150):
        text, start = FILES[name], draw.randrange(len(FILES[name]))
        patch = draw.choice(["", " ", '"', "[", "]", "-", "nan", "\n", "(", "<a/>", "[ a 1 ]", "0"])
        try:
            imported(name, text[:start] + patch + text[start + draw.randint(0, 8) :])
        except InputError as error:
            refused += 1
            assert name in str(error)
    assert refused > 20


LAUGHS = "".join(f'<!ENTITY e{n} "{f"&e{n - 1};" * 10}">' for n in range(1, 12))


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.graphml", f'<!DOCTYPE g [<!ENTITY e0 "ha">{LAUGHS}]><graphml>&e11;</graphml>', "declares the XML entity"),
        ("a.xml", '<!DOCTYPE n [<!ENTITY e SYSTEM "other.txt">]><network>&e;</network>', "declares the XML entity"),
        ("a.xml", "<a>" * 10_000, "nested more than 32"),
        ("a.gml", "graph [ " + "a [ " * 10_000, "nested more than 32"),
        ("a.graphml", GRAPHML.replace('target="b"', 'target="c"'), "edge 1 ends at 'c'"),
        ("a.graphml", GRAPHML.replace("2.5", "2,5"), "link 'a' - 'b': linkdelay must be a plain number"),
        ("a.txt", NATIVE.replace("2.00 0.00 0.00", "2.00"), "line 10: is no entry of LINKS"),
        ("a.txt", NATIVE[: NATIVE.index("  L2")], "cut short"),
        ("a.json", NODE_LINK.replace('"target": 1', '"target": 5'), "unknown node '5'"),
        ("1.weights.intra", LATENCIES, "routing weights"),
        ("a.intra", "".join(f"a{n} b{n} 1\n" for n in range(5001)), "10,002 nodes"),
    ],
    ids=lambda text: text[:20],
)
def test_refusals(imported, name, text, message):
    with pytest.raises(InputError, match=message):
        imported(name, text)
