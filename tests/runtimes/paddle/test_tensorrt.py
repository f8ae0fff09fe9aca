"""TensorRT inside Paddle, as far as a CPU can show it."""

import json
import re

import numpy as np
import pytest

from tests.harness import TINY_OUTPUT, confc, ppocr, spec, write_spec
from tests.runtimes.paddle.drivers import C_RUN, PYTHON_ERROR
from tests.runtimes.paddle.support import (
    ALL_LANGUAGES,
    RANGE,
    TENSORRT,
    VERSIONS,
    generate,
    link_c,
    link_cpp,
    ranges,
    run_native,
    wheel,
)

SHAPE_FILE = TENSORRT + ALL_LANGUAGES + 'tensorrt.shape_file = "shapes/all.pbtxt"'

COLLECT_PYTHON = """
import json, shutil, numpy, app

found = {"before": error(app.net.load)}
x = (numpy.arange(192).reshape(1, 3, 8, 8) / 192).astype("float32")
app.net.load(collect_shapes=[{"x": x}])
shutil.copy("shapes/all.pbtxt", "from-feeds")
model = app.net.load(collect_shapes=True)
found |= {"info": model.info, "y": model.run({"x": x})[0].ravel().tolist()}
found |= {"after": error(app.net.load), "other": error(app.other.load)}
found["bad"] = error(lambda: app.net.load(collect_shapes=[{"x": x[0]}]))
found["empty"] = [error(lambda: app.net.load(collect_shapes=none)) for none in ([], iter([]))]
found["wider"] = error(app.wider.load)
print(json.dumps(found))
"""

COLLECT_CPP = r"""
#include "app.hpp"

void Judge(void (*describe)(app::detail::Setup&)) {
  app::detail::Setup setup;
  describe(setup);
  try {
    app::detail::CheckShapeFile(setup);
    std::cout << "fits\n";
  } catch (const app::DeploymentError& error) {
    std::cout << error.what() << "\n";
  }
}

int main() {
  Judge(app::net::internal::Describe);
  Judge(app::other::internal::Describe);
  Judge(app::wider::internal::Describe);
  app::Options options;
  options.root = "by-cpp";
  options.collect_shapes = true;
  std::cout << app::net::Load(options).info().engine << "\n";
}
"""

COLLECT_C = r"""
static void judge(const app_spec_* spec) {
  char error[512] = "fits";
  app_setup_ setup = {.spec = spec, .error = error, .error_size = sizeof error};
  app_loading_ loading = {.program.count = 0};
  if (app_check_files_(&setup, &loading)) app_check_shapes_(&setup);
  app_free_program_(&loading.program);
  puts(error);
}

int main(void) {
  judge(&app_net_model_);
  judge(&app_other_model_);
  judge(&app_wider_model_);
  const app_options options = {.root = "by-c", .collect_shapes = 1};
  run(app_net_load(&options, NULL, 0));
  return 0;
}
"""


@pytest.mark.runtime
@pytest.mark.parametrize("version", VERSIONS)
def test_shapes_are_collected_and_tied_to_their_model(tmp_path, version):
    models = {"net": ("tiny-pdmodel", RANGE), "other": (ppocr()["cls"].paddle, "")}
    models["wider"] = "tiny-pdmodel", RANGE.replace("64", "128")
    generated = generate(tmp_path, version, models, SHAPE_FILE)
    found = wheel(version).json(PYTHON_ERROR + COLLECT_PYTHON, path=generated, cwd=tmp_path)

    assert "no shapes" in found["before"] and "collect_shapes=True" in found["before"]
    assert (found["info"]["device"], found["info"]["engine"]) == ("cpu", "none")
    np.testing.assert_allclose(found["y"], TINY_OUTPUT, atol=1e-4)
    assert "no GPU support" in found["after"]
    assert "collected for another model" in found["other"]
    assert "for other inputs" in found["wider"]
    assert all("no feeds" in message for message in found["empty"])
    assert found["bad"].startswith("t/net: ")
    assert [path.name for path in (tmp_path / "shapes").iterdir()] == ["all.pbtxt"]
    collected = ranges(tmp_path / "shapes/all.pbtxt")
    assert collected["x"] == {"min": [1, 3, 8, 8], "opt": [1, 3, 32, 32], "max": [4, 3, 64, 64]}
    assert collected["conv2d_0.tmp_0"]["max"] == [4, 4, 64, 64]
    assert ranges(tmp_path / "from-feeds")["x"]["max"] == [1, 3, 8, 8]

    cpp = run_native(link_cpp(COLLECT_CPP, generated, version), cwd=tmp_path).stdout
    c = run_native(link_c(C_RUN + COLLECT_C, generated, version), cwd=tmp_path).stdout
    for text in cpp, c:
        assert text.startswith("fits\n") and text.count("collected for another model") == 2
    assert cpp.endswith("none\n")
    assert ranges(tmp_path / "by-cpp/shapes/all.pbtxt") == collected
    assert ranges(tmp_path / "by-c/shapes/all.pbtxt").keys() == collected.keys()


def test_the_setter_gets_min_max_opt(tmp_path):
    generated = generate(
        tmp_path, "2.6", {"net": ("tiny-pdmodel", RANGE)}, TENSORRT + ALL_LANGUAGES
    )
    for file, call in ("py", "set_trt_dynamic"), ("hpp", "SetTRTDynamic"), ("h", "SetTrtDynamic"):
        text = (generated / f"app.{file}").read_text().partition(call)[2]
        assert re.findall(r"\d, 3, (\d+), \d+", text)[:3] == ["8", "64", "32"]


def test_the_largest_batch_comes_from_the_ranges(tmp_path):
    path = write_spec(tmp_path, spec("paddle@3.3", TENSORRT, {"net": ("tiny-pdmodel", RANGE)}))
    (deployment,) = json.loads(confc("explain", "--json", path).stdout)["deployments"]
    (call,) = (call for call in deployment["calls"] if call["name"] == "EnableTensorRtEngine")
    assert call["cpp"].endswith("(1073741824LL, 4, 3, Precision::kFloat32, true, false)")
