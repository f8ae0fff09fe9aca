"""The readers of Paddle's three dialects against Paddle and Paddle Lite."""

import json

import pytest

from confc.models import Tensor, check_weights, locate, read_model
from tests.harness import MODELS, environment, ppocr

# Inputs out of alphabetical order, a branch, a scalar constant, and weights in two types.
EXPORT = """
    import numpy.random, zlib  # Paddle 2.6 brings a zlib of its own, which crashes later imports
    import sys, paddle
    from paddle.static import InputSpec

    class Net(paddle.nn.Layer):
        def __init__(self):
            super().__init__()
            self.large = self.create_parameter([4, 8], dtype="float16",
                default_initializer=paddle.nn.initializer.Constant(1))
            self.small = self.create_parameter([4])

        def forward(self, z, ids, a):
            y = z * self.small
            y = paddle.static.nn.cond(a.sum() > 0, lambda: paddle.tanh(y), lambda: paddle.sin(y))
            return y + paddle.full([], 2.0), ids + 1, self.large.cast("float32")

    specs = [InputSpec([None, 4], "float32", "z"), InputSpec([2, None], "int64", "ids"),
             InputSpec([], "float64", "a")]
    paddle.jit.save(paddle.jit.to_static(Net(), input_spec=specs, full_graph=True), sys.argv[1])

    plain = paddle.jit.to_static(paddle.nn.ReLU(), input_spec=specs[:1], full_graph=True)
    paddle.jit.save(plain, sys.argv[2])
"""
DESCRIBE = """
    import json, os, sys, paddle
    from paddle.base.data_feeder import convert_dtype
    paddle.enable_static()

    def pir(path):
        program = paddle.static.Program()
        paddle.base.core.deserialize_pir_program(path, program)
        def walk(block):
            for op in block.ops:
                yield op
                for inner in op.blocks():
                    yield from walk(inner)
        ops = list(walk(program.global_block()))
        fed = {op.attrs()["name"]: op.result(0) for op in ops if op.name() == "pd_op.data"}
        return [op.name().split(".")[1] for op in ops], fed.get, program

    def protobuf(path):
        program = paddle.static.Program.parse_from_string(open(path, "rb").read())
        ops = [op.type for block in program.blocks for op in block.ops]
        return ops, program.global_block().var, program

    def describe(path):
        ops, value, kept_alive = (pir if path.endswith(".json") else protobuf)(path)
        config = paddle.inference.Config(path, os.path.splitext(path)[0] + ".pdiparams")
        config.switch_ir_optim(False)
        predictor = paddle.inference.create_predictor(config)
        inputs = [[name, convert_dtype(value(name).dtype), list(value(name).shape)]
                  for name in predictor.get_input_names()]
        return {"ops": sorted(set(ops)), "inputs": inputs, "outputs": predictor.get_output_names()}

    print(json.dumps([describe(path) for path in sys.argv[1:]]))
"""
CONVERT = """
    import json, sys
    from paddlelite.lite import MobileConfig, Opt, create_paddle_predictor
    folder, out = sys.argv[1:]
    for name, places in ("x86", "x86"), ("fp16", "arm"), ("opencl", "opencl"):
        opt = Opt()
        opt.set_model_file(folder + "/inference.pdmodel")
        opt.set_param_file(folder + "/inference.pdiparams")
        if name == "fp16":
            opt.enable_fp16()
        opt.set_valid_places(places)
        opt.set_model_type("naive_buffer")
        opt.set_optimize_out(out + "/" + name)
        opt.run()
    config = MobileConfig()
    config.set_model_from_file(out + "/x86.nb")
    predictor = create_paddle_predictor(config)
    print(json.dumps([predictor.get_input_names(), predictor.get_output_names()]))
"""


def summary(path):
    info = read_model(path)
    inputs = [[tensor.name, tensor.dtype, list(tensor.shape)] for tensor in info.inputs]
    return {"ops": sorted(info.ops), "inputs": inputs, "outputs": list(info.output_names)}


