"""The `nfvopt` program."""

import atexit
import errno
import gc
import io
import logging
import os
import pkgutil
import sys
from importlib import import_module
from typing import Annotated

import typer

import nfvopt
from nfvopt.cli import commands
from nfvopt.model.errors import NfvoptError


def _print_version(wanted: bool) -> None:
    if wanted:
        print("nfvopt", nfvopt.__version__)
        raise typer.Exit


def _options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    pass


def main(arguments: list[str] | None = None) -> None:
    # The libraries make objects by the million that last to the end; looking them over took a third of a short run.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    app = typer.Typer(
        help="Places service function chains on a network. Try: nfvopt solve abilene-30",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,  # rich's help pages would double the start-up time
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    modules = {module.name.rstrip("_"): module.name for module in pkgutil.iter_modules(commands.__path__)}
    given = (sys.argv[1:] if arguments is None else arguments)[:1]
    app.callback()(_options)
    for name in modules.keys() & given or modules:
        app.command(name)(import_module(f"{commands.__name__}.{modules[name]}").command)
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # an id that the terminal cannot show is spelt out
    if sys.stderr.isatty():
        logging.getLogger("nfvopt").setLevel(logging.INFO)
        logging.getLogger("nfvopt").addHandler(logging.StreamHandler())
    try:
        try:
            app(arguments, prog_name="nfvopt")
        finally:
            sys.stdout.flush()
    except NfvoptError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
    except OSError as error:
        if error.errno not in (errno.EPIPE, errno.ENOSPC):
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python would try again as it ends
        if error.errno == errno.EPIPE:  # the reader has had enough, as `head` does
            sys.exit(1)
        print(f"error: {error.strerror}", file=sys.stderr)
        sys.exit(2)
