"""What goes into a pack, and what packing leaves alone."""

import hashlib
import json
import os
import shutil
import signal
import sys
import tracemalloc

import onnx
import pytest

from tests.harness import MODELS, assert_ruff_passes, confc, run, write_spec
from tests.recall.support import POINTER

SPEC = """
name = "app"
[models.net]
path = "{path}"
[targets.t]
runtime = "{runtime}"
{more}
"""


def project(folder, more="", path="tiny.onnx", runtime="onnxruntime@1.32"):
    spec = write_spec(folder, SPEC.format(path=path, runtime=runtime, more=more))
    shutil.copy(MODELS / "tiny.onnx", folder)
    return spec


def contents(folder):
    files = (path for path in sorted(folder.rglob("*")) if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def packed(spec, folder):
    done = confc("pack", spec, "-o", folder)
    assert done.returncode == 0, done.stderr
    return contents(folder)


def refusals(spec, folder):
    done = confc("pack", spec, "-o", folder, "--json")
    assert done.returncode == 1
    found = json.loads(done.stdout)["diagnostics"]
    return [(one["code"], one["message"]) for one in found if one["severity"] == "error"]


def test_the_same_inputs_give_the_same_bytes_wherever_they_are(tmp_path):
    more = 'emit = ["python", "cpp", "cmake", "triton"]'
    here = packed(project(tmp_path / "a", more), tmp_path / "one")
    spec = project(tmp_path / "b", more, path=tmp_path / "a/tiny.onnx")
    assert packed(spec, tmp_path / "deep/two") == packed(spec, tmp_path / "one") == here
    assert not any(b"confc.toml" in content for content in here.values())
    record = json.loads(here.pop(".confc-pack.json"))["sha256"]
    assert record == {name: hashlib.sha256(content).hexdigest() for name, content in here.items()}
    assert {"models/net/tiny.onnx", "triton/net/1/models/net/tiny.onnx"} <= here.keys()
    assert sorted(os.listdir(tmp_path)) == ["a", "b", "deep", "one"]
    assert_ruff_passes(tmp_path / "one")


def test_side_files_come_along_and_neighbours_do_not(tmp_path):
    model = shutil.copytree(MODELS / "tiny-pdmodel", tmp_path / "det")
    side = ["inference.pdiparams.info", "inference.yml", "ppocr_keys_v1.txt"]
    for name in *side, "notes.txt":
        (model / name).write_text("a: 1")
    files = packed(project(tmp_path, path="det", runtime="paddle@3.3"), tmp_path / "out")
    names = {name.removeprefix("models/net/") for name in files if name.startswith("models/")}
    assert names == {"inference.pdmodel", "inference.pdiparams", *side}

    for name in "tiny.onnx.json", "config.json":
        (tmp_path / name).write_text("{}")
    files = packed(project(tmp_path), tmp_path / "out")
    assert [n for n in files if "/" in n] == ["models/net/tiny.onnx", "models/net/tiny.onnx.json"]


def test_files_that_settings_name_come_along(tmp_path):
    more = 'ort.custom_ops = ["a/ops.so", "b/ops.so"]\nopenvino.extensions = ["absent.so"]\n'
    spec = project(tmp_path, more + 'allow = ["no-effect"]')
    assert [code for code, _ in refusals(spec, tmp_path / "out")] == ["not-packed"] * 2
    for name in "ab":
        (tmp_path / name).mkdir()
        (tmp_path / name / "ops.so").write_text(name)
    files = packed(spec, tmp_path / "out")
    for path, content in ("models/net/ops.so", b"a"), ("models/net/2/ops.so", b"b"):
        assert files[path] == content
        assert path.encode() in files["app.py"] and path.encode() in files["app.hpp"]


def test_an_absent_model_is_an_error_unless_allowed(tmp_path):
    spec = project(tmp_path, 'allow = ["model-not-found"]', path="/opt/net.onnx")
    assert refusals(spec, tmp_path / "out") == [
        ("not-packed", 'there is no file "/opt/net.onnx" to pack')
    ]
    assert not (tmp_path / "out").exists()
    spec = project(tmp_path, 'allow = ["not-packed"]', path="/opt/net.onnx")
    assert b'"/opt/net.onnx"' in packed(spec, tmp_path / "out")["app.py"]


def test_a_model_that_is_left_out_keeps_the_ways_round_its_faults(tmp_path):
    shutil.copytree(MODELS / "upsample-pir1", tmp_path / "net")
    spec = project(tmp_path, 'allow = ["not-packed"]', "net", "paddle@3.3")
    assert confc("build", spec).returncode == 0
    shutil.rmtree(tmp_path / "net")
    assert b"onednn_placement_pass" in packed(spec, tmp_path / "out")["app.py"]


@pytest.mark.parametrize("name", ["tiny.onnx", "tiny.onnx.json"])
def test_a_pointer_is_not_packed_for_its_file(tmp_path, name):
    spec = project(tmp_path)
    assert confc("build", spec).returncode == 0
    (tmp_path / name).write_text(POINTER)
    message = f'there is no file "{name}" to pack, only a Git LFS pointer'
    assert ("not-packed", message) in refusals(spec, tmp_path / "out")


def test_tritons_own_backend_gets_model_onnx_with_its_weights(tmp_path, case_folder):
    more = 'emit = ["triton", "sh"]\ntriton.backend = "onnxruntime"'
    files = packed(project(tmp_path, more, case_folder / "external.onnx"), tmp_path / "out")
    assert not any(name.startswith("models/") for name in files)
    assert onnx.load(tmp_path / "out/triton/net/1/model.onnx").graph.initializer[0].raw_data


QNN = 'device = "qnn"\nprecision = "fp16"\ninputs.x.shape = [1, 3, 8, 8]'


@pytest.mark.parametrize(
    ("runtime", "more", "expected"),
    [
        ("onnxruntime@1.32", "", "onnxruntime==1.32.*"),
        ("onnxruntime@1.18.1", 'device = "gpu"', "onnxruntime-gpu==1.18.1 numpy<2"),
        ("onnxruntime@1.32", 'device = "directml"', "onnxruntime-directml==1.32.*"),
        ("onnxruntime@1.24", 'engine = "openvino"', "onnxruntime-openvino==1.24.*"),
        ("onnxruntime@1.32", 'engine = "openvino"', "onnxruntime==1.32.* onnxruntime-ep-openvino"),
        ("onnxruntime@1.32", 'device = "webgpu"', "onnxruntime==1.32.* onnxruntime-ep-webgpu"),
        ("onnxruntime@1.32", 'device = "coreml"', "onnxruntime==1.32.*"),
        ("onnxruntime@1.27", 'device = "migraphx"', "onnxruntime-migraphx==1.27.*"),
        ("onnxruntime@1.23", QNN, "onnxruntime-qnn==1.23.*"),
        ("onnxruntime@1.32", QNN, "onnxruntime==1.32.* onnxruntime-qnn>=2"),
        ("openvino@2026.5", 'emit = ["triton"]', "openvino==2026.5.* numpy<2"),
        ("paddle@3.3", 'device = "gpu"', "paddlepaddle-gpu==3.3.* setuptools"),
        ("lite@2.12", "", "paddlelite==2.12.* numpy<2 setuptools"),
        ("fastdeploy@1.0.7", "", "fastdeploy-python==1.0.7 numpy<2 opencv-python<4.11 setuptools"),
    ],
)
def test_requirements(tmp_path, runtime, more, expected):
    path = MODELS / ("tiny.onnx" if runtime.startswith("onnx") else "tiny-pdmodel")
    text = packed(project(tmp_path, more, path, runtime), tmp_path / "out")["requirements.txt"]
    assert [line for line in text.decode().splitlines() if line[0] != "#"] == expected.split()


def test_a_moved_model_keeps_its_settings(tmp_path):
    more = 'device = "gpu"\nengine = "tensorrt"\nprecision = "fp16"\nemit = ["python"]'
    model = shutil.copytree(MODELS / "tiny-pdmodel", tmp_path / "det")
    ranges = {"trt_dynamic_shapes": {"x": [[1, 3, 8, 8], [1, 3, 9, 9], [2, 3, 77, 77]]}}
    text = json.dumps({"Hpi": {"backend_configs": {"paddle_infer": ranges}}})
    (model / "inference.yml").write_text(text)
    files = packed(project(tmp_path, more, "det", "paddle@3.3"), tmp_path / "out")
    assert b"[2, 3, 77, 77]" in files["app.py"]


def test_it_replaces_only_what_it_wrote(tmp_path):
    spec, out = project(tmp_path), tmp_path / "out"
    first = packed(spec, out)
    for name, reason in ("main.py", "no pack wrote it"), ("models/net/tiny.onnx", "edited"):
        (out / name).write_text("mine")
        before = contents(out)
        ((code, message),) = refusals(spec, out)
        assert code == "would-overwrite" and name in message and reason in message
        assert contents(out) == before
        (out / name).unlink()
    (out / "__pycache__").mkdir()
    (out / "__pycache__/app.pyc").touch()
    assert packed(spec, out) == first
    assert "app.hpp" not in packed(project(tmp_path, 'emit = ["python"]'), out)
    assert refusals(spec, tmp_path)[0][0] == "would-overwrite"
    assert confc("pack", spec, "-o", spec).returncode == 2


def test_several_targets_need_a_choice(tmp_path):
    spec = project(tmp_path, '[targets.u]\nruntime = "openvino@2026.5"')
    done = confc("pack", spec, "-o", tmp_path / "out")
    assert done.returncode == 2 and "--target: t or u" in done.stderr
    assert confc("pack", spec, "-o", tmp_path / "out", "--target", "u").returncode == 0
    assert "openvino" in (tmp_path / "out/requirements.txt").read_text()


def large_project(folder):
    spec = project(folder, 'ort.custom_ops = ["ops.so"]')
    with open(folder / "ops.so", "wb") as file:
        file.truncate(64 << 20)
    return spec


def test_it_streams_and_shows_progress(tmp_path):
    spec = large_project(tmp_path)
    confc("build", spec)  # so that imports are not counted
    tracemalloc.start()
    done = confc("pack", spec, "-o", tmp_path / "out")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 16 << 20
    assert done.stderr.count("packing: ") == 10 and "100% of 67 MB" in done.stderr


@pytest.mark.skipif(sys.platform == "win32", reason="no SIGKILL")
def test_a_killed_run_leaves_the_old_pack_or_none(tmp_path):
    script = """if True:
        import os, sys
        from confc.cli import main, pack
        pack._Progress.__call__ = lambda _, done, of: done > of / 2 and os.kill(os.getpid(), 9)
        main(sys.argv[1:])"""
    spec, out = large_project(tmp_path / "project"), tmp_path / "out"
    command = [sys.executable, "-c", script, "pack", spec, "-o", out]
    assert run(command, check=False).returncode == -signal.SIGKILL
    assert not out.exists() and not list(tmp_path.rglob("requirements.txt"))
    whole = packed(spec, out)
    assert sorted(os.listdir(tmp_path)) == ["out", "project"]
    assert run(command, check=False).returncode == -signal.SIGKILL
    assert contents(out) == whole
