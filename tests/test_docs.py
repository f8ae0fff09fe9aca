"""The docs as a user reads them."""

import re
import shutil
import textwrap

import pytest
import tomli

import confc as library
from confc.cli.parser import COMMANDS
from tests.harness import MODELS, ROOT, confc, graphs, write_spec
from tools import reference

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    pattern = rf"^ *```{language}\n(.*?)^ *```"
    return [textwrap.dedent(b) for b in re.findall(pattern, page.read_text("utf-8"), re.M | re.S)]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_generated_tables_are_current_and_links_lead_somewhere(page):
    text = page.read_text("utf-8")
    assert reference.refreshed(text) == text, "run: python tools/reference.py"
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_specs_in_the_docs_compile(tmp_path, page):
    if page.name == "serving.md":  # a repository can't be built without the model's signature
        graph = graphs.parse("(float[batch_size] x) => (float[batch_size] y) { y = Neg (x) }")
        (tmp_path / "minilm.onnx").write_bytes(graph.SerializeToString())
    for text in blocks(page, "toml"):
        data = tomli.loads(text)
        if {"models", "targets"} <= data.keys() and "templates" not in data:
            result = library.compile_spec(write_spec(tmp_path, text))
            assert result.ok, result.diagnostics


def test_every_command_and_page_is_listed():
    commands = (ROOT / "docs/commands.md").read_text("utf-8")
    assert all(re.search(rf"`(confc )?{name}\b", commands) for name in COMMANDS)
    readme = PAGES[0].read_text("utf-8")
    assert all(f"(docs/{page.name})" in readme for page in PAGES[1:])


def test_the_readme_shows_what_confc_does(tmp_path, monkeypatch):
    [spec], [mistake] = blocks(PAGES[0], "toml"), blocks(PAGES[0], "console")
    shutil.copy(MODELS / "tiny.onnx", tmp_path / "det.onnx")
    shutil.copytree(MODELS / "tiny-pdmodel", tmp_path / "det")
    monkeypatch.chdir(tmp_path)
    result = library.compile_spec(write_spec(tmp_path, spec))
    assert [one for one in result.diagnostics if one.severity != "note"] == []
    excerpts = [text for language in ("python", "cpp") for text in blocks(PAGES[0], language)]
    quoted = [re.match(r"(?:#|//) generated/(\S+)\n(.*)", text, re.S) for text in excerpts]
    assert any(quoted)
    for path, excerpt in (found.groups() for found in quoted if found):
        lines = [line.strip() for line in result.files[path].decode().splitlines()]
        assert "\n".join(map(str.strip, excerpt.splitlines())) in "\n".join(lines)
    write_spec(tmp_path, spec.replace('device = "gpu"\n', ""))
    assert "$ confc check\n" + confc("check").stderr == mistake
