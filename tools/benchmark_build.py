"""Time `confc build` beside its peers: `.venv/bin/python tools/benchmark_build.py`.

confc is installed from its wheel into a new environment, as a user has it. The peer for one
deployment is the import of confc's dependencies. For more it is CUE, from conda-forge, on a lighter
job: it checks 20 settings and the backend, reads no model, and writes three 40-line lists a
deployment. Figures are whole-process CPU time into an empty folder, the two sides taking turns.
"""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from tests.harness import MODELS, ROOT, conda
from tests.harness.environments import uv

ROUNDS = {1: 21, 1_000: 7, 10_000: 3}
CUE_TYPES = {
    "device": '"cpu" | "gpu"',
    "backend": '"ort" | "openvino" | "tensorrt"',
    "threads": "int & >=1",
    "profile": "bool",
    "verbose": "bool",
    "tag": "string",
} | {f"option{n}": f"*{n} | int & >=0 & <=1024" for n in range(14)}
CUE_LINES = {
    "env": ("#", "KEY=VALUE"),
    "py": ("#", "KEY = VALUE"),
    "hpp": ("//", "inline constexpr auto KEY = VALUE;"),
}


def settings(n: int) -> dict[str, object]:
    chosen = {"device": "gpu" if n % 2 else "cpu", "backend": "ort", "threads": n % 32 + 1}
    return chosen | {"profile": not n % 3, "verbose": not n % 5, "tag": f"tag{n}"}


def write_spec(folder: Path, count: int) -> None:
    shutil.copy(MODELS / "tiny.onnx", folder)
    lines = ["[defaults]", 'runtime = "onnxruntime@1.32"', 'emit = ["env", "python", "cpp"]']
    lines += ["[models.net]", 'path = "tiny.onnx"']
    for n in range(count):
        lines.append(f"[targets.t{n}]")
        lines += (
            f"{k.replace('tag', 'env.TAG')} = {json.dumps(v)}" for k, v in settings(n).items()
        )
    (folder / "confc.toml").write_text("\n".join(lines))


def write_cue(folder: Path, count: int) -> None:
    lines = ["package job", 'import "list"', "#Deployment: {"]
    lines += (f"{key}: {kind}" for key, kind in CUE_TYPES.items())
    lines += ["joined: true & list.Contains(_joins[device], backend)", "}"]
    lines.append('_joins: {cpu: ["ort", "openvino"], gpu: ["ort", "tensorrt"]}')
    lines.append("jobs: [string]: #Deployment")
    lines.append(f"jobs: {json.dumps({f't{n}': settings(n) for n in range(count)}, indent=1)}")
    lines.append("texts: {for name, job in jobs {")
    for suffix, (comment, form) in CUE_LINES.items():
        pair = f"{comment} The setting KEY.\\n{form}\\n".replace("VALUE", "\\(job.KEY)")
        lines.append(f'"\\(name).{suffix}": "{"".join(pair.replace("KEY", k) for k in CUE_TYPES)}"')
    (folder / "job.cue").write_text("\n".join([*lines, "}}"]))
    (folder / "job_tool.cue").write_text(
        'package job\nimport "tool/file"\ncommand: write: {for name, text in texts {\n'
        '(name): file.Create & {filename: "out/" + name, contents: text}\n}}\n'
    )


def measure(command: list[object], folder: Path) -> tuple[float, float]:
    """CPU seconds, and peak memory in MB."""
    shutil.rmtree(folder / "out", ignore_errors=True)
    (folder / "out").mkdir()
    process = subprocess.Popen(
        [str(word) for word in command], cwd=folder, stdout=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000


def main(scratch: Path) -> None:
    python = scratch / "venv/bin/python"
    uv("venv", "--python", sys.executable, scratch / "venv")
    uv("pip", "install", "--compile-bytecode", "--reinstall", "--python", python, ROOT)
    ours = [python.with_name("confc"), "build", "-o", "out"]
    print("| deployments | confc, s | peer, s | ratio (range) | confc, MB |\n|---|---|---|---|---|")
    for count, rounds in ROUNDS.items():
        (folder := scratch / str(count)).mkdir()
        write_spec(folder, count)
        write_cue(folder, count)
        peer = [conda("cue") / "bin/cue", "cmd", "write"]
        if count == 1:
            peer = [python, "-c", "import tomli, jsonschema, jinja2"]
            measure(ours, folder)  # fills the cache of compiled templates
        runs = [(*measure(ours, folder), measure(peer, folder)[0]) for _ in range(rounds)]
        seconds, memory, theirs = (statistics.median(column) for column in zip(*runs, strict=True))
        ratios = [run[0] / run[2] for run in runs]
        ratio = f"{statistics.median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})"
        print(f"| {count:,} | {seconds:.2f} | {theirs:.2f} | {ratio} | {memory:.0f} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
