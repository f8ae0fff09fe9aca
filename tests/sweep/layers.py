"""Runs in Paddle's own Python: `layers.py FOLDER NAME...` exports small models, and lists all.

Each gets a folder, with `in.npz` and dygraph's answer `out.npz` beside the program. A model is a
function whose defaults give each input's type and shape, of which the export frees the batch.
"""

import json
import os
import sys
import zlib

import numpy as np
import paddle
import paddle.nn.functional as F
from paddle import nn

# By name, since the exporter compiles each function again, where it sees no globals.
USUAL = {
    "scalar": ("float32",),
    "rows": ("float32", 2, 4),
    "steps": ("float32", 2, 3, 4),
    "image": ("float32", 2, 4, 6, 6),
    "ids": ("int64", 2, 3),
}


class Parts(nn.Layer):
    def __init__(self):
        super().__init__()
        self.fc, self.fc2 = nn.Linear(4, 4), nn.Linear(4, 4)
        self.conv, self.conv2 = nn.Conv2D(4, 4, 3, padding=1), nn.Conv2D(4, 4, 1, bias_attr=False)
        self.depthwise = nn.Conv2D(4, 4, 3, padding=1, groups=4)
        self.deconv, self.conv1d = nn.Conv2DTranspose(4, 2, 2, 2), nn.Conv1D(3, 2, 2)
        self.batch, self.layer, self.group = nn.BatchNorm2D(4), nn.LayerNorm(4), nn.GroupNorm(2, 4)
        self.instance, self.prelu, self.embed = nn.InstanceNorm2D(4), nn.PReLU(), nn.Embedding(5, 4)
        self.lstm, self.gru, self.rnn = nn.LSTM(4, 3), nn.GRU(4, 3), nn.SimpleRNN(4, 3)
        self.bilstm, self.cell = nn.LSTM(4, 3, 2, direction="bidirect"), nn.GRUCell(4, 4)
        self.attend, self.encode = nn.MultiHeadAttention(4, 2), nn.TransformerEncoderLayer(4, 2, 8)
        for weight in self.parameters():
            weight.set_value(np.random.uniform(-0.6, 0.6, weight.shape).astype("float32"))
        self.batch._variance.set_value(np.random.uniform(0.5, 2, 4).astype("float32"))

    def statistics(self):
        return self.batch._mean, self.batch._variance, self.batch.weight, self.batch.bias


def mlp(self, x="rows"):
    return F.softmax(self.fc2(F.gelu(self.fc(x))))


def two_inputs(self, x="rows", y="rows"):
    return self.fc(x) + y, paddle.concat([x, y], 1)


def unused_input(self, x="rows", y="rows"):
    return self.fc(x)


def passed_through(self, x="rows", y="rows"):
    return self.fc(x), y


def used_and_passed(self, x="rows"):
    return self.fc(x), x


def passed_as_a_copy(self, x="rows", y="rows"):
    return self.fc(x), paddle.assign(y)


def dropout_last(self, x="rows"):
    return F.dropout(self.fc(x), training=False)


def cast_first(self, x="rows"):
    return self.fc(x.astype("float32").clone())


def scalar_sum(self, x="rows"):
    return self.fc(x) - x.mean([0, 1])


def scalar_step(self, x="rows"):
    return self.fc(x) * paddle.shape(x)[0].astype("float32")


def rows_times_one(self, x="rows", y=("float32", 1)):
    return self.fc(x) * y


def dropout(self, x="rows"):
    return self.fc(F.dropout(x, training=False))


def scalar_input(self, x="rows", y="scalar"):
    return self.fc(x) * y


def scalar_output(self, x="rows"):
    return self.fc(x).mean()


def weightless(self, x="rows"):
    return F.relu(x) * 2 + 1


def embedding(self, x="ids"):
    return self.fc(self.embed(x).mean(1))


def two_embeddings(self, x="ids", y="ids"):
    return self.layer(self.embed(x) + self.embed(y))


def lstm(self, x="steps"):
    return self.lstm(x)[0]


def lstm_states(self, x="steps"):
    y, (h, c) = self.bilstm(x)
    return y, h, c


def lstm_given_states(self, x="steps", y=("float32", 2, 1, 3)):
    state = y.transpose([1, 0, 2])
    return self.lstm(x, (state, state))[0]


def lstm_last(self, x="steps"):
    return self.lstm(x)[1][0]


