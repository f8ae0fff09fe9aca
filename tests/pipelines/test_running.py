"""The pipelines on the real packages, in processes that may ask no host."""

import json
import socket
import sys
from pathlib import Path

import pytest
import tomli

from tests.harness import build, confc, environment, parts, run
from tests.harness.cache import cached
from tests.harness.environments import uv
from tests.harness.pipelines import LINES, bundled_models, lay_out, write_page

SCRIPTS = Path(__file__).with_name("scripts")
# The oldest versions' environment has only ONNX Runtime.
VERSIONS = [("pipelines", "openvino@2026.5", "paddle@3.3")]
VERSIONS += [("pipelines-oldest", "onnxruntime@1.32", "onnxruntime@1.32")]
READ_PAGE = """
import json, offline
from deployment_paddlex import PaddleOCR
[result] = PaddleOCR(record="samples").predict("page.png")
print(json.dumps(result["rec_texts"]))
"""


def app(name, script, folder, target, *args, before=()):
    path = [*before, folder / "generated" / target, SCRIPTS]
    return environment(name).json(script, *args, path=path, cwd=folder, env={"HOME": folder})


def letters(lines):
    """The strokes leave PP-OCR unsure of the spaces."""
    return "".join(lines).replace(" ", "")


def assert_refused(found, wanted):
    for message, words in zip(found, wanted, strict=True):
        assert message.startswith("DeploymentError: ") and all(w in message for w in words), message


@pytest.mark.parametrize("call", ["socket().connect", "create_connection"])
def test_the_guard_ends_a_process_that_asks_a_host(call):
    with socket.create_server(("127.0.0.1", 0)) as server:
        script = f"import offline, socket; socket.{call}({server.getsockname()})"
        done = run([sys.executable, "-c", script], env={"PYTHONPATH": SCRIPTS}, check=False)
    assert (done.returncode, "a host was asked" in done.stderr) == (70, True)


@pytest.mark.runtime
def test_from_two_folders_and_a_page_to_a_tuned_pipeline(tmp_path, monkeypatch):
    monkeypatch.chdir(lay_out(tmp_path))
    monkeypatch.setenv("VIRTUAL_ENV", str(environment("pipelines").python.parents[1]))
    assert confc("init", "det", "rec", "--emit", "paddlex").returncode == 0
    assert confc("build", "--strict").returncode == 0
    before = app("pipelines", READ_PAGE, tmp_path, "cpu")
    assert letters(before) == letters(LINES)

    done = confc("tune", "--runtimes", "--inputs", "samples", "--write", "--budget", "10", "--json")
    assert done.returncode == 0, done.stdout
    [target] = json.loads(done.stdout)["targets"]
    assert [one for one in target["candidates"] if one["status"] == "failed"] == []
    assert len(target["candidates"]) >= 2
    spec = tomli.loads(Path("confc.toml").read_text())["targets"]["cpu"]
    assert spec.items() >= target["winner"].items()
    assert confc("build", "--strict").returncode == 0
    assert app("pipelines", READ_PAGE, tmp_path, "cpu") == before


