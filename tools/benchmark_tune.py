"""Hold tune and confc's defaults to their figures, on PP-OCRv4.

    .venv/bin/python tools/benchmark_tune.py [RUNTIME or MODEL ...] [--results FILE.json]

It needs a quiet machine for about 35 minutes, and goes on from FILE.json after an interruption.
Every figure is a median of ratios between runs that took turns, with its 95% interval. The
exhaustive search only names the best candidate; the figures come from fresh processes afterwards.
"""

import argparse
import contextlib
import json
import os
import random
import sys
import time
from pathlib import Path
from statistics import median

import jinja2
import tomli

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from confc.diagnostics import Report
from confc.outputs.engine import OPTIONS
from confc.pipeline import analyse
from confc.trial.process import Failure, workspace
from confc.trial.run import Trial
from confc.trial.scripts import host
from confc.trial.space import candidates
from confc.trial.stats import ratio
from confc.trial.timing import TrialRunner
from confc.trial.unit import assignments
from confc.trial.verify import Options, Verifier
from confc.words import show
from tests.harness import confc, environment, ppocr, write_spec
from tests.harness.processes import NO_TELEMETRY

TABLE = tomli.loads(Path(__file__).with_suffix(".toml").read_text())
RUNTIMES = TABLE["runtimes"]
MODELS = ("det", "rec", "cls")
SEARCH_ROUNDS, PROCESSES, ROUNDS = 10, 5, 12


def in_turns(runners, rounds, seconds=60):
    """Slow runs get fewer rounds: none begins after `seconds`."""
    times, end = {name: [] for name in runners}, time.monotonic() + seconds
    for number in range(rounds):
        if number and time.monotonic() > end:
            break
        for name in random.Random(number).sample(list(runners), len(runners)):
            times[name].append(runners[name].turn())
    return times


def exhaustive(start, space):
    """Verify and time every candidate; those within half again of the leader are timed longer."""
    field, leader, right = {0: start(space[0][1])}, 0, 1
    try:
        for index, (changes, unit) in enumerate(space[1:], 1):
            try:
                field[index] = start(unit)
            except Failure as failure:
                print(f"  {changes}: {failure.message[:80]}", file=sys.stderr)
                continue
            right += 1
            times = in_turns({each: field[each] for each in (index, leader)}, 3, seconds=1)
            factor = ratio(times[index], times[leader]).value
            print(f"  {changes}: {factor:.2f} of the leader", file=sys.stderr)
            if factor > 1.5:
                field.pop(index).close()
            elif factor < 1:
                leader = index
        alive = dict(field)
        for rounds in (3, SEARCH_ROUNDS, SEARCH_ROUNDS):
            times = in_turns(alive, rounds)
            floor = [median(each) for each in zip(*times.values(), strict=True)]
            scores = {index: ratio(times[index], floor).value for index in alive}
            ranked = sorted(alive, key=scores.get)
            near = [index for index in ranked if scores[index] < 1.5 * scores[ranked[0]]]
            alive = {index: field[index] for index in (near if rounds == 3 else near[:4])}
        return space[ranked[0]], right
    finally:
        for runner in field.values():
            runner.close()


def measure(runtime, name, scratch):
    sample, env = ppocr()[name], environment(runtime["environment"])
    text = f"""
        [models.{name}]
        path = {show([str(sample.paddle), str(sample.onnx)])}
        inputs.x.shape = {show(sample.shape)}
        [targets.t]
        runtime = {show(runtime["runtime"])}
    """
    spec = write_spec(scratch, text)
    done = confc("tune", spec, "--python", env.python, "--inputs", f"{name}={sample.npz}", "--json")
    assert done.returncode == 0, done.stdout
    (tuned,) = json.loads(done.stdout)["deployments"]

    report = Report()
    options = Options([str(env.python)], [f"{name}={sample.npz}"], (), 300)
    verifier = Verifier(analyse(spec, report), options, scratch, report)
    (job,) = verifier.jobs
    unit, reference = job.unit, verifier.references.find(job)

    def start(unit, source=None):
        trial = Trial(job._replace(unit=unit), scratch, options.timeout)
        if source:
            trial.module.write_text(trial.module.read_text() + source)
        try:
            trial.start()
            return TrialRunner(trial, reference)
        except BaseException:
            trial.close()
            raise

    space = candidates(unit, (), (), host.usable_cpus())
    (best_changes, best), right = exhaustive(start, space)
    pick = next(each for changes, each in space if changes == tuned["winner"])
    files = [str(sample.paddle / f"inference.{suffix}") for suffix in ("pdmodel", "pdiparams")]
    files.append(str(sample.onnx))
    own = runtime["by_hand"] + TABLE["as_generated"].format(name=name, files=files)
    row = {
        "pick": tuned["winner"],
        "best": best_changes,
        "candidates": len(space),
        "right": right,
        "tried": sum(each["status"] != "untried" for each in tuned["candidates"]),
        "warnings": [each.code for each in report.diagnostics() if each.severity == "warning"],
    }
    sides = {"defaults": (unit,), "pick": (pick,), "best": (best,), "own": (unit, own)}
    row["times"] = {side: [] for side in sides}
    # Two processes with the same settings differ by a few percent, so each side gets several.
    for _ in range(PROCESSES):
        with contextlib.ExitStack() as stack:
            field = {s: stack.enter_context(contextlib.closing(start(*sides[s]))) for s in sides}
            for side, times in in_turns(field, ROUNDS).items():
                row["times"][side] += times
    return row


def interval(times, base, digits=2):
    return "{0:.{3}f} ({1:.{3}f} to {2:.{3}f})".format(*ratio(times, base), digits)


def print_tables(results):
    template = jinja2.Template(Path(__file__).with_suffix(".md.j2").read_text(), **OPTIONS)
    template.globals.update(assignments=assignments, interval=interval)
    template.globals["ms"] = lambda times: f"{median(times) * 1e3:.3g}"
    print(template.render(results=results, cpu=host.cpu(), cpus=host.usable_cpus()), end="")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("only", nargs="*", metavar="RUNTIME or MODEL")
    parser.add_argument("--results", type=Path, metavar="FILE.json")
    args = parser.parse_args()
    if unknown := set(args.only) - {*RUNTIMES, *MODELS}:
        parser.error(f"{unknown.pop()} is none of {', '.join([*RUNTIMES, *MODELS])}")
    os.environ.update(NO_TELEMETRY)
    saved = args.results and args.results.exists()
    results = json.loads(args.results.read_text()) if saved else {}
    for runtime in [each for each in RUNTIMES if each in args.only] or RUNTIMES:
        for name in [each for each in MODELS if each in args.only] or MODELS:
            if (key := f"{runtime}/{name}") not in results:
                print(key, file=sys.stderr)
                with workspace() as scratch:
                    results[key] = measure(RUNTIMES[runtime], name, scratch)
                if args.results:
                    args.results.write_text(json.dumps(results))
    keys = (f"{runtime}/{name}" for runtime in RUNTIMES for name in MODELS)
    print_tables({key: results[key] for key in keys if key in results})


if __name__ == "__main__":
    main()