def gru_last(self, x="steps"):
    return self.gru(x)[1]


def gru(self, x="steps"):
    return self.gru(x)[0]


def simple_rnn(self, x="steps"):
    return self.rnn(x)[0]


def gru_cell(self, x="rows", y="rows"):
    return self.cell(x, y)[0]


def attention(self, x="steps"):
    return self.attend(x)


def encoder(self, x="steps"):
    return self.encode(x)


def norms(self, x="image"):
    return self.batch(x), self.group(x)


def instance_norm(self, x="image"):
    return self.prelu(self.instance(x))


def residual(self, x="image"):
    y = F.relu(self.batch(self.conv2(x)))
    return F.adaptive_avg_pool2d(F.hardswish(self.depthwise(y) + y), 1).flatten(1)


def upsample(self, x="image"):
    return self.deconv(F.max_pool2d(x, 2)), F.interpolate(x, scale_factor=2, mode="bilinear")


def conv1d(self, x="steps"):
    return F.silu(self.conv1d(x))


def branch(self, x="rows"):
    if x.sum() > 0:  # noqa: SIM108
        y = self.fc(x)
    else:
        y = self.fc2(x)
    return y


def branch_on_input(self, x="rows", y=("int64", 1)):
    if y > paddle.zeros([1], "int64"):  # noqa: SIM108
        x = x * 2
    else:
        x = x - 1
    return self.fc(x)


def branch_without_weights(self, x="rows"):
    if x.sum() > 0:  # noqa: SIM108
        y = x * 2
    else:
        y = x - 1
    return self.fc(y)


def branch_on_input_with_weights(self, x="rows", y=("int64", 1)):
    if y > paddle.zeros([1], "int64"):  # noqa: SIM108
        x = self.fc(x)
    else:
        x = self.fc2(x)
    return x


def branch_with_conv(self, x="image", y=("int64", 1)):
    if y > paddle.zeros([1], "int64"):
        x = self.conv2(x)
    return x


def loop(self, x="rows"):
    step, steps = paddle.zeros([1], "int64"), paddle.full([1], 3, "int64")
    while step < steps:
        x, step = paddle.tanh(self.fc(x)), step + 1
    return x


def loop_over_batch(self, x="steps"):
    total = paddle.zeros([3, 4])
    for row in range(paddle.shape(x)[0]):
        total = total + self.fc(x[row])
    return total


def nms(self, x=("float32", 5, 2)):
    return paddle.vision.ops.nms(paddle.concat([x, x + 1], 1), 0.2)


def matrix_nms(self, x=("float32", 1, 5, 2), y=("float32", 1, 2, 5)):
    boxes = paddle.concat([x, x + 1], 2)
    return paddle.vision.ops.matrix_nms(boxes, F.sigmoid(y), 0.1, 0.1, 5, 5)[0]


def top_k(self, x="rows"):
    return paddle.topk(self.fc(x), 2)


def arg_max(self, x="rows"):
    return self.fc(x).argmax(1)


def compare(self, x="rows"):
    return (self.fc(x) > 0).astype("float32")


def where(self, x="rows", y="rows"):
    return paddle.where(x > y, self.fc(x), y)


def bool_output(self, x="rows", y="rows"):
    return self.fc(x) > y


def bool_input(self, x="rows", y=("bool", 2, 4)):
    return self.fc(x) * y.astype("float32")


def uint8_input(self, x=("uint8", 2, 4)):
    return self.fc(x.astype("float32") / 255)


def int32(self, x=("int32", 2, 4)):
    return x * x + x, self.fc(x.astype("float32"))


def int64(self, x=("int64", 2, 4)):
    return (x * x + x).sum(1), self.fc(x.astype("float32"))


def int_clip(self, x="ids"):
    return self.embed((x + x).clip(0, 4)), (x - x * x).abs()


def plain_conv_twice(self, x="image"):
    return self.conv2(x), F.sigmoid(self.conv2(x))


def float64(self, x=("float64", 2, 4)):
    return F.relu(x * x - x), self.fc(x.astype("float32"))


def slices(self, x="steps"):
    first, second = paddle.split(self.fc(x), 2, -1)
    return paddle.stack([first[:, 0], second[:, -1]], 1).clip(-0.5, 0.5).cumsum(1)


def gather(self, x="steps", y=("int64", 2)):
    return paddle.gather(self.fc(x), y, 1).transpose([0, 2, 1]).reshape([-1, 8])


