"""OpenVINO's CPU fuses a constant vector into a reduction of rank 3 along the wrong axis."""

import numpy as np
import pytest

from tests.harness import build, compile_cpp, run, spec
from tests.harness.targets import beside_targets
from tests.runtimes.openvino.specs import openvino_flags
from tests.trial.support import save_graph

pytestmark = pytest.mark.runtime
X = np.arange(24, dtype="float32").reshape(2, 3, 4)
C = "<float[3] c = {2, 3, 5}, float[3, 1] d = {2, 3, 5}, int64[1] last = {-1}>"
GRAPHS = {
    "summed": ("s = ReduceSum <keepdims = 0> (x, last) y = Sub (s, c)", X.sum(-1) - [2, 3, 5]),
    "pooled": (
        "p = GlobalAveragePool (x) r = Relu (p) m = Mul (r, d) y = Squeeze (m, last)",
        X.mean(-1) * [2, 3, 5],
    ),
}
CPP = r"""
#include <numeric>
#include "t/app.hpp"
int main() {
  app::Tensor x(app::DataType::kFloat32, {2, 3, 4});
  std::iota(x.data<float>(), x.data<float>() + 24, 0.0f);
  for (const auto load : {app::summed::Load, app::pooled::Load}) {
    for (const app::Tensor& y : load({}).Run({{"x", x}})) {
      for (std::size_t i = 0; i < y.size(); ++i) std::cout << y.data<float>()[i] << " ";
    }
  }
}
"""


def test_the_vector_goes_along_its_own_axis(tmp_path):
    for name, (body, _) in GRAPHS.items():
        text = f"(float[n, 3, 4] x) => (float[n, 3] y) {C} {{ {body} }}"
        save_graph(tmp_path / f"{name}.onnx", text)
    build(tmp_path, spec("openvino@2026.5", "", dict.fromkeys(GRAPHS, (["{model}.onnx"], ""))))
    script = """
        x = np.arange(24, dtype="float32").reshape(2, 3, 4)
        models = {name: loader.load() for name, loader in target("t").MODELS.items()}
        print(json.dumps({n: [y.tolist() for y in m.run({"x": x})] for n, m in models.items()}))
    """
    found = beside_targets("openvino", tmp_path, script)
    assert found == {name: [right.tolist()] for name, (_, right) in GRAPHS.items()}
    program = compile_cpp(CPP, tmp_path / "a", *openvino_flags(), include=[tmp_path / "generated"])
    numbers = list(map(float, run([program], cwd=tmp_path).stdout.split()))
    assert numbers == [n for _, right in GRAPHS.values() for n in right.flat]
