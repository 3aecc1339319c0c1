import inspect
from dataclasses import fields
from typing import Annotated, Any

import typer

from nfvopt.cli.arguments import SeedOption
from nfvopt.cli.new_instance import OutputOption, check_output, save_and_describe
from nfvopt.instances.parameters import FAMILIES, MEANINGS


def command(
    family: Annotated[str, typer.Argument(metavar="FAMILY", help="sharing, parallel or services.")],
    topology: Annotated[
        str, typer.Option(metavar="FILE_OR_NAME", help="A file, a topohub name, usnet, nsfnet, random-N, fat-tree-K.")
    ],
    requests: Annotated[int, typer.Option(metavar="N", help="How many requests.")],
    output: OutputOption,
    seed: SeedOption = 0,
    **parameters: object,
) -> None:
    """Make a random instance. A span such as 2-10 is drawn from uniformly."""
    from nfvopt.instances.generators import generate_with_notes

    check_output(output, [topology])
    given = {name: value for name, value in parameters.items() if value not in (None, False)}
    instance, notes = generate_with_notes(family, topology, requests, seed, given)
    save_and_describe(instance, output, notes)


def _spelt(default: object) -> str:
    if not isinstance(default, tuple):
        return f"{default:g}" if isinstance(default, float | int) else str(default)
    return ",".join(default) if isinstance(default[0], str) else "-".join(dict.fromkeys(map(_spelt, default)))


def _option(name: str) -> inspect.Parameter:
    defaults = {family: f.default for family, kind in FAMILIES.items() for f in fields(kind) if f.name == name}
    flag, meaning = "--" + name.replace("_", "-"), MEANINGS[name]
    annotation: Any
    if is_flag := all(default is False for default in defaults.values()):
        annotation = Annotated[bool, typer.Option(flag, help=meaning)]
    else:
        shown = ", ".join(f"{family} {_spelt(default)}" for family, default in defaults.items() if default is not None)
        annotation = Annotated[str | None, typer.Option(flag, metavar="X", help=meaning + f" [{shown}]" * bool(shown))]
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=False if is_flag else None, annotation=annotation
    )


# typer reads the signature, so each family's parameters become options without being listed again.
_FIXED = list(inspect.signature(command).parameters.values())[:-1]
command.__signature__ = inspect.Signature([*_FIXED, *map(_option, MEANINGS)])  # type: ignore[attr-defined]
