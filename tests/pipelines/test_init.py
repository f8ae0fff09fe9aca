"""`confc init --emit` and `--from`."""

import json
import shutil
from pathlib import Path

import pytest
import tomli

from tests.harness import MODELS, confc, parts
from tests.harness.pipelines import side_file

PADDLEX = """
pipeline_name: OCR
engine: onnxruntime
engine_config: {onnxruntime: {graph_optimization_level: 1}, paddle_static: {cpu_threads: 9}}
use_textline_orientation: false
SubPipelines:
  DocPreprocessor:
    pipeline_name: doc_preprocessor
    SubModules:
      DocUnwarping: {model_name: UVDoc, model_dir: null}
SubModules:
  TextDetection:
    model_name: PP-OCRv5_mobile_det
    model_dir: det
    thresh: 0.2
    engine_config: {intra_op_num_threads: 3, log_severity_level: 1, mkldnn_cache_capacity: 4}
  TextLineOrientation: {model_name: PP-LCNet_x1_0_textline_ori, model_dir: line}
  TextRecognition: {model_name: PP-OCRv5_mobile_rec, model_dir: rec}
"""
RAPIDOCR = """
Global: {text_score: 0.4, use_cls: true}
EngineConfig:
  onnxruntime: {intra_op_num_threads: 7}
  openvino: {inference_num_threads: 2, performance_hint: THROUGHPUT, num_streams: -1, odd: 1}
Det: {engine_type: openvino, model_path: det.onnx}
Cls: {engine_type: openvino, ocr_version: PP-OCRv9}
Rec: {engine_type: torch, model_path: rec.onnx, rec_keys_path: abc.txt}
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(parts.lay_out(tmp_path))
    monkeypatch.setenv("PADDLE_PDX_CACHE_HOME", str(tmp_path / "cache"))


def init(text, *args):
    """The spec, which builds, and what is said of each severity."""
    Path("pipeline.yaml").write_text(text)
    done = confc("init", "--from", "pipeline.yaml", "--json", *args)
    assert done.returncode == 0, done.stdout
    assert confc("build", "--strict").returncode == 0
    said = json.loads(done.stdout)["diagnostics"]
    dropped = {d["message"].split()[0] for d in said if d["severity"] == "warning"}
    notes = " ".join(d["message"] for d in said if d["severity"] == "note")
    return tomli.loads(Path("confc.toml").read_text()), dropped, notes


def test_emit_is_written_and_the_import_is_named():
    done = confc("init", "det", "rec", "--emit", "paddleocr", "--emit", "sh,env")
    assert "from deployment_paddlex import PaddleOCR" in done.stdout
    assert 'emit = ["paddlex", "sh", "env"]' in Path("confc.toml").read_text()


@pytest.mark.parametrize(
    ("args", "status", "words"),
    [
        (["det", "--emit", "paddlex"], 1, 'without a model for "rec"'),
        (["det", "--emit", "padlex"], 2, 'did you mean "paddlex"'),
        (["det", "--runtime", "paddleocr"], 2, "is a pipeline"),
        (["--from", "det/inference.yml"], 2, "not a pipeline's file"),
        (["--from", "absent.yaml"], 2, "absent.yaml"),
        ([], 2, "--from"),
    ],
)
def test_a_mistake_writes_nothing(args, status, words):
    done = confc("init", *args)
    assert (done.returncode, words in done.stderr) == (status, True), done.stderr
    assert not Path("confc.toml").exists()


@pytest.mark.parametrize(
    "text", ["a: [", "pipeline_name: &a {x: *a}", "Det: !!python/tuple [1]", "[" * 5000, "Det: 3"]
)
def test_a_broken_file_is_an_error(text):
    Path("pipeline.yaml").write_text(text)
    done = confc("init", "--from", "pipeline.yaml")
    assert done.returncode and "pipeline.yaml" in done.stderr


def test_from_paddlex():
    spec, dropped, notes = init(PADDLEX)
    assert {name: model["path"] for name, model in spec["models"].items()} == {
        "det": "det",
        "rec": "rec",
    }
    target = spec["targets"]["cpu"]
    assert target["runtime"].startswith("onnxruntime@") and target["emit"] == ["paddlex"]
    assert (target["ort"], target["models"]) == ({"optimization": "basic"}, {"det": {"threads": 3}})
    assert dropped == {
        "SubModules.TextDetection.engine_config.log_severity_level",
        "SubModules.TextDetection.engine_config.mkldnn_cache_capacity",
        "SubPipelines.DocPreprocessor.SubModules.DocUnwarping",
    }
    for name in "paddle_static.cpu_threads", "TextLineOrientation", "TextDetection.thresh":
        assert name in notes


def test_tensorrt_comes_with_its_device_and_ranges():
    shapes = "{x: [[1, 3, 8, 8], [1, 3, 16, 16], [2, 3, 32, 32]]}"
    text = f"""
    pipeline_name: image_classification
    device: gpu:1
    SubModules:
      ImageClassification:
        model_name: ResNet50
        model_dir: net
        engine_config: {{run_mode: trt_fp16, trt_dynamic_shapes: {shapes}}}
    """
    shutil.copytree(MODELS / "tiny-pdmodel", "net")
    side_file(Path("net"), "ResNet50")
    spec, dropped, _ = init(text)
    [target] = spec["targets"].values()
    wanted = {"device": "gpu", "device_id": 1, "engine": "tensorrt", "precision": "fp16"}
    assert target.items() >= wanted.items() and target["runtime"].startswith("paddle@")
    assert (target["inputs"]["x"]["max"], dropped) == ([2, 3, 32, 32], set())


def test_models_come_from_the_command_line_and_from_paddlex_s_cache(tmp_path):
    parts.text_recogniser(tmp_path / "cache/official_models/PP-OCRv5_mobile_rec")
    text = PADDLEX.replace("model_dir: rec", "model_dir: null").replace("dir: det", "dir: null")
    spec, _, _ = init(text, "det")
    paths = [model["path"] for model in spec["models"].values()]
    assert paths == ["det", "cache/official_models/PP-OCRv5_mobile_rec"]


def test_a_nested_part_with_its_own_model_gets_a_dotted_role():
    parts.object_detector(Path("other"), "PP-DocLayout-L")
    module = "SubModules: {{LayoutDetection: {{model_name: PP-DocLayout-L, model_dir: {}}}}}".format
    text = f"""
    pipeline_name: layout_parsing
    {module("layout")}
    SubPipelines:
      SealRecognition: {{pipeline_name: seal_recognition, {module("other")}}}
      TableRecognition: {{pipeline_name: table_recognition, {module("layout")}}}
    """
    roles = {model["path"]: model["role"] for model in init(text)[0]["models"].values()}
    assert roles == {"layout": "LayoutDetection", "other": "SealRecognition.LayoutDetection"}


def test_from_rapidocr():
    spec, dropped, notes = init(RAPIDOCR)
    assert spec["models"]["rec"]["characters"] == "abc.txt"
    target = spec["targets"]["cpu"]
    assert target["runtime"].startswith("openvino@") and target["emit"] == ["rapidocr"]
    assert target["models"] == {"det": {"threads": 2, "openvino": {"hint": "throughput"}}}
    assert dropped == {"Cls", "Rec.engine_type", "EngineConfig.openvino.odd"}
    assert "EngineConfig.onnxruntime" in notes and "Global.text_score" in notes


def test_another_runtime_drops_the_engine_and_its_settings():
    spec, dropped, _ = init(PADDLEX, "--runtime", "openvino")
    assert spec["targets"]["cpu"]["models"] == {"det": {"threads": 3}}
    assert {"engine", "engine_config.onnxruntime.graph_optimization_level"} <= dropped
