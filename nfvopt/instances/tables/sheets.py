"""A sheet of cells, before any meaning is given to them, and CSV text as one."""

import csv
import io
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice

from nfvopt.instances.documents import as_seen
from nfvopt.model.errors import InputError
from nfvopt.model.limits import MAX_COLUMNS, MAX_HEADER_ROW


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
        if wide := next((number for number, row in enumerate(self.rows, 1) if any(row[MAX_COLUMNS:])), None):
            raise InputError(f"row {wide}: has more than the {MAX_COLUMNS:,} columns that nfvopt reads; remove some")


def csv_sheet(text: str, header_score: Callable[[list[Cell]], int]) -> Sheet:
    """The delimiter is the one that gives the best header."""

    def rows(lines: str, delimiter: str, strict: bool) -> Iterator[list[Cell]]:
        reader = csv.reader(io.StringIO(lines, newline=""), delimiter=delimiter, skipinitialspace=True, strict=strict)
        count = 0
        try:
            for row in reader:
                count += 1
                yield list(map(as_seen, row if any(row[MAX_COLUMNS:]) else row[:MAX_COLUMNS]))
        except csv.Error as error:
            raise InputError(f"row {count + 1}: {error}; check the quotation marks there") from None

    def best_header(delimiter: str) -> int:
        return max(map(header_score, islice(rows(text[:100_000], delimiter, False), MAX_HEADER_ROW)), default=0)

    if "\0" in text:
        raise InputError("is not UTF-8 text; save it as CSV UTF-8, or name its encoding")
    delimiter = max(",;\t|", key=best_header)
    return Sheet(list(rows(text, delimiter, True)), delimiter)
