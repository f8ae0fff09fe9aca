"""`confc init`, as a new user meets it."""

import json
import os
import re
import shutil
import sys
from pathlib import Path

import onnx
import pytest
import tomli

from tests.harness import MODELS, confc, environment, ppocr, samples
from tests.harness.texts import CONTROLS, texts
from tests.trial.support import save_graph


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    """A folder of models, on a machine that has no runtime."""
    shutil.copytree(MODELS, tmp_path / "m")
    (tmp_path / "m/a.bmodel").write_bytes(samples.bmodel((1, 3, 8, 8)))
    (tmp_path / "m/a.pt").write_bytes(samples.torchscript())
    (tmp_path / "m/a.hbm").write_bytes(b"any bytes")
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("CONDA_PREFIX", raising=False)
    monkeypatch.setenv("VIRTUAL_ENV", str(tmp_path / "venv"))
    monkeypatch.setattr("confc.trial.machine.this_platform", lambda: "linux-x86_64")
    monkeypatch.setattr("confc.init.choices.sys", type("sys", (), {"path": []}))


def install(*wheels):
    for wheel in wheels:
        Path(f"venv/lib/python3.12/site-packages/{wheel}.dist-info").mkdir(parents=True)


def init(*arguments, spec="confc.toml"):
    """The new spec, which has been seen to build."""
    for command in ("init", *arguments), ("build", spec):
        done = confc(*command)
        assert done.returncode == 0, done.stderr
    assert not list(Path(spec).parent.glob(".confc-init*"))
    return tomli.loads(Path(spec).read_text("utf-8"))


def targets(spec):
    return [" ".join(map(str, target.values())) for target in spec["targets"].values()]


@pytest.mark.parametrize(
    ("model", "target"),
    [
        ("tiny.onnx", "onnxruntime@1.32 cpu"),
        ("tiny-pdmodel", "paddle@3.3 cpu"),
        ("tiny-pir4/inference", "paddle@3.3 cpu"),
        ("upsample-pir4/inference.json", "paddle@3.3 cpu"),
        ("converted/tiny.ort", "onnxruntime@1.32 cpu"),
        ("converted/tiny.xml", "openvino@2026.5 cpu"),
        ("tiny-x86.nb", "lite@2.13 cpu"),
        ("tiny-arm.nb", "lite@2.13 cpu linux-aarch64"),
        ("matmul-rk3588.rknn", "fastdeploy@1.0.7 rknpu"),
        ("a.bmodel", "fastdeploy@1.0.7 sophgo"),
        ("a.pt", "fastdeploy@1.0.7 cpu"),
        ("a.hbm", "fastdeploy@1.0.7 horizon"),
    ],
)
def test_every_format(model, target):
    assert targets(init(f"m/{model}")) == [target]


@pytest.mark.parametrize(
    ("wheels", "model", "target"),
    [
        ("onnxruntime_gpu-1.20.1", "tiny.onnx", "onnxruntime@1.20 cpu"),
        ("openvino-2026.5.0 onnxruntime_extensions-0.9", "tiny.onnx", "openvino@2026.5 cpu"),
        ("paddlepaddle-2.6.2", "tiny-pdmodel", "paddle@2.6 cpu"),
        ("paddlelite-2.13rc0", "tiny-pdmodel", "lite@2.13 cpu"),
        ("paddlepaddle-2.6.2", "tiny-pir1", "paddle@3.3 cpu"),
        ("paddlepaddle-3.0.0", "upsample-pir4", "paddle@3.3 cpu"),
        ("paddlepaddle-0.0.0 fastdeploy-3.1.0", "tiny-pdmodel", "paddle@3.3 cpu"),
    ],
)
def test_an_installed_runtime_is_taken_if_it_loads_the_model(wheels, model, target):
    install(*wheels.split())
    assert targets(init(f"m/{model}")) == [target]


def test_an_installed_runtime_is_for_this_platform(monkeypatch):
    install("onnxruntime-1.32.0")
    monkeypatch.setattr("confc.trial.machine.this_platform", lambda: "macos-arm64")
    assert targets(init("m/tiny.onnx")) == ["onnxruntime@1.32 cpu macos-arm64"]