def fc_shared(self, x="rows"):
    y = self.fc(x)
    return y, F.sigmoid(y)


def fc_two_readers(self, x="rows"):
    y = self.fc(x)
    return F.tanh(y), self.fc2(y)


def fc_gated(self, x="rows"):
    y = self.fc(x)
    return y * F.sigmoid(y)


def fc_relu_shared(self, x="rows"):
    y = self.fc(x)
    return y, F.relu(y)


def fc_scale_shared(self, x="rows"):
    y = self.fc(x)
    return y, y * 3


def fc_add_shared(self, x="rows", y="rows"):
    z = self.fc(x)
    return z, z + self.fc2(y)


def fc_reshape_shared(self, x="steps"):
    y = self.fc(x)
    return y, y.reshape([0, 0, 2, 2])


def conv_shared(self, x="image"):
    y = self.conv(x)
    return y, F.relu(y)


def conv_gated(self, x="image"):
    y = self.conv(x)
    return y * F.sigmoid(y)


def conv_bias_shared(self, x="image"):
    y = self.conv2(x)
    return y, y + self.conv.bias.reshape([1, 4, 1, 1])


def conv_norm_shared(self, x="image"):
    y = self.conv2(x)
    return y, self.batch(y)


def conv_add_shared(self, x="image"):
    y, z = self.conv(x), self.depthwise(x)
    return y, z, y + z


def conv_concat_shared(self, x="image"):
    y = self.conv(x)
    return y, F.relu(paddle.concat([y, self.depthwise(x)], 1))


def norm_two_readers(self, x="image"):
    y = self.batch(x)
    return self.conv(F.relu(y)) + y


def matmul_two_readers(self, x="steps", y="steps"):
    z = paddle.matmul(x, y, transpose_y=True)
    return F.softmax(z) + z


def matmul_scaled(self, x="steps", y="steps"):
    return paddle.matmul(x, y, transpose_y=True) * 0.5 + 1


def weight_scale_shared(self, x="rows"):
    y = x @ self.fc.weight
    return y * 3, F.tanh(y)


def weight_scale_siamese(self, x="rows", y="rows"):
    return (x @ self.fc.weight) * 3, y @ self.fc.weight


def float64_product(self, x=("float64", 2, 4)):
    return F.sigmoid(x @ self.fc.weight.astype("float64"))


def conv_norm_siamese(self, x="image", y="image"):
    return self.batch(self.conv2(x)) - self.batch(self.conv2(y))


def norm_shared(self, x="image"):
    y = self.batch(x)
    return y, F.relu(y)


def matmul_shared(self, x="steps", y="steps"):
    z = paddle.matmul(x, y, transpose_y=True)
    return z, F.tanh(z)


def matmul_scale_shared(self, x="steps", y="steps"):
    z = paddle.matmul(x, y, transpose_y=True)
    return z, z * 0.5


def matmul_add_shared(self, x="steps", y="steps"):
    z = paddle.matmul(x, y, transpose_y=True)
    return z, z + x[:, :, :3]


def scale_matmul_shared(self, x="steps", y="steps"):
    z = x * 0.5
    return z, paddle.matmul(z, y, transpose_y=True)


def add_shared(self, x="rows", y="rows"):
    z = self.fc(x) - y
    return z, F.relu(z)


def mul_scale_shared(self, x="rows", y="rows"):
    z = self.fc(x) * y
    return z, z * 3


def softplus_shared(self, x="rows"):
    y = F.softplus(self.fc(x))
    return y, F.tanh(y)


def transpose_shared(self, x="steps"):
    y = self.fc(x).transpose([0, 2, 1])
    return y, y.unsqueeze(1)


def softmax_shared(self, x="steps"):
    y = self.fc(x)
    return y, F.softmax(y), self.layer(y)


def fc_twice(self, x="rows"):
    return self.fc(x), F.sigmoid(self.fc(x))


def fc_twice_relu(self, x="steps"):
    return F.relu(self.fc(x)), self.fc(x)


def fc_twice_scaled(self, x="rows"):
    return self.fc(x) * 3 + self.fc(x)


def fc_twice_alike(self, x="rows"):
    return F.tanh(self.fc(x)), F.tanh(self.fc(x))


def fc_two_biases(self, x="rows"):
    return self.fc(x), F.linear(x, self.fc.weight, self.fc2.bias)


