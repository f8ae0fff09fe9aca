"""Several specs at once, diffs, streams that take nothing, and a job that is cancelled."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.harness import MODELS, ROOT, confc, run, write_spec
from tests.recall.support import edit, tree

SPEC = """\
include = ["../team.toml"]
[models.net]
path = "../tiny.onnx"
[targets.{}]
"""
posix = pytest.mark.skipif(sys.platform != "linux", reason="needs signals and /dev/full")


@pytest.fixture(autouse=True)
def services(tmp_path, monkeypatch):
    shutil.copy(MODELS / "tiny.onnx", tmp_path)
    (tmp_path / "team.toml").write_text('[defaults]\nruntime = "onnxruntime@1.32"\nthreads = 2\n')
    for name in "ab":
        write_spec(tmp_path / name, SPEC.format(name))
    monkeypatch.chdir(tmp_path)


A, B = "a/confc.toml", "b/confc.toml"


def test_check_takes_several_specs_on_both_sides_of_a_flag():
    done = confc("check", A, "--strict", B, f"./{A}")
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout == f"{A}: 1 deployment checked\n{B}: 1 deployment checked\n"


def test_a_mistake_in_a_shared_include_is_told_once_in_every_format():
    edit(Path("team.toml"), "threads = 2", 'backend = "lite"')
    done = confc("check", A, B, "--github")
    assert done.returncode == 1 and done.stdout == f"{A}: failed\n{B}: failed\n"
    assert done.stderr.count("::error ") == done.stderr.count("error[") == 1
    assert done.stderr.endswith("confc: 1 error\n")
    whole = json.loads(confc("check", A, B, "--json").stdout)
    assert [found["deployments"] for found in whole["diagnostics"]] == [["a/net", "b/net"]]
    assert [(one["spec"], one["ok"]) for one in whole["specs"]] == [(A, False), (B, False)]


def test_a_spec_that_cannot_be_checked_hides_no_other():
    edit(Path(B), "[targets.b]", "[targets.b]\nthraeds = 1")
    done = confc("check", "absent.toml", A, B, "--json")
    whole = json.loads(done.stdout)
    assert done.returncode == 2
    assert [(d["code"], d["file"]) for d in whole["diagnostics"]] == [
        ("io", "absent.toml"),
        ("unknown-key", B),
    ]
    assert [one["ok"] for one in whole["specs"]] == [False, True, False]


def test_the_diff_is_a_patch_that_gives_the_build():
    edit(Path(A), "[targets.a]", "[targets.a]\n[targets.old]")
    confc("build", A)
    assert confc("build", A, "--check", "--diff").stdout == "a/generated: up to date\n"
    edit(Path(A), "[targets.old]", "threads = 3\n[targets.fresh]")
    before, done = tree(Path()), confc("build", A, "--diff")
    assert done.returncode == 1 and tree(Path()) == before
    assert (
        json.loads(confc("build", A, "--check", "--diff", "--json").stdout)["diff"] == done.stdout
    )
    run(["git", "apply", "-p0"], cwd=Path.cwd(), input=done.stdout)
    assert confc("build", A, "--check").returncode == 0


def test_a_diff_shows_an_edit_as_plain_text():
    confc("build", A)
    Path("a/generated/a/deployment.py").write_bytes(b"\x1b[2J\xff")
    Path("a/generated/a/deployment.hpp").write_bytes(b"\0")
    said = confc("build", A, "--check", "--diff").stdout
    assert "-\\x1b[2J\\xff\n\\ No newline at end of file\n" in said and "Binary files" in said


def shell(command):
    env = {"PYTHONPATH": ROOT, "PY": sys.executable}
    return run(["sh", "-c", f'"$PY" -m confc {command}'], cwd=Path.cwd(), env=env, check=False)


@posix
@pytest.mark.parametrize(
    ("command", "status", "said"),
    [
        (f"build {A} >&- 2>&- <&-", 0, ""),
        (f"build {A} >/dev/full", 2, "confc: finished, but could not print the result"),
        ("check absent.toml 2>/dev/full", 2, ""),
        (f"check {A} --set defaults.threads=0 2>&-", 1, ""),
        ("--help >/dev/full", 2, "confc: finished, but could not print the result"),
    ],
)
def test_a_stream_that_takes_nothing(command, status, said):
    done = shell(command)
    assert (done.returncode, done.stdout, done.stderr.rpartition(":")[0]) == (status, "", said)
    assert Path("a/generated").exists() == command.startswith("build")


@posix
def test_a_pipe_that_nobody_reads():
    reader, writer = os.pipe()
    os.close(reader)
    command, env = (
        [sys.executable, "-m", "confc", "build", A],
        {**os.environ, "PYTHONPATH": str(ROOT)},
    )
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, env=env)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")
    assert confc("build", A, "--check").returncode == 0


# From the given rename on, each one is preceded by the signal, so the rollback gets it too.
_CANCELLED = """
import itertools, os, signal, sys
from confc.cli import main
number, real, counter = getattr(signal, sys.argv[1]), os.replace, itertools.count()
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, getattr(signal, sys.argv[2]))
def replace(source, destination):
    if "generated" in str(destination) and next(counter) >= 2:
        signal.raise_signal(number)
    real(source, destination)
os.replace = replace
sys.exit(main(sys.argv[3:]))
"""


@posix
@pytest.mark.parametrize(
    ("name", "hangup", "status"),
    [
        ("SIGTERM", "SIG_DFL", 143),
        ("SIGHUP", "SIG_DFL", 129),
        ("SIGINT", "SIG_DFL", 130),
        ("SIGHUP", "SIG_IGN", 0),
    ],
)
def test_a_cancelled_build_is_taken_back(name, hangup, status):
    confc("build", A)
    before = tree(Path("a/generated"))
    command = [sys.executable, "-c", _CANCELLED, name, hangup, "build", A, "--set=name=other"]
    done = run(command, cwd=Path.cwd(), env={"PYTHONPATH": ROOT}, check=False)
    assert done.returncode == status and "Traceback" not in done.stderr
    assert (tree(Path("a/generated")) == before) == bool(status)


def test_a_service_can_shorten_a_shared_first_of():
    shared = '[targets.a]\n[targets.b]\n[targets.any]\nfirst_of = ["a", "b"]\n'
    edit(Path("team.toml"), "threads = 2\n", shared)
    edit(Path(A), "[targets.a]\n", "[targets.a]\nonly = []\n")
    assert "a list under [targets.any] in the spec" in confc("check", A).stderr
    edit(Path(A), "only = []\n", 'only = []\n[targets.any]\nfirst_of = ["b"]\n')
    assert confc("check", A, "--strict").returncode == 0
