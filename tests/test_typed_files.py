"""Recipes and study files, as people type and save them."""

import pytest

import nfvopt
from nfvopt.learned.training.recipe import load_recipe
from nfvopt.studies.study_file import read_study

RECIPE = """solver: pg-cnn
epochs: 1
instances:
  - {family: sharing, topologies: [%s], requests: 3, count: 1, parameters: {%s}}
"""


def written(path, text):
    """As Notepad does."""
    path.write_text(text, encoding="utf-8-sig", newline="\r\n")
    return path


@pytest.mark.parametrize("name", ["seed", "requests", "topology", "family"])
def test_a_recipes_own_field_among_its_parameters_is_named(name, tmp_path):
    recipe = load_recipe(written(tmp_path / "r.yaml", RECIPE % ("random-5", f"{name}: 3")))
    with pytest.raises(nfvopt.InputError, match=rf"instances\[0\]: .* no parameter '{name}'"):
        recipe.generate()


def test_a_recipe_finds_a_network_beside_it(tmp_path):
    written(tmp_path / "links.csv", "source,target,delay\na,b,1\nb,c,2\n")
    (instance,) = load_recipe(written(tmp_path / "r.yaml", RECIPE % ("links.csv", ""))).generate()
    assert [node.id for node in instance.network.nodes] == ["a", "b", "c"]


def test_a_study_takes_patterns_of_library_names(tmp_path):
    _, cases = read_study(written(tmp_path / "s.toml", 'instances = ["abilene-?", "bics-30-chain[13]"]'), quick=False)
    assert [case.name for case in cases] == ["abilene-5", "bics-30-chain1", "bics-30-chain3"]


def test_files_go_before_the_library(tmp_path):
    nfvopt.save(nfvopt.generate("sharing", "random-5", 2), tmp_path / "abilene-mine.json")
    _, (case,) = read_study(written(tmp_path / "s.toml", 'instances = ["abilene-*"]'), quick=False)
    assert len(case.instance.requests) == 2


def test_single_brackets_around_generate_get_the_remedy(tmp_path):
    with pytest.raises(nfvopt.InputError, match=r"write \[\[generate\]\]"):
        read_study(written(tmp_path / "s.toml", '[generate]\nfamily = "sharing"'), quick=False)
