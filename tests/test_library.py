import gzip
import json
import shutil
from dataclasses import replace

import pytest

import nfvopt
from nfvopt import Bound, InputError, InvalidSolutionError, Solution
from nfvopt.instances import catalogue, library, records
from nfvopt.instances.library import best_solution, known_best
from tests.support import examples

ENTRIES = catalogue.catalogue()


@pytest.fixture
def own_library(tmp_path, monkeypatch):
    """A library of the examples, with nothing recorded."""
    monkeypatch.setattr(catalogue, "FOLDER", tmp_path)
    catalogue.catalogue_file().write_text(catalogue.catalogue_text([]))
    for name in "packing", "timed-profit":
        records.add(replace(examples.instance(name), name=name), family="example", source="written", licence="MIT")
    return tmp_path


@pytest.mark.parametrize("name", ENTRIES)
def test_every_entry_holds(name):
    entry, instance = ENTRIES[name], nfvopt.load(name)
    assert entry.best and records.verify(entry) is None
    facts = instance.name, instance.objective, len(instance.network.nodes), len(instance.requests), instance.timed
    assert facts == (name, entry.objective, entry.nodes, entry.requests, entry.timed)


def test_the_library_is_wide_and_stores_nothing_twice():
    assert len({entry.content_hash for entry in ENTRIES.values()}) == len(ENTRIES) >= 60
    assert len({(entry.family, entry.timed) for entry in ENTRIES.values()}) == 6
    assert max(entry.nodes for entry in ENTRIES.values()) >= 500
    listed = {file for entry in ENTRIES.values() for file in (entry.instance_file, entry.solution_file)}
    assert set(catalogue.FOLDER.iterdir()) == listed | {catalogue.catalogue_file()}
    assert sum(file.stat().st_size for file in listed) < 3e6


def test_sndlibs_links_are_not_shipped_and_are_checked_on_loading(monkeypatch):
    for entry in ENTRIES.values():
        assert ("SNDlib" in entry.source) == bool(entry.links_from)
    stored = json.loads(gzip.decompress(ENTRIES["nsfnet-parallel"].instance_file.read_bytes()))
    assert {field for link in stored["network"]["links"] for field in link} == {"delay", "bandwidth"}
    changed = library.topohub_links("sndlib/nobel-us")[::-1]
    monkeypatch.setattr(library, "topohub_links", lambda key: changed)
    with pytest.raises(InputError, match="topohub has another sndlib/nobel-us"):
        nfvopt.load("nsfnet-parallel")


def test_the_best_is_found_by_content(tmp_path):
    instance = replace(nfvopt.load("abilene-20"), name="mine")
    nfvopt.save(instance, tmp_path / "mine.yaml")
    assert known_best(nfvopt.load(tmp_path / "mine.yaml")) == ENTRIES["abilene-20"]
    assert known_best(replace(instance, name="abilene-20", sharing=False)) is None


def test_an_instance_of_another_size_is_not_even_hashed(monkeypatch):
    monkeypatch.delattr(library, "content_hash")
    assert known_best(examples.instance("packing")) is None


def test_listing_reads_only_the_catalogue(cli, tmp_path, monkeypatch):
    shutil.copy(catalogue.catalogue_file(), tmp_path)
    monkeypatch.setattr(catalogue, "FOLDER", tmp_path)
    assert [line.split()[0] for line in cli("list").out.splitlines()[1:]] == list(ENTRIES)
    (listed,) = json.loads(cli("list", "abilene-3?", "--json").out)["instances"]
    assert (listed["name"], listed["licence"]) == ("abilene-30", "CC BY 4.0")
    assert "did you mean 'abilene-30'" in cli("list", "abilen-30").err


def test_records_only_improve(own_library):
    optimum, metrics = examples.solution("packing"), examples.metrics("packing")
    served, cost = metrics["served"], metrics["objective"]
    assert records.record("packing", Solution(()), "first", Bound(served + 1, 0)).best.served == 0
    assert records.record("packing", optimum, "second", Bound(served + 2, cost / 2)).gap == pytest.approx(0.5)
    assert records.record("packing", Solution(()), "third", Bound(served, 0)).best.bound == Bound(served, cost / 2)
    entry = records.record("packing", optimum, "fourth", Bound(served, cost))
    assert (entry.status, entry.best.solver, best_solution("packing")) == ("optimal", "second", optimum)
    assert catalogue.catalogue()["packing"] == entry


def test_a_bound_on_profit_tightens_downwards(own_library):
    profit = examples.metrics("timed-profit")["objective"]
    for limit in profit + 9, profit + 1, profit + 5:
        entry = records.record("timed-profit", examples.solution("timed-profit"), "any", Bound(9, limit))
    assert entry.best.bound.objective == profit + 1


def test_nothing_false_is_recorded(own_library):
    before = records.record("packing", examples.solution("packing"), "any")
    with pytest.raises(InvalidSolutionError, match="breaks a rule"):
        records.record("packing", examples.solution("revisit"), "any")
    with pytest.raises(InvalidSolutionError, match="no bound"):
        records.record("packing", Solution(()), "any", Bound(99, before.best.objective + 1))
    with pytest.raises(InputError, match="already"):
        records.add(replace(examples.instance("packing"), name="again"), family="", source="", licence="")
    assert catalogue.catalogue()["packing"] == before


def test_the_command_records_and_then_catches_tampering(cli, own_library):
    assert "before: nothing recorded" in cli("library", "timed-*", "--solver", "myopic", "--time-limit", 5).out
    assert cli("library", "packing", "--solution", examples.FOLDER / "packing.solution.json").status == 0
    assert cli("library")[:2] == (0, "2 of 2 verified, 0 proven optimal.\n")
    entries = catalogue.catalogue()
    entries["packing"].solution_file.write_bytes(gzip.compress(b'{"placements": []}'))
    shutil.copy(entries["packing"].instance_file, entries["timed-profit"].instance_file)
    outcome = cli("library")
    assert outcome.status == 1
    assert "packing: the best known solution serves 0" in outcome.out
    assert "timed-profit: the instance no longer has its content hash" in outcome.out


def test_worker_processes_solve_for_the_record(cli, tmp_path, monkeypatch):
    names = ["abilene-5", "bics-5"]
    for name in names:
        shutil.copy(ENTRIES[name].instance_file, tmp_path)
    monkeypatch.setattr(catalogue, "FOLDER", tmp_path)
    catalogue.catalogue_file().write_text(catalogue.catalogue_text(replace(ENTRIES[n], best=None) for n in names))
    assert cli("library", "--solver", "myopic", "--time-limit", 5, "--jobs", 2).status == 0
    assert all(entry.best.served and records.verify(entry) is None for entry in catalogue.catalogue().values())


def test_at_least_half_is_proven_optimal():
    assert 2 * sum(entry.status == "optimal" for entry in ENTRIES.values()) >= len(ENTRIES)
