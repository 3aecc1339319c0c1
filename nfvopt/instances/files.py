"""Instance and solution files."""

from pathlib import Path
from typing import Any

from nfvopt.instances.documents import parse_json, read_bytes
from nfvopt.model.bulk import building_in_bulk
from nfvopt.model.errors import InputError, require_type
from nfvopt.model.instance import Instance
from nfvopt.model.limits import MAX_REQUESTS
from nfvopt.model.output import PathLike, write_json, write_text
from nfvopt.model.solution import Solution
from nfvopt.model.validation import adapter, located, validate


@building_in_bulk()
def read_instance(path: PathLike) -> Instance:
    """Reads YAML if the name ends in .yaml or .yml, and JSON otherwise."""
    file = Path(path)
    with located(file):
        data = _read_document(file)
        if isinstance(data, dict):
            data.pop("$schema", None)  # editors use it to find the JSON Schema
            data.setdefault("name", file.stem)
            if isinstance(data.get("requests"), list) and len(data["requests"]) > MAX_REQUESTS:  # before checking each
                raise InputError(f"requests: has more than the {MAX_REQUESTS:,} entries that nfvopt takes; split it")
        return validate(Instance, data, from_text=is_yaml(file))


@building_in_bulk()
def load_solution(path: PathLike) -> Solution:
    """Reads the placements of a solution file, from any program."""
    file = Path(path)
    with located(file):
        return validate(Solution, _read_document(file), from_text=is_yaml(file))


@building_in_bulk()
def save(instance: Instance | Solution, path: PathLike) -> None:
    """Writes an instance, or a bare solution, as YAML if the name ends in .yaml or .yml."""
    if isinstance(instance, Solution):
        data = {"format": instance.format, **adapter(Solution).dump_python(instance, mode="json", exclude_none=True)}
    else:
        require_type(instance, Instance, "a result has its own `save`")
        data = instance_data(instance)
    if is_yaml(Path(path)):
        from nfvopt.instances.yaml_text import yaml_text

        write_text(path, yaml_text(data))
    else:
        write_json(path, data)


def instance_data(instance: Instance) -> dict[str, Any]:
    """The instance as the dicts and lists of its file, without the fields that have their default."""
    heading = {"format": instance.format, "name": instance.name, "objective": instance.objective}
    return {**heading, **adapter(Instance).dump_python(instance, mode="json", exclude_defaults=True)}


def instance_schema() -> dict[str, Any]:
    schema = adapter(Instance).json_schema()
    schema["properties"]["$schema"] = {"type": "string"}
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}


def is_yaml(file: Path) -> bool:
    return file.suffix.lower() in (".yaml", ".yml")


def _read_document(file: Path) -> Any:
    if is_yaml(file):
        from nfvopt.instances.yaml_text import parse_yaml

        return parse_yaml(read_bytes(file))
    return parse_json(read_bytes(file))
