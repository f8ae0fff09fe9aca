"""Write the small models of tests/data/models/lite. Run it with Paddle 2.6."""

from pathlib import Path

import numpy as np
import paddle
from paddle import static
from paddle.base.proto import framework_pb2
from paddle.static.quantization import PostTrainingQuantization

TESTS = Path(__file__).resolve().parent.parent / "tests"
FOLDER = TESTS / "data" / "models" / "lite"
X = ("x", [-1, 3, 2, 2], "float32")


def save(name, compute, *inputs):
    main, start = static.Program(), static.Program()
    with static.program_guard(main, start):
        feeds = [static.data(*one) for one in inputs]
        two = paddle.nn.initializer.Constant(2.0)
        weight = static.create_parameter([1], "float32", name="w", default_initializer=two)
        outputs = compute(weight, *feeds)
    executor = static.Executor()
    executor.run(start)
    prefix = str(FOLDER / name / "inference")
    static.save_inference_model(prefix, feeds, outputs, executor, program=main)


def forget_stacks(path):
    """Each op records the Python stack that made it, with its absolute paths."""
    program = framework_pb2.ProgramDesc.FromString(path.read_bytes())
    for block in program.blocks:
        for op in block.ops:
            for attribute in op.attrs:
                if attribute.name == "op_callstack":
                    del attribute.strings[:]
    path.write_bytes(program.SerializeToString())


def branch(w, x):
    negative = paddle.sum(x, axis=[0, 1, 2, 3], keepdim=True).reshape([1]) < w
    return [static.nn.cond(negative, lambda: x + w, lambda: x * w)]


def quantize():
    sample = (np.arange(192, dtype="float32") / 192).reshape(1, 3, 8, 8)
    x = static.data("x", [-1, 3, 8, 8], "float32")
    samples = paddle.io.Subset([[sample[0]]], [0])
    loader = paddle.io.DataLoader(samples, [x], paddle.CPUPlace(), return_list=False)
    quantizer = PostTrainingQuantization(
        static.Executor(),
        str(TESTS / "data" / "models" / "tiny-pdmodel"),
        model_filename="inference.pdmodel",
        params_filename="inference.pdiparams",
        data_loader=loader,
        algo="abs_max",
        quantizable_op_type=["conv2d"],
    )
    quantizer.quantize()
    folder = str(FOLDER / "quantized")
    quantizer.save_quantized_model(folder, "inference.pdmodel", "inference.pdiparams")


def main():
    paddle.enable_static()
    paddle.seed(0)
    save("flatten", lambda w, x: [paddle.flatten(x * w, 1)], X)
    save("classifier", lambda w, x: [paddle.nn.Linear(12, 2)(paddle.flatten(x * w, 1))], X)
    save("sign", lambda w, x: [paddle.sign(x * w)], X)
    save("scalar", lambda w, x: [paddle.cast(x * w > 1, "float32")], X)
    save("branch", branch, X)
    save("weightless", lambda w, x: [paddle.nn.functional.relu(x)], X)
    save(
        "mixed",
        lambda w, x, n: [x * w, x > w, n + n, paddle.cast(n, "int32")],
        ("x", [-1, 4], "float32"),
        ("n", [-1, 4], "int64"),
    )
    quantize()
    save("total", lambda w, x: [paddle.sum(x * w)], X)
    save("peak", lambda w, x: [paddle.argmax(x * w)], X)
    for path in FOLDER.glob("*/*.pdmodel"):
        forget_stacks(path)


if __name__ == "__main__":
    main()
