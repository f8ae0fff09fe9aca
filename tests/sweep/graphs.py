"""Small random ONNX graphs of ordinary ops, each made from its seed alone."""

import random
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnx
from onnx import helper, numpy_helper

FLOATS = ("float32", "float64", "float16")
NUMBERS = (*FLOATS, "int64", "int32")
_INPUT_TYPES = {"float32": 14, "int64": 3, "int32": 2, "float64": 1, "uint8": 1, "bool": 1}
_CAST_TYPES = {"float32": 6, "float64": 2, "float16": 1}
_IR_VERSIONS = {11: 6, 12: 7, 13: 7, 14: 7, 15: 8, 16: 8, 17: 8, 18: 8, 19: 9, 21: 10}
_UNARY = ("Relu", "Sigmoid", "Tanh", "Abs", "Neg", "Erf", "Softplus", "LeakyRelu", "Elu", "Sin")
_BATCH = 2


class Value(NamedTuple):
    name: str
    dtype: str
    shape: tuple[int, ...]  # the first dimension is the batch

    def declared(self, batch=_BATCH):
        kind = helper.np_dtype_to_tensor_dtype(np.dtype(self.dtype))
        shape = [batch, *self.shape[1:]] if self.shape else []
        return helper.make_tensor_value_info(self.name, kind, shape)


