"""A first_of's header, compiled and run with the real ONNX Runtime."""

import pytest

from tests.harness import TINY_OUTPUT, compile_cpp, onnxruntime_flags, run

pytestmark = pytest.mark.runtime

MAIN = r"""
#include "careful/app.hpp"
#include "damaged/app.hpp"
#include "desktop/app.hpp"

#include <future>

template <typename Action>
void Refused(Action action) {
  try {
    action();
  } catch (const app::DeploymentError::Input&) {
    std::cout << "input\n";
  } catch (const app::DeploymentError& error) {
    std::cout << error.what() << "\n";
  }
}

int main(int, char** argv) {
  const std::string what = argv[1];
  if (what == "kills") std::cout << app::careful::net::Load().info().target << "\n";
  if (what == "damaged") {
    app::damaged::Options cut;
    cut.root = "cut";
    Refused([] { app::damaged::net::Load(); });
    Refused([&] { app::damaged::net::Load(cut); });
    cut.threads = 0;
    Refused([&] { app::damaged::net::Load(cut); });
  }
  if (what != "alone" && what != "threads") return 0;

  using namespace app::desktop;
  std::future<Model> other;
  if (what == "threads") {
    other = std::async(std::launch::async, [] { return app::desktop::other::Load(); });
  } else {
    Check();
    ApplyEnv();
  }
  Options options;
  options.threads = 1;
  int customized = 0;
  options.customize = [&](Config&) { ++customized; };
  Model model = net::Load(options).Clone();
  Model second = other.valid() ? other.get() : app::desktop::other::Load();
  net::MakeConfig();
  Refused([&] { model.Run({}); });
  Tensor x(DataType::kFloat32, {1, 3, 8, 8});
  for (int i = 0; i < 192; ++i) x.data<float>()[i] = i / 192.0f;
  const Tensor y = model.Run({{"x", x}})[model.output_index(model.output_names()[0])];
  std::cout << model.info().target << " " << second.info().target << " " << std::getenv("WHO")
            << " " << !std::getenv("ONLY_GPU") << model.info().threads << customized
            << model.native().GetInputCount() << net::kInputs.at("x").max[0] << "\n"
            << y.data<float>()[0] << " " << y.data<float>()[1] << "\n";
}
"""


@pytest.fixture(scope="module")
def played(folder):
    main = compile_cpp(MAIN, folder / "main", *onnxruntime_flags(), include=[folder / "generated"])
    return lambda what: run([main, what], cwd=folder)


@pytest.mark.parametrize("process", ["alone", "threads"])
def test_the_gpu_loses_to_the_cpu(played, process):
    done = played(process)
    refused, facts, y = done.stdout.splitlines()
    assert (refused, facts) == ("input", "cpu cpu cpu 11114")
    assert list(map(float, y.split())) == pytest.approx(TINY_OUTPUT, abs=1e-4)
    (line,) = (line for line in done.stderr.splitlines() if "runs on" in line or "WHO" in line)
    assert line.startswith(
        "warning: desktop runs on cpu. [windows] it is for windows-x86_64. [gpu]"
    )


def test_a_load_that_kills_loses(played):
    done = played("kills")
    assert done.stdout == "cpu\n"
    assert "[deadly] it would kill the process (Aborted) while loading net." in done.stderr
    assert "[half] half/other: " in done.stderr


def test_a_damaged_model_or_a_bad_call_is_thrown(played):
    absent, cut, threads = played("damaged").stdout.splitlines()
    assert absent.startswith("own/net: can't read") and cut.startswith("own/net: ")
    assert threads == "own/net: threads must be 1 or more."
