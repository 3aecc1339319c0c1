"""A study written down in TOML: its instances, generator sweeps, solvers and seeds, and a quick size."""

import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from glob import glob
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, with_config

from nfvopt.instances.documents import decode, read_bytes
from nfvopt.instances.generators import generate
from nfvopt.instances.library import library_names
from nfvopt.model.errors import InputError
from nfvopt.model.instance import NotAFlag, Positive
from nfvopt.model.validation import CONFIG, located, validate
from nfvopt.studies.cases import Case, case_of


def _counted(seeds: object) -> object:
    return tuple(range(seeds)) if type(seeds) is int else seeds


# A count, for 0 up to it, or the seeds themselves.
Seeds = Annotated[
    tuple[Annotated[int, Field(ge=0, lt=2**63), NotAFlag], ...], Field(min_length=1), BeforeValidator(_counted)
]


@with_config(CONFIG)
@dataclass(frozen=True, kw_only=True)
class Generated:
    """An instance for each seed and each combination of the values in `sweep`."""

    family: str
    seeds: Seeds = (0,)
    parameters: dict[str, Any] = field(default_factory=dict)
    sweep: dict[str, Annotated[tuple[Any, ...], Field(min_length=1)]] = field(default_factory=dict)


@with_config(CONFIG)
@dataclass(frozen=True, kw_only=True)
class Settings:
    format: Literal["nfvopt-study/1"] = "nfvopt-study/1"
    title: str = "Study"
    instances: tuple[str, ...] = ()
    generate: tuple[Generated, ...] = ()
    solvers: tuple[str, ...] = ()
    seeds: Seeds = (0,)
    time_limit: Positive = 10.0
    deadline: Positive | None = None


def read_study(path: Path, *, quick: bool) -> tuple[Settings, list[Case]]:
    """Paths in the file are taken from its own folder."""
    with located(path):
        try:
            data = {"title": path.stem} | tomllib.loads(decode(read_bytes(path)))
        except tomllib.TOMLDecodeError as error:
            raise InputError(f"{error}; fix the TOML there") from None
        if isinstance(data.get("generate"), dict):
            raise InputError("[generate] may be repeated, so it takes double brackets; write [[generate]]")
        smaller = data.pop("quick", None)
        settings = validate(Settings, data)
        if isinstance(smaller, dict):
            with located("quick"):
                reduced = validate(Settings, _overlaid(data, smaller))
            settings = reduced if quick else settings
        elif quick or smaller is not None:
            raise InputError("has no [quick] table; add one, or run the full size")
        cases = [case for source in settings.instances for case in cases_matching(source, path.parent)]
        for position, generated in enumerate(settings.generate):
            with located(f"generate[{position}]"):
                cases += _generated(generated, path.parent)
    return settings, cases


def _overlaid(full: Any, quick: Any) -> Any:
    """Tables merge, and one table laid over a list of tables goes over each."""
    if isinstance(quick, dict) and isinstance(full, dict):
        return full | {name: _overlaid(full.get(name), value) for name, value in quick.items()}
    if isinstance(quick, dict) and isinstance(full, list):
        return [_overlaid(entry, quick) for entry in full]
    return quick


def cases_matching(source: str, folder: Path) -> list[Case]:
    """The files of that name or pattern, or else the library's instances."""
    files = [source] if (folder / source).exists() else sorted(glob(source, root_dir=folder))  # noqa: PTH207
    found = [str(folder / file) for file in files] or [name for name in library_names() if fnmatchcase(name, source)]
    if not found and "*" in source:
        raise InputError(f"no file matches {source!r}, nor does a library instance; check the pattern")
    return [case_of(match) for match in found or [source]]


def _generated(generated: Generated, folder: Path) -> Iterator[Case]:
    for values in product(*generated.sweep.values()):
        point = dict(zip(generated.sweep, values, strict=True))
        parameters = generated.parameters | point
        for required in ("topology", "requests"):
            if required not in parameters:
                raise InputError(f"{required!r} is missing; add it under `parameters` or `sweep`")
        if "seed" in parameters or "family" in parameters:
            raise InputError("`seeds` and `family` stand beside `parameters` and `sweep`; move them there")
        topology = str(parameters.pop("topology"))
        source = folder / topology if (folder / topology).is_file() else topology
        sweep = {name: "-".join(map(str, v)) if isinstance(v, list) else v for name, v in point.items()}
        swept = "".join(f"-{name}={value}" for name, value in sweep.items() if name != "topology")
        for seed in generated.seeds:
            instance = generate(generated.family, source, seed=seed, **parameters)
            yield Case(f"{generated.family}-{Path(topology).name}{swept}-seed={seed}", instance, sweep=sweep)
