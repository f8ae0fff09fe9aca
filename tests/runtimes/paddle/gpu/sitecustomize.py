"""Makes a CPU wheel of Paddle act as a build with TensorRT, in each process that starts with it.

The model really runs, on the CPU. What is played is TensorRT's dealings with files and ranges:

- a .pdmodel, after Paddle v2.6.2: inference/analysis/ir_passes/tensorrt_subgraph_pass.cc,
  inference/tensorrt/convert/op_converter.h, inference/utils/io_utils.cc and
  operators/tensorrt/tensorrt_engine_op.h, all under paddle/fluid;
- a .json, after Paddle's develop branch of 2025: python/paddle/tensorrt/export.py at 069b8f1,
  converter.py at f194185, util.py at 0b89c53, and tensorrt_engine_instruction.cc at 08e211a.
  On 3.0 it lacks use_cuda_graph and the search for a moved engine, as the 3.0.0 wheel does.

$SUBGRAPH_INPUTS names the tensors that enter TensorRT. Each event is a line of `events` in the
working directory.
"""

import enum
import json
import os
import re
import shutil
import sys
import types
import zlib  # noqa: F401  # before Paddle 2.6's own
from pathlib import Path

import paddle

_REAL = types.SimpleNamespace(**vars(paddle.inference))
_NEWER = not paddle.__version__.startswith(("2.", "3.0."))


def _tell(event, **details):
    with open("events", "a") as file:
        file.write(json.dumps({"event": event, **details}, default=str) + "\n")


class Config(_REAL.Config):
    def __init__(self, *other):
        super().__init__(*other)
        self.asked = dict(other[0].asked) if other else {}

    def enable_use_gpu(self, *arguments):
        self.asked["gpu"] = arguments

    def enable_tensorrt_engine(self, **options):
        self.asked["tensorrt"] = options

    def exp_disable_tensorrt_ops(self, ops):
        self.asked["disabled"] = ops

    def set_optim_cache_dir(self, folder):
        self.asked["folder"] = folder

    def set_trt_dynamic_shape_info(self, min_input_shape, max_input_shape, optim_input_shape):
        self.asked["most"] = max_input_shape

    def enable_tuned_tensorrt_dynamic_shape(self, path, rebuild):
        self.asked |= {"file": path, "rebuild": rebuild}

    def collect_shape_range_info(self, path):
        _tell("collected", on_gpu="gpu" in self.asked)
        super().collect_shape_range_info(path)

    def summary(self):  # analysis_config.cc, for a build without PADDLE_WITH_CUTLASS
        return "| use_gpu       true  |\n| use_cutlass   false |\n" if "gpu" in self.asked else ""


class Predictor:
    def __init__(self, native, before_run):
        self._native, self._before_run = native, before_run

    def __getattr__(self, name):
        return getattr(self._native, name)

    def clone(self):
        return Predictor(self._native.clone(), self._before_run)

    def run(self):
        self._before_run(self._native)
        return self._native.run()


def _subgraphs(asked):
    """Builds or loads the engine, and gives what happens before each run."""
    most, path = {}, asked.get("file")
    for block in Path(path).read_text().split("shape_range_info {")[1:] if path else ():
        sizes = re.findall(r"max_shape: (\d+)", block)
        most[re.search('name: "(.*)"', block)[1]] = list(map(int, sizes))
    most |= asked.get("most", {})
    for name in os.environ.get("SUBGRAPH_INPUTS", "").split():
        if name not in most:
            raise ValueError(f"(InvalidArgument) Cannot get {name} min/max/opt shape")
    engine = Path(asked["folder"], "trt_serialized_1")
    if not engine.exists():
        _tell("built")
        engine.write_text("an engine")

    def before_run(native):
        for name in native.get_input_names():
            shape = native.get_input_handle(name).shape()
            if any(size > limit for size, limit in zip(shape, most[name], strict=True)):
                if not asked.get("rebuild"):
                    raise ValueError(f"TRT runtime input shape of {name} is invalid.")
                _tell("rebuilt")
                most[name] = list(map(max, shape, most[name]))
                # The file is parsed and printed again, which loses its comments.
                Path(path).write_text(re.sub("#.*\n", "", Path(path).read_text()))
                engine.write_text("a wider engine")

    return before_run


