"""Specs that are renamed, moved, or share a folder; and the last release's records."""

import json
import shutil
from pathlib import Path

import pytest

from confc.write import record
from tests.harness import ROOT, build, confc, write_spec
from tests.recall.support import FAULTY, RECORD, edit, said, tree

RELEASE = ROOT / "tests/data/release"  # two specs, and what the release of format 1 built of them


def owners(folder="generated"):
    return list(json.loads(Path(folder, record.NAME).read_bytes())["specs"])


def service(folder, name, target="t"):
    text = f'name = "{name}"\n[models.net]\npath = "../tiny.onnx"\n'
    return write_spec(Path(folder), f'{text}[targets.{target}]\nruntime = "onnxruntime@1.32"\n')


@pytest.mark.parametrize("with_model", [True, False])
@pytest.mark.parametrize(
    ("spec", "path", "folder"),
    [
        ("deploy.toml", "net", "generated"),
        ("specs/confc.toml", "../net", "generated"),
        ("confc.toml", "net", "src/deep/out"),
    ],
)
def test_a_renamed_or_moved_spec_keeps_its_files_and_facts(project, spec, path, folder, with_model):
    build(project, FAULTY + '[targets.dropped]\nextends = "t"\n')
    Path("confc.toml").unlink()
    for parent in Path(spec).parent, Path(folder).parent:
        parent.mkdir(parents=True, exist_ok=True)
    Path("generated").rename(folder)
    Path(spec).write_text(FAULTY.replace('"net"', f'"{path}"') + "threads = 3\n")
    if not with_model:
        shutil.rmtree("net")
    assert "dropped/deployment.py is no longer" in said("build", spec, "-o", folder, "--check")[1]
    assert said("build", spec, "-o", folder)[0] == 0
    assert not Path(folder, "dropped").exists()
    assert "delete_pass" in Path(folder, "t/deployment.py").read_text()
    assert [Path(folder, owner).resolve() for owner in owners(folder)] == [Path(spec).resolve()]


@pytest.mark.parametrize(("name", "target"), [("b", "t"), ("a", "u")])
def test_two_services_share_a_folder(project, name, target):
    first, second = service("a", "a"), service("b", name, target)
    confc("build", first, "-o", "gen")
    assert said("build", second, "-o", "gen") == (0, "")
    assert said("build", first, "-o", "gen", "--check") == (0, "")
    assert owners("gen") == ["../a/confc.toml", "../b/confc.toml"]


def test_a_service_that_would_replace_anothers_file_is_told_whose_it_is(project):
    first, second = service("a", "same"), service("b", "same")
    confc("build", first, "-o", "gen")
    edit(second, "[targets.t]", "[targets.t]\nthreads = 2")
    status, text = said("build", second, "-o", "gen")
    assert status == 1 and f"belongs to {first}" in text and "--force" not in text
    first.unlink()
    assert said("build", second, "-o", "gen")[0] == 0


def test_a_service_that_this_checkout_lacks_keeps_its_files(project):
    first, second = service("a", "a"), service("b", "b")
    confc("build", first, "-o", "gen")
    shutil.rmtree("a")
    status, text = said("build", second, "-o", "gen", "--strict")
    assert status == 0 and f"{first} is gone" in text and Path("gen/t/a.py").exists()
    for file in Path("gen/t").glob("a.*"):
        file.unlink()
    assert said("build", second, "-o", "gen") == (0, "")
    assert owners("gen") == ["../b/confc.toml"]


def test_it_does_not_lend_its_facts_either(project):
    build(project, 'name = "a"\n' + FAULTY)
    shutil.rmtree("net")
    Path("confc.toml").unlink()
    Path("b.toml").write_text('name = "b"\n' + FAULTY)
    assert "warning[model-not-found]" in said("build", "b.toml")[1]


@pytest.fixture
def released(project):
    shutil.copytree(RELEASE, project, dirs_exist_ok=True)


def test_a_record_of_the_last_release_opens_whole(released):
    stored = json.loads(Path(RECORD).read_bytes())
    assert stored["version"] == 1
    assert {o: e.files for o, e in record.load(Path("generated")).specs.items()} == stored["specs"]
    assert "an earlier release built this folder" in said("build", "--check")[1]
    edit(Path("confc.toml"), "[targets.b]", "[targets.c]")
    assert said("build") == (0, "")
    assert not Path("generated/b").exists() and Path("generated/a/two.env").exists()
    assert owners() == ["../confc.toml", "other.toml"]
    edit(Path("other.toml"), "[targets.a]", "[targets.d]")
    assert said("build", "other.toml") == (0, "")
    assert not Path("generated/a/two.env").exists()
    assert owners() == ["../confc.toml", "../other.toml"]


def test_an_edit_is_still_known_from_it(released):
    Path("generated/a/one.py").write_text("mine")
    assert "it was edited" in said("build")[1]


def test_its_spec_may_have_been_renamed_and_its_folder_be_elsewhere(released):
    Path("confc.toml").rename("deploy.toml")
    Path("src").mkdir()
    Path("generated").rename("src/out")
    assert said("build", "deploy.toml", "-o", "src/out") == (0, "")
    assert owners("src/out") == ["../../deploy.toml", "other.toml"]


def test_another_services_spec_of_the_same_file_name_does_not_inherit_it(released):
    before = tree(Path("generated/a"))
    assert said("build", service("b", "b"), "-o", "generated") == (0, "")
    assert tree(Path("generated/a")) == before


def test_it_has_no_facts_so_a_build_without_the_model_warns(released):
    Path("tiny.onnx").unlink()
    edit(Path("confc.toml"), "[defaults]", '[defaults]\nallow = ["model-not-found"]')
    status, text = said("build", "--strict")
    assert status == 1 and "warning[record]" in text
    assert said("build", "--target", "b")[0] == 0
    assert "warning[record]" in said("build", "--target", "a")[1]
    assert said("build")[0] == said("build", "--strict")[0] == 0
