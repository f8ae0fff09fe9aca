"""What generated Python costs over calls by hand: `.venv/bin/python tools/benchmark_run.py`.

The model is PP-OCRv4's detector at 640x640. The two sides of each ratio take turns in one process,
on one predictor. It needs a quiet machine for about six minutes.
"""

import sys
import tempfile
from pathlib import Path
from statistics import median

import tomli

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from confc.trial.stats import ratio
from tests.harness import build, environment, ppocr, spec

TABLE = tomli.loads(Path(__file__).with_suffix(".toml").read_text())
RUNS, LOADS = 200, 9


def main(names: list[str]) -> None:
    sample = ppocr()["det"]
    print("| runtime | `run` / by hand | its checks, microseconds | checking the files / a load |")
    print("|---|---|---|---|")
    for name in names or TABLE["runtimes"]:
        row = TABLE["runtimes"][name]
        with tempfile.TemporaryDirectory() as scratch:
            text = spec(row["runtime"], row.get("settings", ""), [sample.paddle, sample.onnx])
            options = {"path": build(Path(scratch), text) / "t", "cwd": scratch, "timeout": 3000}
            script = row["by_hand"] + TABLE["measure"]
            words = sample.npy, str(RUNS), str(LOADS)
            found = environment(row["environment"]).json(script, *words, **options)
        cost = "{:.3f} ({:.3f} to {:.3f})".format(*ratio(*found["runs"]))
        share = median(found["files"]) / median(found["loads"])
        print(f"| {name} | {cost} | {found['checks'] * 1e6:.1f} | {share:.3f} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
