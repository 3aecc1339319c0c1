from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

import typer

from nfvopt.cli.arguments import parse_options
from nfvopt.cli.new_instance import OutputOption, check_output, save_and_describe
from nfvopt.model.errors import InputError
from nfvopt.model.instance import Objective

_NETWORK = "A network file or name, or a workbook or folder whose sheets or files are named like the tables."


def command(
    output: OutputOption,
    source: Annotated[str | None, typer.Argument(metavar="[TOPOLOGY]", help=_NETWORK)] = None,
    topology: Annotated[str | None, typer.Option(metavar="FILE_OR_NAME", help="The same as TOPOLOGY.")] = None,
    nodes: Annotated[Path | None, typer.Option(metavar="TABLE", help="id, cpu, ...")] = None,
    links: Annotated[Path | None, typer.Option(metavar="TABLE", help="source, target, delay, bandwidth, ...")] = None,
    vnfs: Annotated[Path | None, typer.Option(metavar="TABLE", help="id, cpu, capacity, ...")] = None,
    requests: Annotated[Path | None, typer.Option(metavar="TABLE", help="source, target, rate, chain, ...")] = None,
    running: Annotated[Path | None, typer.Option(metavar="TABLE", help="node, vnf, load")] = None,
    cpu: Annotated[float | None, typer.Option(metavar="N", help="For nodes that state none.")] = None,
    bandwidth: Annotated[float | None, typer.Option(metavar="MB/S", help="For links that state none.")] = None,
    delay: Annotated[float | None, typer.Option(metavar="MS", help="For links without delay or distance.")] = None,
    chain: Annotated[str | None, typer.Option(metavar="TEXT", help="For requests without one: 'a > b | c'.")] = None,
    objective: Annotated[Objective, typer.Option(help="What a best plan is.")] = "cost",
    duplex: Annotated[bool, typer.Option("--duplex", help="Each direction has a link's whole bandwidth.")] = False,
    setting: Annotated[
        list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="A field of `prices` or `parallel`.")
    ] = None,
    decimal: Annotated[Literal[".", ","] | None, typer.Option(help="The tables' decimal mark, if unclear.")] = None,
    encoding: Annotated[str, typer.Option(metavar="NAME", help="Of the CSV files, such as cp1252.")] = "utf-8-sig",
    ignore_column: Annotated[list[str] | None, typer.Option(metavar="HEADING", help="A column to pass over.")] = None,
) -> None:
    """Make an instance from a network and CSV or xlsx tables."""
    from nfvopt.instances.importer import import_instance

    if source and topology:
        raise InputError(f"both {source} and {topology} are given as the topology; keep one")
    check_output(output, (source, topology, nodes, links, vnfs, requests, running))
    instance, notes = import_instance(
        source or topology,
        nodes=nodes,
        links=links,
        vnfs=vnfs,
        requests=requests,
        running=running,
        cpu=cpu,
        bandwidth=bandwidth,
        delay=delay,
        chain=chain,
        objective=objective,
        duplex=duplex,
        settings=parse_options(setting),
        decimal=decimal,
        encoding=encoding,
        ignore_columns=ignore_column or (),
    )
    save_and_describe(replace(instance, name=output.stem), output, notes)