def fc_siamese(self, x="rows", y="rows"):
    return self.fc(x), F.sigmoid(self.fc(y))


def fc_repeated(self, x="rows"):
    return self.fc(F.tanh(self.fc(F.sigmoid(self.fc(F.relu(self.fc(x)))))))


def matmul_twice(self, x="steps", y="steps"):
    return paddle.matmul(x, y, transpose_y=True), F.tanh(paddle.matmul(x, y, transpose_y=True))


def weight_twice(self, x="rows"):
    return x @ self.fc.weight, F.tanh(x @ self.fc.weight)


def conv_twice(self, x="image"):
    return self.conv(x), F.sigmoid(self.conv(x))


def conv_two_dilations(self, x="image"):
    return self.conv(x), F.conv2d(x, self.conv.weight, self.conv.bias, padding=2, dilation=2)


def conv_two_norms(self, x="image", y="image"):
    return self.batch(self.conv2(x)), self.conv2(y)


def conv_siamese(self, x="image", y="image"):
    return self.batch(self.conv(x)), F.relu(self.batch(self.conv(y)))


def depthwise_twice(self, x="image"):
    return self.depthwise(x), F.relu(self.depthwise(x))


def deconv_twice(self, x="image"):
    return self.deconv(x), F.relu(self.deconv(x))


def activations(self, x="rows"):
    y = self.fc(x)
    return F.leaky_relu(y) + F.relu6(y) + F.hardsigmoid(y) + F.swish(y) + y.exp()


def pools(self, x="image"):
    return F.avg_pool2d(x, 3, 2, 1), F.adaptive_avg_pool2d(self.conv(x), 2)


def pads(self, x="image"):
    return F.pad(self.conv(x), [1, 1, 1, 1], "reflect"), F.pad(x, [1, 0, 1, 0], "replicate")


def circular_pad(self, x="image"):
    return F.pad(self.conv(x), [1, 1, 1, 1], "circular")


def channels_last(self, x=("float32", 2, 6, 6, 4)):
    return F.conv2d(x, self.conv.weight, data_format="NHWC")


def normalise(self, x="rows"):
    return F.normalize(self.fc(x)) ** 2


def masked(self, x="ids"):
    return self.embed(x) * (x != 0).astype("float32").unsqueeze(-1)


def positions(self, x="ids"):
    return self.embed(x) + self.embed(paddle.arange(paddle.shape(x)[1], dtype="int64"))


def flexible_reshape(self, x="steps"):
    return self.fc(x).reshape([paddle.shape(x)[0], -1]).tile([1, 2])


def index(self, x="steps"):
    return self.fc(x)[0, 1]


MODELS = {name: f for name, f in dict(globals()).items() if getattr(f, "__defaults__", None)}

