"""`outputs`, and outputs by name, on the real runtimes in every language."""

import json
import shutil

import onnx
import pytest
from onnx import TensorProto, helper

from tests.harness import (
    build,
    check,
    compile_cpp,
    environment,
    onnxruntime_flags,
    run,
    spec,
)
from tests.harness.targets import beside_targets
from tests.runtimes.openvino.specs import openvino_flags
from tests.runtimes.paddle import support

NODES = {
    "minus": ("Neg", ["x"]),
    'twice "?":0': ("Add", ["x", "x"]),
    # OpenVINO drops these two, and gives one tensor all three names.
    "alias": ("Identity", ["minus"]),
    "dropped": ("Dropout", ["minus"]),
    "other": ("Relu", ["y"]),
}
TWICE = list(NODES)[1]
VALUES = {"minus": -1, TWICE: 2, "alias": -1, "dropped": -1, "other": 1}
SCALED = [f"save_infer_model/scale_{index}.tmp_0" for index in range(3)]
RUNTIMES = {
    "onnxruntime": "onnxruntime@1.32",
    "openvino": "openvino@2026.5",
    "fastdeploy": "fastdeploy@1.0.7",
    "lite": "lite@2.13",
    "paddle-2.6": "paddle@2.6",
    "paddle-3.3": "paddle@3.3",
}
LINKS = {"onnxruntime": onnxruntime_flags, "openvino": openvino_flags}
EXPORT = """
import paddle
paddle.enable_static()
x, y = (paddle.static.data(name, [1, 4], "float32") for name in "xy")
one = paddle.nn.initializer.Constant(1.0)
x1 = x * paddle.static.create_parameter([4], "float32", default_initializer=one)
outputs = [paddle.nn.functional.relu(x1 * 5), x1 + y, paddle.nn.functional.relu(y * 7)]
executor = paddle.static.Executor()
executor.run(paddle.static.default_startup_program())
paddle.static.save_inference_model("inference", [x, y], outputs, executor)
"""
PYTHON = """
import copy, pickle
ones = np.ones((1, 4), "float32")
found = {}
for name, loader in target("t").MODELS.items():
    if refused := refusal(loader.load):
        found[name] = refused
        continue
    model = loader.load().clone()
    assert sorted(model.input_names) == ["x", "y"]
    outputs = model.run({"x": ones, "y": ones})
    assert isinstance(outputs, list) and "absent" not in outputs
    for same in outputs, copy.copy(outputs), pickle.loads(pickle.dumps(outputs)):
        assert all(same[name] is one for name, one in zip(model.output_names, same))
    found[name] = [[name, float(one[0, 0])] for name, one in zip(model.output_names, outputs)]
print(json.dumps(found))
"""
CPP = r"""
#include <iomanip>
#include "app.hpp"
template <typename Load>
void Show(const char* name, Load load) {
  std::cout << "\n@ [\"" << name << "\", ";
  try {
    app::Model model = load({}).Clone();
    std::map<std::string, app::Tensor> inputs;
    for (const auto& input : model.input_names()) {
      inputs.emplace(input, app::Tensor({1, 4}, std::vector<float>(4, 1)));
    }
    const std::vector<app::Tensor> outputs = model.Run(inputs);
    if (outputs.size() != model.output_names().size()) std::abort();
    const char* between = "[";
    for (const auto& output : model.output_names()) {
      std::cout << std::exchange(between, ", ") << "[" << std::quoted(output) << ", "
                << outputs[model.output_index(output)].data<float>()[0] << "]";
    }
    std::cout << "]]" << std::endl;
    try {
      model.output_index("absent");
      std::abort();
    } catch (const app::DeploymentError&) {
    }
  } catch (const app::DeploymentError& error) {
    std::cout << std::quoted(error.what()) << "]" << std::endl;
  }
}
int main() {
  Show("whole", app::whole::Load);
  Show("chosen", app::chosen::Load);
  Show("late", app::late::Load);
}
"""
C = r"""
#include "app.h"
static void show(PD_Predictor* model, PD_Tensor* (*output)(PD_Predictor*, size_t)) {
  float values[4] = {1, 1, 1, 1};
  int32_t shape[] = {1, 4};
  PD_Tensor* tensor;
  for (int i = 0; i < 2; ++i) {
    PD_TensorReshape(tensor = PD_PredictorGetInputHandle(model, i ? "x" : "y"), 2, shape);
    PD_TensorCopyFromCpuFloat(tensor, values);
    PD_TensorDestroy(tensor);
  }
  PD_PredictorRun(model);
  for (size_t i = 0; (tensor = output(model, i)); ++i) {
    PD_TensorCopyToCpuFloat(tensor, values);
    PD_TensorDestroy(tensor);
    printf("%g ", values[0]);
  }
  PD_PredictorDestroy(model);
  puts("");
}
int main(void) {
  char error[512];
  show(app_whole_load(NULL, NULL, 0), app_whole_output);
  show(app_chosen_load(NULL, NULL, 0), app_chosen_output);
  if (!app_late_load(NULL, error, sizeof error)) puts(error);
}
"""


