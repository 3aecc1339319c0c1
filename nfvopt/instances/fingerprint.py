"""A hash of what an instance means, whatever its name and however its file is written."""

import hashlib
import json
from collections.abc import Mapping

from nfvopt.model.instance import Instance
from nfvopt.model.validation import adapter


def content_hash(instance: Instance) -> str:
    """SHA-256 of the fields that differ from their defaults, so that fields added by later releases do not change it.

    The order of nodes, links, VNFs and requests counts, since ties and online solvers follow it.
    """
    data = adapter(Instance).dump_python(instance, mode="json", exclude_defaults=True, exclude={"name", "format"})
    for node, fields in zip(instance.network.nodes, data["network"]["nodes"], strict=True):
        if not node.power_range:
            fields.pop("peak_power", None)
        if node.hosts is not None:
            fields["hosts"] = sorted(set(node.hosts))
        if isinstance(node.processing_cost, Mapping):
            fields["processing_cost"] = {vnf: price for vnf, price in node.processing_cost.items() if price}
    for request in data["requests"]:
        for field, default in ("arrival", 0), ("lifetime", 1):
            if request.get(field) == default:
                del request[field]
    return hashlib.sha256(json.dumps(data, sort_keys=True, separators=(",", ":")).encode()).hexdigest()
