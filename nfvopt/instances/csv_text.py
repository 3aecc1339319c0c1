"""CSV that a spreadsheet opens with users' text still text."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

# A spreadsheet would run these as a formula, or turn them into another number or a date.
_NOT_KEPT = re.compile(
    r"""\s*[=+\-@].* | [\t\r\n'].* | (true|false)
    | (?!(0|[1-9]\d{0,10})$) \s* [.,]?\d [\d\s.,:/%-]* (e[+-]?\d+|[ap]m)?
    | (\d+[\s/-]?)? (jan|feb|mar|apr|may|jun|jul|aug|sept?|oct|nov|dec) [\s/-]?\d+""",
    re.VERBOSE | re.DOTALL | re.IGNORECASE,
)


def csv_text(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Numbers stay numbers and None is an empty cell. Text such as `=A1` or `010` gets an apostrophe in front.

    So does text that starts with one: to get the text back, always remove one leading apostrophe.
    """
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(_cell, headings))
    writer.writerows(map(_cell, row) for row in rows)
    content = text.getvalue()
    return content if content.isascii() else "\ufeff" + content  # Excel needs the mark to read UTF-8


def _cell(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and _NOT_KEPT.fullmatch(value) else value
