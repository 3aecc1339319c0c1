"""The named instances that ship with the package. Each is a stored file, so no change to a generator can alter it."""

import gzip
import json
import zlib
from pathlib import Path
from typing import Any

from nfvopt.instances.catalogue import Entry, catalogue
from nfvopt.instances.files import read_instance
from nfvopt.instances.fingerprint import content_hash
from nfvopt.model.errors import InputError, suggest
from nfvopt.model.instance import Instance
from nfvopt.model.output import PathLike
from nfvopt.model.solution import Solution
from nfvopt.model.validation import located, validate


def library_names() -> list[str]:
    return list(catalogue())


def load(source: PathLike) -> Instance:
    """Reads an instance file, or else the library's instance of that name."""
    path, name = Path(source), str(source)
    if not path.is_file() and (entry := catalogue().get(name)):
        return stored_instance(entry)
    if not path.exists() and not path.suffix:
        raise InputError(f"{name}: is neither a file nor a library instance; {suggest(name, library_names())}")
    return read_instance(path)


def known_best(instance: Instance) -> Entry | None:
    """The library's entry with this content, whatever the name, if it has a `best`. Solvers never call this."""
    sizes = instance.objective, len(instance.network.nodes), len(instance.requests)
    alike = [
        entry
        for entry in catalogue().values()
        if entry.best and (entry.objective, entry.nodes, entry.requests) == sizes
    ]
    digest = content_hash(instance) if alike else None
    return next((entry for entry in alike if entry.content_hash == digest), None)


def best_solution(name: str) -> Solution:
    """The best known solution of a library instance."""
    entries = catalogue()
    if name not in entries:
        raise InputError(f"{name}: is no library instance; {suggest(name, entries)}")
    with located(name):
        return validate(Solution, _unpacked(entries[name].solution_file))


def stored_instance(entry: Entry) -> Instance:
    with located(entry.name):
        data = _unpacked(entry.instance_file)
        if not entry.links_from:
            return validate(Instance, data)
        links, ends = data["network"]["links"], topohub_links(entry.links_from)
        if len(links) == len(ends):
            data["network"]["links"] = [link | pair for link, pair in zip(links, ends, strict=True)]
            if content_hash(instance := validate(Instance, data)) == entry.content_hash:
                return instance
        raise InputError(f"the installed topohub has another {entry.links_from}; install topohub==1.5.1")


def topohub_links(key: str) -> list[dict[str, str]]:
    from importlib.resources import files

    network = json.loads((files("topohub") / "data" / f"{key}.json").read_bytes())
    names = {node["id"]: node["name"] for node in network["nodes"]}
    return [{end: names[link[end]] for end in ("source", "target")} for link in network["edges"]]


def _unpacked(file: Path) -> Any:
    try:
        return json.loads(gzip.decompress(file.read_bytes()))
    except (OSError, EOFError, ValueError, zlib.error):
        raise InputError(f"{file} is missing or damaged; reinstall nfvopt") from None