@pytest.mark.parametrize(
    ("asked", "got"), [("ORT@1.20", "onnxruntime@1.20"), ("fastdeploy", "fastdeploy@1.0.7")]
)
def test_the_runtime_can_be_chosen(asked, got):
    install("openvino-2026.5.0")
    assert targets(init("m/tiny.onnx", "--runtime", asked)) == [f"{got} cpu"]


def test_one_model_in_two_formats_is_one_model_and_each_runtime_gets_a_target():
    shutil.copytree("m/tiny-pdmodel", "det")
    shutil.copy("m/tiny.onnx", "det.onnx")
    spec = init("det", "det.onnx", "--runtime", "paddle@2.6", "--runtime=ort", "--runtime=ORT@1.32")
    assert {name: model["path"] for name, model in spec["models"].items()} == {
        "det": ["det", "det.onnx"]
    }
    assert targets(spec) == ["paddle@2.6 cpu", "onnxruntime@1.32 cpu"]


def test_two_models_of_one_name_stay_two():
    shutil.copytree("m/tiny-pdmodel", "det")
    shutil.copy("m/onnx/iris.onnx", "det.onnx")
    spec = init("det", "det.onnx", "--runtime", "paddle@2.6", "--runtime", "onnxruntime")
    assert targets(spec) == ["paddle@2.6 cpu ['det']", "onnxruntime@1.32 cpu ['det_2']"]


def test_a_runtime_that_loads_none_of_the_models_is_not_dropped():
    done = confc("init", "m/tiny.onnx", "--runtime", "paddle", "--runtime", "onnxruntime")
    assert done.returncode == 1 and "paddle@3.3 does not load" in done.stderr
    assert not Path("confc.toml").exists()


def test_models_share_a_target_where_they_can():
    assert targets(init("m/tiny.onnx", "m/tiny-pdmodel")) == ["openvino@2026.5 cpu"]
    assert confc("init", "m/tiny.onnx", "m/tiny-pir1", "-o", "b.toml").returncode == 0
    both = tomli.loads(Path("b.toml").read_text())
    assert targets(both) == ["onnxruntime@1.32 cpu ['tiny']", "paddle@3.3 cpu ['tiny_pir1']"]
    assert confc("check", "b.toml").returncode == 0


def test_names_are_made_fit_for_code():
    files = [f"{stem}.onnx" for stem in ("class", "3d net", "模型", "cpu", "A", "m/a", "{x}")]
    for file in files:
        shutil.copy("m/tiny.onnx", file)
    spec = init(*files)
    assert list(spec["models"]) == ["class_model", "model_3d_net", "model", "cpu", "a", "a_2", "x"]
    assert list(spec["targets"]) == ["cpu_2"]


def test_inputs():
    assert init("m/a.bmodel")["models"]["a"]["inputs"] == {"image": {"shape": [1, 3, 8, 8]}}


def test_a_guessed_shape_comes_with_a_warning():
    assert "the spec holds a guess" in confc("init", "m/a.pt").stderr


def test_the_example_range_works_once_it_is_uncommented():
    init("m/tiny.onnx")
    text = Path("confc.toml").read_text().replace("# dims.", "dims.")
    Path("confc.toml").write_text(text.replace('"cpu"', '"gpu"\nengine = "tensorrt"'))
    assert confc("check", "--strict").returncode == 0


def test_a_hubs_model_is_named_after_its_folder_and_kept_to_its_length():
    Path("MiniLM/onnx").mkdir(parents=True)
    Path("MiniLM/config.json").write_text('{"max_position_embeddings": 77}')
    Path("MiniLM/tokenizer_config.json").write_text('{"model_max_length": 1e30}')
    graph = "(int64[b, t] ids, int64[b, t] mask) => (int64[b, t] y) { y = Mul (ids, mask) }"
    files = [Path("MiniLM/onnx", name) for name in ("model.onnx", "model_quantized.onnx")]
    for file in files:
        save_graph(file, graph)
    models = init(*files)["models"]
    assert list(models) == ["minilm", "minilm_quantized"]
    assert models["minilm"] == {
        "path": "MiniLM/onnx/model.onnx",
        "dims": {"b": {"min": 1, "opt": 1, "max": 8}, "t": {"min": 1, "opt": 77, "max": 77}},
    }


