import shutil

import pytest

from tests.harness import MODELS, build, compile_c

SPEC = """
name = "app"

[defaults]
runtime = "onnxruntime@1.32"
env.SHARED = "all"

[models.net]
path = "tiny.onnx"
[models.other]
path = "other.onnx"

[targets.cpu]
env.WHO = "cpu"

[targets.gpu]
device = "gpu"
env = { WHO = "gpu", ONLY_GPU = 1 }
dims.n = { min = 1, opt = 2, max = 4 }
dims.h = 8
dims.w = 8

[targets.windows]
platform = "windows-x86_64"

[targets.intel]
runtime = "openvino@2026.5"

[targets.deadly]  # its load ends the process
ort.custom_ops = ["deadly.so"]

[targets.half]  # it loads only one of the models
models.other.path = "custom-op.onnx"
allow = ["no-kernel"]

[targets.own]
path = "own/{model}.onnx"
allow = ["model-not-found"]

[targets.desktop]
first_of = ["windows", "gpu", "cpu"]
[targets.mixed]
first_of = ["intel", "cpu"]
emit = ["python"]
[targets.careful]
first_of = ["deadly", "half", "cpu"]
[targets.partly]
first_of = ["half", "gpu"]
[targets.hopeless]
first_of = ["gpu", "deadly"]
[targets.damaged]
first_of = ["own", "cpu"]
"""


@pytest.fixture(scope="package")
def folder(tmp_path_factory):
    """The models, and in generated/ only the first_of targets, whose folders stand alone."""
    folder = tmp_path_factory.mktemp("first_of")
    for name in "tiny.onnx", "other.onnx":
        shutil.copy(MODELS / "tiny.onnx", folder / name)
    shutil.copy(MODELS / "onnx/custom-op.onnx", folder)
    source = "#include <stdlib.h>\nvoid* RegisterCustomOps(void) { abort(); }\n"
    compile_c(source, folder / "deadly.so", "-shared", "-fPIC")
    chosen = ("desktop", "mixed", "careful", "partly", "hopeless", "damaged")
    build(folder, SPEC, *(f"--target={name}" for name in chosen))
    (folder / "cut/own").mkdir(parents=True)
    for name in "tiny.onnx", "other.onnx":
        shutil.copy(MODELS / "tiny.onnx", folder / "cut" / name)
    (folder / "cut/own/net.onnx").write_bytes((MODELS / "tiny.onnx").read_bytes()[:300])
    return folder