def save(path, nodes, inputs, outputs, dtype=TensorProto.FLOAT):
    ends = (
        [helper.make_tensor_value_info(name, dtype, [1, 4]) for name in side]
        for side in (inputs, outputs)
    )
    opsets = [helper.make_opsetid("", 13)]
    graph = helper.make_graph(nodes, "g", *ends)
    onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=7), path)


def deploy(folder, runtime, suffix, chosen, target=""):
    """`late` is not at hand during the build, and lacks the output that it names."""
    models = {
        "whole": (["net" + suffix], ""),
        "chosen": (["chosen" + suffix], f"outputs = {json.dumps(chosen)}"),
        "late": (["late" + suffix], 'outputs = ["logits"]'),
    }
    return build(folder, spec(RUNTIMES[runtime], target, models)) / "t"


def shown(done):
    return dict(json.loads(line[2:]) for line in done.stdout.splitlines() if line[:2] == "@ ")


def assert_gives(found, whole, chosen):
    assert "late" in found["late"]
    assert "no output" in found["late"]
    assert "logits" in found["late"]
    assert found["whole"] == [list(pair) for pair in whole.items()]
    assert found["chosen"] == [[name, whole[name]] for name in chosen]


@pytest.mark.runtime
@pytest.mark.parametrize("runtime", ["onnxruntime", "openvino", "fastdeploy"])
def test_an_onnx_file_gives_the_outputs_by_name_even_if_it_is_replaced(tmp_path, runtime):
    nodes = [helper.make_node(op, inputs, [name]) for name, (op, inputs) in NODES.items()]
    for name in "net", "chosen":
        save(tmp_path / f"{name}.onnx", nodes, "xy", NODES)
    chosen = ["dropped", TWICE, "minus"]
    target = 'backend = "ort"' if runtime == "fastdeploy" else ""
    out = deploy(tmp_path, runtime, ".onnx", chosen, target)
    for name in "chosen", "late":
        save(tmp_path / f"{name}.onnx", nodes, "xy", reversed(NODES))
    assert_gives(beside_targets(runtime, tmp_path, PYTHON), VALUES, chosen)
    if runtime in LINKS:
        program = compile_cpp(CPP, tmp_path / "main", *LINKS[runtime](), include=[out])
        assert_gives(shown(run([program], cwd=tmp_path)), VALUES, chosen)


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    folder = tmp_path_factory.mktemp("exported")
    environment("paddle-2.6").run(EXPORT, cwd=folder)
    return folder


@pytest.mark.runtime
@pytest.mark.parametrize("runtime", list(RUNTIMES)[1:])
def test_a_paddle_program_gives_the_outputs_by_name(tmp_path, exported, runtime):
    def place(*names):
        for name in names:
            for suffix in ".pdmodel", ".pdiparams":
                shutil.copy(exported / f"inference{suffix}", tmp_path / (name + suffix))

    place("net", "chosen")
    whole, chosen = dict(zip(SCALED, [5, 2, 7], strict=True)), [SCALED[2], SCALED[0]]
    targets = {"paddle-2.6": support.ALL_LANGUAGES, "fastdeploy": 'backend = "ort"'}
    out = deploy(tmp_path, runtime, ".pdmodel", chosen, targets.get(runtime, ""))
    place("late")
    assert_gives(beside_targets(runtime, tmp_path, PYTHON), whole, chosen)
    if runtime == "paddle-2.6":
        done = support.run_native(support.link_cpp(CPP, out, "2.6"), cwd=tmp_path)
        assert_gives(shown(done), whole, chosen)
        done = support.run_native(support.link_c(C, out, "2.6"), cwd=tmp_path)
        *values, refused = done.stdout.splitlines()
        assert values == ["5 2 7 ", "7 5 "]
        assert refused.startswith(f"t/late: {tmp_path}/late.pdmodel has no output 'logits'.")