def test_a_recurrent_state_gets_the_batch_of_the_sound():
    graph = "(float[?, ?] sound, float[2, ?, 128] state) => (float[?, ?] y) { y = Neg (sound) }"
    save_graph(Path("vad.onnx"), graph)
    inputs = init("vad.onnx")["models"]["vad"]["inputs"]
    assert inputs["sound"]["shape"][0] == inputs["state"]["shape"][1] == "batch"


def test_a_file_beside_the_model_is_the_origin_of_its_settings():
    Path("m/tiny-pir4/inference.yml").write_text(samples.PADDLEX, "utf-8")
    init("m/tiny-pir4")
    assert "Its range comes from inference.yml" in Path("confc.toml").read_text()
    (deployment,) = json.loads(confc("explain", "--json").stdout)["deployments"]
    settings = deployment["settings"]
    assert settings["architecture"]["origin"] == "m/tiny-pir4/inference.yml:2"
    assert settings["inputs.x"]["value"]["max"] == [8, 3, 48, 3200]


def test_paths_start_from_the_spec():
    os.mkdir("deploy")
    spec = init("m/tiny.onnx", "-o", "deploy/a.toml", spec="deploy/a.toml")
    assert spec["models"]["tiny"]["path"] == "../m/tiny.onnx"
    assert init(Path("m/tiny.onnx").absolute())["models"]["tiny"]["path"] == "m/tiny.onnx"


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such file names")
def test_text_from_a_model_stays_text():
    model = onnx.load("m/tiny.onnx")
    for name in dict.fromkeys(texts("init", 30)):
        for shape in [1], ["n"]:
            model.graph.input.append(onnx.helper.make_tensor_value_info(f"{name}{shape}", 1, shape))
    file = "a" + "".join(texts("init", 10, CONTROLS + "/")) + ".onnx"
    onnx.save(model, file)
    (written,) = init(file)["models"].values()
    assert re.sub(r"([{}])\1", r"\1", written["path"]) == file
    assert set(written["inputs"]) <= {value.name for value in model.graph.input}


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        ("absent.onnx", 2, "absent.onnx: No such file"),
        ("hf://owner/name/model.onnx", 1, "downloads nothing"),
        ("m", 1, "holds several models"),
        ("m/tiny-pir1/inference.pdiparams", 1, "weights, not its program"),
        ("m/tiny-pir1 --runtime onnxruntime", 1, "paddle2onnx"),
        ("m/tiny.onnx --runtime onxruntime", 2, "did you mean"),
        ("m/tiny.onnx -o absent/confc.toml", 2, "absent/confc.toml: No such file"),
    ],
)
def test_mistakes_write_nothing(arguments, status, words):
    done = confc("init", *arguments.split())
    assert done.returncode == status
    assert words in done.stderr
    assert os.listdir() == ["m"]


def test_a_spec_is_never_overwritten():
    Path("confc.toml").write_text("mine")
    done = confc("init", "m/tiny.onnx", "--json")
    assert done.returncode == 2
    assert "already exists" in json.loads(done.stdout)["diagnostics"][0]["message"]
    assert Path("confc.toml").read_text() == "mine"


@pytest.mark.runtime
@pytest.mark.parametrize("runtime", ["onnxruntime", "paddle-2.6"])
def test_from_a_published_model_to_its_outputs(tmp_path, monkeypatch, runtime):
    python, sample = environment(runtime), ppocr()["cls"]
    monkeypatch.setenv("VIRTUAL_ENV", str(python.python.parents[1]))
    spec = init(sample.onnx if runtime == "onnxruntime" else sample.paddle)
    assert "installed here" in Path("confc.toml").read_text()
    script = f"""
        import sys, deployment, numpy as np
        model = deployment.{min(spec["models"])}.load()
        np.save("y.npy", model.run({{"x": np.load(sys.argv[1])}})[0])
    """
    python.run(script, sample.npy, path=tmp_path / "generated/cpu", cwd=tmp_path)
    assert sample.error(tmp_path / "y.npy") < 1e-3
