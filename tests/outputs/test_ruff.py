"""Generated Python passes ruff, in every branch of every runtime's templates."""

import pytest

from tests.harness import assert_ruff_passes, build, spec
from tests.runtimes.fastdeploy import specs as fastdeploy
from tests.runtimes.lite import specs as lite
from tests.runtimes.openvino import specs as openvino
from tests.runtimes.paddle import specs as paddle

# Their order in `__all__` and their length are hard on a formatter.
NAMES = ["m10", "m2", "Big", "OCR", "A", "a_b", "a1", "m02", "model-with-a-rather-long-name"]

SPECS = {
    "onnxruntime": [
        spec("onnxruntime@1.32", "env.LD_BIND_NOW = 1", dict.fromkeys(NAMES, ("tiny.onnx", "")))
    ],
    "openvino": [openvino.EVERY_KIND],
    "lite": [lite.EVERY_KIND, spec(lite.LITE)],
    "paddle": [
        *(paddle.in_every_language(*shape) for shape in paddle.SHAPES_OF_TARGET),
        spec("paddle@3.3", 'emit = ["python"]', paddle.CONVERTED),
        spec("paddle@3.0", "", paddle.rare_models("3.0", "python")),
    ],
    "fastdeploy": [
        text
        for version in ("1.0.4", "1.0.7")
        for text in (
            fastdeploy.with_targets(
                version, fastdeploy.every_combination(version) | fastdeploy.every_option(version)
            ),
            fastdeploy.mixed(version),
        )
    ],
}


@pytest.mark.parametrize("runtime", SPECS)
def test_generated_python_is_clean(tmp_path, runtime):
    for index, text in enumerate(SPECS[runtime]):
        build(tmp_path / str(index), text)
    assert_ruff_passes(tmp_path)
    assert_ruff_passes(tmp_path, target_version=None)
