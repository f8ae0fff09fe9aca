"""The part of soak.py that runs in a runtime's own Python: `soak_worker.py W REQUESTS LOADS`."""

import json
import re
import sys
from concurrent.futures import ThreadPoolExecutor

import app
import numpy as np

WEIGHT = np.load(sys.argv[1])
SPOIL = (
    lambda x: {"x": x[:, :3]},
    lambda x: {"x": x[0]},
    lambda x: {"x": x[:0]},
    lambda x: {"x": x.astype("complex64")},
    lambda x: {"y": x},
    lambda x: [x],
)


def held():
    """MiB of resident memory, and threads."""
    with open("/proc/self/status") as file:
        status = dict(re.findall(r"(\w+):\s+(\d+)", file.read()))
    return int(status["VmRSS"]) // 1024, int(status["Threads"])


def is_right(model, random, bad):
    x = random.uniform(-1, 1, (random.integers(1, 65), 4)).astype("float32")
    try:
        y, z = model.run(SPOIL[random.integers(len(SPOIL))](x) if bad else {"x": x})
    except app.InputError:
        return bad
    same = y.shape == (len(x), WEIGHT.shape[1]) and np.allclose(y, x @ WEIGHT, atol=1e-4)
    return not bad and same and np.allclose(z, np.tanh(x), atol=1e-4)


def send(model, seed, count):
    random = np.random.default_rng(seed)
    return sum(not is_right(model, random, number % 10 == 9) for number in range(count))


def main(requests, loads):
    wrong, parts = 0, [[], []]
    with app.affine.load() as model, ThreadPoolExecutor(4) as pool:
        handles = [model, model, model.clone(), model.clone()]
        for half in 0, 4:
            wrong += sum(pool.map(send, handles, range(half, half + 4), [requests // 8] * 4))
            parts[0].append(held())
    handles.clear()
    for _ in range(2):
        for number in range(loads // 2):
            with app.affine.load() as model:
                wrong += send(model, number, 2)
        parts[1].append(held())
    print(json.dumps({"wrong": wrong, "parts": parts}))


if __name__ == "__main__":
    main(int(sys.argv[2]), int(sys.argv[3]))