@pytest.mark.runtime
@pytest.mark.parametrize(("name", "first", "second"), VERSIONS)
def test_paddlex(tmp_path, name, first, second):
    write_page(lay_out(tmp_path) / "upside_down.png", 96, 512, LINES[:1], upside_down=True)
    parts.object_detector(tmp_path / "things")
    parts.classifier(tmp_path / "line", "PP-LCNet_x1_0_textline_ori", ["0", "180"], "0")
    for folder, answer in ("turned", "180"), ("unturned", "0"):
        angles = ["0", "90", "180", "270"]
        parts.classifier(tmp_path / folder, "PP-LCNet_x1_0_doc_ori", angles, answer)
    names = "det", "rec", "things", "line", "unturned", "turned"
    models = "".join(f'[models.{name}]\npath = "{name}"\n' for name in names)
    targets = f"""role = "DocPreprocessor.DocOrientationClassify"
        [targets.first]
        runtime = "{first}"
        only = ["det", "rec"]
        env.PADDLE_PDX_INFER_BENCHMARK_WARMUP = 3
        env.PADDLE_PDX_DISABLE_MODEL_SOURCE_CHECK = false
        [targets.second]
        runtime = "{second}"
        only = ["det", "rec"]
        [targets.whole]
        runtime = "{first}"
        """
    build(tmp_path, f'name = "ocr"\n[defaults]\nemit = ["paddlex"]\n{models}{targets}')
    found = app(name, SCRIPTS / "paddlex_app.py", tmp_path, "first", "second")

    stock, *ours = found["read"]
    assert letters(stock["texts"]) == letters(LINES) and ours == [stock, stock]
    assert found["runtimes"] == ["ONNXRuntimeRunner", "first", "second"]
    assert (found["variables"], found["passed"]) == ([3, False], [])
    settled = "cpu_threads threads", "enable_mkldnn onednn.enabled", "lang path"
    settled += "det_model_dir path", "device= device", "model_dir path"
    off = "use_textline_orientation", "use_doc_unwarping", "use_textline_orientation"
    absent = "layout_parsing LayoutDetection", "doc_preprocessor DocUnwarping"
    absent += "UVDoc PP-OCRv4_mobile_rec", "nowhere root="
    assert_refused(found["refused"], map(str.split, (*settled, *off, *absent)))

    angle, texts = found["nested"]
    assert (angle, letters(texts), found["lines"]) == (180, letters(LINES[:1]), [0])
    [warning] = found["warned"]
    assert "TextDetection.engine_config" in warning and found["config kept"] == [True, None]
    # The box is the scale of the height and width, and then the size that they were scaled to.
    box = ["text", pytest.approx(32 / 224), pytest.approx(64 / 512), 32, 64]
    assert found["things"] == [[box]] * (3 if name == "pipelines" else 2)
    assert_refused([found["drawing"]], [["font", "PADDLE_PDX_LOCAL_FONT_FILE_PATH"]])
    fetched, font = found["stock drawing"]
    assert fetched == [font]


@pytest.mark.runtime
@pytest.mark.parametrize(("name", "first", "second"), VERSIONS)
def test_rapidocr_on_its_own_models(tmp_path, monkeypatch, name, first, second):
    monkeypatch.chdir(lay_out(tmp_path))
    monkeypatch.setenv("VIRTUAL_ENV", str(environment(name).python.parents[1]))
    write_page(tmp_path / "line.png", 48, 300, ["MACHINES"])
    done = confc("init", "--from", bundled_models(name).parent / "config.yaml", "--runtime", first)
    assert done.returncode == 0, done.stderr
    text = Path("confc.toml").read_text().replace('"deployment"', '"ocr"')
    text += f"""
        [targets.part]
        runtime = "{second}"
        emit = ["rapidocr"]
        only = ["rec"]
        path = "rec"
        """
    build(tmp_path, text)
    found = app(name, SCRIPTS / "rapidocr_app.py", tmp_path, "cpu")

    stock, ours = found["read"]
    assert letters(stock["texts"]) == letters(LINES) and ours == stock
    assert found["sessions"] == ["OrtInferSession", "_Session"]
    assert (found["recorded"], found["passed"]) == (["cls", "det", "rec"], 0)
    [text], target = found["alone"]
    assert (text.strip(), target) == ("MACHINES", "part")
    wanted = "intra_op threads", "use_cuda device", "lang_type path", "absent.yaml"
    wanted += "use_cls", "use_det", "use_cls", "font"
    assert_refused(found["refused"], map(str.split, wanted))
    [warning] = found["warned"]
    assert "ort.inter_op_threads" in warning and found["batch"] == 3


@pytest.mark.runtime
def test_what_comes_too_early_is_named(tmp_path):
    """Versions without the seams, and an import of paddlex that has read the variables."""
    pins = "paddlex==3.4.3", "rapidocr==2.0.7"
    where = ["--python", sys.executable, "--no-deps", "--target"]
    old = cached(
        "pipelines-too-old", pins, lambda folder: uv("pip", "install", *where, folder, *pins)
    )
    text = """
        [models.det]
        path = "det"
        [models.rec]
        path = "rec"
        [targets.cpu]
        runtime = "onnxruntime@1.32"
        emit = ["paddlex", "rapidocr"]
        env.PADDLE_PDX_DISABLE_MODEL_SOURCE_CHECK = true
        """
    build(parts.lay_out(tmp_path), text)
    script = """
        import json, os
        from offline import refusal
        found = [refusal(__import__, f"deployment_{name}") for name in ("paddlex", "rapidocr")]
        del os.environ["PADDLE_PDX_DISABLE_MODEL_SOURCE_CHECK"]
        print(json.dumps([*found, refusal(__import__, "deployment_paddlex")]))
        """
    found = app("pipelines-oldest", script, tmp_path, "cpu", before=[old])
    wanted = ["3.5 to 3.7", "3.4.3"], ["3.4 to 3.10", "2.0.7"], ["SOURCE_CHECK", "already imported"]
    assert_refused(found, wanted)
