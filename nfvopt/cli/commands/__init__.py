"""One module a command, named like it, with a function `command`. Each imports heavy libraries inside it."""
