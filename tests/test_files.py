import json
import re
from pathlib import Path

import jsonschema
import pytest

import nfvopt
from nfvopt.instances.files import instance_data
from nfvopt.model import limits

ROOT = Path(__file__).parents[1]
EXAMPLES = sorted(file for file in (ROOT / "tests/examples").glob("*.json") if ".solution" not in file.name)
JSON = """{
"network": {"nodes": [{"id": "a", "cpu": 4}, {"id": "b"}], "links": [{"source": "a", "target": "b", "delay": 1}]},
"vnfs": [{"id": "nat", "cpu": 1, "capacity": 100}],
"requests": [{"id": "r1", "source": "a", "target": "b", "rate": 10, "chain": ["nat"]}]
}"""
YAML = """network:
  nodes: [{id: NO, cpu: 1e3}, {id: 010}, {id: null}, {id: 1.50}]
  links: [{source: NO, target: 010, delay: 1}]
vnfs:
  - &small {id: on, cpu: 1, capacity: 100}
  - {<<: *small, id: 2024-01-01, dedicated: yes}
requests:
  - id: r1
    source: NO
    target: 010
    rate: 10
    chain: [on]
    max_delay:
"""


def saved(folder, name, content):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / name


def refusal(cli, file):
    outcome = cli("check", file, file)
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (2, "", 1)
    assert outcome.err.startswith(f"error: {file}: ")
    return outcome.err


@pytest.mark.parametrize("suffix", [".json", ".yaml"])  # JSON is YAML too
@pytest.mark.parametrize(
    ("old", "new", "place", "remedy"),
    [
        ('"rate": 10', '"rate": "fast"', "requests[0].rate (id 'r1')", "must be a number"),
        ('"rate": 10', '"rate": true', "requests[0].rate (id 'r1')", "must be a number"),
        ('["nat"]', '"nat"', "requests[0].chain (id 'r1')", "must be a list"),
        ('"rate": 10', '"rate": NaN', "requests[0].rate (id 'r1')", "must be a finite number"),
        ('"rate": 10', '"rate": 1e999', "requests[0].rate (id 'r1')", "must be a finite number"),
        ('"rate": 10', '"rate": -10', "requests[0].rate (id 'r1')", "must be above 0"),
        ('["nat"]', '["NAT"]', "requests[0] (id 'r1')", "did you mean 'nat'?"),
        ('"b", "delay"', '"c", "delay"', "network.links[0]", "use one of 'a', 'b'"),
        ('{"id": "b"}', '{"id": "a"}', "network.nodes[1]", "give each entry its own"),
        ('"capacity"', '"capacty"', "vnfs[0] (id 'nat')", "did you mean 'capacity'?"),
        ('"rate": 10, ', "", "requests[0] (id 'r1')", "'rate' is missing; add it"),
        ('"rate": 10', '"rate": 10, "rate": 20', "'rate' stands twice", "keep one"),
        ('"rate": 10', '"rate": 10,5', "line 4, column 68", "write"),
        ("100}]", "100]", "line 3, column 49", "fix the"),
        ('"vnfs"', '"format": "nfvopt/2", "vnfs"', "format", "must be 'nfvopt/1'"),
        ('["nat"]', json.dumps(["nat"] * (limits.MAX_CHAIN + 1)), "requests[0]", "at most 64"),
        ('["nat"]', json.dumps([{"parallel": ["nat"] * 13}]), "requests[0].chain[0].parallel", "more than the 12"),
        ('["nat"]', "[" * 5000 + "]" * 5000, "nest", "; "),
    ],
    ids=lambda text: text[:24],
)
def test_bad_input_gets_one_message_with_place_and_remedy(cli, tmp_path, suffix, old, new, place, remedy):
    message = refusal(cli, saved(tmp_path, "bad" + suffix, JSON.replace(old, new)))
    assert place in message
    assert remedy in message


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.json", "", "is empty"),
        ("a.json", JSON[:-1], "cut short"),
        ("a.json", "// note\n" + JSON, "no comments"),
        ("a.json", JSON.replace('"', "'"), "straight double quotes"),
        ("a.json", JSON.replace('"nat"]', '"nat",]'), "comma"),
        ("a.json", JSON.replace('"b"', '"ö"').encode("cp1252"), "save the file as UTF-8"),
        ("a.json", JSON.replace("10,", "1" * 5000 + ","), "thousands of digits"),
        ("a.json", "[]", "must be an object"),
        ("a.yaml", YAML.replace("r1", "ö").encode("cp1252"), "save the file as UTF-8"),
        ("a.yaml", YAML + "---\n" + YAML, "2 YAML documents"),
        ("a.yaml", YAML.replace("{id: 010}", "{id: Washington, DC}"), "'DC' has no value"),
        ("a.yaml", YAML.replace("*small", "*large"), "no &large"),
    ],
    ids=lambda text: repr(text)[:24],
)
def test_broken_files_name_the_cause(cli, tmp_path, name, content, cause):
    assert cause in refusal(cli, saved(tmp_path, name, content))


