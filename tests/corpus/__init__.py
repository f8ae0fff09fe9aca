"""ONNX's own test models, each judged by confc and then loaded on a real runtime."""

import json
import sys
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from confc.diagnostics import Report
from confc.models import read_model
from confc.outputs import render
from confc.pipeline import analyse
from tests.harness import environment, spec
from tests.harness.cache import cached
from tests.harness.environments import RECIPES, uv

_WHEEL = "onnx==1.19.1"
# The test environment, the runtime and the further settings of each target.
TARGETS = {
    "onnxruntime": ("onnxruntime", "onnxruntime@1.32", ""),
    "openvino": ("openvino", "openvino@2026.5", ""),
    "fastdeploy-ort": ("fastdeploy", "fastdeploy@1.0.7", 'backend = "ort"'),
    "fastdeploy-openvino": ("fastdeploy", "fastdeploy@1.0.7", 'backend = "openvino"'),
}
# Each of these is said of every model.
_ALWAYS = {"known-fault/openvino-bf16"}


class Verdict(NamedTuple):
    model: str
    errors: list[str]  # codes
    warnings: list[str]
    ending: str  # works, raises or dies

    @property
    def counts(self) -> list[str]:
        loads, silent = self.ending == "works", not (self.errors or self.warnings)
        holds = {
            "load": loads,
            "false accepts": silent and not loads,
            "that kill": silent and self.ending == "dies",
            "load, and are refused": loads and self.errors,
            "no-kernel warnings": loads and any("no-kernel" in code for code in self.warnings),
        }
        return [column for column, counted in holds.items() if counted]


def models() -> list[Path]:
    def make(folder: Path) -> None:
        uv("pip", "install", "--no-deps", "--python", sys.executable, "--target", folder, _WHEEL)

    return sorted(cached("onnx-models", _WHEEL, make).glob("onnx/backend/test/data/*/*/model.onnx"))


def judge(target: str, paths: list[Path], scratch: Path, run: bool = False) -> list[Verdict]:
    """A model that confc refuses is forced through, to see whether it would have loaded.

    With `run` it has to run too, on ones.
    """
    name, runtime, settings = TARGETS[target]
    said, env = [], {}
    for number, path in enumerate(paths):
        text = spec(
            runtime, f'{settings}\nemit = ["python"]\nthreads = 1\n', [path], name="deployment"
        )
        analyse(scratch / "confc.toml", report := Report(), text=text)
        found = [d for d in report.diagnostics() if d.code not in _ALWAYS]
        said.append([[d.code for d in found if d.severity == s] for s in ("error", "warning")])
        forced = f"{text}allow = {json.dumps(said[-1][0])}"
        program = analyse(scratch / "confc.toml", report := Report(), text=forced)
        (scratch / f"{number}.py").write_bytes(next(render(program, report)).content)
        env |= program.targets[0].env
        if run:
            tensors = read_model(path).inputs
            feed = {t.name: [t.dtype, t.filled(1, 1)] for t in tensors}
            (scratch / f"{number}.json").write_text(json.dumps(feed))
    worker, module = Path(__file__).with_name("worker.py"), RECIPES[name].module
    endings = environment(name).json(
        worker, module, scratch, str(len(paths)), env=env, timeout=3000
    )
    rows = zip(paths, said, endings, strict=True)
    return [Verdict(path.parent.name, *codes, ending) for path, codes, ending in rows]


def tally(verdicts: list[Verdict]) -> Counter[str]:
    return Counter(column for verdict in verdicts for column in verdict.counts)
