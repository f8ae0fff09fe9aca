"""Runs in Paddle's own Python: `layers.py FOLDER` exports small models of ordinary layers.

Each gets a folder, with `in.npz` and dygraph's answer `out.npz` beside the program. A model is a
function whose defaults give each input's type and shape, of which the export frees the batch.
"""

import os
import sys
import zlib

import numpy as np
import paddle
import paddle.nn.functional as F  # noqa: N812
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


def output_twice(self, x="rows"):
    y = self.fc(x)
    return y, y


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


def branch_on_input(self, x="rows", y=('int64', 1)):
    if y > paddle.zeros([1], "int64"):  # noqa: SIM108
        x = x * 2
    else:
        x = x - 1
    return self.fc(x)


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


def nms(self, x=('float32', 5, 2)):
    return paddle.vision.ops.nms(paddle.concat([x, x + 1], 1), 0.2)


def matrix_nms(self, x=('float32', 1, 5, 2), y=('float32', 1, 2, 5)):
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


def bool_input(self, x="rows", y=('bool', 2, 4)):
    return self.fc(x) * y.astype("float32")


def uint8_input(self, x=('uint8', 2, 4)):
    return self.fc(x.astype("float32") / 255)


def int32(self, x=('int32', 2, 4)):
    return x * x + x, self.fc(x.astype("float32"))


def int64(self, x=('int64', 2, 4)):
    return (x * x + x).sum(1), self.fc(x.astype("float32"))


def float64(self, x=('float64', 2, 4)):
    return F.relu(x * x - x), self.fc(x.astype("float32"))


def slices(self, x="steps"):
    first, second = paddle.split(self.fc(x), 2, -1)
    return paddle.stack([first[:, 0], second[:, -1]], 1).clip(-0.5, 0.5).cumsum(1)


def gather(self, x="steps", y=('int64', 2)):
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


MODELS = {name: f for name, f in dict(globals()).items() if getattr(f, "__defaults__", None)}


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
    paddle.jit.save(static, os.path.join(folder, "inference"))
    np.savez(os.path.join(folder, "in.npz"), **feed)
    np.savez(os.path.join(folder, "out.npz"), *(one.numpy() for one in answer))


if __name__ == "__main__":
    for one in sys.argv[2:] or MODELS:
        export(one, os.path.join(sys.argv[1], one))