def _engines(program):
    """The program has the engine's path, and the first run reads it."""
    engine = Path(json.loads(program.read_text())["pd_op.tensorrt_engine"])
    moved = program.parent / engine.parent.name / engine.name

    def before_run(_):
        if (moved if _NEWER and not engine.exists() else engine).read_text() != "an engine":
            raise ValueError("Building TRT cuda engine failed when deserializing engine info.")

    return before_run


def create_predictor(config):
    native, program = _REAL.create_predictor(config), Path(config.prog_file())
    if "tensorrt" in config.asked:
        return Predictor(native, _subgraphs(config.asked))
    if program.suffix == ".json" and "tensorrt_engine" in program.read_text():
        return Predictor(native, _engines(program))
    return native


class Input:
    def __init__(self, warmup_data=None):
        self.warmup_data = warmup_data


def TensorRTConfig(
    inputs,
    min_subgraph_size=3,
    save_model_dir=None,
    disable_ops=None,
    precision_mode=None,
    optimization_level=3,
    workspace_size=1 << 30,
    **later,
):
    if later.keys() - ({"use_cuda_graph"} if _NEWER else set()):
        raise TypeError(f"got an unexpected keyword argument {min(later)!r}")
    return types.SimpleNamespace(**locals())


def convert(model_path, config):
    import tensorrt  # noqa: F401

    inputs = [
        [[str(array.dtype), *array.shape, array.flat[-1].item()] for array in one.warmup_data]
        for one in config.inputs
    ]
    gpu = os.environ.get("CUDA_VISIBLE_DEVICES", "0").split(",")[0]  # it takes CUDAPlace(0)
    paddle.static.global_scope().var("a weight")
    _tell("converted", **vars(config) | {"inputs": inputs, "gpu": gpu})
    program = json.loads(Path(model_path + ".json").read_text())
    ops = program["program"]["regions"][0]["blocks"][0]["ops"]
    # As save_inference_model of the 3.0.0 and 3.3.1 wheels does, to values that have no name.
    for place, op in enumerate(op for op in ops if op["#"] == "1.fetch"):
        next(one for one in op["A"] if one["N"] == "name")["AT"]["D"] = f"fetch_name_{place}"
    if config.min_subgraph_size <= len(ops):
        os.makedirs(config.save_model_dir, exist_ok=True)  # the prefix serves as a folder too
        program["pd_op.tensorrt_engine"] = f"{config.save_model_dir}/engine_12345678_1.trt"
        Path(program["pd_op.tensorrt_engine"]).write_text("an engine")
    Path(config.save_model_dir + ".json").write_text(json.dumps(program))
    if os.environ.get("KILLED"):
        os._exit(9)
    shutil.copy(model_path + ".pdiparams", config.save_model_dir + ".pdiparams")


sys.modules["tensorrt"] = types.ModuleType("tensorrt")
sys.modules["paddle.tensorrt"] = types.ModuleType("paddle.tensorrt")
sys.modules["paddle.tensorrt"].export = types.SimpleNamespace(
    Input=Input,
    TensorRTConfig=TensorRTConfig,
    PrecisionMode=enum.Enum("PrecisionMode", "FP32 FP16 BF16 INT8"),
    convert=convert,
)
paddle.inference.Config, paddle.inference.create_predictor = Config, create_predictor
paddle.inference.get_trt_compile_version = lambda: (8, 6, 1)
paddle.inference.get_trt_runtime_version = lambda: (8, 6, 1)
paddle.is_compiled_with_cuda = lambda: True
paddle.device.cuda.device_count = lambda: 2
paddle.device.cuda.get_device_name = lambda _: "T4"
paddle.device.cuda.get_device_capability = lambda _: (7, 5)
