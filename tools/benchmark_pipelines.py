"""Time PaddleOCR and RapidOCR on one page, on their own engines and on confc after tune.

    .venv/bin/python tools/benchmark_pipelines.py [CASE ...] [--budget SECONDS] [--rounds N]

It needs a quiet machine for about 15 minutes. The sides of a case are processes that take turns,
and a ratio is the median over the rounds, with its 95% interval. It prints the tables of
docs/reference/performance.md, and fails if a text differs or a goal is missed.
"""

import argparse
import contextlib
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import tomli

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from confc.trial.stats import ratio
from confc.trial.unit import assignments
from tests.harness import clean_env, confc, environment
from tests.harness.pipelines import bundled_models, lay_out

WORKER = Path(__file__).with_name("benchmark_pipelines_worker.py")
CPUS = len(os.sched_getaffinity(0))
OURS, ORT = "confc, after `tune`", "its ONNX Runtime engine"
# RapidOCR's OpenVINO engine takes bf16 wherever the CPU has it, and tune only when it is asked to.
# There, each of confc's sides is held to the best engine of its own precision.
HALF, OPENVINO = "confc, after `tune --precisions bf16`", "its OpenVINO engine"
HAS_BF16 = "_bf16" in Path("/proc/cpuinfo").read_text()
ORT_GOAL, BEST_GOAL = 0.6, 1.05
SLOW, SLOW_ROUNDS = 1.2, 5  # a side that takes more seconds than this gets only so many rounds
REST = 0.15  # for threads that spin after a run


def paddleocr_sides():
    parts = "use_doc_orientation_classify", "use_doc_unwarping", "use_textline_orientation"
    models = dict.fromkeys(parts, False)
    for keyword, name in ("text_detection", "det"), ("text_recognition", "rec"):
        models |= {f"{keyword}_model_name": f"PP-OCRv4_mobile_{name}", f"{keyword}_model_dir": name}
    old_ir = {"run_mode": "mkldnn", "enable_new_ir": False, "cpu_threads": CPUS}
    sides = {
        "as installed": {},
        "`enable_mkldnn=False`": {"enable_mkldnn": False},
        "the same, with a thread a core": {"enable_mkldnn": False, "cpu_threads": CPUS},
        "oneDNN on the old IR": {"engine": "paddle_static", "engine_config": old_ir},
        ORT: {"engine": "onnxruntime"},
    }
    return {title: models | options for title, options in sides.items()}


def rapidocr_sides(files):
    models = {f"{part}.model_path": str(file) for part, file in files.items()}
    openvino = {f"{part}.engine_type": "openvino" for part in files}
    sides = {
        ORT: {},  # as installed
        "the same, with the memory arena": {"EngineConfig.onnxruntime.enable_cpu_mem_arena": True},
        OPENVINO: openvino,
    }
    sides = {title: {"params": models | params} for title, params in sides.items()}
    if HAS_BF16:
        sides["the same, patched to stay in fp32"] = sides[OPENVINO] | {"fp32": True}
    return sides


def cases():
    """By name: the title, the package, the word of emit, the models, and the stock sides."""
    own = bundled_models()
    turn = own / "ch_ppocr_mobile_v2.0_cls_mobile.onnx"
    v4 = {"Det": "det/inference.onnx", "Cls": turn, "Rec": "rec/inference.onnx"}
    v6 = {"Det": own / "PP-OCRv6_det_small.onnx", "Cls": turn}
    v6["Rec"] = own / "PP-OCRv6_rec_small.onnx"
    rapid = "rapidocr", "rapidocr"
    return {
        "paddleocr": (
            "PaddleOCR, PP-OCRv4",
            "paddleocr",
            "paddlex",
            ["det", "rec"],
            paddleocr_sides(),
        ),
        "rapidocr-v4": ("RapidOCR, PP-OCRv4", *rapid, ["det", turn, "rec"], rapidocr_sides(v4)),
        "rapidocr-v6": ("RapidOCR, PP-OCRv6", *rapid, list(v6.values()), rapidocr_sides(v6)),
    }


@contextlib.contextmanager
def side(module, options, folder=""):
    """A function that has a process of its own read the page once."""
    command = [environment("pipelines").python, WORKER, module, json.dumps(options)]
    env = clean_env({"PYTHONPATH": f"{folder}/cpu"})
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, env=env, text=True, **pipes) as process:

        def read():
            with contextlib.suppress(BrokenPipeError):
                os.write(process.stdin.fileno(), b"\n")
            return json.loads(process.stdout.readline() or '{"error": "a crash"}')

        yield read