@pytest.mark.runtime
@pytest.mark.parametrize("runtime", LINKS)
def test_cpp_carries_the_wider_types(tmp_path, runtime):
    models, main = {}, ""
    for name in "UInt16", "UInt32", "UInt64", "BFloat16":
        node = helper.make_node("Concat", ["x"], ["y"], axis=0)
        save(tmp_path / f"{name}.onnx", [node], "x", "y", getattr(TensorProto, name.upper()))
        models[name] = [f"{name}.onnx"], ""
        main += f"Echo(app::{name}::Load(), app::DataType::k{name});"
    text = spec(RUNTIMES[runtime], "", models)
    assert "unsupported-type" not in [found["code"] for found in check(tmp_path, text)]
    source = """#include "app.hpp"
        void Echo(app::Model model, app::DataType type) {
          app::Tensor x(type, {1, 4});
          static_cast<char*>(x.bytes())[x.byte_size() / 4 * 3 + 1] = 64;
          const app::Tensor y = model.Run({{"x", x}}).at(0);
          const auto text = [](const app::Tensor& one) {
            return std::string(static_cast<const char*>(one.bytes()), one.byte_size());
          };
          std::cout << (y.type() == type && text(x) == text(y)) << ":" << y.byte_size() << " ";
        }"""
    include = [build(tmp_path, text) / "t"]
    source += f"int main() {{ {main} }}"
    program = compile_cpp(source, tmp_path / "main", *LINKS[runtime](), include=include)
    assert run([program], cwd=tmp_path).stdout.split() == ["1:8", "1:16", "1:32", "1:8"]


def test_cpp_has_text_and_names_a_type_that_it_lacks_on_both_sides(tmp_path):
    node = helper.make_node("Identity", ["x"], ["y"])
    save(tmp_path / "text.onnx", [node], "x", "y", TensorProto.STRING)
    assert not check(tmp_path, spec("onnxruntime@1.32", "", ["text.onnx"]))
    save(tmp_path / "complex.onnx", [node], "x", "y", TensorProto.COMPLEX64)
    found = check(tmp_path, spec("onnxruntime@1.32", 'allow = ["no-kernel"]', ["complex.onnx"]))
    assert [one["code"] for one in found] == ["unsupported-type"] * 2
    assert [one["message"].split(" has")[0] for one in found] == ['the input "x"', 'the output "y"']


def test_a_template_of_the_spec_sees_the_chosen_outputs(tmp_path):
    (tmp_path / "own").mkdir()
    (tmp_path / "own/names.j2").write_text("{{ models[0].outputs | join(' ') }}")
    models = {"net": ("onnx/twoout.onnx", 'outputs = ["neg", "pos"]')}
    out = build(tmp_path, 'templates = "own"\n' + spec("onnxruntime@1.32", "", models))
    assert (out / "t/names").read_text() == "neg pos"


@pytest.mark.runtime
def test_outputs_pickle_on_the_oldest_python_however_the_module_was_loaded(tmp_path):
    build(tmp_path, spec("onnxruntime@1.32", "", "tiny.onnx"))
    script = """
        import pickle, runpy
        kinds = []
        for module in vars(target("t")), runpy.run_path("generated/t/app.py"):
            outputs = module["_Outputs"]([1, 2])
            outputs._named = {"a": 1, "b": 2}
            assert outputs["b"] == 2 and outputs[:1] == [1]
            back = pickle.loads(pickle.dumps(outputs))
            kinds.append([back, "a" in back])
        print(json.dumps(kinds))
    """
    assert beside_targets("python-3.7", tmp_path, script) == [[[1, 2], True], [[1, 2], False]]
