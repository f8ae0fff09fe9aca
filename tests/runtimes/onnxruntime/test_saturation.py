"""Quantised models on an emulated x86 CPU without VNNI."""

import platform

import pytest

from tests.harness import build, compile_cpp, environment, onnxruntime_flags, program, run, spec
from tests.trial.support import save_graph

pytestmark = [
    pytest.mark.runtime,
    pytest.mark.skipif(platform.machine() != "x86_64", reason="emulates an older x86 CPU"),
]
WEIGHTS = "<int8[2, 2] w = {127, 127, 127, 127}>"
GRAPHS = {
    "plain": f"(uint8[2, 2] x) => (int32[2, 2] y) {WEIGHTS} {{ y = MatMulInteger (x, w) }}",
    "shared": f"""(uint8[2, 2] x) => (int32[2, 2] y, int32[2, 2] z) {WEIGHTS}
        {{ y = MatMulInteger (x, w) t = Transpose (x) z = MatMulInteger (t, w) }}""",
}
PYTHON = """
import app, numpy
for loader in app.plain, app.shared:
    print(loader.load().run({"x": numpy.full((2, 2), 255, "uint8")})[0][0, 0])
"""
CPP = r"""
#include <iostream>
#include "app.hpp"
int main() {
  const app::Tensor x({2, 2}, std::vector<std::uint8_t>(4, 255));
  for (const auto load : {app::plain::Load, app::shared::Load}) {
    std::cout << load({}).Run({{"x", x}}).at(0).data<std::int32_t>()[0] << "\n";
  }
}
"""


@pytest.mark.parametrize("language", ["python", "cpp"])
def test_products_are_exact_or_there_is_a_warning(tmp_path, language):
    for name, graph in GRAPHS.items():
        save_graph(tmp_path / f"{name}.onnx", graph)
    models = dict.fromkeys(GRAPHS, ([tmp_path / "{model}.onnx"], ""))
    out = build(tmp_path, spec("onnxruntime@1.32", "", models)) / "t"
    if language == "python":
        command = [environment("onnxruntime").python, "-c", PYTHON]
    else:
        command = [compile_cpp(CPP, tmp_path / "main", *onnxruntime_flags(), include=[out])]
    done = run([program("qemu-x86_64"), "-cpu", "Haswell", *command], cwd=out)
    assert done.stdout.split()[0] == str(2 * 255 * 127)
    (warning,) = (line for line in done.stderr.splitlines() if "may saturate on" in line)
    assert "shared" in warning
