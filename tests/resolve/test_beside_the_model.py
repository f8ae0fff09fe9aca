"""An exporter's YAML file is a layer just above the built-in defaults."""

import json
import shutil

import pytest

from tests.harness import MODELS, build, check, confc, write_spec
from tests.harness.samples import DETECTION, PADDLEX

SPEC = """
    [targets.t]
    runtime = "onnxruntime@1.32"
    {}
    [models.net]
    path = "tiny.onnx"
"""
TENSORRT = 'device = "gpu"\nengine = "tensorrt"\n'


@pytest.fixture(autouse=True)
def model(tmp_path):
    shutil.copy(MODELS / "tiny.onnx", tmp_path)
    (tmp_path / "inference.yml").write_text(PADDLEX + DETECTION.replace("Resize", "Other"), "utf-8")


def settings(folder, lines):
    done = confc("explain", write_spec(folder, SPEC.format(lines)), "--json", "--strict")
    assert done.returncode == 0, done.stdout
    return json.loads(done.stdout)["deployments"][0]["settings"]


def test_it_gives_tensorrt_its_ranges_and_subgraph_size(tmp_path):
    origin = settings(tmp_path, TENSORRT)["tensorrt.min_subgraph"]["origin"]
    assert origin == f"{tmp_path / 'inference.yml'}:25"
    code = (build(tmp_path, SPEC.format(TENSORRT)) / "t/deployment.py").read_text()
    assert "x:8x3x48x3200" in code
    assert '"trt_min_subgraph_size"] = "40"' in code


def test_the_spec_wins(tmp_path):
    found = settings(
        tmp_path, TENSORRT + "tensorrt.min_subgraph = 5\ninputs.x.shape = [1, 3, 8, 8]"
    )
    assert found["tensorrt.min_subgraph"]["value"] == 5
    assert found["inputs.x"]["value"] == {"shape": [1, 3, 8, 8]}


def test_what_does_not_concern_the_deployment_is_no_mistake(tmp_path):
    assert check(tmp_path, SPEC.format("")) == []


@pytest.mark.parametrize(
    ("old", "new"), [("x:", "image:"), ("[8, 3,", "[8, 4,"), ("3200", "32"), ("160", "0")]
)
def test_a_range_that_does_not_fit_gives_way(tmp_path, old, new):
    (tmp_path / "inference.yml").write_text(PADDLEX.replace(old, new), "utf-8")
    assert not [key for key in settings(tmp_path, "") if key.startswith("inputs.")]


def test_the_arch_of_paddledetection_meets_the_blocklists(tmp_path):
    shutil.copytree(MODELS / "tiny-pdmodel", tmp_path / "det")
    (tmp_path / "det/infer_cfg.yml").write_text(DETECTION, "utf-8")
    text = '[models.net]\npath = "det"\n[targets.t]\nruntime = "paddle@3.3"'
    assert "known-fault/onednn-blocklist" in [one["code"] for one in check(tmp_path, text)]


def test_a_broken_file_is_a_warning(tmp_path):
    (tmp_path / "inference.yml").write_text("a: [")
    (warning,) = check(tmp_path, SPEC.format(""))
    assert (warning["severity"], warning["code"]) == ("warning", "sidecar")
