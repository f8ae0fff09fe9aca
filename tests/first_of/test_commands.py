"""What each command makes of a first_of target, of platforms, and of one that is switched off."""

import json
import shutil

import pytest
from packaging.requirements import Requirement

from tests.harness import MODELS, TINY_OUTPUT, build, check, confc, environment, write_spec
from tests.harness.targets import PRELUDE

SPEC = """
name = "app"
[defaults]
runtime = "onnxruntime@1.32"
[models.net]
path = "a/model.onnx"
[targets.gpu]
device = "gpu"
[targets.cpu]
path = "b/model.onnx"
threads = 1
[targets.any]
first_of = ["gpu", "cpu"]
"""


@pytest.fixture
def command(tmp_path):
    for name, source in ("a", "tiny-opset18.onnx"), ("b", "tiny.onnx"):
        (tmp_path / name).mkdir()
        shutil.copy(MODELS / source, tmp_path / name / "model.onnx")

    def command(word, *args, text=SPEC):
        done = confc(word, write_spec(tmp_path, text), "--json", *args)
        return done.returncode, json.loads(done.stdout)

    return command


def test_target_writes_its_folder_alone_and_a_member_that_leaves_takes_its_files(command):
    _, found = command("build", "--target=any", "--set=targets.cpu.threads=3")
    assert {path.partition("/")[0] for path in found["written"]} == {"any"}
    _, found = command("build", "--target=any", '--set=targets.any.first_of=["cpu"]')
    assert sorted(found["removed"]) == ["any/_app_any_gpu.hpp", "any/_app_any_gpu.py"]
    assert found["diagnostics"] == []


def test_a_set_reaches_the_members_and_not_the_target_itself(command):
    status, found = command("explain", "--target=any", "--set=defaults.optimize=false")
    rows = [
        (d["target"], d["member"], d["settings"]["optimize"]["value"]) for d in found["deployments"]
    ]
    assert (status, rows) == (0, [("any", "gpu", False), ("any", "cpu", False)])
    status, found = command("check", "--set=targets.any.optimize=false")
    assert [(one["code"], one["file"]) for one in found["diagnostics"]] == [("conflict", "--set")]


def test_a_template_sees_the_members(command, tmp_path):
    (tmp_path / "templates").mkdir()
    text = "{% for one in target.first_of | default([]) %}{{ one.models[0].device }} {% endfor %}"
    (tmp_path / "templates/about.j2").write_text(text + "{{ target.name }} {{ models[0].path }}")
    command("build", text=f'templates = "templates"{SPEC}')
    assert (tmp_path / "generated/any/about").read_text() == "gpu cpu any b/model.onnx"


def test_a_target_that_is_switched_off_loses_its_files(command, tmp_path):
    text = SPEC + '[targets.base]\nthreads = 2\n[targets.heir]\nextends = "base"\n'
    command("build", text=text)
    off = text.replace("threads = 2", "threads = 2\nonly = []")
    status, found = command("build", text=off)
    assert (status, {path.partition("/")[0] for path in found["removed"]}) == (0, {"base"})
    assert (tmp_path / "generated/heir/app.py").exists()
    status, found = command("build", "--target=base", text=off)
    assert status == 2 and "only = []" in found["diagnostics"][0]["message"]


def test_an_included_target_can_be_switched_off(tmp_path):
    team = '[targets.board]\nruntime = "lite@2.13"\nonly = ["det"]\nmodels.det.threads = 2\n'
    (tmp_path / "team.toml").write_text(team + '[targets.cpu]\nruntime = "onnxruntime@1.32"')
    text = f'include = "team.toml"\nmodels.net.path = "{MODELS}/tiny.onnx"\ntargets.board.only = []'
    assert check(tmp_path, text) == []
    assert [path.name for path in build(tmp_path, text).glob("[!.]*")] == ["cpu"]


def wanted(folder, system, machine):
    lines = (folder / "requirements.txt").read_text().splitlines()
    every = [Requirement(line) for line in lines if not line.startswith("#")]
    here = {"sys_platform": system, "platform_machine": machine}
    return sorted(one.name for one in every if not one.marker or one.marker.evaluate(here))


def test_a_packs_requirements_follow_the_platform(command, tmp_path):
    text = SPEC.replace('"gpu"\n', '"gpu"\nplatform = "linux-x86_64"\n')
    text = text.replace('["gpu",', '["gpu", "dml", "intel",')
    text += 'platform = ["linux-x86_64", "windows-x86_64", "ios-arm64"]\nemit = ["python"]\n'
    text += '[targets.dml]\ndevice = "directml"\n[targets.intel]\nruntime = "openvino@2026.5"\n'
    status, found = command("pack", "--target=any", "-o", tmp_path / "pack", text=text)
    assert (status, found["diagnostics"]) == (0, [])
    assert wanted(tmp_path / "pack", "linux", "x86_64") == ["onnxruntime-gpu", "openvino"]
    assert wanted(tmp_path / "pack", "win32", "AMD64") == ["onnxruntime-directml", "openvino"]
    assert wanted(tmp_path / "pack", "ios", "iPhone13,2") == ["onnxruntime"]

    text = text.replace('platform = "linux-x86_64"\n', "")
    status, found = command("pack", "--target=any", "-o", tmp_path / "pack", text=text)
    (warning,) = found["diagnostics"]
    assert '"dml" needs onnxruntime-directml' in warning["message"]


@pytest.mark.runtime
def test_a_pack_keeps_the_members_files_apart_and_runs(command, tmp_path):
    assert command("pack", "--target=any", "-o", tmp_path / "pack")[0] == 0
    for name, source in ("net", "a"), ("net.2", "b"):
        packed = tmp_path / "pack/models" / name / "model.onnx"
        assert packed.read_bytes() == (tmp_path / source / "model.onnx").read_bytes()
        shutil.rmtree(tmp_path / source)
    script = PRELUDE + "import app\nprint(app.net.load().run({'x': x})[0].ravel().tolist())"
    y = environment("onnxruntime").json(script, path=tmp_path / "pack")
    assert y == pytest.approx(TINY_OUTPUT, abs=1e-4)


@pytest.mark.runtime
def test_verify_and_tune_work_on_the_member_that_is_chosen_here(command):
    python = f"--python=any={environment('onnxruntime').python}"
    status, found = command("verify", "--target=any", python)
    (row,) = found["deployments"]
    assert (status, row["target"], row["verdict"]) == (0, "any", "passed")
    assert row["info"]["target"] == "cpu" and "[gpu] gpu/net: " in row["reason"]

    status, found = command("tune", "--target=any", "--budget=1", python)
    assert [row["target"] for row in found["deployments"]] == ["cpu"]

    status, found = command("verify", "--target=any", '--set=targets.any.first_of=["gpu"]', python)
    (error,) = found["diagnostics"]
    assert (status, error["code"]) == (1, "verify-failed") and "no member" in error["message"]


def test_members_count_towards_the_limit(command, monkeypatch):
    monkeypatch.setattr("confc.spec.limits.MAX_DEPLOYMENTS", 3)
    assert [one["code"] for one in command("check")[1]["diagnostics"]] == ["limit"]
