import json
import subprocess
import sys

import pytest
import tomli

from confc.trial.fitting import fit
from confc.trial.machine import runtime_name
from tests.harness import MODELS, ROOT, check, clean_env, confc, environment, write_spec
from tests.trial.support import tampered


def test_a_machine_without_runtimes():
    done = confc("probe")
    assert (done.returncode, tomli.loads(done.stdout)) == (0, {})
    assert "usable CPU" in done.stdout
    assert "no runtime works here" in done.stderr


@pytest.mark.parametrize(
    ("installed", "name"),
    [
        ("3.3.1", "paddle@3.3"),
        ("2.6.2.post120", "paddle@2.6"),
        ("2.13rc0", "lite@2.13"),
        ("1.0.7", "fastdeploy@1.0.7"),
        ("0.0.0", "fastdeploy@1.0.7"),
        ("2026.5.1-23908-ab2", "openvino@2026.5"),
    ],
)
def test_versions_as_a_spec_writes_them(installed, name):
    assert runtime_name(name.partition("@")[0], installed) == name


def test_a_runtime_that_crashes_on_import(tmp_path, monkeypatch):
    (tmp_path / "onnxruntime").mkdir()
    (tmp_path / "onnxruntime" / "__init__.py").write_text("import os; os._exit(9)")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    found = json.loads(confc("probe", "--json").stdout)
    assert found["targets"] == {}
    assert found["runtimes"][0]["problem"] == "exited with status 9 while importing onnxruntime"


@pytest.mark.runtime
def test_every_runtime_gives_tables_that_compile(tmp_path):
    names = ["paddle-3.3", "fastdeploy", "lite", "openvino", "onnxruntime", "onnxruntime"]
    done = confc("probe", *(f"--python={environment(name).python}" for name in names))
    targets = tomli.loads(done.stdout)["targets"]
    assert {name: target["runtime"] for name, target in targets.items() if "-cpu" in name} == {
        "paddle-cpu": "paddle@3.3",
        "paddle-cpu-openvino": "paddle@3.3",
        "fastdeploy-cpu-ort": "fastdeploy@1.0.7",
        "fastdeploy-cpu-paddle": "fastdeploy@1.0.7",
        "fastdeploy-cpu-openvino": "fastdeploy@1.0.7",
        "lite-cpu": "lite@2.13",
        "openvino-cpu": "openvino@2026.5",
        "onnxruntime-cpu": "onnxruntime@1.32",
        "onnxruntime-cpu-2": "onnxruntime@1.32",
    }
    assert targets["fastdeploy-cpu-ort"]["available"] == ["ort", "paddle", "openvino"]
    assert "built without CINN" in done.stdout
    model = f"[models.net]\npath = ['{MODELS / 'tiny-pdmodel'}', '{MODELS / 'tiny.onnx'}']\n"
    assert [one for one in check(tmp_path, model + done.stdout) if one["severity"] == "error"] == []


@pytest.mark.runtime
def test_a_gpu_wheel_without_a_gpu_gives_a_cpu_target_alone():
    python = environment("onnxruntime-gpu").python
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CUDA_VISIBLE_DEVICES", "")
        done = confc("probe", "--python", f"box={python}")
    assert list(tomli.loads(done.stdout)["targets"]) == ["box-cpu"]
    assert '# does not work: device = "gpu"' in done.stdout


@pytest.mark.runtime
def test_wrong_outputs_get_no_table(tmp_path):
    done = confc("probe", "--python", tampered(tmp_path, "outputs[0] *= 0"), "--json")
    found = json.loads(done.stdout)
    assert found["targets"] == {}
    assert "wrong outputs" in found["runtimes"][0]["attempts"][0]["problem"]


def test_tables_are_fitted_to_the_spec_that_they_join(tmp_path):
    paths = {"json": "tiny-pir4", "onnx": "tiny.onnx"}
    text = "".join(f"[models.{name}]\npath = '{MODELS / path}'\n" for name, path in paths.items())
    paddle, ort = {"runtime": "paddle@3.3"}, {"runtime": "onnxruntime@1.32"}
    text += '[targets.old]\nruntime = "paddle@3.3"\nonly = ["json"]\nallow = ["unused-model"]'
    tables = {"old": paddle, "ort": ort, "engine": {**paddle, "engine": "openvino"}}
    fitted, misfits = fit(write_spec(tmp_path, text), tables)
    assert (fitted["ort"], list(misfits)) == ({**ort, "only": ["onnx"]}, ["old", "engine"])


@pytest.mark.runtime
def test_its_output_can_be_added_to_a_spec_of_json_models(tmp_path, monkeypatch):
    text = f"[models.net]\npath = '{MODELS / 'tiny-pir4'}'\n"
    monkeypatch.chdir(write_spec(tmp_path, text).parent)
    monkeypatch.setenv("VIRTUAL_ENV", str(environment("paddle-3.3").python.parents[1]))
    added = confc("probe").stdout
    assert list(tomli.loads(added)["targets"]) == ["paddle-cpu"]
    assert "# [targets.paddle-cpu-openvino]" in added
    assert check(tmp_path, text + added) == []


@pytest.mark.runtime
def test_it_can_be_appended_twice_to_a_spec_of_any_name_and_encoding(tmp_path):
    spec = tmp_path / "service.toml"
    spec.write_text(f"[models.net]\npath = '{MODELS / 'tiny.onnx'}'", "utf-16")
    words = [sys.executable, "-m", "confc", "probe", "--python", environment("onnxruntime").python]
    for _ in range(2):
        with open(spec, "ab") as file:
            env = clean_env({"PYTHONPATH": ROOT})
            subprocess.run(words, cwd=tmp_path, env=env, stdout=file, check=True)
    assert list(tomli.loads(spec.read_text("utf-16"))["targets"]) == ["onnxruntime-cpu"]
    assert confc("check", spec, "--strict").returncode == 0


@pytest.mark.parametrize("text", ["[targets.t]\nruntime = 'openvino@2026.5'", "[models"])
def test_no_table_is_offered_that_a_spec_without_models_cant_take(tmp_path, text):
    _, misfits = fit(write_spec(tmp_path, text), {"t": {"runtime": "paddle@3.3"}})
    assert list(misfits) == ["t"]
