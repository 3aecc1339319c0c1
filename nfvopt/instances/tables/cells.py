"""A column's cells as the values of its field."""

import re
from decimal import Decimal
from typing import Any

from nfvopt.instances.tables.chains import parse_chain
from nfvopt.instances.tables.columns import Column
from nfvopt.instances.tables.numbers import DecimalMark, parse_number, unit_factor
from nfvopt.instances.tables.sheets import Cell, Unusable
from nfvopt.model.errors import InputError

_FLAGS = dict.fromkeys(("true", "yes", "y", "x", "1", "wahr", "ja", "vrai", "oui"), True) | dict.fromkeys(
    ("false", "no", "n", "0", "falsch", "nein", "faux", "non"), False
)
_SPREADSHEET_ERRORS = ("#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!", "#NULL!")


def as_text(cell: Cell) -> str:
    """A workbook's 7.0 is the id `7`."""
    if isinstance(cell, Unusable):
        raise InputError(cell.complaint)
    if cell in _SPREADSHEET_ERRORS:
        raise InputError(f"holds the spreadsheet's error {cell}; correct the formula")
    return cell if isinstance(cell, str) else str(cell).removesuffix(".0")


class CellReader:
    """Remembers each value, since long tables repeat most of them."""

    def __init__(self, column: Column, unit: str, mark: DecimalMark | None) -> None:
        self._column = column
        self._mark = mark
        self._factor = unit_factor(unit, column.units) if unit and column.units else Decimal(1)
        self._known: dict[Cell, Any] = {"": None}

    def __call__(self, cell: Cell) -> Any:
        """None for a cell that says nothing."""
        if cell not in self._known:
            self._known[cell] = self._value(cell)
        return self._known[cell]

    def _value(self, cell: Cell) -> Any:
        text, holds = as_text(cell), self._column.holds
        if text.casefold() in self._column.absent:
            return None
        if holds == "text":
            return text
        if holds == "chain":
            return parse_chain(text)
        if holds == "names":
            return () if text.casefold() == "none" else tuple(filter(None, map(str.strip, re.split("[,;|\n]", text))))
        if holds == "flag":
            if text.casefold() not in _FLAGS:
                raise InputError(f"must be yes or no, not {text!r}")
            return _FLAGS[text.casefold()]
        if holds == "prices" and "=" in text:
            pairs = (entry.partition("=") for entry in re.split(r"[;|\n]|,(?!\d)", text) if entry.strip())
            return {vnf.strip(): self._number(price.strip()) for vnf, _, price in pairs}
        return self._number(cell) if isinstance(cell, str) else float(Decimal(text) * self._factor)

    def _number(self, text: str) -> float:
        return parse_number(text, self._mark, self._column.units, self._factor)
