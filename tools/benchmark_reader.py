"""Time the reader of ONNX on huge models: `.venv/bin/python tools/benchmark_reader.py`.

Each is read in a new process, five times. Figures are the least CPU time of `read_model`, and the
greatest resident memory of the whole process.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from onnx import TensorProto, helper

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from tests.harness import graphs

_READ = """
import pathlib, re, sys, time
from confc.models import read_model
start = time.process_time()
read_model(pathlib.Path(sys.argv[1]))
peak = re.search(r"VmHWM:\\s*(\\d+)", pathlib.Path("/proc/self/status").read_text())[1]
print(time.process_time() - start, int(peak) / 1000)
"""
_LAYER = [
    ("MatMul", {}),
    ("Add", {}),
    ("Transpose", {"perm": [1, 0]}),
    ("Cast", {"to": TensorProto.FLOAT}),
    ("Softmax", {"axis": -1}),
]


def write_long(path: Path, count: int) -> None:
    """With names and attributes as an exporter writes them, and a declared type for each value."""
    names = [f"/encoder/layer.{number}/attention/output_0" for number in range(count + 1)]
    values = [helper.make_tensor_value_info(name, TensorProto.FLOAT, [4, 4]) for name in names]
    nodes = []
    for number in range(count):
        op, attributes = _LAYER[number % len(_LAYER)]
        inputs, name = [names[number]] * (1 if attributes else 2), f"/encoder/layer.{number}/{op}"
        nodes.append(helper.make_node(op, inputs, [names[number + 1]], name, **attributes))
    graph = helper.make_graph(nodes, "g", values[:1], values[-1:], value_info=values[1:-1])
    path.write_bytes(helper.make_model(graph).SerializeToString())


def main() -> None:
    print("| model | CPU time, s | memory, MB |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        heavy, long = Path(folder, "heavy.onnx"), Path(folder, "long.onnx")
        graphs.write_two_gigabytes(heavy)
        write_long(long, 100_000)
        for title, path in ("2 GB in 200 weights", heavy), ("100,000 nodes", long):
            runs = [subprocess.check_output([sys.executable, "-c", _READ, path]) for _ in range(5)]
            times, peaks = zip(*(map(float, run.split()) for run in runs), strict=True)
            print(f"| {title} | {min(times):.2f} | {max(peaks):.0f} |")


if __name__ == "__main__":
    main()
