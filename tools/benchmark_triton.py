"""Compare a tuned, packed repository with a hand-written one and with Triton's defaults.

    .venv/bin/python tools/benchmark_triton.py [minilm] [rec] [--budget 30] [--rounds 8]

It needs a quiet machine for about two and a half minutes a model. One server holds the three, and
they take turns under the same clients, which compare every answer with a direct run's.
"""

import argparse
import http.client
import json
import os
import re
import shutil
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from statistics import median

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import numpy as np

from confc.trial.scripts import host
from confc.trial.stats import percentile, ratio
from confc.trial.unit import assignments
from tests.harness import confc, environment, ppocr, write_spec
from tests.harness.processes import NO_TELEMETRY
from tests.harness.triton import serve
from tools.benchmark_throughput import LIMITS, model

CLIENTS, REQUESTS, LENGTH = (1, 8, 32), 8, "Inference-Header-Content-Length"
TYPES = {"float32": "FP32", "int64": "INT64"}

DIRECT = """
import sys, numpy as np, onnxruntime
session, every = onnxruntime.InferenceSession(sys.argv[1]), dict(np.load(sys.argv[2]))
feeds = [dict(zip(every, row)) for row in zip(*every.values())]
np.save(sys.argv[3], [session.run(None, feed)[0] for feed in feeds])
"""
BY_HAND = """
import os, sys
import numpy as np, onnxruntime as ort, triton_python_backend_utils as pb
HERE = os.path.dirname(__file__)

class TritonPythonModel:
    def initialize(self, args):
        sys.path.insert(0, HERE)
        self.session = ort.InferenceSession(os.path.join(HERE, "model.onnx"), {options})
        self.output = self.session.get_outputs()[0].name

    def execute(self, requests):
        feeds = [{{t.name(): t.as_numpy() for t in r.inputs()}} for r in requests]
        feed = feeds[0]
        if len(feeds) > 1:
            feed = {{name: np.concatenate([one[name] for one in feeds]) for name in feed}}
        (y,) = self.session.run(None, feed)
        return [pb.InferenceResponse([pb.Tensor(self.output, y[n : n + 1])]) for n in range(len(y))]
"""


