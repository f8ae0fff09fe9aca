"""A written setting must reach some file of its target."""

import json
import shutil

import pytest

from tests.harness import MODELS, ROOT, check, confc, spec
from tests.harness.checkout import Checkout


def idle(folder, runtime, lines, model="tiny.onnx", top=""):
    text = top + spec(runtime, lines, model)
    found = [d for d in check(folder, text) if "reaches none" in d["message"]]
    assert all((d["severity"], d["code"]) == ("warning", "no-effect") for d in found)
    return [d["message"].split()[0] for d in found]


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ('emit = ["env"]\nthreads = 2\nort.config.a = 1', ["threads", "ort.config.a"]),
        ('emit = ["env", "cpp"]\nthreads = 2\nbackend = "ort"\nort.config.a = 1', []),
        ('emit = ["sh"]\ndevice = "cpu"\nenv.A = 1\ninputs.x.shape = [1, 3, 8, 8]', []),
        ('emit = ["env"]\nthreads = 2\nallow = ["no-effect"]', []),
    ],
)
def test_env_files_carry_no_setting(tmp_path, lines, expected):
    assert idle(tmp_path, "onnxruntime@1.32", lines) == expected


def test_a_setting_that_becomes_a_variable_reaches_the_env_file(tmp_path):
    lines = 'emit = ["env"]\npaddle.compiler = "cinn"\nthreads = 2'
    assert idle(tmp_path, "paddle@3.2", lines, "tiny-pdmodel") == ["threads"]


def test_the_script_that_converts_for_lite_carries_some(tmp_path):
    lines = 'emit = ["env"]\nlite.places = ["x86"]\nthreads = 2'
    assert idle(tmp_path, "lite@2.13", lines, "tiny-pdmodel") == ["threads"]


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("{{ name }}", ["device", "threads"]),
        ("{{ models[0].settings.threads }}", ["device"]),
        ("{{ models[0].settings.get('threads') }} {{ models[0].device }}", []),
        ("{% for key, value in models[0].settings.items() %}{{ value }}{% endfor %}", []),
        ("{{ models | json }}", []),
        ("{{ models[0].settings }}", []),
    ],
)
def test_a_template_carries_what_it_reads(tmp_path, template, expected):
    (tmp_path / "own").mkdir()
    (tmp_path / "own/notes.j2").write_text(template)
    lines = 'emit = ["env"]\ndevice = "gpu"\nthreads = 2'
    assert idle(tmp_path, "onnxruntime@1.32", lines, top='templates = "own"\n') == expected


def test_the_service_example_without_its_loader():
    changes = ['--set=targets.cpu.emit=["env"]', "--set=targets.cpu.ort.optimization=basic"]
    done = confc("check", ROOT / "examples/service/confc.toml", "--json", *changes)
    found = json.loads(done.stdout)["diagnostics"]
    idle = [one["message"].partition(" has no effect")[0] for one in found]
    assert sorted(idle) == ["ort.optimization", "threads"]


@pytest.mark.parametrize(
    "template", ["onnxruntime/loader.py.j2", "python/base.py.j2", "cpp/tensor.hpp.j2"]
)
def test_a_missing_template_is_named(tmp_path, template):
    checkout = Checkout(tmp_path)
    (tmp_path / "templates" / template).unlink()
    shutil.copy(MODELS / "tiny.onnx", tmp_path)
    shutil.copy(ROOT / "examples/smallest/confc.toml", tmp_path)
    done = checkout.confc("build")
    assert done.returncode == 2 and f"{template} is missing" in done.stderr, done.stderr
    assert not (tmp_path / "generated").exists()
