import hashlib
from dataclasses import replace

import nfvopt
from nfvopt import Instance, Network, Node, Prices, Request, Vnf
from nfvopt.instances.fingerprint import content_hash

TINY = Instance(network=Network([Node("a", 4)]), vnfs=[Vnf("f", 1, 9)], requests=[Request("r", "a", "a", 2.5, ["f"])])


def test_the_hashed_text_never_changes():
    text = (
        '{"network":{"nodes":[{"cpu":4.0,"id":"a"}]},'
        '"requests":[{"chain":["f"],"id":"r","rate":2.5,"source":"a","target":"a"}],'
        '"vnfs":[{"capacity":9.0,"cpu":1.0,"id":"f"}]}'
    )
    assert content_hash(TINY) == hashlib.sha256(text.encode()).hexdigest()


def test_names_formats_and_spelt_out_defaults_do_not_count(tmp_path):
    spelt_out = replace(
        TINY,
        name="other",
        network=Network([Node("a", 4.0, idle_power=0, peak_power=0)]),
        requests=[replace(TINY.requests[0], arrival=0, lifetime=1)],
        prices=Prices(energy=0),
    )
    nfvopt.save(spelt_out, tmp_path / "a.yaml")
    assert content_hash(nfvopt.load(tmp_path / "a.yaml")) == content_hash(TINY)


def test_content_counts():
    changes = {}, {"sharing": False}, {"objective": "profit"}, {"prices": Prices(energy=1)}, {"requests": []}
    assert len({content_hash(replace(TINY, **change)) for change in changes}) == len(changes)
