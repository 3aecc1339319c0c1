"""The `nfvopt` program."""

import logging
import pkgutil
import sys
from importlib import import_module

import typer

from nfvopt.cli import commands
from nfvopt.model.errors import NfvoptError


def main(arguments: list[str] | None = None) -> None:
    app = typer.Typer(
        help="Places service function chains on a network. Try: nfvopt solve abilene-30",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,  # rich's help pages would double the start-up time
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for module in pkgutil.iter_modules(commands.__path__):
        app.command(module.name.rstrip("_"))(import_module(f"{commands.__name__}.{module.name}").command)
    if sys.stderr.isatty():
        logging.getLogger("nfvopt").setLevel(logging.INFO)
        logging.getLogger("nfvopt").addHandler(logging.StreamHandler())
    try:
        app(arguments, prog_name="nfvopt")
    except NfvoptError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
