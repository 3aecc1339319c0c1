"""The named instances that ship with the package."""

from pathlib import Path

from nfvopt.instances.files import read_instance
from nfvopt.model.errors import InputError, suggest
from nfvopt.model.instance import Instance
from nfvopt.model.output import PathLike

_FOLDER = Path(__file__).parent / "data"


def library_names() -> list[str]:
    return sorted(file.stem for file in _FOLDER.glob("*.json"))


def load(source: PathLike) -> Instance:
    """Reads an instance file, or else the library's instance of that name."""
    path, name = Path(source), str(source)
    if not path.is_file() and name in library_names():
        return read_instance(_FOLDER / f"{name}.json")
    if not path.exists() and not path.suffix:
        raise InputError(f"{name}: is neither a file nor a library instance; {suggest(name, library_names())}")
    return read_instance(path)