def feeds(name):
    """Each input of REQUESTS different requests of one row, along a first dimension."""
    if name == "minilm":
        ids = np.random.default_rng(0).integers(1000, 30000, (REQUESTS, 1, 16))
        return {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
    x = np.load(ppocr()[name].npz)["x"]
    return {"x": np.stack([np.roll(x, 8 * shift, -1) for shift in range(REQUESTS)])}


def repository(name, args, scratch):
    """With the models NAME, by-hand and defaults; and what tune chose."""
    table, inputs = model(name)
    target = '[targets.t]\nruntime = "onnxruntime@1.32"\nemit = ["triton"]\n'
    spec = write_spec(scratch, f"[models.{name}]\n{table}\n{target}")
    flags = ["--for=throughput", f"--p95={args.p95 or LIMITS[name]}", f"--budget={args.budget}"]
    flags += [f"--inputs={one}" for one in inputs]
    done = confc("tune", spec, "--json", "--python", environment("onnxruntime").python, *flags)
    assert done.returncode == 0, done.stdout
    (tuned,) = json.loads(done.stdout)["deployments"]
    changes = assignments(tuned["winner"])
    layers = [
        f"targets.t.{'' if c.startswith('workers') else f'models.{name}.'}{c}" for c in changes
    ]
    done = confc("pack", spec, "-o", scratch / "pack", *(f"--set={line}" for line in layers))
    assert done.returncode == 0, done.stderr

    ours = scratch / "pack/triton" / name
    (file,) = ours.rglob("*.onnx")
    config = (ours / "config.pbtxt").read_text()
    # Only the signature is left, in which the batch is a dimension like any other.
    signature = "".join(re.findall(r"^(?:in|out)put \{.*?^\}\n", config, re.M | re.S))
    if "dynamic_batching" in config:
        signature = signature.replace("dims: [", "dims: [-1, ")
    others = {
        # The loader only hands over its SessionOptions, so that the settings are the same.
        "by-hand": (config.replace(f'name: "{name}"', ""), f"__import__('loader').{name}.config()"),
        "defaults": (f'backend: "python"\n{signature}', "None"),
    }
    for other, (text, options) in others.items():
        version = shutil.copytree(ours, ours.with_name(other)) / "1"
        (version / "model.onnx").hardlink_to(file)
        (version / "model.py").write_text(BY_HAND.format(options=options))
        (version.parent / "config.pbtxt").write_text(text)
    settings = ", ".join(changes) or "the defaults"
    return ours.parent, settings + " (VOID: the machine was busy)" * tuned["busy"]


class Load:
    """Clients that each send their next request as soon as the last is answered."""

    def __init__(self, port, arrays, answers):
        self.port, self.answers, self.bodies, self.count = port, answers, [], 0
        self.checked = [[] for _ in answers]  # comparing bytes takes little from the server
        for row in zip(*arrays.values(), strict=True):
            inputs = [
                {"name": name, "shape": array.shape, "datatype": TYPES[array.dtype.name]}
                | {"parameters": {"binary_data_size": array.nbytes}}
                for name, array in zip(arrays, row, strict=True)
            ]
            head = json.dumps({"inputs": inputs, "parameters": {"binary_data_output": True}})
            body = head.encode() + b"".join(array.tobytes() for array in row)
            self.bodies.append((body, {LENGTH: len(head)}))

    def turn(self, name, clients, seconds):
        """The requests a second, and their latencies. A lost or a wrong answer raises."""
        start = time.perf_counter()
        with ThreadPoolExecutor(clients) as pool:
            each = pool.map(
                lambda first: self._client(name, first, start + seconds), range(clients)
            )
            latencies = [latency for client in each for latency in client]
        self.count += len(latencies)
        return len(latencies) / (time.perf_counter() - start), latencies

    def _client(self, name, first, end):
        latencies = []
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, 60)) as link:
            while (start := time.perf_counter()) < end or not latencies:
                index = (first + len(latencies)) % REQUESTS
                link.request("POST", f"/v2/models/{name}/infer", *self.bodies[index])
                response = link.getresponse()
                head, data = response.read(int(response.getheader(LENGTH, 0))), response.read()
                latencies.append(time.perf_counter() - start)
                assert response.status == 200, head + data
                if data not in self.checked[index]:
                    right = self.answers[index].ravel()
                    np.testing.assert_allclose(np.frombuffer(data, "float32"), right, atol=1e-3)
                    self.checked[index].append(data)
        return latencies

    def compare(self, names, clients, rounds, seconds):
        """Each side's rate and p95, and the first's rate over the second's."""
        turns = {name: [] for name in names}
        for name in names:
            self.turn(name, clients, seconds / 4)
        for number in range(rounds):
            for name in names[:: 1 if number % 2 else -1]:
                turns[name].append(self.turn(name, clients, seconds))
        rates = [[rate for rate, _ in turns[name]] for name in names]
        p95s = [percentile([t for _, times in turns[name] for t in times], 95) for name in names]
        cells = [f"{median(r):.0f}/s, {p * 1e3:.0f} ms" for r, p in zip(rates, p95s, strict=True)]
        return [*cells, "{:.2f} ({:.2f} to {:.2f})".format(*ratio(*rates))]


def measure(name, args, scratch):
    folder, settings = repository(name, args, scratch)
    np.savez(scratch / "feeds.npz", **(arrays := feeds(name)))
    files = folder / "defaults/1/model.onnx", scratch / "feeds.npz", scratch / "answers.npy"
    environment("triton").run(DIRECT, *files)
    with serve(folder) as server:
        load = Load(server.port, arrays, np.load(files[-1]))
        pairs = [("by-hand", 8, 2 * args.rounds), *(("defaults", n, args.rounds) for n in CLIENTS)]
        for other, clients, rounds in pairs:
            cells = load.compare([name, other], clients, rounds, args.seconds)
            print(f"| {name} | {other} | {clients} | {' | '.join(cells)} |", flush=True)
    return f"{name}: {settings}; {load.count:,} requests, none lost or wrong"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("models", nargs="*", metavar="minilm or rec")
    parser.add_argument("--budget", type=int, default=30, help="of tune, in seconds")
    parser.add_argument("--rounds", type=int, default=8)
    parser.add_argument("--seconds", type=float, default=1, help="of one side's turn")
    parser.add_argument("--p95", type=float, help="in seconds, for every model")
    args = parser.parse_args()
    if unknown := set(args.models) - set(LIMITS):
        parser.error(f"{unknown.pop()} is none of {', '.join(LIMITS)}")
    os.environ.update(NO_TELEMETRY)
    print(f"{host.cpu()[0]}, {host.usable_cpus()} CPUs\n")
    print("| model | against | clients | confc's | the other | confc's / the other |")
    print("|---" * 6 + "|")
    notes = []
    for name in args.models or LIMITS:
        with tempfile.TemporaryDirectory() as scratch:
            notes.append(measure(name, args, Path(scratch)))
    print("", *notes, sep="\n")


if __name__ == "__main__":
    main()
