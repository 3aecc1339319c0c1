"""A sheet as rows of the model's fields. Every complaint names the file, the row and the column."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import partial
from typing import Any, NamedTuple, TypeVar

from nfvopt.instances.tables.cells import CellReader
from nfvopt.instances.tables.columns import TABLES, folded, meaning
from nfvopt.instances.tables.numbers import DecimalMark, decimal_mark
from nfvopt.instances.tables.sheets import Cell, Sheet
from nfvopt.model.errors import InputError, all_of, require_known, suggest
from nfvopt.model.limits import MAX_HEADER_ROW
from nfvopt.model.validation import located, validate

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class TableOptions:
    """What a table may leave open: its decimal mark, its encoding, and which columns of numbers to pass over."""

    decimal: DecimalMark | None = None
    encoding: str = "utf-8-sig"
    ignore: Collection[str] = ()


class Row(NamedTuple):
    table: "Table"
    number: int
    fields: dict[str, Any]

    def error(self, field: str, complaint: object) -> InputError:
        return InputError(f"{self.table.place(self.number, field)}: {complaint}")

    def require_known(self, field: str, kind: str, name: str, known: Collection[str]) -> None:
        try:
            require_known(kind, name, known)
        except InputError as error:
            raise self.error(field, error) from None

    def build(self, kind: type[T], fields: Mapping[str, Any]) -> T:
        try:
            return validate(kind, fields)
        except InputError as error:
            about = re.fullmatch(r"(\w+)\S*(?: \(id .*?\))?: (.*)", str(error), re.DOTALL)
            raise (self.error(about[1], about[2]) if about else self.error("", error)) from None


def header_score(kind: str, row: Sequence[Cell]) -> int:
    """How many of the table's fields the row names."""
    return len({found[0] for cell in row if isinstance(cell, str) and (found := meaning(cell, TABLES[kind]))})


class Table:
    """`kind` is a key of `TABLES`. Titles above the header, empty rows and repeats of the header are passed over."""

    def __init__(self, kind: str, origin: str, sheet: Sheet, options: TableOptions) -> None:
        self.origin = origin
        self.notes: list[str] = []
        self.positions: dict[str, int] = {}
        self._kind = kind
        self._columns = TABLES[kind]
        self._units: dict[str, str] = {}
        scores = [header_score(kind, row) for row in sheet.rows[:MAX_HEADER_ROW]]
        if not any(scores):
            raise InputError(f"{origin}: has no header row; start it with columns such as {', '.join(self._columns)}")
        self._header_number = scores.index(max(scores)) + 1
        header = sheet.rows[self._header_number - 1]
        self._headings = [cell if isinstance(cell, str) else str(cell) for cell in header]
        body = [
            (number, cells)
            for number, cells in enumerate(sheet.rows[self._header_number :], self._header_number + 1)
            if cells.count("") < len(cells) and cells != header
        ]
        self._find_columns(body, {folded(heading) for heading in options.ignore})
        self.rows = self._read(body, options.decimal or decimal_mark(self._marked_numbers(body), sheet.delimiter))

    def place(self, number: int, column: str | int) -> str:
        position = column if isinstance(column, int) else self.positions.get(column)
        if position is None:
            return f"{self.origin}, row {number}"
        letters = chr(ord("A") + position) if position < 26 else str(position + 1)
        heading = self._headings[position] if position < len(self._headings) else ""
        return f"{self.origin}, row {number}, column {letters}" + f" ({heading!r})" * bool(heading)

    def require_distinct_ids(self) -> None:
        first: dict[str, int] = {}
        for row in self.rows:
            if (earlier := first.setdefault(row.fields["id"], row.number)) != row.number:
                raise row.error("id", f"{row.fields['id']!r} is in row {earlier} too; give each row its own id")

    def _find_columns(self, body: list[tuple[int, list[Cell]]], ignored: Collection[str]) -> None:
        exact = {folded(heading) for heading in self._headings}
        unknown = []
        for position in range(max(len(self._headings), *(len(cells) for _, cells in body), 0)):
            heading = self._headings[position] if position < len(self._headings) else ""
            if heading and folded(heading) in ignored:
                continue
            found = meaning(heading, self._columns)
            if not found or (folded(heading) in self._columns[found[0]].aliases and folded(found[0]) in exact):
                unknown.append((position, heading))
            elif found[0] in self.positions:
                raise InputError(f"{self.place(self._header_number, position)}: gives {found[0]} again; keep one")
            else:
                self.positions[found[0]], self._units[found[0]] = position, found[1]
        all_of({position: partial(self._pass_over, position, heading, body) for position, heading in unknown})
        for field, column in self._columns.items():
            if column.required and field not in self.positions:
                raise InputError(f"{self.place(self._header_number, '')}: the {self._kind} need a column {field!r}")

    def _pass_over(self, position: int, heading: str, body: list[tuple[int, list[Cell]]]) -> None:
        """Remarks and row numbers do no harm. Other numbers may be limits under another name, so the user decides."""
        filled = [(number, row[position]) for number, row in body if position < len(row) and row[position] != ""]
        texts = [str(cell) for _, cell in filled]
        counts_rows = any(texts == [str(first + n) for n in range(len(texts))] for first in (0, 1))
        numbering = folded(heading) in ("", "no", "nr", "row", "index", "unnamed0") and position == 0 and counts_rows
        if not filled or numbering:
            return
        if not heading:
            complaint = "has a value but no heading; give it one, or quote a value of this row that holds a comma"
            raise InputError(f"{self.place(filled[0][0], position)}: {complaint}")
        missing = [field for field in self._columns if field not in self.positions]
        misspelt = get_close_matches(folded(heading), missing, n=1, cutoff=0.75)
        remark = folded(heading).rstrip("s") in ("id", "linkid", "name", "note", "comment", "remark", "description")
        if not remark and (misspelt or any(re.match(r"[+\-$€£<≤]?\s*[.,]?\d", text) for text in texts)):
            remedy = suggest(heading, missing) if missing else "remove it"
            complaint = f"unknown column; {remedy} (--ignore-column passes over it)"
            raise InputError(f"{self.place(self._header_number, position)}: {complaint}")
        self.notes.append(f"{self.origin}: column {heading!r} not used")

    def _marked_numbers(self, body: list[tuple[int, list[Cell]]]) -> set[str]:
        numeric = [at for field, at in self.positions.items() if self._columns[field].holds in ("number", "prices")]
        cells = {row[position] for _, row in body for position in numeric if position < len(row)}
        return {cell for cell in cells if isinstance(cell, str) and ("." in cell or "," in cell)}

    def _read(self, body: list[tuple[int, list[Cell]]], mark: DecimalMark | None) -> list[Row]:
        readers = []
        for field, position in self.positions.items():
            with located(self.place(self._header_number, position)):
                readers.append((field, position, CellReader(self._columns[field], self._units[field], mark)))
        rows = []
        for number, cells in body:
            row = Row(self, number, {})
            for field, position, read in readers:
                try:
                    value = read(cells[position]) if position < len(cells) else None
                except InputError as error:
                    raise row.error(field, error) from None
                if value is not None:
                    row.fields[field] = value
                elif self._columns[field].required:
                    raise row.error(field, "is empty; fill it in, or remove the row if it is a total or a remark")
            rows.append(row)
        return rows
