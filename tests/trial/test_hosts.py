"""An interpreter may see another machine than confc does."""

import json
import os

import pytest
import tomli

from confc.trial import machine
from confc.trial.scripts import host
from tests.harness import confc, environment
from tests.trial.support import linux, save_model, tampered, trial

MODEL = '[models.net]\npath = "net.onnx"\n'
TARGET = '[targets.{}]\nruntime = "onnxruntime@1.32"\nplatform = {}\n'
OTHER = "linux-x86_64" if host.this_platform() == "linux-aarch64" else "linux-aarch64"


def elsewhere(folder):
    """The real runtime, in an interpreter that has one CPU and names another processor."""
    python = tampered(folder, "pass")
    with open(folder / "site" / "sitecustomize.py", "a") as file:
        file.write(f"import platform\nplatform.machine = lambda: {OTHER[6:]!r}\n")
        file.write(f"os.sched_setaffinity(0, [{max(os.sched_getaffinity(0))}])\n")
    return python


@linux
@pytest.mark.runtime
def test_probe_describes_each_interpreters_machine(tmp_path):
    pythons = "--python", f"far={elsewhere(tmp_path)}"
    pythons += "--python", f"near={environment('onnxruntime').python}"
    text = confc("probe", *pythons).stdout
    platforms = {name: table["platform"] for name, table in tomli.loads(text)["targets"].items()}
    assert platforms == {"far-cpu": OTHER, "near-cpu": host.this_platform()}
    assert text.startswith(f"# {OTHER}, {host.cpu()[0]}, 1 usable CPU\n")
    assert f"\n# {host.this_platform()}, " in text


@linux
@pytest.mark.runtime
def test_each_target_takes_an_interpreter_on_its_platform(tmp_path):
    save_model(tmp_path / "net.onnx")
    platforms = {"far": OTHER, "near": host.this_platform(), "none": "macos-arm64"}
    platforms |= {"both": ["windows-x86_64", OTHER], "neither": ["windows-x86_64", "macos-arm64"]}
    text = MODEL + "".join(TARGET.format(*map(json.dumps, pair)) for pair in platforms.items())
    pythons = "--python", environment("onnxruntime").python, "--python", elsewhere(tmp_path)
    _, found = trial("verify", tmp_path, text, *pythons)
    passed = [row["target"] for row in found["deployments"] if row["verdict"] == "passed"]
    assert passed == ["far", "near", "both"]
    assert "it is for windows-x86_64 or macos-arm64" in found["deployments"][-1]["reason"]
    assert found["deployments"][0]["info"]["threads"] == 1


@linux
@pytest.mark.runtime
def test_tune_tries_no_more_threads_than_the_interpreter_has(tmp_path):
    save_model(tmp_path / "net.onnx")
    text = MODEL + TARGET.format("t", ["windows-x86_64", OTHER])
    text += 'engine = "none"\nort.optimization = "all"'
    _, found = trial("tune", tmp_path, text, "--python", elsewhere(tmp_path))
    assert [one["settings"] for one in found["deployments"][0]["candidates"]] == [{}]


@pytest.mark.parametrize(
    ("system", "processor", "build", "word"),
    [
        ("linux", "aarch64", "linux-aarch64", "linux-aarch64"),
        ("darwin", "arm64", "macosx-11.0-universal2", "macos-arm64"),
        ("win32", "ARM64", "win-arm64", "windows-arm64"),
        ("win32", "ARM64", "win-amd64", "windows-x86_64"),
        ("android", "aarch64", "android-24-arm64_v8a", "android-arm64"),
    ],
)
def test_platforms_have_the_specs_words(monkeypatch, system, processor, build, word):
    with monkeypatch.context() as patch:
        patch.setattr(host.platform, "machine", lambda: processor)
        patch.setattr(host.sysconfig, "get_platform", lambda: build)
        patch.setattr(host.sys, "platform", system)
        found = host.this_platform()
    assert machine.platform_setting(found) == {"platform": word}


@pytest.mark.runtime
def test_a_first_of_for_another_platform_is_not_proved_here(tmp_path):
    save_model(tmp_path / "net.onnx")
    text = MODEL + '[targets.cpu]\nruntime = "onnxruntime@1.32"\n'
    text += '[targets.any]\nfirst_of = ["cpu"]\nplatform = "windows-arm64"'
    args = "--python", environment("onnxruntime").python, "--strict"
    status, found = trial("verify", tmp_path, text, *args)
    assert (status, [row["verdict"] for row in found["deployments"]]) == (1, ["passed", "skipped"])
    status, found = trial("verify", tmp_path, text, *args[:2], "--target", "any")
    assert (status, found["deployments"][0]["reason"][:23]) == (1, "it is for windows-arm64")
