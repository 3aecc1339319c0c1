"""The sheets of an .xlsx workbook."""

import io
import re
import warnings
import zlib
from itertools import islice
from typing import Any
from zipfile import BadZipFile, ZipFile

from nfvopt.instances.documents import as_seen
from nfvopt.instances.tables.sheets import Cell, Sheet, Unusable
from nfvopt.instances.xml_text import require_plain_xml
from nfvopt.model.errors import InputError
from nfvopt.model.limits import MAX_COLUMNS, MAX_FILE_BYTES

_MAX_EXPANSION = 200  # of a workbook when unpacked; real ones stay below 30
_MAX_ROWS = 2**20  # of a worksheet


def workbook_sheets(content: bytes) -> dict[str, Sheet]:
    import openpyxl

    try:
        with ZipFile(io.BytesIO(content)) as archive, warnings.catch_warnings(action="ignore"):
            _require_harmless(archive, len(content))
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True, keep_links=False)
            return {sheet.title: _worksheet(sheet, archive.read(sheet._worksheet_path)) for sheet in book.worksheets}
    except InputError:
        raise
    except (BadZipFile, zlib.error, EOFError, OSError, LookupError, RuntimeError, SyntaxError, TypeError, ValueError):
        raise InputError("is not a readable workbook; save it again as .xlsx, without a password") from None


def _require_harmless(archive: ZipFile, packed: int) -> None:
    limit = min(MAX_FILE_BYTES, 2**22 + _MAX_EXPANSION * packed)
    if sum(member.file_size for member in archive.infolist()) > limit:
        raise InputError(f"unpacks to more than {limit >> 20:,} MiB; save its tables as CSV")
    for member in archive.infolist():
        part = archive.read(member)
        if b"<!ENTITY" in part.replace(b"\0", b""):
            require_plain_xml(part)


def _worksheet(sheet: Any, xml: bytes) -> Sheet:
    """openpyxl's streaming reader shows merged cells and formulas never calculated as empty; the XML tells."""
    from openpyxl.utils import range_boundaries

    sheet.reset_dimensions()  # some programs state them wrongly
    rows = [_cells(row) for row in islice(sheet.iter_rows(values_only=True), _MAX_ROWS)]

    def put(row: int, column: int, cell: Cell) -> None:
        if row <= len(rows) and column <= MAX_COLUMNS:
            rows[row - 1] += [""] * (column - len(rows[row - 1]))
            rows[row - 1][column - 1] = cell

    for attributes in re.findall(rb"<c ([^<>]*)><f\b[^<>]*(?:/>|>[^<]*</f>)(?:<v ?/>|<v></v>)?</c>", xml):
        if b't="str"' not in attributes and (reference := re.search(rb'\br="(\w+)"', attributes)):
            column, row, _, _ = range_boundaries(reference[1].decode())
            put(row, column, Unusable("its formula was never calculated; open the workbook and save it again"))
    budget = 2 * len(xml)
    for reference in re.findall(rb'<mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"', xml):
        left, top, right, bottom = range_boundaries(reference.decode())
        if top <= len(rows) and left <= len(rows[top - 1]) and rows[top - 1][left - 1] != "":
            below, across = range(top, min(bottom, len(rows)) + 1), range(left, min(right, MAX_COLUMNS) + 1)
            if (budget := budget - len(below) * across.stop) < 0:
                raise InputError(f"sheet {sheet.title!r} has huge merged cells; unmerge them")
            for row in below:
                for column in across:
                    put(row, column, rows[top - 1][left - 1])
    return Sheet(rows)


def _cells(values: tuple[object, ...]) -> list[Cell]:
    cells: list[Cell] = []
    for value in values if any(values[MAX_COLUMNS:]) else values[:MAX_COLUMNS]:
        if value is None or isinstance(value, str | bool):
            cells.append("" if value is None else as_seen(str(value)))
        elif isinstance(value, int | float):
            cells.append(value)
        else:
            cells.append(Unusable(f"the spreadsheet made it the date or time {value}; retype it as a number or text"))
    while cells and cells[-1] == "":
        cells.pop()
    return cells
