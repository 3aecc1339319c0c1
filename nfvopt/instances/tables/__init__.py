"""Tables of nodes, links, VNFs, requests and running replicas, in CSV files or a workbook."""

from collections.abc import Collection, Mapping
from functools import partial
from pathlib import Path

from nfvopt.instances.documents import decode, read_bytes
from nfvopt.instances.tables.columns import TABLES, folded
from nfvopt.instances.tables.sheets import csv_sheet
from nfvopt.instances.tables.table import Table, TableOptions, header_score
from nfvopt.instances.tables.workbooks import workbook_sheets
from nfvopt.model.errors import InputError, all_of
from nfvopt.model.validation import located

_WORKBOOKS = (".xlsx", ".xlsm")
_SUFFIXES = (".csv", ".tsv", *_WORKBOOKS)
_OTHER_NAMES = {"edges": "links", "demands": "requests", "functions": "vnfs", "sites": "nodes"}
_PLAIN = TableOptions()


def holds_tables(path: Path) -> bool:
    return path.suffix.lower() in _SUFFIXES or (path.is_dir() and bool(_table_files(path)))


def find_tables(path: Path, options: TableOptions = _PLAIN, only: Collection[str] = TABLES) -> dict[str, Table]:
    """The tables in a folder or workbook, found by the names of its files or sheets. A lone table is the links."""
    if path.is_dir():
        return read_tables({kind: file for kind, file in _table_files(path).items() if kind in only}, options)
    if path.suffix.lower() not in _WORKBOOKS:
        return {"links": read_table("links", path, options)}
    return _workbook_tables(path, options, only, "links")


def read_tables(files: Mapping[str, Path], options: TableOptions) -> dict[str, Table]:
    return all_of({kind: partial(read_table, kind, file, options) for kind, file in files.items()})


def read_table(kind: str, path: Path, options: TableOptions = _PLAIN) -> Table:
    if path.suffix.lower() in _WORKBOOKS:
        return _workbook_tables(path, options, [kind], kind)[kind]
    with located(path):
        if path.suffix.lower() in (".xls", ".ods", ".numbers"):
            raise InputError("is a kind of workbook that nfvopt does not read; save it as .xlsx or CSV")
        sheet = csv_sheet(decode(read_bytes(path), options.encoding), partial(header_score, kind))
    return Table(kind, str(path), sheet, options)


def _workbook_tables(path: Path, options: TableOptions, wanted: Collection[str], lone: str) -> dict[str, Table]:
    with located(path):
        sheets = {title: sheet for title, sheet in workbook_sheets(read_bytes(path)).items() if any(sheet.rows)}
        titles = _by_kind(sheets)
        if not titles and len(sheets) == 1:
            titles = {lone: next(iter(sheets))}
        if not (titles := {kind: title for kind, title in titles.items() if kind in wanted}):
            raise InputError(f"has no sheet named {' or '.join(wanted)}; rename one of {list(sheets)}")
    tables = all_of(
        {kind: partial(Table, kind, f"{path}, sheet {name!r}", sheets[name], options) for kind, name in titles.items()}
    )
    if wanted is TABLES:
        unused = (title for title in sheets if title not in titles.values())
        next(iter(tables.values())).notes += (f"{path}: sheet {title!r} not used" for title in unused)
    return tables


def _table_files(folder: Path) -> dict[str, Path]:
    with located(folder):
        names = sorted(file.name for file in folder.glob("*") if file.suffix.lower() in _SUFFIXES)
        return {kind: folder / name for kind, name in _by_kind(names, files=True).items()}


def _by_kind(names: Collection[str], *, files: bool = False) -> dict[str, str]:
    found: dict[str, str] = {}
    for name in names:
        key = folded(Path(name).stem if files else name)
        kind = next((kind for kind in TABLES if kind in (key, f"{key}s", _OTHER_NAMES.get(key))), None)
        if kind and found.setdefault(kind, name) != name:
            raise InputError(f"both {found[kind]!r} and {name!r} hold {kind}; keep one")
    return found
