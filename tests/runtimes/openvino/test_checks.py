import shutil
from pathlib import Path

import pytest

from tests.core.marks import assert_marks
from tests.harness import MODELS, check, write_spec
from tests.runtimes.fastdeploy.test_checks import cases


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return shutil.copytree(MODELS, tmp_path_factory.mktemp("cases") / "models")


@pytest.mark.parametrize("text", cases(Path(__file__).with_name("cases.txt"), "openvino@2026.5"))
def test_each_mistake_gives_one_diagnostic(folder, text):
    assert_marks(write_spec(folder, text), exact=True)


@pytest.mark.parametrize(
    ("runtime", "op", "advice"),
    [
        ("openvino@2026.5", b"lstm", "paddle2onnx"),
        ("openvino@2023.1", b"roll", "use openvino@202"),
        ("openvino@2026.5", b"roll", None),
        ("fastdeploy@1.0.7", b"roll", 'backend = "paddle"'),
    ],
)
def test_an_op_that_openvino_does_not_convert(tmp_path, runtime, op, advice):
    program = shutil.copytree(MODELS / "tiny-pdmodel", tmp_path / "net") / "inference.pdmodel"
    program.write_bytes(program.read_bytes().replace(b"\x1a\x04relu", b"\x1a\x04" + op))
    text = f'[models.net]\npath = "net"\n[targets.t]\nruntime = "{runtime}"\nbackend = "openvino"'
    errors = [one for one in check(tmp_path, text) if one["severity"] == "error"]
    assert [one["code"] for one in errors] == [f"no-kernel/{op.decode()}"] * bool(advice)
    assert all(advice in one["help"] for one in errors)
