from collections.abc import Mapping
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from nfvopt.cli.arguments import parse_options
from nfvopt.cli.progress import live_line
from nfvopt.instances.library import load
from nfvopt.learned.extra import require_extra
from nfvopt.model.validation import validate


def command(
    source: Annotated[str, typer.Argument(metavar="RECIPE", help="A recipe file, or a learned solver's name.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the weights, curves and checkpoint.")],
    instances: Annotated[
        list[str] | None, typer.Argument(metavar="INSTANCE", help="Train on these, not the recipe's.")
    ] = None,
    epochs: Annotated[int | None, typer.Option(metavar="N", help="In place of the recipe's.")] = None,
    seed: Annotated[int | None, typer.Option(metavar="N", help="In place of the recipe's.")] = None,
    option: Annotated[list[str] | None, typer.Option(metavar="NAME=VALUE", help="A setting of the recipe.")] = None,
    weights: Annotated[Path | None, typer.Option(help="Begin with these weights, not random ones.")] = None,
    device: Annotated[str, typer.Option(metavar="NAME", help="Where torch computes: cpu, cuda, mps.")] = "cpu",
    workers: Annotated[int | None, typer.Option(metavar="N", min=1, help="Threads.  [default: one a core]")] = None,
) -> None:
    """Train a learned solver. The same command goes on after an interruption."""
    require_extra("training", "torch", "safetensors")
    from nfvopt.learned.training.recipe import Recipe, load_recipe

    fields = asdict(load_recipe(source))
    fields |= {name: value for name, value in (("epochs", epochs), ("seed", seed)) if value is not None}
    fields["settings"] |= parse_options(option)
    recipe = validate(Recipe, fields)
    own = [load(name) for name in instances or ()]
    with live_line("making the instances", partial(_epoch_in_words, recipe.epochs)) as show:
        from nfvopt.learned.training.session import train

        curves = train(recipe, out, instances=own, start=weights, device=device, workers=workers, progress=show)
    print(f"Trained {recipe.solver} for {len(curves)} epochs" + (f": {_line(curves[-1])}" if curves else ""))
    print(f"The weights are in {out / 'weights.safetensors'}")


def _line(figures: Mapping[str, float]) -> str:
    shown = (name for name in ("reward", "acceptance", "fallback_share") if name in figures)
    return ", ".join(f"{name.replace('_', ' ')} {figures[name]:.3f}" for name in shown)


def _epoch_in_words(epochs: int, figures: Mapping[str, float]) -> str:
    left = (epochs - figures["epoch"]) * figures["seconds"] / 60
    return f"epoch {figures['epoch']} of {epochs}, about {left:.0f} min left: {_line(figures)}"
