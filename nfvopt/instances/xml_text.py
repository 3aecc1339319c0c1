"""XML without entities, which can expand without end or name other files, and of limited depth."""

from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from nfvopt.model.errors import InputError
from nfvopt.model.limits import MAX_NESTING


def parse_xml(content: bytes) -> Element:
    """Tags come as ElementTree spells them: `{namespace}name`."""
    builder, parser = TreeBuilder(), _parser()
    depth = 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal depth
        if (depth := depth + 1) > MAX_NESTING:
            raise InputError(f"line {parser.CurrentLineNumber}: is nested more than {MAX_NESTING} levels deep")
        builder.start("{" + tag if "}" in tag else tag, attributes)

    def end(tag: str) -> None:
        nonlocal depth
        depth -= 1
        builder.end("{" + tag if "}" in tag else tag)

    parser.StartElementHandler, parser.EndElementHandler, parser.CharacterDataHandler = start, end, builder.data
    _feed(parser, content)
    return builder.close()


def require_plain_xml(content: bytes) -> None:
    """For XML that another library is about to read."""
    _feed(_parser(), content)


def _parser() -> expat.XMLParserType:
    def refuse(name: str, *_: object) -> None:
        raise InputError(f"line {parser.CurrentLineNumber}: declares the XML entity {name!r}; write its text out")

    parser = expat.ParserCreate(namespace_separator="}")
    parser.EntityDeclHandler = refuse
    parser.buffer_text = True
    return parser


def _feed(parser: expat.XMLParserType, content: bytes) -> None:
    try:
        parser.Parse(content, True)
    except InputError:
        raise
    except expat.ExpatError as error:
        place = f"line {error.lineno}, column {error.offset + 1}"
        raise InputError(f"{place}: {expat.ErrorString(error.code)}; fix the XML there") from None
    except (LookupError, ValueError) as error:
        raise InputError(f"{error}; save the file as UTF-8") from None
