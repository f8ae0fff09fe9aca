"""A model that the board would refuse raises, where FastDeploy would abort."""

import platform
from pathlib import Path

import pytest

from tests.harness import MODELS, build, compile_c, compile_cpp, environment, program, run, spec
from tests.harness.targets import beside_targets

pytestmark = [
    pytest.mark.runtime,
    pytest.mark.skipif(platform.machine() != "x86_64", reason="qemu gives it a device tree"),
]
HERE = Path(__file__).parent
# No wheel has the backend, so the loader is entered below its check for that.
PYTHON = """
import types, app
setup = app._Setup(app.net._spec)
option = types.SimpleNamespace(backend=setup.codes[0], device=setup.codes[1])
config = types.SimpleNamespace(_option=option)
runtime = types.SimpleNamespace(_runtime=types.SimpleNamespace(option=option))
try:
    app._create(types.SimpleNamespace(Runtime=lambda _: runtime), config, setup)
except app.DeploymentError as error:
    print(error)
"""
CPP = """
#include "app.hpp"
int main() try {
  app::detail::Setup setup;
  app::net::internal::Describe(setup);
  app::detail::CheckBoard(setup);
} catch (const app::DeploymentError& error) { std::cout << error.what(); }
"""


@pytest.mark.parametrize("language", ["python", "cpp"])
def test_the_loader_asks_for_the_chip_and_tries_the_library(tmp_path, language):
    newer = (MODELS / "matmul-rk3588.rknn").read_bytes()
    older = newer[:8] + b"\1" + newer[9:]
    (tmp_path / "net.rknn").write_bytes(newer)
    out = build(tmp_path, spec("fastdeploy@1.0.7", 'device = "rknpu"', ["net.rknn"])) / "t"
    compile_c(HERE / "library.c", tmp_path / "librknnrt.so", "-shared", "-fPIC")
    if language == "python":
        command = [environment("fastdeploy").python, "-S", "-c", PYTHON]
    else:
        include = [out, HERE.parent / "fastdeploy/include"]
        command = [compile_cpp(CPP, tmp_path / "main", "-DFD_PATCH=7", include=include)]
    tree = tmp_path / "board/proc/device-tree/compatible"
    tree.parent.mkdir(parents=True)

    def said(model, chip):
        (tmp_path / "net.rknn").write_bytes(model)
        tree.write_bytes(b"radxa,rock\0rockchip,%s\0" % chip) if chip else tree.unlink()
        variables = {"LD_LIBRARY_PATH": tmp_path, "PYTHONPATH": out}
        board = program("qemu-x86_64"), "-L", tmp_path / "board"
        done = run([*board, *command], cwd=tmp_path, env=variables)
        return done.stdout + done.stderr

    assert "converted for rk3588, but this board has rk3568" in said(older, b"rk3568")
    too_new = said(newer, b"rk3588s")
    assert "librknnrt 1.4.0 refuses" in too_new
    assert "rknn-toolkit2 2.5.0" in too_new
    assert said(older.replace(b"rk3588", b"RK3566"), b"rk3568") == "destroyed\n"
    assert said(older, b"") == "destroyed\n"


def test_a_request_that_the_npu_would_misread_is_refused(tmp_path):
    """The stand-in follows fastdeploy/runtime/backends/rknpu2/rknpu2_backend.cc of 1.0.7."""
    build(tmp_path, spec("fastdeploy@1.0.7", 'device = "rknpu"', [MODELS / "matmul-rk3588.rknn"]))
    script = """
        import fastdeploy as fd
        from types import SimpleNamespace as Thing

        told = Thing(name="x", shape=[1, 8, 6, 3], dtype=fd.FDDataType.INT8)
        native = Thing(num_inputs=lambda: 1, get_input_info=lambda _: told, infer=lambda _: [])
        native.num_outputs, native.get_output_info = lambda: 0, None
        app = target("t")
        app._check_machine, app._create = lambda *_: None, lambda *_: native
        arrays = [np.ones(shape, "uint8") for shape in ([1, 8, 6, 3], [8, 6, 3], 144, [1, 3, 8, 6])]
        arrays += [np.ones(told.shape, dtype) for dtype in ("float64", "int64")]
        print(json.dumps([refusal(lambda: app.net.load().run({"x": one})) for one in arrays]))
    """
    *taken, turned, double, long = beside_targets("fastdeploy", tmp_path, script)
    assert taken == [None] * 3
    assert "has the shape [1, 3, 8, 6], and must have [1, 8, 6, 3]" in turned
    assert "is float64, and must be" in double
    assert "is int64, and must be" in long
