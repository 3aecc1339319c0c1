import csv
import datetime
import io
import random
import re
import unicodedata
import zipfile
from dataclasses import replace
from decimal import Decimal

import openpyxl
import pytest

import nfvopt
from nfvopt import Group, InputError, Instance, Link, Network, Node, Request, Running, Vnf
from nfvopt.instances.importer import import_instance
from nfvopt.instances.tables.chains import parse_chain
from nfvopt.instances.tables.numbers import parse_number

TABLES = {
    "nodes": "id,cpu,hosts,processing_cost\nNA,64,,0.25\nKöln,32,nat|ids,nat=0.5\n010,,,\n",
    "links": "source,target,delay,bandwidth\nNA,Köln,2.5,10000\nKöln,010,1.125,\n",
    "vnfs": "id,cpu,capacity,dedicated\nnat,2,3200,no\nids,0.5,600,TRUE\n",
    "requests": "id,source,target,rate,chain,max_delay\nr1,NA,010,1200,nat > ids | nat,60.5\nr2,Köln,NA,0.064,,\n",
    "running": "node,vnf,load\nNA,nat,7.5\n",
}
EXPECTED = Instance(
    network=Network(
        [Node("NA", 64, processing_cost=0.25), Node("Köln", 32, 0, None, {"nat": 0.5}, ["nat", "ids"]), Node("010")],
        [Link("NA", "Köln", 2.5, 10_000), Link("Köln", "010", 1.125)],
    ),
    vnfs=[Vnf("nat", 2, 3200), Vnf("ids", 0.5, 600, dedicated=True)],
    running=[Running("NA", "nat", 7.5)],
    requests=[
        Request("r1", "NA", "010", 1200, ["nat", Group(["ids", "nat"])], 60.5),
        Request("r2", "Köln", "NA", 0.064, []),
    ],
)


def header(change):
    return lambda text: change(text.partition("\n")[0]) + "\n" + text.partition("\n")[2]


WAYS_OF_SAVING = {
    "clean": str,
    "semicolons and decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "tabs": lambda text: text.replace(",", "\t"),
    "byte-order mark and CRLF": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "header case and spaces": header(lambda line: line.upper().replace("_", " ").replace(",", " , ")),
    "a title": lambda text: "Plan for 2030; draft, v2\n\n" + text,
    "empty rows and columns": lambda text: text.replace("\n", ",,\n,,,\n\n"),
    "everything quoted": lambda text: "".join('"' + line.replace(",", '","') + '"\n' for line in text.splitlines()),
    "remarks": lambda text: "".join(
        f"{'see 2' if n else 'Notes'},{line}\n" for n, line in enumerate(text.splitlines())
    ),
    "pandas' index": lambda text: "".join(f"{n - 1 if n else ''},{line}\n" for n, line in enumerate(text.splitlines())),
    "units in the header": lambda text: text.replace("delay", "delay (ms)").replace(",rate", ",rate_mbps"),
    "other units": lambda text: text.replace("bandwidth", "bandwidth [Gb/s]").replace("10000", "10"),
    "units in cells": lambda text: text.replace("1200", "1.2 Gbps").replace("60.5", "60.5ms"),
    "thousands": lambda text: text.replace("10000", '"10,000"').replace("1200", "1 200"),
    "other names": lambda text: text.replace("source", "From").replace("target", "To").replace("max_delay", "Deadline"),
    "accents as macOS stores them": lambda text: unicodedata.normalize("NFD", text) if "cpu" in text else text,
}


