"""What `import` and `generate` do with the instance that they made."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from nfvopt.cli.arguments import require_output
from nfvopt.instances.files import save
from nfvopt.model.errors import InputError
from nfvopt.model.instance import Instance

OutputOption = Annotated[
    Path, typer.Option("--output", "-o", metavar="INSTANCE", help="The instance file to write, .json or .yaml.")
]


def check_output(output: Path, sources: Iterable[str | Path | None]) -> None:
    if output.suffix.lower() in (".csv", ".tsv", ".xlsx", ".xlsm", ".gml", ".graphml", ".xml"):
        raise InputError(f"cannot write {output}: an instance file is JSON or YAML; end its name in .json or .yaml")
    require_output(output, sources)


def save_and_describe(instance: Instance, output: Path, notes: Iterable[str]) -> None:
    from nfvopt.cli.terminal import plain
    from nfvopt.instances.overview import overview

    save(instance, output)
    sizes, *obstacles = overview(instance)
    lines = [f"Wrote {output}: {sizes}.", *(f"  {note}" for note in (*notes, *obstacles))]
    typer.echo("\n".join(map(plain, lines)), err=not output.is_file())
