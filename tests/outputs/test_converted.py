"""Generated code and verify on OpenVINO's IR and on ONNX Runtime's own format."""

import json
import shutil

import pytest

from tests.harness import (
    MODELS,
    TINY_OUTPUT,
    build,
    compile_cpp,
    confc,
    environment,
    onnxruntime_flags,
    run,
    spec,
    write_spec,
)
from tests.harness.targets import beside_targets
from tests.runtimes.openvino.specs import openvino_flags

pytestmark = [
    pytest.mark.runtime,
    pytest.mark.parametrize(
        ("runtime", "files"),
        [("onnxruntime@1.32", ["tiny.ort"]), ("openvino@2026.5", ["tiny.xml", "tiny.bin"])],
        ids=["ort", "openvino"],
    ),
]
PYTHON = """
app = target("t")
y = app.net.load().run({"x": x})["y"].ravel().tolist()
print(json.dumps([y, refusal(app.cut.load)]))
"""
CPP = r"""
#include <iostream>
#include "app.hpp"
int main() {
  std::vector<float> x(192);
  for (int n = 0; n < 192; ++n) x[n] = n / 192.f;
  const auto y = app::net::Load().Run({{"x", app::Tensor({1, 3, 8, 8}, x)}});
  std::cout << y.at(0).data<float>()[0] << " " << y.at(0).data<float>()[1] << "\n";
  try {
    app::cut::Load();
  } catch (const app::DeploymentError& error) {
    std::cout << error.what() << "\n";
  }
}
"""


def test_it_runs_and_a_file_that_was_cut_since_raises(tmp_path, runtime, files):
    for folder in "net", "cut":
        (tmp_path / folder).mkdir()
        for file in files:
            shutil.copy(MODELS / "converted" / file, tmp_path / folder)
    out = build(tmp_path, spec(runtime, "", dict.fromkeys(["net", "cut"], (["{model}"], ""))))
    cut = tmp_path / "cut" / files[-1]
    cut.write_bytes(cut.read_bytes()[:300])

    y, refused = beside_targets(runtime.partition("@")[0], tmp_path, PYTHON)
    assert y == pytest.approx(TINY_OUTPUT, abs=1e-4) and refused.startswith("t/cut: ")

    flags = openvino_flags() if files[1:] else onnxruntime_flags()
    program = compile_cpp(CPP, tmp_path / "main", *flags, include=[out / "t"])
    y, refused, *_ = run([program], cwd=tmp_path).stdout.splitlines()
    assert list(map(float, y.split())) == pytest.approx(TINY_OUTPUT, abs=1e-4)
    assert refused.startswith("t/cut: ")


@pytest.mark.parametrize("with_original", [False, True])
def test_verify_prefers_the_file_that_it_was_made_from(tmp_path, runtime, files, with_original):
    paths = [MODELS / "converted" / files[0], MODELS / "tiny.onnx"][: 1 + with_original]
    text = spec(runtime, "inputs.x = { shape = [1, 3, 8, 8] }", paths)
    names = runtime.partition("@")[0], "onnxruntime"
    pythons = (f"--python={environment(name).python}" for name in names)
    found = json.loads(confc("verify", write_spec(tmp_path, text), "--json", *pythons).stdout)
    (row,) = found["deployments"]
    assert (row["verdict"], row["reference"].split()[0]) == ("passed", paths[-1].name)
    helps = [one["help"] for one in found["diagnostics"]]
    assert ["converted from" in help for help in helps] == [True] * (not with_original)
