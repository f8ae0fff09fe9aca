"""This machine's own NVIDIA GPU, with CUDA, cuDNN and TensorRT from pip alone."""

import json
from pathlib import Path

import numpy as np
import onnx
import pytest

from tests.conformance.computer import Computer
from tests.harness import MODELS, build, confc, environment, graphs, ppocr, program, run, spec
from tests.harness.native import onnxruntime_headers

_CUDA, _GPU = "onnxruntime-cuda", 'device = "gpu"\nemit = ["python"]\n'
_LIBRARIES = "onnxruntime/capi/*_providers_*", "nvidia/*/lib/lib*.so*", "tensorrt_libs/lib*.so*"
_RUN = """
import sys, numpy as np, app
for name, loader in app.MODELS.items():
    with loader.load() as model:
        np.save(f"{name}.npy", model.run({"x": np.load(sys.argv[1] + f"/{name}.npy")})[0])
"""
_RAISES = """
import json, numpy as np, app
try:
    model = app.net.load({options})
    answers = [model.run({{"x": np.full([2, 4], n, "float32")}})[0] for n in range(4)]
    print(json.dumps([float(one.max()) for one in answers]))
except app.DeploymentError as error:
    print(json.dumps(str(error)))
"""


class Nvidia(Computer):
    patience = 600  # TensorRT builds its engines

    def python(self, host):
        run([program("nvidia-smi")])  # before gigabytes are downloaded
        if not host.environment:
            pytest.fail(f"run it with --host {host.name} --python PATH", pytrace=False)
        return super().python(host)

    def flags(self, host, folder):
        site = _site(host.python or self.python(host))
        (library,) = site.glob("onnxruntime/capi/libonnxruntime.so.*")
        # It looks for its providers beside itself, and they for CUDA on the program's own path.
        for path in (path for pattern in _LIBRARIES for path in site.glob(pattern)):
            (folder / path.name).symlink_to(path)
        (folder / "libonnxruntime.so.1").symlink_to(library)
        search = f"-Wl,--disable-new-dtags,-rpath,{folder}"
        return ["-isystem", onnxruntime_headers(), folder / "libonnxruntime.so.1", search]

    def checks(self):
        return {
            "CUDA gives PP-OCR's answers": _ocr,
            "CUDA refuses a GPU that is not there": _absent_device,
            "a CUDA graph never gives a stale answer": _graph,
            "probe, verify and tune work on CUDA": _trials,
        }


def _site(python) -> Path:
    script = "import sysconfig; print(sysconfig.get_path('platlib'))"
    return Path(run([python, "-c", script]).stdout.strip())


def _ocr(folder: Path) -> None:
    samples = ppocr()
    models = {name: ([str(one.onnx)], "") for name, one in samples.items()}
    built = build(folder, spec("onnxruntime@1.32", _GPU, models)) / "t"
    environment(_CUDA).run(_RUN, samples["det"].npy.parent, path=built, cwd=folder)
    for name, one in samples.items():
        assert one.error(folder / f"{name}.npy") < 1e-3, name


def _outcome(folder: Path, lines: str = "", options: str = "") -> list[float] | str:
    graph = graphs.parse("(float[2, 4] x) => (float[2, 4] y) { y = Add (x, x) }")
    onnx.save(graph, folder / "twice.onnx")
    built = build(folder, spec("onnxruntime@1.32", _GPU + lines, {"net": (["twice.onnx"], "")}))
    return environment(_CUDA).json(_RAISES.format(options=options), path=built / "t", cwd=folder)


def _absent_device(folder: Path) -> None:
    assert _outcome(folder) == [0, 2, 4, 6]
    assert "t/net" in _outcome(folder, options="device_id=99")


def _graph(folder: Path) -> None:
    outcome = _outcome(folder, "ort.provider.enable_cuda_graph = true")
    assert outcome == [0, 2, 4, 6] or "graph" in outcome, outcome


def _trials(folder: Path) -> None:
    def fields(*words):
        done = confc(*words, "--json", "--python", environment(_CUDA).python)
        assert done.returncode == 0, done.stdout
        return json.loads(done.stdout)

    assert "gpu" in json.dumps(fields("probe")["targets"])
    build(folder, spec("onnxruntime@1.32", _GPU, {"net": ([str(MODELS / "tiny.onnx")], "")}))
    np.savez(folder / "x.npz", x=np.random.default_rng(0).random([1, 3, 32, 32], "float32"))
    given = folder / "confc.toml", "--inputs", f"net={folder / 'x.npz'}"
    for words in ["verify"], ["tune", "--budget", "15s"]:
        (one,) = fields(*words, *given)["deployments"]
        assert (one["verdict"], one["info"]["device"]) == ("passed", "gpu")