class Builder:
    """Each `step_` method takes a value and gives a new one, or None if the value doesn't suit.

    No step jumps at a computed float, as a cast to integers would, since rounding could then turn
    a right answer into a far different one.
    """

    def __init__(self, seed: int) -> None:
        self.rng, self.numbers = random.Random(seed), np.random.RandomState(seed)
        self.opset = self.rng.choice([11, 12, 13, 13, 13, 14, 15, 16, 17, 18, 19, 21])
        self.nodes, self.weights, self.values, self.count = [], [], [], 0
        self.feed = {}

    def name(self) -> str:
        self.count += 1
        return f"v{self.count}"

    def draw(self, weights):
        return self.rng.choices(list(weights), list(weights.values()))[0]

    def array(self, dtype, shape):
        if dtype in FLOATS:
            return np.asarray(self.numbers.uniform(-1, 1, shape), dtype)
        return np.asarray(self.numbers.randint(0, 2 if dtype == "bool" else 4, shape), dtype)

    def constant(self, value, dtype="int64") -> str:
        self.weights.append(numpy_helper.from_array(np.asarray(value, dtype), self.name()))
        return self.weights[-1].name

    def weight(self, dtype, *shape) -> str:
        return self.constant(self.array(dtype, shape), dtype)

    def op(self, op, like, *others, dtype=None, shape=None, **attributes) -> Value:
        result = Value(self.name(), dtype or like.dtype, like.shape if shape is None else shape)
        self.nodes.append(helper.make_node(op, [like.name, *others], [result.name], **attributes))
        return result

    def input(self, dtype, shape) -> Value:
        name = f"x{len(self.feed)}"
        self.feed[name] = self.array(dtype, shape)
        return Value(name, dtype, shape)

    def partner(self, x) -> str:
        fitting = [v.name for v in self.values if v.dtype == x.dtype and v.shape in (x.shape, ())]
        return self.rng.choice([*fitting, self.weight(x.dtype, *x.shape[1:][-1:])])

    def body(self, nodes, inputs, outputs):
        return helper.make_graph(nodes, self.name(), inputs, outputs)

    def step_unary(self, x):
        return self.op(self.rng.choice(_UNARY), x) if x.dtype in FLOATS else None

    def step_binary(self, x):
        op = self.rng.choice(["Add", "Sub", "Mul", *["Max"] * (self.opset > 11)])
        return self.op(op, x, self.partner(x)) if x.dtype in NUMBERS else None

    def step_copy(self, x):
        return self.op(self.rng.choice(["Identity", "Dropout"][: 1 + (x.dtype in FLOATS)]), x)

    def step_cast(self, x):
        dtype = self.draw(_CAST_TYPES) if x.dtype in FLOATS else self.draw(_INPUT_TYPES)
        to = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        return self.op("Cast", x, dtype=dtype, to=to) if dtype != "uint8" else None

    def step_compare(self, x):
        if x.name not in self.feed or x.dtype not in NUMBERS:
            return None
        op = self.rng.choice(["Greater", "Less"])
        mask = self.op(op, x, self.weight(x.dtype), dtype="bool")
        chosen = self.op("Where", mask, x.name, self.partner(x), dtype=x.dtype)
        self.values.append(mask)
        return chosen

    def step_dense(self, x):
        if x.dtype not in FLOATS or len(x.shape) < 2:
            return None
        weight, shape = self.weight(x.dtype, x.shape[-1], 4), (*x.shape[:-1], 4)
        if len(shape) == 2:
            return self.op("Gemm", x, weight, self.weight(x.dtype, 4), shape=shape)
        return self.op("MatMul", x, weight, shape=shape)

    def step_conv(self, x):
        if x.dtype not in FLOATS or len(x.shape) != 4:
            return None
        weight, shape = self.weight(x.dtype, 2, x.shape[1], 3, 3), (_BATCH, 2, *x.shape[2:])
        return self.op("Conv", x, weight, shape=shape, pads=[1] * 4)

    def step_pool(self, x):
        if x.dtype not in FLOATS or len(x.shape) != 4:
            return None
        op = self.rng.choice(["MaxPool", "AveragePool"])
        return self.op(op, x, kernel_shape=[3, 3], pads=[1] * 4)

    def step_norm(self, x):
        if x.dtype not in FLOATS or len(x.shape) < 2:
            return None
        if self.opset >= 17 and x.shape[-1] > 2:
            return self.op("LayerNormalization", x, self.weight(x.dtype, x.shape[-1]))
        return self.op("Softmax", x, axis=len(x.shape) - 1)

    def step_reduce(self, x):
        if x.dtype not in NUMBERS or len(x.shape) < 2:
            return None
        op = self.rng.choice(["ReduceSum", "ReduceMax", *["ReduceMean"] * (x.dtype in FLOATS)])
        if self.rng.random() < 0.25:
            return self.op(op, x, shape=(), keepdims=0)
        if self.opset >= (13 if op == "ReduceSum" else 18):
            return self.op(op, x, self.constant([-1]), shape=x.shape[:-1], keepdims=0)
        return self.op(op, x, shape=x.shape[:-1], keepdims=0, axes=[-1])

    def step_reshape(self, x):
        if len(x.shape) < 3:
            return None
        if self.rng.random() < 0.5:
            order = [*range(len(x.shape) - 2), len(x.shape) - 1, len(x.shape) - 2]
            return self.op("Transpose", x, shape=tuple(x.shape[i] for i in order), perm=order)
        size = int(np.prod(x.shape[1:]))
        return self.op("Reshape", x, self.constant([-1, size]), shape=(_BATCH, size))

    def step_join(self, x):
        if len(x.shape) < 2:
            return None
        both = self.op("Concat", x, x.name, axis=-1)
        bounds = (self.constant([n]) for n in (1, x.shape[-1] + 1, -1))
        return self.op("Slice", both, *bounds)

    def step_embed(self, x):
        if x.name not in self.feed or x.dtype not in ("int64", "int32") or not x.shape:
            return None
        table = Value(self.weight("float32", 4, 4), "float32", ())
        return self.op("Gather", table, x.name, shape=(*x.shape, 4))

    def step_arg_max(self, x):
        if x.name not in self.feed or x.dtype not in FLOATS or len(x.shape) < 2:
            return None
        return self.op("ArgMax", x, dtype="int64", shape=x.shape[:-1], axis=-1, keepdims=0)

    def step_if(self, x):
        if x.dtype not in NUMBERS:
            return None
        branches = {}
        for branch, op in {"then_branch": "Add", "else_branch": "Mul"}.items():
            result = x._replace(name=self.name())
            node = helper.make_node(op, [x.name, x.name], [result.name])
            branches[branch] = self.body([node], [], [result.declared(None)])
        return self.op("If", self.input("bool", ()), dtype=x.dtype, shape=x.shape, **branches)

    def step_loop(self, x):
        if x.dtype not in NUMBERS:
            return None
        turn, going, goes = (Value(self.name(), kind, ()) for kind in ("int64", "bool", "bool"))
        before, after = x._replace(name=self.name()), x._replace(name=self.name())
        nodes = [
            helper.make_node("Identity", [going.name], [goes.name]),
            helper.make_node("Add", [before.name, x.name], [after.name]),
        ]
        ends = ([v.declared(None) for v in side] for side in ((turn, going, before), (goes, after)))
        turns, body = x._replace(name=self.constant(3)), self.body(nodes, *ends)
        return self.op("Loop", turns, self.constant(True, "bool"), x.name, body=body)

    def model(self) -> onnx.ModelProto:
        rng, shapes = self.rng, [(_BATCH, 4), (_BATCH, 3, 4), (_BATCH, 3, 4, 4)]
        for index in range(rng.choice([1, 1, 2, 3])):
            shape = () if index and rng.random() < 0.25 else rng.choice(shapes)
            self.values.append(self.input(self.draw(_INPUT_TYPES), shape))
        steps = [name for name in dir(self) if name.startswith("step_")]
        odds = [0.3 if name in ("step_if", "step_loop") else 1 for name in steps]
        made, wanted = [], rng.randint(2, 7)
        while len(made) < wanted:
            x = rng.choice([*self.values, *made[-1:] * 2])
            if result := getattr(self, rng.choices(steps, odds)[0])(x):
                self.values.append(result)
                made.append(result)
        read = {name for node in self.nodes for name in node.input}
        outputs = [v for v in made if v.name not in read]
        # Now and then an inner result, or an input, is an output too.
        outputs += [v for v in self.values if v not in outputs and rng.random() < 0.08]
        batch = rng.choice([_BATCH, "batch"])
        inputs = [Value(name, str(x.dtype), x.shape) for name, x in self.feed.items()]
        ends = ([v.declared(batch) for v in side] for side in (inputs, outputs))
        weights = [weight for weight in self.weights if weight.name in read]
        model = helper.make_model(
            helper.make_graph(self.nodes, "net", *ends, weights),
            opset_imports=[helper.make_opsetid("", self.opset)],
            ir_version=_IR_VERSIONS[self.opset],
        )
        onnx.checker.check_model(model, full_check=True)
        return model


def export(seed: int, folder: Path) -> None:
    """Writes the model, with `in.npz` and the answer of ONNX's reference, `out.npz`."""
    from onnx.reference import ReferenceEvaluator

    builder = Builder(seed)
    model = builder.model()
    folder.mkdir(parents=True)
    onnx.save(model, folder / "model.onnx")
    np.savez(folder / "in.npz", **builder.feed)
    np.savez(folder / "out.npz", *ReferenceEvaluator(model).run(None, builder.feed))


def has_half(folder: Path) -> bool:
    nodes = onnx.load(folder / "model.onnx").graph.node
    casts = (node.attribute[0].i for node in nodes if node.op_type == "Cast")
    return onnx.TensorProto.FLOAT16 in casts
