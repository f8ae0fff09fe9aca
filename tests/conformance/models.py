"""The scenarios' small models in each format, and numpy's answers for them."""

from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper, parser

from tests.harness import environment
from tests.harness.cache import cached

# The program and the weights in a model's folder, for each form.
FILES = {
    "pdmodel": ("inference.pdmodel", "inference.pdiparams"),
    "pir": ("inference.json", "inference.pdiparams"),
    "nb": ("model.nb", "model.nb"),
    "onnx": ("model.onnx", "model.data"),
    "onnx-inline": ("model.onnx", "model.onnx"),
    "openvino": ("model.xml", "model.bin"),
}
# The seed and the shape of each model's weight `w`. All but the last are one program.
_WEIGHTS = {
    "affine": (0, 4, 256),
    "retrained": (1, 4, 256),
    "wider": (2, 4, 320),
    "narrower": (3, 4, 200),
    "picky": (4, 192, 2),
}
_AFFINE = "(float[n, 4] x) => (float[n, ?] y, float[n, 4] z) { y = MatMul (x, w) z = Tanh (x) }"
_ONNX = {
    **dict.fromkeys(list(_WEIGHTS)[:-1], _AFFINE),
    "picky": """(float[n, 3, h, w_] x) => (float[1, 2] y) <int64[2] s = {1, 192}>
        { t = Tanh (x) r = Reshape (t, s) y = MatMul (r, w) }""",
    "ids": "(int64[n] ids) => (int64[n] y) { y = Add (ids, ids) }",
    "top": """(float[n, 4] x) => (float[n, 2] v, int64[n, 2] i) <int64[1] k = {2}>
        { v, i = TopK (x, k) }""",
    "copy": """(float[n, 4] x, float[n, 2] k) => (float[n, 4] y, float[n, 2] j)
        { y = Tanh (x) j = Dropout (k) }""",
    "scalar": "(float[n, 4] x, float s) => (float[n, 4] y) { y = Mul (x, s) }",
    "past": """(float[1, n] x, float[1, p] past) => (float[1, ?] y)
        { y = Concat <axis = 1> (past, x) }""",
    "text": """(string[2] x) => (string[2] y, string[2] same) <int64[2] i = {1, 0}>
        { y = Gather (x, i) same = Identity (x) }""",
    "optional": """(float[4] x, optional(float[4]) o) => (float[4] y, bool has)
        { y = Tanh (x) has = OptionalHasElement (o) }""",
    "preset": "(float[4] x, float[1] k) => (float[4] y) <float[1] k = {2}> { y = Mul (x, k) }",
}
_PADDLE = """
import numpy as np, paddle
if paddle.__version__[0] != "2":
    described = [paddle.static.InputSpec([1, 2, 4], name="x")]
    paddle.jit.save(paddle.nn.LSTM(4, 4), "recurrent/inference", described)
paddle.enable_static()

def weight(name):
    value = np.load(f"../{name}.npy")
    start = paddle.nn.initializer.Assign(value)
    return paddle.static.create_parameter(value.shape, "float32", "w", default_initializer=start)

def affine(name, x):
    return paddle.matmul(x, weight(name)), paddle.tanh(x)

x = ("x", [-1, 4], "float32")
models = dict.fromkeys(["affine", "retrained", "wider", "narrower"], ([x], affine))
models["picky"] = [("x", [-1, 3, -1, -1], "float32")], lambda name, x: [
    paddle.matmul(paddle.reshape(paddle.tanh(x), [1, 192]), weight(name))
]
models["ids"] = [("ids", [-1], "int64")], lambda _, ids: [ids + ids]
models["top"] = [x], lambda _, x: paddle.topk(x, 2)
models["copy"] = [x, ("k", [-1, 2], "float32")], lambda _, x, k: (paddle.tanh(x), k * 1)
for name, (inputs, body) in models.items():
    main, start = paddle.static.Program(), paddle.static.Program()
    with paddle.static.program_guard(main, start):
        feeds = [paddle.static.data(*one) for one in inputs]
        outputs = list(body(name, *feeds))
    executor = paddle.static.Executor()
    executor.run(start)
    paddle.static.save_inference_model(f"{name}/inference", feeds, outputs, executor, program=main)
"""
_LITE = """
import os
from paddlelite import lite
for name in "affine", "retrained", "ids", "top":
    os.mkdir(name)
    weights = f"../pdmodel/{name}/inference.pdiparams"
    opt = lite.Opt()
    opt.set_model_file(f"../pdmodel/{name}/inference.pdmodel")
    opt.set_param_file(weights if os.path.exists(weights) else os.devnull)
    opt.set_valid_places("x86")
    opt.set_model_type("naive_buffer")
    opt.set_optimize_out(f"{name}/model")
    opt.run()
"""
_OPENVINO = """
import openvino as ov
for name in "affine", "retrained", "wider", "narrower", "picky", "ids":
    model = ov.Core().read_model(f"../onnx-inline/{name}/model.onnx")
    ov.save_model(model, f"{name}/model.xml", compress_to_fp16=False)
"""
_EXPORTS = {
    "pdmodel": ("paddle-2.6", _PADDLE),
    "pir": ("paddle-3.3", _PADDLE),
    "nb": ("lite", _LITE),
    "openvino": ("openvino", _OPENVINO),
}


def weight(name: str) -> np.ndarray:
    seed, *shape = _WEIGHTS[name]
    return np.random.default_rng(seed).uniform(-1, 1, shape).astype("float32")


def answer(name: str, feed: dict[str, object]) -> list[np.ndarray]:
    """What the model gives, in its own types."""
    if name == "ids":
        return [np.asarray(feed["ids"], "int64") * 2]
    if name == "text":
        texts = [one.decode() if isinstance(one, bytes) else one for one in feed["x"]]
        return [np.array(texts[::-1], object), np.array(texts, object)]
    given = {key: np.asarray(value, "float32") for key, value in feed.items() if value is not None}
    x = given["x"]
    answers = {
        "picky": lambda: [np.tanh(x).reshape(1, 192) @ weight(name)],
        "top": lambda: [-np.sort(-x)[:, :2], np.argsort(-x)[:, :2]],
        "copy": lambda: [np.tanh(x), given["k"]],
        "scalar": lambda: [x * given["s"].reshape(())],
        "past": lambda: [np.concatenate([given["past"], x], 1)],
        "optional": lambda: [np.tanh(x), np.array("o" in given)],
        "preset": lambda: [x * given.get("k", np.float32(2))],
    }
    return answers.get(name, lambda: [x @ weight(name), np.tanh(x)])()


def folder(form: str) -> Path:
    """It holds a folder for each model that there is in this form."""
    return cached("conformance-models", Path(__file__).read_text("utf-8"), _make) / form


def _make(top: Path) -> None:
    for name, text in _ONNX.items():
        model = parser.parse_model(f'<ir_version: 8, opset_import: ["": 15]> g {text}')
        if name in _WEIGHTS:
            model.graph.initializer.append(numpy_helper.from_array(weight(name), "w"))
        for form in "onnx-inline", "onnx":
            (top / form / name).mkdir(parents=True)
            apart = {"save_as_external_data": form == "onnx", "location": "model.data"}
            onnx.save(model, top / form / name / "model.onnx", **apart)
    for name in _WEIGHTS:
        np.save(top / f"{name}.npy", weight(name))
    for form, (runtime, script) in _EXPORTS.items():
        (top / form).mkdir()
        environment(runtime).run(script, cwd=top / form)
