"""Numbers as people write them: with either decimal mark, with thousands marked, and with a unit."""

import re
from collections.abc import Collection, Mapping
from decimal import Decimal
from typing import Literal

from nfvopt.model.errors import InputError

DecimalMark = Literal[".", ","]
Units = Mapping[str, str]

# Each unit as a multiple of the model's.
MEGABITS: Units = {
    f"{prefix}{unit}": factor
    for prefix, factor in (("", "1e-6"), ("k", "1e-3"), ("m", "1"), ("g", "1e3"), ("t", "1e6"))
    for unit in ("b/s", "bps", "bit/s", "bits/s")
} | {"g": "1e3"}
MILLISECONDS: Units = {"ms": "1", "msec": "1", "s": "1e3", "sec": "1e3", "us": "1e-3", "μs": "1e-3"}
KILOMETRES: Units = {"km": "1", "mi": "1.609344", "miles": "1.609344", "m": "1e-3"}
WATTS: Units = {"w": "1", "watts": "1", "kw": "1e3"}

_PARTS = re.compile(r"([+-]?)[$€£]?\s*([.,]?\d(?:[\d.,'\u2019\s]*[\d.])?)(e[+-]?\d{1,3})?\s*[$€£]?(.*)", re.IGNORECASE)
_WRITTEN_WITH = {
    ".": re.compile(r"(\d*|[1-9]\d{0,2}([,'\u2019\s]\d{3})+|[1-9]\d?(,\d\d)+,\d{3})(\.\d*)?"),
    ",": re.compile(r"(\d*|[1-9]\d{0,2}([.'\u2019\s]\d{3})+)(,\d*)?"),
}


def unit_factor(unit: str, units: Units) -> Decimal:
    """`MB/s` is refused: it may be bytes, or a careless Mb/s."""
    if unit.casefold() not in units or re.fullmatch(r"[kKMGT]?B(/s|ps)", unit):
        common = [name for name in ("Mb/s", "Gb/s", "ms", "s", "km", "mi", "W", "kW") if name.casefold() in units]
        raise InputError(f"the unit {unit!r} is unknown or unclear; use {' or '.join(common) or 'none'}")
    return Decimal(units[unit.casefold()])


def decimal_mark(texts: Collection[str], delimiter: str) -> DecimalMark | None:
    """The mark that the table's clear numbers agree on. Without any, a file of commas means 1.234 as it says."""
    marks = {next(iter(readings)) for text in texts if len(readings := _readings(text)) == 1}
    if len(marks) == 1:
        return marks.pop()
    return "." if not marks and delimiter == "," and not any("," in text for text in texts) else None


def parse_number(text: str, mark: DecimalMark | None, units: Units, factor: Decimal) -> float:
    """`factor` is that of the column's unit, which a unit in the cell replaces."""
    readings = _readings(text)
    if not readings:
        raise InputError(f"must be a number or empty, not {text!r}")
    if len(set(readings.values())) > 1 and mark is None:
        either = " or ".join(f"{value.normalize():f}" for value in readings.values())
        raise InputError(f"{text!r} may be {either}; write it without a thousands mark, or name the decimal mark")
    value = readings[mark] if mark in readings else next(iter(readings.values()))
    parts = _PARTS.fullmatch(text.replace("−", "-"))
    return float(value * (unit_factor(parts[4].strip(), units) if parts and parts[4] else factor))


def _readings(text: str) -> dict[DecimalMark, Decimal]:
    if not (parts := _PARTS.fullmatch(text.replace("−", "-"))):
        return {}
    sign, digits, exponent, _ = parts.groups("")
    marks: tuple[DecimalMark, ...] = ".", ","
    return {
        mark: Decimal(sign + re.sub(rf"[^\d{mark}]", "", digits).replace(",", ".") + exponent)
        for mark in marks
        if _WRITTEN_WITH[mark].fullmatch(digits)
    }
