"""The tutorial and the how-to pages, followed as they are written."""

import os
import shutil
from pathlib import Path

import pytest

from tests.harness import MODELS, ROOT, environment, onnxruntime_flags, program, write_spec
from tests.harness.pages import DOCS, blocks, follow

pytestmark = pytest.mark.runtime


def steps(page):
    return blocks(DOCS / f"{page}.md", "sh")


def test_the_tutorial_and_then_an_upgrade(tmp_path):
    # A release that is newer than the tables would rightly fail `verify --strict`.
    (tmp_path / "pins.txt").write_text("onnxruntime==1.32.0\n")
    env = {
        "PIP_CONSTRAINT": tmp_path / "pins.txt",
        "PIP_NO_COMPILE": "0",  # which pip reads as "do not compile"
        "HF_HUB_DISABLE_TELEMETRY": "1",
        "HF_HUB_DISABLE_UPDATE_CHECK": "1",
        "HOME": Path.home(),  # for pip's own settings
    }
    (tmp_path / "new").mkdir()
    printed = follow([*steps("tutorial"), *steps("how-to/upgrade")], tmp_path / "new", env=env)
    assert printed.count("\nKnead the dough, and put it in the oven.\n") == 2
    assert "error[unsupported-setting/precision]" in printed and "\nrefused\n" in printed
    assert printed.count(" passed\n") >= 2
    assert list((tmp_path / "new/samples/minilm").glob("*.npz"))


def test_cmake(tmp_path):
    program("cmake")
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    _, headers, libraries, *_ = onnxruntime_flags()
    (tmp_path / "sdk").mkdir()
    os.symlink(headers, tmp_path / "sdk/include")
    os.symlink(libraries[2:], tmp_path / "sdk/lib")
    (lines,) = blocks(DOCS / "how-to/cmake.md", "cmake")
    start = "cmake_minimum_required(VERSION 3.16)\nproject(app CXX)\nadd_executable(app main.cpp)\n"
    (tmp_path / "examples/app/CMakeLists.txt").write_text(start + lines)
    sdk = {"ONNXRUNTIME_ROOT": tmp_path / "sdk"}
    printed = follow(steps("how-to/cmake"), tmp_path / "examples/app", env=sdk)
    assert printed.splitlines()[-1].startswith("ort ")


def test_a_phone(tmp_path):
    write_spec(tmp_path, blocks(DOCS / "how-to/phone-or-board.md", "toml")[0])
    shutil.copytree(MODELS / "tiny-pdmodel", tmp_path / "det")
    follow([*steps("how-to/phone-or-board"), "confc check --strict"], tmp_path, environment("lite"))
    assert (tmp_path / "det.phone.nb").stat().st_size


def with_a_model(folder, page):
    """The page's first spec, beside a det.onnx."""
    shutil.copy(MODELS / "tiny.onnx", folder / "det.onnx")
    return write_spec(folder, blocks(DOCS / f"how-to/{page}.md", "toml")[0])


def test_tensorrt_as_far_as_it_needs_no_gpu(tmp_path):
    with_a_model(tmp_path, "tensorrt")
    assert "warning" not in follow(steps("how-to/tensorrt")[:1], tmp_path)
    assert "TensorrtExecutionProvider" in (tmp_path / "generated/gpu/ocr.py").read_text("utf-8")


def test_unknown_machines(tmp_path):
    with_a_model(tmp_path, "unknown-machines")
    printed = follow(steps("how-to/unknown-machines"), tmp_path, environment("onnxruntime"))
    assert "[cuda]" in printed and "[mac]" in printed and printed.endswith("\ncpu\n")


def test_a_team(tmp_path):
    program("git")
    with_a_model(tmp_path, "team").rename(tmp_path / "team.toml")
    write_spec(tmp_path, blocks(DOCS / "how-to/team.md", "toml")[1])
    commit, check = steps("how-to/team")
    checkout = "git checkout-index --all --prefix=ci/ && cd ci && test ! -e det.onnx"
    broken = "confc check --set defaults.threads=3 || echo refused"
    printed = follow(["git init -q", commit, checkout, check, broken], tmp_path)
    assert "error[rule/small-pods]: our pods have two CPUs" in printed
    assert [path.name for path in (tmp_path / "ci/generated").glob("[a-z]*")] == ["cpu"]
