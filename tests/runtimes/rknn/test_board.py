"""A model that the board would refuse raises, where FastDeploy would abort."""

import platform
from pathlib import Path

import pytest

from tests.harness import MODELS, build, compile_c, compile_cpp, environment, program, run, spec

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