@pytest.fixture
def imported(tmp_path):
    def run(tables, topology=None, **options):
        for kind, text in tables.items():
            (tmp_path / f"{kind}.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        return import_instance(topology, **{kind: tmp_path / f"{kind}.csv" for kind in tables}, **options).instance

    return run


def workbook(path, change=None):
    book = openpyxl.Workbook()
    for kind, text in TABLES.items():
        sheet = book.create_sheet(kind.title())
        for row in csv.reader(io.StringIO(text)):
            sheet.append([float(c) if c != "010" and c.replace(".", "").isdigit() else c or None for c in row])
    if change:
        change(book["Requests"])
    book.save(path)
    return path


@pytest.mark.parametrize("way", WAYS_OF_SAVING)
def test_tables_as_people_save_them(imported, way):
    assert imported({kind: WAYS_OF_SAVING[way](text) for kind, text in TABLES.items()}) == EXPECTED


@pytest.mark.parametrize(
    ("kind", "old", "new", "message"),
    [
        ("requests", "1200", "-5", r"requests.csv, row 2, column D \('rate'\): must be above 0"),
        ("requests", "1200", "many", r"row 2, column D \('rate'\): must be a number"),
        ("requests", "1200", "5 MB/s", r"row 2, column D .*unit 'MB/s'"),
        ("requests", "60.5", "60,5", r"row 2, column G: has a value but no heading"),
        ("requests", "r2,Köln", "r2,Koln", r"row 3, column B \('source'\): .*did you mean 'Köln'"),
        ("requests", "r2", "r1", r"row 3, column A \('id'\): 'r1' is in row 2 too"),
        ("requests", "nat > ids | nat", '"nat, ids"', r"row 2, column E \('chain'\): .*joined by `>`"),
        ("requests", "nat > ids", "nat > > ids", r"row 2, column E \('chain'\): a VNF is missing"),
        ("requests", "nat > ids", '"nat > ids', r"requests.csv: row 2: .*quotation marks"),
        ("requests", "max_delay", "max_dealy", r"row 1, column F .*did you mean 'max_delay'"),
        ("requests", "max_delay", "SLA", r"row 1, column F \('SLA'\): unknown column"),
        ("requests", "max_delay", "Rate", r"row 1, column F \('Rate'\): gives rate again"),
        ("requests", "max_delay", "arrival", r"row 3, column F \('arrival'\): is empty"),
        ("links", "Köln,010", "Köln,10", r"links.csv, row 3, column B \('target'\): unknown node '10'"),
        ("links", "source,target,delay,bandwidth\n", "", "links.csv: has no header row"),
        ("nodes", "nat|ids", "nat|dpi", r"nodes.csv, row 3, column C \('hosts'\): unknown VNF 'dpi'"),
        ("nodes", "010,,,", "010,,,\nExported 3 May", r"row 5, column A .*no link and no value"),
        ("nodes", "010,,,", "010,,,\nTotal,96", r"row 5, column A .*looks like a total"),
        ("vnfs", "no", "no" + "," * 1000 + "x", "row 2: has more than the 1,000 columns"),
        ("vnfs", "TRUE", "maybe", r"vnfs.csv, row 3, column D .*yes or no"),
        ("running", "NA", "EU", r"running.csv, row 2, column A .*unknown node 'EU'"),
    ],
)
def test_complaints_name_file_row_and_column(imported, kind, old, new, message):
    with pytest.raises(InputError, match=message):
        imported(TABLES | {kind: TABLES[kind].replace(old, new)})


@pytest.mark.parametrize("text", ["source;target;bandwidth\na;b;1.200\n", 'source,target,bandwidth\na,b,"1,200"\n'])
def test_an_ambiguous_number_needs_its_decimal_mark(imported, text):
    with pytest.raises(InputError, match=r"links.csv, row 2, column C \('bandwidth'\): .* may be (1.2 or|1200 or)"):
        imported({"links": text})
    assert {imported({"links": text}, decimal=mark).network.links[0].bandwidth for mark in ".,"} == {1.2, 1200}


def test_another_encoding_is_named_not_guessed(imported):
    tables = {kind: text.encode("cp1252") for kind, text in TABLES.items()}
    with pytest.raises(InputError, match="line 3 is not UTF-8"):
        imported(tables)
    assert imported(tables, encoding="cp1252") == EXPECTED


def test_links_alone_imply_their_nodes(imported):
    network = imported({"links": "from,to,km,bw\na,b,400,10\nb,a,400,10\na,c,,5\na,c,,5\n"}).network
    assert network == Network([Node(name, 64) for name in "abc"], [Link("a", "b", 2, 10), Link("a", "c", 2, 10)])
    with pytest.raises(InputError, match="'A' may or may not be 'a'"):
        imported({"links": "from,to\na,b\nA,c\n"})


def test_tables_lie_over_a_topology(imported):
    tables = {"nodes": "id,cpu\nChicago,8\n", "links": "source,target,bandwidth\nChicago,New York,99\n"}
    network = imported(tables, "abilene").network
    assert {node.id: node.cpu for node in network.nodes if node.cpu} == {"Chicago": 8}
    assert (len(network.links), network.links[0].bandwidth) == (14, 99)
    assert network.links[0].delay == pytest.approx(1146.16 / 200)
    with pytest.raises(InputError, match="did you mean 'Chicago'"):
        imported({"nodes": "id,cpu\nChicgo,8\n"}, "abilene")


def test_a_workbook_and_a_folder_give_the_same(imported, tmp_path):
    imported(TABLES)
    for source in tmp_path, workbook(tmp_path / "plan.xlsx"):
        assert replace(import_instance(source).instance, name="instance") == EXPECTED


def test_a_merged_cell_holds_for_all_its_rows(tmp_path):
    file = workbook(tmp_path / "a.xlsx", lambda sheet: sheet.merge_cells("F2:F3"))
    assert [request.max_delay for request in import_instance(file).instance.requests] == [60.5, 60.5]


@pytest.mark.parametrize(("value", "message"), [("=2*30", "never calculated"), (datetime.date(2030, 5, 1), "the date")])
def test_cells_that_a_workbook_spoils(tmp_path, value, message):
    file = workbook(tmp_path / "a.xlsx", lambda sheet: sheet.cell(2, 6, value))
    with pytest.raises(InputError, match=rf"sheet 'Requests', row 2, column F \('max_delay'\): .*{message}"):
        import_instance(file)


@pytest.mark.parametrize(
    ("part", "message"),
    [(b" " * 2**24, "unpacks to more"), (b'<!DOCTYPE a [<!ENTITY e "ha">]><a/>', "entity")],
    ids=len,
)
def test_workbook_bombs(tmp_path, part, message):
    with zipfile.ZipFile(workbook(tmp_path / "a.xlsx"), "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/extra.xml", part)
    with pytest.raises(InputError, match=message):
        import_instance(tmp_path / "a.xlsx")


def test_numbers_read_back_in_every_locale():
    draw = random.Random(0)
    for _ in range(500):
        value = round(draw.uniform(-1, 1) * 10 ** draw.randint(0, 8), decimals := draw.randint(0, 4))
        thousands, mark = draw.choice([("", "."), (",", "."), ("'", "."), ("", ","), (".", ","), (" ", ",")])
        text = f"{value:,.{decimals}f}".translate({ord(","): thousands, ord("."): mark})
        assert parse_number(text, mark, {}, Decimal(1)) == value
        try:
            assert parse_number(text, None, {}, Decimal(1)) == value
        except InputError as error:
            assert "may be" in str(error)


def test_chains():
    assert parse_chain("a->b || c → (d|e|f):2 > (g)") == (
        "a",
        {"parallel": ["b", "c"], "branches": None},
        {"parallel": ["d", "e", "f"], "branches": 2},
        {"parallel": ["g"], "branches": None},
    )


def test_the_command_writes_an_instance_and_a_summary(cli, tmp_path):
    book, output = workbook(tmp_path / "a.xlsx"), tmp_path / "instance.yaml"
    outcome = cli("import", book, "-o", output, "--set", "energy=0.5", "--set", "paths=2", "--objective", "profit")
    assert "3 nodes, 2 links, 2 VNFs, 2 requests" in outcome.out
    assert "1 link without bandwidth: unlimited (--bandwidth)" in outcome.out
    changes = {"objective": "profit", "prices": nfvopt.Prices(energy=0.5), "parallel": nfvopt.Parallel(paths=2)}
    assert nfvopt.load(output) == replace(EXPECTED, **changes)


def test_the_commands_never_overwrite_their_input(cli, tmp_path):
    (file := tmp_path / "a.json").write_text(text := '{"nodes": [{"id": 1}], "links": []}')
    assert cli("import", file, "-o", file).status == 2
    assert cli("generate", "sharing", "--topology", file, "--requests", 1, "-o", file).status == 2
    assert file.read_text() == text


def test_every_unknown_heading_is_named_at_once(tmp_path):
    (tmp_path / "nodes.csv").write_text("id,vCPU,racks,floor\na,4,1,2\nb,4,1,2\n")
    (tmp_path / "links.csv").write_text("source,target,delay,speed\na,b,1,5\n")
    with pytest.raises(nfvopt.InputError) as caught:
        nfvopt.import_instance(tmp_path)
    assert re.findall(r"\('(\w+)'\): unknown column", str(caught.value)) == ["speed", "racks", "floor"]
