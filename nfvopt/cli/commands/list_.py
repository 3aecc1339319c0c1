from nfvopt.instances.library import library_names, load


def command() -> None:
    """List the library's instances."""
    from nfvopt.cli.terminal import console, table

    rows = ((i.name, i.objective, len(i.network.nodes), len(i.requests)) for i in map(load, library_names()))
    console().print(table(("Instance", "Objective", "Nodes", "Requests"), rows, numeric=[2, 3]))
