"""A side file's preprocessing, against the ranges of TensorRT's engine."""

import shutil

import pytest

from confc.models import read_sidecar
from tests.harness import MODELS, check, spec

RCNN = """
Preprocess:
- {type: Resize, keep_ratio: true, target_size: [800, 1333], interp: 2}
- {type: NormalizeImage, is_scale: true}
- {type: Permute}
- {type: PadStride, stride: 32}
"""
PADDLEX = "PreProcess: {transform_ops: [%s]}"


@pytest.mark.parametrize(
    ("text", "sizes"),
    [
        (RCNN, [(800, 1344), (1344, 800)]),
        ("Preprocess: [{type: Resize, keep_ratio: false, target_size: [320, 640]}]", [(320, 640)]),
        (
            "Preprocess: [{type: Resize, target_size: 416}, {type: Pad, size: [640, 640]}]",
            [(640, 640)],
        ),
        ("Preprocess: [{type: TopDownEvalAffine, trainsize: [96, 128]}]", [(128, 96)]),
        ("Preprocess: [{type: Resize, target_size: 416}, {type: Mosaic}]", []),
        (PADDLEX % "DetResizeForTest: {resize_long: 960}, ToCHWImage: null", [(960, 960)]),
        (PADDLEX % "DetResizeForTest: null", []),
        (PADDLEX % "RecResizeImg: {image_shape: [3, 48, 320]}", [(48, 320)]),
        (PADDLEX % "ResizeImage: {resize_short: 256}, CropImage: {size: 224}", [(224, 224)]),
        (PADDLEX % "ResizeImage: {size: [160, 80]}", [(80, 160)]),
        ("Preprocess: [3, [], {type: []}, {type: PadStride, stride: 0}, {[a]: b}]", []),
        ("Preprocess: [{type: Resize, target_size: [-1, x]}]", []),
        ("Preprocess: none", []),
    ],
)
def test_the_sizes_that_pictures_get(tmp_path, text, sizes):
    (tmp_path / "infer_cfg.yml").write_text(text)
    (tmp_path / "model.pdmodel").touch()
    assert list(read_sidecar(tmp_path / "model.pdmodel").resized) == sizes


@pytest.mark.parametrize(
    ("runtime", "lines"),
    [
        ("paddle@2.6", 'engine = "tensorrt"'),
        ("fastdeploy@1.0.7", 'backend = "tensorrt"'),
        ("onnxruntime@1.32", 'engine = "tensorrt"'),
    ],
)
def test_a_range_that_leaves_one_out_is_a_warning_on_every_host(tmp_path, runtime, lines):
    folder = shutil.copytree(MODELS / "tiny-pdmodel", tmp_path / "det")
    shutil.copy(MODELS / "tiny.onnx", folder / "inference.onnx")
    (folder / "infer_cfg.yml").write_text(RCNN)

    def found(most):
        ranges = f"min = [1, 3, 1, 1], opt = [1, 3, 640, 640], max = [1, 3, {most}, {most}]"
        text = spec(runtime, f'device = "gpu"\n{lines}\ninputs.x = {{ {ranges} }}', folder)
        return [one for one in check(tmp_path, text) if one["code"] == "shape-mismatch"]

    (warning,) = found(1280)
    assert warning["severity"] == "warning" and "800 x 1344" in warning["message"]
    assert "inputs.x" in warning["help"]
    assert not found(1344)
