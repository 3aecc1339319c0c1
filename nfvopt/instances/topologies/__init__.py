"""Networks from other tools' files, and by name."""

from nfvopt.instances.topologies.named import named_topology
from nfvopt.instances.topologies.topology import Topology
from nfvopt.model.output import PathLike
from nfvopt.model.validation import located


def load_topology(source: PathLike, *, seed: int = 0, link_probability: float | None = None) -> Topology:
    """The network of that name. `seed` and `link_probability` are for random graphs."""
    with located(source):
        return named_topology(str(source), seed, link_probability)