def command(*args):
    done = confc(*args)
    print(done.stdout, done.stderr, file=sys.stderr)
    if done.returncode:
        sys.exit(f"confc {args[0]} failed")


def tune(name, word, models, budget, *options):
    """The steps of the how-to page, into NAME.toml and NAME/. Returns what tune has picked."""
    spec, inputs = f"{name}.toml", ("--inputs", f"{name}-samples")
    command("init", *models, "--emit", word, "-o", spec)
    command("build", spec, "-o", name)
    with side(f"deployment_{word}", {"record": inputs[1]}, name) as read:
        read()
    command("tune", spec, "--runtimes", *inputs, "--write", "--budget", str(budget), *options)
    command("verify", spec, *inputs)
    command("build", spec, "-o", name)
    target = tomli.loads(Path(spec).read_text())["targets"]["cpu"]
    picked = {key: value for key, value in target.items() if key not in ("device", "emit")}
    return ", ".join(f"`{line}`" for line in assignments(picked))


def race(sides, rounds):
    """Each side's first answer, which is not timed, and the times of those that work."""
    with contextlib.ExitStack() as stack:
        reads = {title: stack.enter_context(side(*one)) for title, one in sides.items()}
        first = {title: read() for title, read in reads.items()}
        times = {title: [] for title in reads if "error" not in first[title]}
        for number in range(rounds):
            for title in random.Random(number).sample(list(times), len(times)):
                if number < SLOW_ROUNDS or min(times[title]) < SLOW or title in (OURS, HALF, ORT):
                    time.sleep(REST)
                    times[title].append(reads[title]()["s"])
    return first, times


def measure(title, package, word, models, stock, args):
    """The rows of the two tables, and whether all is as it should be."""
    environment("pipelines").run(WORKER, cwd=Path.cwd())
    sides = {name: (package, options) for name, options in stock.items()}
    picks = {OURS: tune("plain", word, models, args.budget)}
    sides[OURS] = f"deployment_{word}", {}, "plain"
    if HAS_BF16 and word == "rapidocr":
        picks[HALF] = tune("half", word, models, args.budget, "--precisions", "bf16")
        sides[HALF] = f"deployment_{word}", {}, "half"
    first, times = race(sides, args.rounds)
    rows, good = [], True
    for name, answer in first.items():
        if name in times:
            same = answer["texts"] == first[ORT]["texts"]
            text = f"{len(answer['texts'])} lines" if same else f"differs: {answer['texts']}"
            rows.append(f"| {title} | {name} | {median(times[name]) * 1000:,.0f} | {text} |")
            good &= same
        else:
            rows.append(f"| {title} | {name} | | fails with {answer['error']} |")
    fastest = sorted(times.keys() & stock, key=lambda name: median(times[name]))
    exact = [name for name in fastest if not (HAS_BF16 and name == OPENVINO)]
    summary = []
    for name, pick in picks.items():
        found = [ratio(times[name], times[peer]) for peer in (ORT, exact[0], fastest[0])]
        over_ort, over_exact, over_fastest = (one.value for one in found)
        good &= over_ort <= ORT_GOAL and (over_fastest if name == HALF else over_exact) <= BEST_GOAL
        ratios = ("{:.2f} ({:.2f} to {:.2f})".format(*one) for one in found)
        summary.append(f"| {' | '.join([title, name, pick, *ratios])} |")
    return rows, "\n".join(summary), good


def main():
    known = cases()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"of {', '.join(known)}")
    parser.add_argument("--budget", type=int, default=60, help="of each tune, in seconds")
    parser.add_argument("--rounds", type=int, default=41)
    args = parser.parse_args()
    os.environ["VIRTUAL_ENV"] = str(environment("pipelines").python.parents[1])
    results = []
    for name in args.cases or known:
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(lay_out(Path(folder)))
            results.append(measure(*known[name], args))
            os.chdir(WORKER.parent)
        print(*results[-1][0], results[-1][1], sep="\n", file=sys.stderr)
    print("| pipeline | engine | ms | text |\n|---|---|---|---|")
    print(*(row for rows, _, _ in results for row in rows), sep="\n")
    peers = "its ONNX Runtime", "its fastest in fp32", "its fastest"
    print(f"\n| pipeline | side | tune's pick | over {' | over '.join(peers)} |")
    print("|---|---|---|---|---|---|", *(row for _, row, _ in results), sep="\n")
    return not all(good for _, _, good in results)


if __name__ == "__main__":
    sys.exit(main())
