"""Machines and shells that misbehave. Hard instances are in tests/solvers/test_common.py."""

import json
import os
import pickle
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

import nfvopt
from tests.support import examples

PACKING = examples.FOLDER / "packing.json"
NFVOPT = [sys.executable, "-m", "nfvopt"]
ROOT = str(Path(nfvopt.__file__).parents[1])

# A limit on the size of files fails a write part of the way through, as a full disk does.
ON_A_FULL_DISK = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))\n"
TINY_KERNEL = """
from nfvopt.engine.compiled import kernel

@kernel
def doubled(number):
    return 2 * number
"""
USE_KERNEL = "from tiny import doubled; print(doubled({}), 'compiled' if doubled.stats.cache_misses else 'loaded')"


def start(code, folder, cache):
    environment = os.environ | {"NFVOPT_CACHE": str(cache), "PYTHONPATH": ROOT, "PYTHONDONTWRITEBYTECODE": "1"}
    return subprocess.Popen([sys.executable, "-c", code], cwd=folder, env=environment, stdout=subprocess.PIPE)


def printed(process):
    output = process.communicate()[0]
    assert process.returncode == 0
    return output.decode().strip()


@pytest.fixture
def source(tmp_path):
    (tmp_path / "source").mkdir()
    (tmp_path / "source" / "tiny.py").write_text(TINY_KERNEL)
    return tmp_path / "source"


@pytest.mark.parametrize(
    "command",
    [["solve", PACKING, "--solver", "myopic"], ["generate", "sharing", "--topology", "usnet", "--requests", "3"]],
)
def test_a_full_disk_leaves_an_existing_output_as_it_was(cli, tmp_path, command):
    resource = pytest.importorskip("resource")
    output = tmp_path / "out.json"
    assert cli(*command, "-o", output).status == 0
    before, limits = output.read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        outcome = cli(*command, "-o", output)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert outcome.status == 2
    assert "cannot write" in outcome.err
    assert output.read_bytes() == before
    assert list(tmp_path.iterdir()) == [output]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize("option", [[], ["--json"]])
def test_output_redirected_to_a_full_disk_gets_one_message(option):
    with Path("/dev/full").open("wb") as full:
        done = subprocess.run([*NFVOPT, "list", *option], stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (2, "error: No space left on device\n")


def test_compiling_needs_no_place_to_write(source, tmp_path):
    (tmp_path / "file").touch()  # nothing can be made under it, even by root
    assert printed(start(USE_KERNEL.format(21), source, tmp_path / "file" / "cache")) == "42 compiled"
    assert [file.name for file in source.iterdir()] == ["tiny.py"]


def test_a_full_or_damaged_cache_is_passed_over(source, tmp_path):
    cache = tmp_path / "cache"
    assert printed(start(ON_A_FULL_DISK + USE_KERNEL.format(21), source, cache)) == "42 compiled"
    assert not list(cache.glob("*/*"))
    assert printed(start(USE_KERNEL.format(21), source, cache)) == "42 compiled"
    (kept,) = cache.glob("*/*")
    kept.write_bytes(kept.read_bytes()[:500])
    assert printed(start(USE_KERNEL.format(21), source, cache)) == "42 compiled"


def test_processes_compile_at_once_and_any_copy_of_the_source_finds_their_code(source, tmp_path):
    cache, both = tmp_path / "cache", USE_KERNEL.format(21) + "\n" + USE_KERNEL.format(0.25)
    rivals = [start(USE_KERNEL.format(number), source, cache) for number in (21, 21, 0.25)]
    assert [printed(rival).split()[0] for rival in rivals] == ["42", "42", "0.5"]
    copy = shutil.copytree(source, tmp_path / "copy", copy_function=shutil.copy)
    assert printed(start(both, copy, cache)).split() == ["42", "loaded", "0.5", "loaded"]
    (copy / "tiny.py").write_text(TINY_KERNEL.replace("2 *", "3 *"))
    assert printed(start(USE_KERNEL.format(21), copy, cache)) == "63 compiled"


@pytest.mark.parametrize("unbuffered", ["", "1"])
@pytest.mark.parametrize("command", [["list"], ["check", PACKING, examples.FOLDER / "packing.solution.json", "--json"]])
def test_a_closed_pipe_ends_the_program_quietly(command, unbuffered):
    reader, writer = os.pipe()
    os.close(reader)
    environment = os.environ | {"PYTHONUNBUFFERED": unbuffered}
    done = subprocess.run([*NFVOPT, *command], stdout=writer, stderr=subprocess.PIPE, env=environment)
    os.close(writer)
    assert done.stderr == b""


def test_a_terminal_that_cannot_show_an_id_spells_it_out_and_files_stay_utf8(tmp_path):
    (tmp_path / "in.json").write_text(PACKING.read_text().replace('"A"', '"Köln 東"'), encoding="utf-8")
    command = [*NFVOPT, "solve", tmp_path / "in.json", "--solver", "myopic", "-o", tmp_path / "out.json"]
    done = subprocess.run(command, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "latin-1"}, check=True)
    assert b"K\xf6ln \\u6771" in done.stdout
    assert json.loads((tmp_path / "out.json").read_bytes())["metrics"]["nodes"][0]["node"] == "Köln 東"


@pytest.mark.parametrize("solver", ["myopic", "lns", "colgen", "milp", "cpsat", "auto"])
def test_a_warm_start_may_number_its_replicas_as_it_likes(solver):
    def huge(step):
        return replace(step, replica=2**64 * (1 + step.replica)) if step.vnf else step

    instance = examples.instance("packing")
    instance = replace(instance, requests=(*instance.requests, replace(instance.requests[0], id="big", rate=1e9)))
    placements = examples.solution("packing").placements
    start = nfvopt.Solution(tuple(replace(p, steps=tuple(map(huge, p.steps))) for p in placements))
    result = nfvopt.get_solver(solver).solve(instance, warm_start=start, time_limit=0.2)
    assert result.metrics.objective == 30
    assert [rejection.request for rejection in result.rejected] == ["big"]


def test_a_result_explains_its_rejections_after_being_sent_to_another_process():
    result = nfvopt.get_solver("myopic").solve(nfvopt.load("abilene-30"))
    assert pickle.loads(pickle.dumps(result)).rejected == result.rejected != ()
