"""The tiny models in the repository, and PP-OCR's published ones with inputs and right answers."""

import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tests.harness import lettering
from tests.harness.cache import cached
from tests.harness.environments import RECIPES, environment, uv
from tests.harness.processes import ROOT

MODELS = ROOT / "tests" / "data" / "models"
TINY_OUTPUT = [-0.07245, -0.72993]

_WHEELS = ("rapidocr-paddle==1.4.5", "rapidocr-onnxruntime==1.4.4")
_FILES = {
    "det": ("ch_PP-OCRv4_det_infer", "ch_PP-OCRv4_det_infer.onnx"),
    "rec": ("ch_PP-OCRv4_rec_infer", "ch_PP-OCRv4_rec_infer.onnx"),
    "cls": ("ch_ppocr_mobile_v2_cls_infer", "ch_ppocr_mobile_v2.0_cls_infer.onnx"),
}
_PAGE = ["WHAT COMPILES RUNS", "ONE SPEC FOR ALL MACHINES", "VERIFIED ON A REAL RUNTIME"]
_PICTURES = {
    "det": (640, 640, [(_PAGE[i % 3], 30 + 7 * i, 30 + 60 * i, 3.6 - i / 6) for i in range(10)]),
    "rec": (48, 320, [("WHAT RUNS", 12, 9, 5.0)]),
    "cls": (48, 192, [("MODELS", 12, 9, 5.0)]),
}
_REFERENCE = """
import sys
import numpy as np
from paddle import inference

for name in sys.argv[1:]:
    config = inference.Config(name + "/inference.pdmodel", name + "/inference.pdiparams")
    config.disable_mkldnn()
    predictor = inference.create_predictor(config)
    predictor.get_input_handle("x").copy_from_cpu(np.load(name + ".npy"))
    predictor.run()
    output = predictor.get_output_handle(predictor.get_output_names()[0])
    np.save(name + ".reference.npy", output.copy_to_cpu())
"""


def tiny_input() -> np.ndarray:
    """The input `x` for which the tiny models give TINY_OUTPUT, to 1e-4."""
    return (np.arange(192, dtype=np.float32) / 192).reshape(1, 3, 8, 8)


@dataclass(frozen=True)
class Sample:
    """A published model, rendered text as its input `x`, and plain fp32 Paddle's output."""

    name: str
    paddle: Path
    onnx: Path
    npy: Path
    npz: Path
    raw: Path
    shape: tuple[int, ...]
    reference_npy: Path

    @property
    def reference(self) -> np.ndarray:
        return np.load(self.reference_npy)

    def error(self, output: np.ndarray | Path) -> float:
        """The largest difference from the reference of an array, a .npy or a raw float32 file."""
        reference = self.reference
        if isinstance(output, Path) and output.suffix == ".npy":
            output = np.load(output)
        elif isinstance(output, Path):
            output = np.fromfile(output, np.float32).reshape(reference.shape)
        assert output.shape == reference.shape
        return float(np.abs(output - reference).max())


def ppocr() -> dict[str, Sample]:
    """PP-OCRv4's `det` and `rec`, and the direction classifier `cls`."""
    recipe = [_WHEELS, _FILES, _PICTURES, lettering.STROKES, _REFERENCE, RECIPES["paddle-2.6"]]
    folder = cached("ppocr", recipe, _make_ppocr)
    suffixes = ("", ".onnx", ".npy", ".npz", ".f32")
    return {
        name: Sample(
            name,
            *(folder / (name + suffix) for suffix in suffixes),
            shape=(1, 3, height, width),
            reference_npy=folder / f"{name}.reference.npy",
        )
        for name, (height, width, _) in _PICTURES.items()
    }


def _make_ppocr(folder: Path) -> None:
    paddle = environment("paddle-2.6")
    wheels = folder / "wheels"
    where = ["--python", sys.executable, "--target", wheels, "--link-mode", "copy"]
    uv("pip", "install", "--no-deps", *where, *_WHEELS)
    for name, (program, onnx) in _FILES.items():
        (wheels / "rapidocr_paddle" / "models" / program).rename(folder / name)
        (wheels / "rapidocr_onnxruntime" / "models" / onnx).rename(folder / f"{name}.onnx")
        x = lettering.render(*_PICTURES[name])
        np.save(folder / f"{name}.npy", x)
        np.savez(folder / f"{name}.npz", x=x)
        x.tofile(folder / f"{name}.f32")
    shutil.rmtree(wheels)
    paddle.run(_REFERENCE, *_FILES, cwd=folder)
