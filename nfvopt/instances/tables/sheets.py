"""The cells of CSV files and workbooks, before any meaning is given to them."""

import csv
import io
import re
import warnings
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any
from zipfile import BadZipFile, ZipFile

from nfvopt.instances.documents import as_seen
from nfvopt.instances.xml_text import require_plain_xml
from nfvopt.model.errors import InputError
from nfvopt.model.limits import MAX_FILE_BYTES

HEADER_WITHIN = 50  # rows from the top
_MAX_EXPANSION = 200  # of a workbook when unpacked; real ones stay below 30
_MAX_ROWS = 2**20  # of a worksheet
_MAX_COLUMNS = 1000


@dataclass(frozen=True, slots=True)
class Unusable:
    """A workbook's cell that holds neither text nor a number."""

    complaint: str


Cell = str | float | Unusable


@dataclass(frozen=True, slots=True)
class Sheet:
    """Text is stripped, and an empty cell is "". `delimiter` is "" in a workbook."""

    rows: list[list[Cell]]
    delimiter: str = ""

    def __post_init__(self) -> None:
        if wide := next((number for number, row in enumerate(self.rows, 1) if any(row[_MAX_COLUMNS:])), None):
            raise InputError(f"row {wide}: has more than the {_MAX_COLUMNS:,} columns that nfvopt reads; remove some")


def csv_sheet(text: str, header_score: Callable[[list[Cell]], int]) -> Sheet:
    """The delimiter is the one that gives the best header."""

    def rows(lines: str, delimiter: str, strict: bool) -> Iterator[list[Cell]]:
        reader = csv.reader(io.StringIO(lines, newline=""), delimiter=delimiter, skipinitialspace=True, strict=strict)
        count = 0
        try:
            for row in reader:
                count += 1
                yield list(map(as_seen, row if any(row[_MAX_COLUMNS:]) else row[:_MAX_COLUMNS]))
        except csv.Error as error:
            raise InputError(f"row {count + 1}: {error}; check the quotation marks there") from None

    def best_header(delimiter: str) -> int:
        return max(map(header_score, islice(rows(text[:100_000], delimiter, False), HEADER_WITHIN)), default=0)

    if "\0" in text:
        raise InputError("is not UTF-8 text; save it as CSV UTF-8, or name its encoding")
    delimiter = max(",;\t|", key=best_header)
    return Sheet(list(rows(text, delimiter, True)), delimiter)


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
        if row <= len(rows) and column <= _MAX_COLUMNS:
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
            below, across = range(top, min(bottom, len(rows)) + 1), range(left, min(right, _MAX_COLUMNS) + 1)
            if (budget := budget - len(below) * across.stop) < 0:
                raise InputError(f"sheet {sheet.title!r} has huge merged cells; unmerge them")
            for row in below:
                for column in across:
                    put(row, column, rows[top - 1][left - 1])
    return Sheet(rows)


def _cells(values: tuple[object, ...]) -> list[Cell]:
    cells: list[Cell] = []
    for value in values if any(values[_MAX_COLUMNS:]) else values[:_MAX_COLUMNS]:
        if value is None or isinstance(value, str | bool):
            cells.append("" if value is None else as_seen(str(value)))
        elif isinstance(value, int | float):
            cells.append(value)
        else:
            cells.append(Unusable(f"the spreadsheet made it the date or time {value}; retype it as a number or text"))
    while cells and cells[-1] == "":
        cells.pop()
    return cells
