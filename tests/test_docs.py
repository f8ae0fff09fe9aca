"""The docs as a user reads them. test_guides.py follows their steps."""

import re
import shutil

import pytest
import tomli

import confc as library
from tests.harness import MODELS, ROOT, confc, graphs, write_spec
from tests.harness.pages import DOCS, README, blocks
from tools import reference

PAGES = [README, *sorted(DOCS.rglob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@each_page
def test_generated_tables_are_current_and_links_lead_somewhere(page):
    text = page.read_text("utf-8")
    assert reference.refreshed(text) == text, "run: python -m tools.reference"
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


@each_page
def test_the_specs_in_the_docs_compile(tmp_path, page):
    tensor = "float[batch_size, sequence_length]"
    graph = graphs.parse(f"({tensor} x) => ({tensor} y) {{ y = Neg (x) }}")
    (tmp_path / "minilm.onnx").write_bytes(graph.SerializeToString())
    for text in blocks(page, "toml"):
        data = tomli.loads(text)
        if {"models", "targets"} <= data.keys() and not {"templates", "include"} & data.keys():
            result = library.compile_spec(write_spec(tmp_path, text))
            assert result.ok, result.diagnostics


def test_every_page_is_listed():
    readme = README.read_text("utf-8")
    assert [page for page in PAGES[1:] if f"({page.relative_to(ROOT)})" not in readme] == []


def test_every_fault_that_the_source_names_can_be_looked_up():
    sources = [*(ROOT / "confc").rglob("*.py"), *(ROOT / "confc").rglob("*.toml")]
    pattern = re.compile(r"known-fault/([a-z][\w-]*\w)(?![\w{-])")
    names = {name for path in sources for name in pattern.findall(path.read_text("utf-8"))}
    page = (DOCS / "reference/diagnostics.md").read_text("utf-8")
    assert "denormals" in names
    assert {name for name in names if f"`{name}`" not in page} == set()


def test_the_readme_shows_what_confc_does(tmp_path, monkeypatch):
    [spec], [mistake] = blocks(README, "toml"), blocks(README, "console")
    shutil.copy(MODELS / "tiny.onnx", tmp_path / "det.onnx")
    shutil.copytree(MODELS / "tiny-pdmodel", tmp_path / "det")
    monkeypatch.chdir(tmp_path)
    result = library.compile_spec(write_spec(tmp_path, spec))
    assert [one for one in result.diagnostics if one.severity != "note"] == []
    names = "ocr.py", "ocr.hpp", "ocr.env", "ocr.sh"
    assert set(result.files) == {f"{t}/{name}" for t in ("server", "t4") for name in names}
    write_spec(tmp_path, spec.replace('device = "gpu"\n', ""))
    assert "$ confc check\n" + confc("check").stderr == mistake
