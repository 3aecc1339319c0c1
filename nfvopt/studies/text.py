"""Users' text in tables and figures."""


def printable(text: object) -> str:
    """Control characters would end a table's row, or spoil an SVG file."""
    return "".join(character if character.isprintable() else " " for character in str(text))
