"""Faults from public reports, where generated code must name the true cause."""

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from tests.harness import build, compile_cpp, environment, onnxruntime_flags, run, spec
from tests.harness.targets import beside_targets

pytestmark = pytest.mark.runtime

PARALLEL = 'ort.execution_mode = "parallel"\nthreads = 2\n'
FORK = """
import signal

def in_a_child(action):
    reader, writer = os.pipe()
    if not os.fork():
        signal.alarm(60)
        os.write(writer, (refusal(action) or "ran").encode())
        sys.exit()
    assert os.wait()[1] == 0
    return os.read(reader, 1000).decode()

loader, feed = target("t").net, {"x": x}
model, alone = loader.load(), loader.load(threads=1)
found = [
    in_a_child(lambda: model.run(feed)),
    in_a_child(lambda: alone.run(feed)),
    in_a_child(lambda: loader.load().run(feed)),
]
print(json.dumps([*found, len(model.run(feed))]))
"""
CPP = r"""
#include <sys/wait.h>
#include "app.hpp"
template <typename Action>
void Try(Action action) {
  try {
    action();
    std::cout << "ran" << std::endl;
  } catch (const app::DeploymentError& error) {
    std::cout << error.what() << std::endl;
  }
}
int main() {
  Try([] { app::cached::Load(); });
  Try([] { app::linked::Load(); });
  auto model = app::net::Load();
  const app::Tensor x(app::DataType::kFloat32, {1, 3, 8, 8});
  if (fork() == 0) {
    alarm(60);
    Try([&] { model.Clone().Run({{"x", x}}); });
    Try([&] { app::net::Load().Run({{"x", x}}); });
    _exit(0);
  }
  wait(nullptr);
  Try([&] { model.Run({{"x", x}}); });
}
"""


@pytest.fixture
def links(tmp_path):
    """In `cached` both files are links into one folder; in `linked` only the weights are."""
    x, y = ([helper.make_tensor_value_info(name, TensorProto.FLOAT, [400])] for name in "xy")
    weights = [numpy_helper.from_array(np.ones(400, "float32"), "w")]
    graph = helper.make_graph([helper.make_node("Add", ["x", "w"], ["y"])], "g", x, y, weights)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=7)
    for name in "blobs", "cached", "linked":
        (tmp_path / name).mkdir()
    onnx.save(model, tmp_path / "blobs/net.onnx", save_as_external_data=True, location="net.data")
    for path in "cached/net.onnx", "cached/net.data", "linked/net.data":
        (tmp_path / path).symlink_to("../blobs/" + path.partition("/")[2])
    (tmp_path / "linked/net.onnx").write_bytes((tmp_path / "blobs/net.onnx").read_bytes())
    return {name: ([f"{name}/net.onnx"], "") for name in ("cached", "linked")}


@pytest.mark.parametrize(
    ("wheel", "loads"), [("onnxruntime", True), ("onnxruntime-openvino", False)]
)
def test_weights_behind_links_load_or_raise_with_the_cure(tmp_path, links, wheel, loads):
    """The second wheel is 1.24.1."""
    build(tmp_path, spec("onnxruntime@1.32", "", links))
    script = 'print(json.dumps([refusal(one.load) for one in target("t").MODELS.values()]))'
    cached, linked = beside_targets(wheel, tmp_path, script)
    assert cached is None if loads else "any release but 1.24.1" in cached
    assert "cp -L" in linked


@pytest.mark.parametrize(
    ("runtime", "more"), [("onnxruntime@1.32", ""), ("fastdeploy@1.0.7", 'backend = "ort"')]
)
def test_the_parallel_mode_runs_in_a_forked_child(tmp_path, runtime, more):
    build(tmp_path, spec(runtime, PARALLEL + more, "tiny.onnx"))
    assert beside_targets(runtime.partition("@")[0], tmp_path, FORK) == ["ran", "ran", "ran", 1]


def test_cpp_does_the_same(tmp_path, links):
    out = build(tmp_path, spec("onnxruntime@1.32", PARALLEL, links | {"net": ("tiny.onnx", "")}))
    program = compile_cpp(CPP, tmp_path / "main", *onnxruntime_flags(), include=[out / "t"])
    cached, linked, *others = run([program], cwd=tmp_path).stdout.splitlines()
    assert [cached, *others] == ["ran"] * 4
    assert "cp -L" in linked


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"capi/left.so": ""}, "Uninstall all of its wheels"),
        ({"__init__.py": "import onnxruntime.capi"}, "Uninstall all of its wheels"),
        ({"__init__.py": "import numpy\nraise ImportError"}, 'Install "numpy<2"'),
        ({"__init__.py": "import numpy\nraise ImportError('no libcudart')"}, "no libcudart."),
    ],
    ids=["no __init__", "no capi", "built for numpy 1", "something else"],
)
def test_a_broken_install_gets_its_true_cause(tmp_path, files, words):
    """Each is what the real wheels leave or raise, in an environment that has numpy 2."""
    out = build(tmp_path, spec("onnxruntime@1.17", "", "tiny.onnx"))
    for name, text in files.items():
        (out / "t/onnxruntime" / name).parent.mkdir(parents=True, exist_ok=True)
        (out / "t/onnxruntime" / name).write_text(text)
    done = environment("openvino").run("import app; app.check()", path=out / "t", check=False)
    assert words in done.stderr.splitlines()[-1]