@pytest.mark.runtime
@pytest.mark.parametrize(
    ("runtime", "format"), [("paddle-2.6", "pdmodel"), ("paddle-3.0", "pir"), ("paddle-3.3", "pir")]
)
def test_a_fresh_export(tmp_path, runtime, format):
    paddle = environment(runtime)
    script = tmp_path / "export.py"  # to_static reads the source
    script.write_text("if True:" + EXPORT)
    paddle.run(script, tmp_path / "net", tmp_path / "plain")
    (net,), (plain,) = locate(tmp_path, "net"), locate(tmp_path, "plain")
    info = read_model(tmp_path / net.path)
    assert [summary(tmp_path / net.path)] == paddle.json(DESCRIBE, tmp_path / net.path)
    assert (info.format, info.facts.float_type, info.quantized) == (format, "fp16", False)
    assert {"tanh", "sin"} <= info.ops
    assert info.facts.has_weights
    assert not read_model(tmp_path / plain.path).facts.has_weights
    check_weights(tmp_path / net.params)
    if format == "pdmodel":
        assert info.facts.blocks == 3
        assert info.facts.fills_scalar


@pytest.mark.runtime
def test_published_models():
    paths = [sample.paddle / "inference.pdmodel" for sample in ppocr().values()]
    assert list(map(summary, paths)) == environment("paddle-2.6").json(DESCRIBE, *paths)
    for path in paths:
        check_weights(path.with_suffix(".pdiparams"))
        assert read_model(path).facts.patterns == ("any",)  # so no way round slows them


@pytest.mark.runtime
def test_a_fresh_conversion_by_lite(tmp_path):
    inputs, outputs = environment("lite").json(CONVERT, ppocr()["cls"].paddle, tmp_path)
    places = {
        "x86": "x86/float/nchw",
        "fp16": "arm/fp16/nchw",
        "opencl": "opencl/fp16/imagedefault",
    }
    for name, place in places.items():
        info = read_model(tmp_path / f"{name}.nb")
        assert [tensor.name for tensor in info.inputs] == inputs
        assert info.facts.kernels["conv2d"] == (place,)
    assert list(read_model(tmp_path / "x86.nb").output_names) == outputs


@pytest.mark.parametrize(
    ("name", "facts"),
    [
        (
            "tiny-pdmodel/inference.pdmodel",
            {"without_xshape": [], "blocks": 1},
        ),
        ("tiny-pir1/inference.json", {"pir_version": 1, "float_type": "fp32"}),
        ("upsample-pir4/inference.json", {"pir_version": 4, "has_weights": True}),
        ("tiny-arm.nb", {"converter": "2.13", "places": ["arm/float/nchw", "host/any/any"]}),
        ("tiny-x86.nb", {"converter": "2.13", "places": ["host/any/any", "x86/float/nchw"]}),
    ],
)
def test_small_models(name, facts):
    info = read_model(MODELS / name)
    assert info.inputs == (Tensor("x", "float32", (-1, 3, -1, -1)),)
    assert {"conv2d", "pool2d"} <= info.ops
    assert json.loads(json.dumps(vars(info.facts))).items() >= facts.items()


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("tiny-pir4/inference.json", b"1.relu", b"1.dequantize_linear"),
        ("tiny-pdmodel/inference.pdmodel", b"\x1a\x0felementwise_add", b"\x1a\x0fquantize_linear"),
        ("tiny-arm.nb", b"conv2d/def/4/1/1", b"conv2d/def/4/2/1"),
    ],
)
def test_quantized(tmp_path, name, old, new):
    path = tmp_path / (MODELS / name).name
    path.write_bytes((MODELS / name).read_bytes().replace(old, new))
    assert read_model(path).quantized
    assert not read_model(MODELS / name).quantized


def test_a_dropped_xshape(tmp_path):
    data = (MODELS / "tiny-pdmodel/inference.pdmodel").read_bytes()
    (tmp_path / "m.pdmodel").write_bytes(data.replace(b"XShape", b"Unused"))
    assert read_model(tmp_path / "m.pdmodel").facts.without_xshape == ("reshape2",)


def test_a_converter_built_from_a_commit_has_no_version(tmp_path):
    data = (MODELS / "tiny-arm.nb").read_bytes()
    (tmp_path / "m.nb").write_bytes(data.replace(b"v2.13-rc\0", b"3c61295a\0"))
    info = read_model(tmp_path / "m.nb")
    assert (info.version, info.facts.converter) == ("Paddle Lite 3c61295a", "")


def test_a_program_that_an_editor_has_reformatted(tmp_path):
    original = MODELS / "tiny-pir4/inference.json"
    document = dict(reversed(json.loads(original.read_text()).items()))
    (tmp_path / "m.json").write_text("\n" + json.dumps(document, indent=2), "utf-8-sig")
    assert read_model(tmp_path / "m.json") == read_model(original)