def test_a_missing_file(cli, tmp_path):
    assert "check the path" in refusal(cli, tmp_path / "absent.json")
    assert "did you mean 'abilene-30'" in cli("check", "abilene30", "plan.json").err


def test_a_huge_file_is_refused_unread(cli, tmp_path):
    with (tmp_path / "huge.json").open("wb") as file:
        file.truncate(limits.MAX_FILE_BYTES + 1)
    assert "larger than the 1,024 MiB" in refusal(cli, tmp_path / "huge.json")


def test_too_many_requests_are_refused_before_they_are_checked(cli, tmp_path):
    file = saved(tmp_path, "many.json", json.dumps({"requests": [0] * (limits.MAX_REQUESTS + 1)}))
    assert "more than the 2,000,000" in refusal(cli, file)


def test_an_alias_bomb_is_refused(cli, tmp_path):
    levels = [f"l{n}: &l{n} [{', '.join([f'*l{n - 1}'] * 9)}]" for n in range(1, 20)]
    assert "aliases expand" in refusal(cli, saved(tmp_path, "bomb.yaml", "\n".join(["l0: &l0 x", *levels])))


def test_yaml_tags_run_nothing(cli, tmp_path):
    text = f"network: !!python/object/apply:os.mkdir ['{tmp_path / 'made'}']"
    assert "must be an object" in refusal(cli, saved(tmp_path, "tag.yaml", text))
    assert not (tmp_path / "made").exists()


def test_yaml_keeps_ids_as_typed_and_reads_exponents(tmp_path):
    instance = nfvopt.load(saved(tmp_path, "typed.yaml", YAML))
    assert [node.id for node in instance.network.nodes] == ["NO", "010", "null", "1.50"]
    assert instance.network.nodes[0].cpu == 1000
    assert instance.vnfs == (nfvopt.Vnf("on", 1, 100), nfvopt.Vnf("2024-01-01", 1, 100, dedicated=True))
    assert (instance.name, instance.requests[0].max_delay) == ("typed", None)


@pytest.mark.parametrize(("name", "text"), [("a.json", JSON), ("a.yaml", YAML)], ids=["json", "yaml"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_as_windows_saves_them(tmp_path, name, text, encoding):
    clean = nfvopt.load(saved(tmp_path, name, text))
    assert nfvopt.load(saved(tmp_path, name, text.replace("\n", "\r\n").encode(encoding))) == clean


def test_an_id_typed_as_a_number_is_the_same_id(tmp_path):
    text = JSON.replace('"id": "b"', '"id": 7').replace('"b"', '"7"')
    assert nfvopt.load(saved(tmp_path, "a.json", text)).requests[0].target == "7"


@pytest.mark.parametrize("suffix", [".json", ".yaml"])
def test_round_trips(tmp_path, suffix):
    for file in *EXAMPLES, saved(tmp_path, "typed.yml", YAML):
        instance = nfvopt.load(file)
        nfvopt.save(instance, tmp_path / f"copy{suffix}")
        assert nfvopt.load(tmp_path / f"copy{suffix}") == instance


def test_a_bad_solution_file_names_the_place(cli, tmp_path):
    plan = saved(tmp_path, "plan.json", '{"placements": [{"request": "r1", "steps": [{"rout": ["a"]}]}]}')
    outcome = cli("check", saved(tmp_path, "a.json", JSON), plan)
    assert outcome.status == 2
    assert "plan.json: placements[0].steps[0]: unknown field 'rout'; did you mean 'route'?" in outcome.err


def test_the_published_schema_is_current_and_accepts_the_examples(cli):
    schema = json.loads((ROOT / "docs/instance.schema.json").read_text())
    assert schema == json.loads(cli("schema").out), "run: nfvopt schema > docs/instance.schema.json"
    validator = jsonschema.Draft202012Validator(schema)
    assert len(EXAMPLES) == 8
    for file in EXAMPLES:
        validator.validate(json.loads(file.read_text()))
        validator.validate(instance_data(nfvopt.load(file)))
    assert not validator.is_valid(json.loads(JSON.replace('"rate": 10', '"rate": -1')))
    assert not validator.is_valid(json.loads(JSON.replace('"cpu": 4', '"cpus": 4')))


def test_the_manual_states_every_limit():
    page = (ROOT / "docs/limits.md").read_text()
    stated = [int(figure.replace(",", "")) for figure in re.findall(r"\| ([\d,]+) \|$", page, re.MULTILINE)]
    actual = [value >> 20 if "BYTES" in name else value for name, value in vars(limits).items() if "MAX_" in name]
    assert stated == actual
