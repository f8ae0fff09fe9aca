"""Two branches that both rebuilt, merged by real git."""

import re
import shutil
from pathlib import Path

import pytest

from tests.harness import MODELS, confc, run, unavailable, write_spec
from tests.recall.support import RECORD, edit, said, tree

SPEC = """\
[defaults]
runtime = "onnxruntime@1.32"
threads = 1
# defaults

[models.cls]
path = "tiny.onnx"

[models.det]
path = "tiny.onnx"
# det

[models.rec]
path = "tiny.onnx"
# rec

[targets.a]
# a

[targets.b]
# b
"""
LOADER = Path("generated/a/deployment.py")


def git(*args, check=True):
    env = {"GIT_CONFIG_GLOBAL": "/dev/null", "GIT_CONFIG_NOSYSTEM": "1"}
    who = ["-c", "user.name=a", "-c", "user.email=a@example.com"]
    return run(["git", *who, *args], cwd=Path.cwd(), env=env, check=check)


def commit():
    git("add", "-A")
    git("commit", "-m", "change")


@pytest.fixture(params=["", "core.autocrlf true", "merge.conflictStyle diff3"])
def repository(project, request):
    if not shutil.which("git"):
        unavailable("git is not installed")
    write_spec(project, SPEC)
    git("init", "-b", "ours")
    if request.param:
        git("config", *request.param.split())
    confc("build")
    commit()


def merge(ours, theirs, *options, afterwards=lambda: None):
    """Each side puts a line in the place of a comment, and rebuilds. Gives the conflicts."""
    git("branch", "theirs")
    for branch, (comment, line) in {"theirs": theirs, "ours": ours}.items():
        git("checkout", branch)
        edit(Path("confc.toml"), f"# {comment}", line)
        assert said("build")[0] == 0
        if branch == "theirs":
            afterwards()
        commit()
    git("merge", "theirs", *options, check=False)
    conflicts = git("diff", "--name-only", "--diff-filter=U").stdout.split()
    if "confc.toml" in conflicts:
        git("checkout", "--theirs", "confc.toml")
    return conflicts


def assert_a_build_mends_it():
    assert said("build") == (0, "")
    assert said("build", "--check") == (0, "")
    confc("build", "-o", "fresh")
    mended = tree(Path("generated"))
    mended[".confc-record.json"] = mended[".confc-record.json"].replace(b"\r\n", b"\n")
    assert mended == tree(Path("fresh"))


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (("a", "threads = 2"), ("b", "env.B = 3")),
        (("a", 'emit = ["env", "python", "cpp", "sh"]'), ("b", "[targets.c]")),
    ],
)
def test_changes_to_different_targets_merge_cleanly(repository, ours, theirs):
    assert merge(ours, theirs) == []
    assert said("build", "--check") == (0, "")


@pytest.mark.parametrize("with_model", [True, False])
@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (("det", "threads = 2"), ("rec", "threads = 3")),
        (("det", "threads = 2"), ("det", "threads = 3")),
        (("a", "env.A = 1"), ("defaults", "env.B = 2")),
        (("det", '[models.x]\npath = "tiny.onnx"'), ("rec", '[models.y]\npath = "tiny.onnx"')),
        (("b", "[targets.c]\nthreads = 2"), ("b", "[targets.c]\nthreads = 3")),
    ],
)
def test_a_plain_build_ends_the_conflicts(repository, ours, theirs, with_model):
    assert RECORD in merge(ours, theirs)
    if not with_model:
        Path("tiny.onnx").unlink()
        assert said("build")[0] == 0
        shutil.copy(MODELS / "tiny.onnx", ".")
    else:
        assert said("build", "--check")[0] == 1
    assert_a_build_mends_it()


@pytest.mark.parametrize("options", [[], ["-X", "ours"]])
def test_a_blend_that_no_digest_vouches_for_is_put_down_to_the_merge(repository, options):
    # Either branch still has a model with "auto", and so the code that counts CPUs.
    edit(Path("confc.toml"), "threads = 1\n", "")
    edit(Path("confc.toml"), "[models.cls]", "[models.cls]\nthreads = 1")
    confc("build")
    commit()
    merge(("det", "threads = 2"), ("rec", "threads = 3"), *options)
    status, text = said("build")
    assert status == 1 and "merge" in text and "--force" in text
    assert said("build", "--force")[0] == 0
    assert_a_build_mends_it()


def test_both_sides_of_the_record_were_kept(repository):
    merge(("det", "threads = 2"), ("det", "threads = 3"))
    Path(RECORD).write_bytes(re.sub(rb"(?m)^[<|=>]{7}.*\n", b"", Path(RECORD).read_bytes()))
    assert_a_build_mends_it()


def test_one_side_of_the_record_was_kept(repository):
    assert merge(("det", "threads = 2"), ("rec", "threads = 3"), "-X", "ours") == []
    status, text = said("build", "--check")
    assert status == 0 and "is behind" in text
    status, text = said("build", "--set", "models.det.threads=4")
    assert status == 1 and "git merged two builds" in text
    assert_a_build_mends_it()


@pytest.mark.parametrize("when", ["on a branch", "after the merge"])
def test_an_edit_outlives_a_merge(repository, when):
    def add():
        LOADER.write_bytes(LOADER.read_bytes() + b"# mine\n")

    sides = ("det", "threads = 2"), ("det", "threads = 3")
    merge(*sides, afterwards=add if when == "on a branch" else lambda: None)
    if when == "after the merge":
        add()
    status, text = said("build")
    assert status == 1 and "comes from a merge" in text and "# mine" in LOADER.read_text()
    assert "-# mine" in confc("build", "--check", "--diff").stdout.splitlines()
    assert said("build", "--force")[0] == 0
    assert_a_build_mends_it()


def test_an_edit_that_conflicts_with_a_rebuild_is_kept(repository):
    edit(Path("confc.toml"), "# det", "threads = 2")
    confc("build")
    commit()
    git("checkout", "-b", "theirs")
    edit(LOADER, "threads=2", "threads=77")
    commit()
    git("checkout", "ours")
    edit(Path("confc.toml"), "threads = 2", "threads = 3")
    confc("build")
    commit()
    assert git("merge", "theirs", check=False).returncode
    assert said("build")[0] == 1 and "threads=77" in LOADER.read_text()


def test_sides_that_read_different_models_leave_it_unknown(repository):
    git("branch", "theirs")
    for branch, model in ("theirs", "tiny-opset18.onnx"), ("ours", "onnx/twoout.onnx"):
        git("checkout", branch)
        shutil.copy(MODELS / model, "tiny.onnx")
        confc("build")
        commit()
    assert git("merge", "theirs", check=False).returncode
    Path("tiny.onnx").rename("kept.onnx")
    status, text = said("build")
    assert status == 1 and "sides of a merge" in text
    Path("kept.onnx").rename("tiny.onnx")
    assert_a_build_mends_it()
