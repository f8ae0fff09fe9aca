"""OpenVINO's CPU fuses a constant vector into a reduction of rank 3 along the wrong axis."""

import numpy as np
import pytest

from tests.harness import build, spec
from tests.harness.targets import beside_targets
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
