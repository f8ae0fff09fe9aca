"""The small model with its convolution in int8.

`tiny-int8` is as Paddle 2.6 quantises it, with scales of no dimensions; `tiny-int8-flat` has
those as vectors; `tiny-int8-fake` has the older fake_quantize ops; and there is `tiny-int8.onnx`.
"""

import shutil
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

from tests.harness.cache import cached
from tests.harness.environments import environment
from tests.harness.models import MODELS

_PADDLE = """
import shutil, sys, numpy, paddle
from paddle.static.quantization import PostTrainingQuantization

class Samples(paddle.io.Dataset):
    def __len__(self):
        return 1

    def __getitem__(self, index):
        return {"x": (numpy.arange(192).reshape(3, 8, 8) / 192).astype("float32")}

paddle.enable_static()
feeds = [paddle.static.data("x", [-1, 3, 8, 8])]
names = {"model_filename": "inference.pdmodel", "params_filename": "inference.pdiparams"}
quantiser = PostTrainingQuantization(
    paddle.static.Executor(), sys.argv[1], **names, algo="abs_max", onnx_format=True,
    data_loader=paddle.io.DataLoader(Samples(), feeds, return_list=False),
    quantizable_op_type=["conv2d"],
)
quantiser.quantize()
quantiser.save_quantized_model("tiny-int8", **names)

executor = paddle.static.Executor()
program, *_ = paddle.static.load_inference_model("tiny-int8/inference", executor)
weights = [v for v in program.list_vars() if v.persistable and v.name not in ("feed", "fetch")]
for scale in (v for v in weights if v.name.endswith("@scale")):
    tensor = paddle.static.global_scope().find_var(scale.name).get_tensor()
    tensor.set(numpy.array(tensor).ravel(), paddle.CPUPlace())
shutil.copytree("tiny-int8", "tiny-int8-flat")
paddle.static.save_vars(
    executor, "tiny-int8-flat", program, vars=weights, filename="inference.pdiparams"
)
"""


def quantised() -> Path:
    """The folder that holds them."""
    return cached("quantised", Path(__file__).read_text("utf-8"), _make)


def _make(folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    environment("paddle-2.6").run(_PADDLE, MODELS / "tiny-pdmodel", cwd=folder)
    shutil.copytree(MODELS / "lite/quantized", folder / "tiny-int8-fake")
    model = onnx.load(MODELS / "tiny.onnx")
    graph, conv = model.graph, model.graph.node[0]
    for index, (scale, zero) in enumerate([(1 / 255, np.uint8(0)), (0.5 / 127, np.int8(0))]):
        name = conv.input[index]
        given = [f"{name}_scale", f"{name}_zero"]
        values = np.array(scale, "float32"), np.array(zero)
        graph.initializer.extend(map(numpy_helper.from_array, values, given))
        conv.input[index] = f"{name}_rounded"
        graph.node.insert(
            0, helper.make_node("DequantizeLinear", [f"{name}_q", *given], [conv.input[index]])
        )
        graph.node.insert(0, helper.make_node("QuantizeLinear", [name, *given], [f"{name}_q"]))
    onnx.save(model, folder / "tiny-int8.onnx")
