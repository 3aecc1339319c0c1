"""Runs the manual's examples, each page in order in an empty folder.

A block with `title="name"` is written to that file, `python` blocks are executed, and so are the
`nfvopt` lines of `sh` blocks. Commands too long for a test stand in `bash` blocks. An `output` block
has lines that the `sh` block before it prints, in order and spacing aside, with `...` for those left out.
"""

import re
import shlex
import sys
from pathlib import Path

import pytest

from nfvopt import solver_names

ROOT = Path(__file__).resolve().parents[1]
FOLDERS = ("docs", "solvers", "formulations", "learned", "instances")
PAGES = [ROOT / "README.md", *sorted(page for folder in FOLDERS for page in (ROOT / folder).rglob("*.md"))]
BLOCK = re.compile(r'^```(\w+)(?: title="(.+?)")?\n(.*?)^```$', re.MULTILINE | re.DOTALL)


def lines(text):
    return [" ".join(line.split()) for line in text.splitlines()]


def prose(page):
    return BLOCK.sub("", page.read_text())


def links(page):
    """The file and the heading that each link within the project leads to."""
    found = re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", prose(page))
    return [((page.parent / file).resolve() if file else page, heading) for file, heading in found]


def headings(page):
    titles = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}


def name(page):
    return str(page.relative_to(ROOT))


@pytest.mark.parametrize("page", [p for p in PAGES if re.search(r"^```(python|sh)\b", p.read_text(), re.M)], ids=name)
def test_examples_run(page, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    namespace, printed = {}, []
    for language, title, code in BLOCK.findall(page.read_text()):
        if title:
            Path(title).write_text(code)
        elif language == "python":
            exec(compile(code, name(page), "exec"), namespace)
        elif language == "sh":
            printed = []
            for line in code.replace("\\\n", "").splitlines():
                if line.startswith("nfvopt "):
                    outcome = cli(*shlex.split(line, comments=True)[1:])
                    assert outcome.status == 0, f"{line}\n{outcome.err}"
                    printed += lines(outcome.out)
        elif language == "output":
            remaining = iter(printed)
            assert [line for line in lines(code) if line != "..." and line not in remaining] == [], printed


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_lead_to_files_and_headings(page):
    for file, heading in links(page):
        assert file.exists()
        assert not heading or heading in headings(file), f"{name(file)}#{heading}"


def test_every_page_is_linked():
    linked = {file for page in PAGES for file, _ in links(page) if file != page}
    assert [name(page) for page in PAGES[1:] if page not in linked] == []


def test_every_command_and_solver_is_introduced():
    commands = [module.stem.strip("_") for module in (ROOT / "nfvopt/cli/commands").glob("[a-z]*.py")]
    for page, words in (("quick-start.md", commands), ("solvers.md", solver_names())):
        assert [word for word in words if f"`{word}`" not in prose(ROOT / "docs" / page)] == []
