"""Published models go from `init` to a run that agrees with the runtime called by hand."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
import tomli

from tests.harness import compile_cpp, confc, environment, onnxruntime_flags, published, run

pytestmark = pytest.mark.runtime

RUNTIMES = {"onnxruntime": "onnxruntime@1.32", "openvino": "openvino@2026.5"}
# "This is an example sentence"
IDS = np.array([[101, 2023, 2003, 2019, 2742, 6251, 102]])
TOKENS = {"input_ids": IDS, "attention_mask": IDS * 0 + 1, "token_type_ids": IDS * 0}
# "hello", with the padding between phonemes; the zeros in `scales` turn the noise off.
PHONEMES = np.array([[1, 0, 20, 0, 59, 0, 24, 0, 120, 0, 27, 0, 100, 0, 2]])
SPEECH = {"input": PHONEMES, "input_lengths": np.array([15]), "scales": np.float32([0, 1, 0])}
SOUND = {
    "input": np.sin(np.arange(512, dtype=np.float32) / 9)[None],
    "state": np.zeros((2, 1, 128), np.float32),
    "sr": np.array(16000),
}
SOURCE = {"bytes": np.resize(np.frombuffer(Path(__file__).read_bytes(), np.uint8), (1, 2048))}


class Model(NamedTuple):
    file: Callable[[], Path]
    inputs: dict[str, np.ndarray]


MODELS = {
    "minilm": Model(published.minilm, TOKENS),
    "minilm-quantised": Model(lambda: published.minilm(quantised=True), TOKENS),
    "piper": Model(published.piper, SPEECH),
    "silero": Model(published.silero, SOUND),
    "magika": Model(published.magika, {"bytes": SOURCE["bytes"].astype(np.int32)}),
}
BY_HAND = {
    "onnxruntime": """
import onnxruntime
theirs = onnxruntime.InferenceSession(sys.argv[1]).run(None, inputs)
""",
    "openvino": """
import openvino
compiled = openvino.compile_model(sys.argv[1], "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
theirs = compiled(inputs).to_tuple()
""",
}
COMPARE = """
import importlib, json, sys
import numpy as np
inputs = dict(np.load("inputs.npz"))
(loader,) = importlib.import_module(sys.argv[2]).MODELS.values()
ours = loader.load().run(inputs)
{by_hand}
assert [a.shape for a in ours] == [b.shape for b in theirs]
np.save("theirs.npy", theirs[0])
errors = [float(np.abs(a - b).max()) for a, b in zip(ours, theirs)]
print(json.dumps([max(errors), float(np.abs(theirs[0]).max())]))
"""
MAIN = """
#include "NAME.hpp"

int main() {
  const auto row = [](std::vector<std::int64_t> values) { return NAME::Tensor({1, 7}, values); };
  auto model = NAME::LOADER::Load();
  const auto outputs = model.Run({{"input_ids", row({101, 2023, 2003, 2019, 2742, 6251, 102})},
                                  {"attention_mask", row({1, 1, 1, 1, 1, 1, 1})},
                                  {"token_type_ids", row({0, 0, 0, 0, 0, 0, 0})}});
  std::ofstream("ours.f32", std::ios::binary)
      .write(static_cast<const char*>(outputs[0].bytes()), outputs[0].byte_size());
}
"""


class Built(NamedTuple):
    spec: Path
    folder: Path  # of the generated files
    module: str
    model: str


def build_and_run(folder: Path, model: Model, runtime: str) -> Built:
    """Leaves the first output of the run by hand in theirs.npy."""
    spec = folder / "confc.toml"
    for command in ("init", model.file(), "--runtime", RUNTIMES[runtime], "-o"), ("build",):
        done = confc(*command, spec)
        assert done.returncode == 0, done.stderr
    (module,) = folder.glob("generated/*/*.py")
    (name,) = tomli.loads(spec.read_text())["models"]
    np.savez(folder / "inputs.npz", **model.inputs)
    script, args = COMPARE.format(by_hand=BY_HAND[runtime]), (model.file(), module.stem)
    error, largest = environment(runtime).json(script, *args, path=module.parent, cwd=folder)
    assert error <= 1e-4 * largest > 0
    return Built(spec, module.parent, module.stem, name)


def verify(built: Built, runtime: str, *args: str) -> dict:
    pythons = (f"--python={environment(name).python}" for name in {runtime, "onnxruntime"})
    done = confc("verify", built.spec, "--json", *pythons, *args)
    assert done.returncode == 0, done.stdout
    (row,) = json.loads(done.stdout)["deployments"]
    return row


@pytest.mark.parametrize("runtime", RUNTIMES)
@pytest.mark.parametrize("name", MODELS)
def test_from_init_to_a_run(tmp_path, name, runtime):
    built = build_and_run(tmp_path, MODELS[name], runtime)
    row = verify(built, runtime)
    assert (row["verdict"], row["not_compared"], row["flat"]) == ("passed", {}, False)
    assert "onnxruntime" in row["reference"]


def test_a_voice_with_its_noise_on_is_not_failed(tmp_path):
    spec = tmp_path / "confc.toml"
    assert confc("init", published.piper(), "-o", spec).returncode == 0
    (name,) = tomli.loads(spec.read_text())["models"]
    np.savez(tmp_path / "noisy.npz", **{**SPEECH, "scales": np.float32([0.667, 1, 0.8])})
    inputs = f"--inputs={name}={tmp_path / 'noisy.npz'}"
    row = verify(Built(spec, tmp_path, "", name), "onnxruntime", inputs)
    assert (row["verdict"], list(row["not_compared"])) == ("ran, not compared", ["output"])


def test_minilm_in_cpp(tmp_path):
    built = build_and_run(tmp_path, MODELS["minilm"], "onnxruntime")
    source = MAIN.replace("NAME", built.module).replace("LOADER", built.model.replace("-", "_"))
    main = compile_cpp(source, tmp_path / "main", *onnxruntime_flags(), include=[built.folder])
    run([main], cwd=tmp_path)
    theirs = np.load(tmp_path / "theirs.npy")
    ours = np.fromfile(tmp_path / "ours.f32", np.float32).reshape(theirs.shape)
    assert np.abs(ours - theirs).max() < 1e-4