# One call each, on `x`, the result of a convolution; `net` has the layers.
_FUNCTIONAL = """
celu elu gelu hardshrink hardsigmoid hardswish hardtanh leaky_relu log_sigmoid log_softmax mish
relu6 selu silu softplus softshrink softsign swish tanhshrink thresholded_relu glu
"""
_MATHS = """
abs atan cos erf exp floor sign sin square tril sum max mean argmax argmin argsort sort cumsum
logsumexp std flatten numel ones_like
"""
CALLS = {name: f"F.{name}(x)" for name in _FUNCTIONAL.split()}
CALLS |= {name: f"paddle.{name}(x)" for name in _MATHS.split()}
CALLS |= {
    "gelu_tanh": "F.gelu(x, True)",
    "prelu": "net.prelu(x)",
    "instance_norm": "net.instance(x)",
    "local_norm": "F.local_response_norm(x, 3)",
    "p_norm": "paddle.linalg.norm(x, 2, 1)",
    "max_pool_ceil": "F.max_pool2d(x, 3, 2, ceil_mode=True)",
    "avg_pool_same": "F.avg_pool2d(x, 3, 2, 'SAME')",
    "avg_pool_last": "F.avg_pool2d(x, 2, data_format='NHWC')",
    "adaptive_max": "F.adaptive_max_pool2d(x, 2)",
    "adaptive_uneven": "F.adaptive_avg_pool2d(x, 4)",
    "pool3d": "F.max_pool3d(x.unsqueeze(1), 2)",
    "conv3d": "F.conv3d(x.unsqueeze(1), net.conv.weight.unsqueeze(1))",
    "conv_same": "F.conv2d(x, net.conv.weight, stride=2, padding='SAME')",
    "depthwise_last": "F.conv2d(last(x), net.depthwise.weight, groups=4, data_format='NHWC')",
    "deconv_last": "F.conv2d_transpose(last(x), net.deconv.weight, data_format='NHWC')",
    "deconv_padded": "F.conv2d_transpose(x, net.deconv.weight, stride=2, output_padding=1)",
    "batch_norm_last": "F.batch_norm(last(x), *net.statistics(), data_format='NHWC')",
    "nearest": "F.interpolate(x, size=[9, 9])",
    "nearest_last": "F.interpolate(x, scale_factor=2, data_format='NHWC')",
    "bilinear_corners": "F.interpolate(x, size=[9, 9], mode='bilinear', align_corners=True)",
    "bicubic": "F.interpolate(x, scale_factor=2, mode='bicubic')",
    "grid_sample": "F.grid_sample(x, last(x[:, :2]).tanh())",
    "pixel_shuffle": "F.pixel_shuffle(x, 2)",
    "unfold": "F.unfold(x, 2)",
    "pad": "F.pad(x, [1, 0, 0, 1], value=0.5)",
    "pad_all": "F.pad(x, [0, 0, 1, 0, 0, 1, 1, 1])",
    "pad_last": "F.pad(x, [1, 0, 0, 1], data_format='NHWC')",
    "flip": "x.flip([2])",
    "roll": "x.roll(1, 2)",
    "strided": "x[:, ::2, ::-1]",
    "unbind": "x.unbind(1)[1]",
    "unstack": "paddle.unstack(x, 1)[1]",
    "squeeze": "x[:, :1].squeeze(1)",
    "expand": "x[:, :1].expand([-1, 3, -1, -1])",
    "index_select": "x.index_select(paddle.to_tensor([2, 0]), 1)",
    "take_along": "x.take_along_axis(x.argmax(1, keepdim=True), 1)",
    "one_hot": "F.one_hot(x.argmax(1), 4)",
    "masked_select": "x.masked_select(x > x.tanh())",
    "nonzero": "(x > x.tanh()).nonzero()",
    "any": "(x > x.tanh()).any(1).astype('float32')",
    "einsum": "paddle.einsum('bchw,bdhw->bcd', x, x)",
    "maximum": "paddle.maximum(x, x.tanh())",
    "reciprocal": "1 / (x * x + 1).sqrt()",
    "power": "2 ** x",
    "prod": "x.prod(1)",
}


def last(x):
    return x.transpose([0, 2, 3, 1])


def calling(text):
    def forward(self, x="image"):
        return eval(text, globals(), {"net": self, "x": self.conv(x)})

    return paddle.jit.not_to_static(forward)


MODELS |= {f"call_{name}": calling(text) for name, text in CALLS.items()}


def made_up(dtype, *shape):
    if dtype.startswith("float"):
        return np.asarray(np.random.uniform(-1, 1.5, shape), dtype)
    return np.random.randint(0, 2 if dtype == "bool" else 3, shape).astype(dtype)


def export(name, folder):
    forward, inputs = MODELS[name], MODELS[name].__defaults__
    np.random.seed(zlib.crc32(name.encode()))
    net = type("Net", (Parts,), {"forward": forward})()
    net.eval()
    feed = {key: made_up(*USUAL.get(x, x)) for key, x in zip("xy", inputs)}  # noqa: B905
    answer = net(*map(paddle.to_tensor, feed.values()))
    answer = answer if isinstance(answer, (tuple, list)) else [answer]
    specs = [
        paddle.static.InputSpec([None, *x.shape[1:]] if x.shape[1:] else x.shape, str(x.dtype), key)
        for key, x in feed.items()
    ]
    static = paddle.jit.to_static(net, input_spec=specs, full_graph=True)
    # Pruning refuses an input that nothing reads.
    options = {"skip_prune_program": True} if name == "unused_input" else {}
    paddle.jit.save(static, os.path.join(folder, "inference"), **options)
    np.savez(os.path.join(folder, "in.npz"), **feed)
    np.savez(os.path.join(folder, "out.npz"), *(one.numpy() for one in answer))


if __name__ == "__main__":
    print(json.dumps(list(MODELS)))
    for one in sys.argv[2:]:
        export(one, os.path.join(sys.argv[1], one))
