"""Compare the pick of `confc tune --for throughput` with that of an exhaustive search.

    .venv/bin/python tools/benchmark_throughput.py [minilm] [rec] [--budget 120] [--rounds 12]

It needs a quiet machine for about seven minutes a model. The exhaustive search only names the best
candidate; the figure is a median of ratios between fresh processes that take turns afterwards.
"""

import argparse
import json
import os
import sys
from contextlib import ExitStack, closing
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from confc.diagnostics import Report
from confc.pipeline import analyse
from confc.trial.process import Failure, workspace
from confc.trial.scripts import host
from confc.trial.search import TuneOptions
from confc.trial.stats import ratio
from confc.trial.throughput import Search
from confc.trial.unit import assignments
from confc.trial.verify import Options, Verifier
from confc.words import show
from tests.harness import confc, environment, ppocr, write_spec
from tests.harness.processes import NO_TELEMETRY
from tests.harness.published import minilm

LIMITS = {"minilm": 0.05, "rec": 0.15}  # the p95, in seconds
FINALISTS, PROCESSES = 5, 2


def model(name):
    """Its table in the spec, and its --inputs."""
    if name == "minilm":
        dims = "dims.batch_size = { min = 1, opt = 1, max = 32 }\ndims.sequence_length = 16"
        return f"path = {show(str(minilm()))}\n{dims}", []
    sample = ppocr()[name]
    sizes = "{ min = [1, 3, 48, 320], opt = [1, 3, 48, 320], max = [16, 3, 48, 320] }"
    return f"path = {show(str(sample.onnx))}\ninputs.x = {sizes}", [f"{name}={sample.npz}"]


def in_turns(start, units, rounds):
    """The point of each."""
    with ExitStack() as stack:
        pools = [stack.enter_context(closing(start(unit))) for unit in units]
        for number in range(rounds):
            for pool in pools[:: 1 if number % 2 else -1]:
                pool.turn()
        return [pool.point for pool in pools]


def exhaustive(start, space, limit, rounds):
    """Every candidate takes turns with the present settings, and then the best few together."""
    scores = {}
    with closing(start(space[0][1])) as present:
        for index, (changes, unit) in enumerate(space):
            try:
                with closing(start(unit)) as pool:
                    for _ in range(3):
                        pool.turn(), present.turn()
            except Failure as failure:
                print(f"  {changes}: {failure.message[:80]}", file=sys.stderr)
                continue
            # One stall must not rule a candidate out; the final holds it to the limit itself.
            if pool.point.meets(1.2 * limit):
                scores[index] = ratio(pool.point.rates, present.point.rates[-3:]).value
            print(f"  {changes}: {scores.get(index, 'too late')}", file=sys.stderr)
    best = [space[index] for index in sorted(scores, key=scores.get)[-FINALISTS:]]
    points = in_turns(start, [unit for _, unit in best], rounds)
    ranked = zip(best, points, strict=True)
    return max(ranked, key=lambda pair: (pair[1].meets(limit), pair[1].rate))[0]


def measure(name, args, scratch):
    (table, inputs), limit = model(name), args.p95 or LIMITS[name]
    python = str(environment("onnxruntime").python)
    target = '[targets.t]\nruntime = "onnxruntime@1.32"\nemit = ["triton"]'
    spec = write_spec(scratch, f"[models.{name}]\n{table}\n{target}")
    flags = "--for=throughput", f"--p95={limit}", f"--budget={args.budget}", f"--python={python}"
    done = confc("tune", spec, "--json", *flags, *(f"--inputs={one}" for one in inputs))
    assert done.returncode == 0, done.stdout
    (tuned,) = json.loads(done.stdout)["deployments"]

    verifier = Verifier(
        analyse(spec, Report()), Options([python], inputs, (), 300), scratch, Report()
    )
    search = Search(verifier, TuneOptions(args.budget, (), False, False), lambda *_: None)
    subject, track = search.prepare(verifier.jobs[0]), verifier.track(verifier.jobs[0])

    def start(unit):
        return subject.pool(unit, track, limit).start(subject.requests(unit))

    space = list(search.space(subject, search.worker_counts([subject]), ()))
    changes, best = exhaustive(start, space[: args.most], limit, args.rounds)
    pick = next(unit for changes, unit in space if changes == tuned["winner"])
    # Two processes with the same settings differ by a few percent, so each side gets several.
    runs = [in_turns(start, [space[0][1], pick, best], args.rounds) for _ in range(PROCESSES)]
    for later in runs[1:]:
        for point, more in zip(runs[0], later, strict=True):
            point.rates += more.rates
            point.latencies += more.latencies
    tried = sum(one["status"] != "untried" for one in tuned["candidates"])
    busy = tuned["busy"] or track.load.spoils(host.usable_cpus())
    return [
        name + " (VOID: the machine was busy)" * busy,
        f"{limit * 1e3:g} ms",
        f"{tried} of {len(space)}",
        *(f"{point.rate:.0f}/s, {point.p95 * 1e3:.0f} ms" for point in runs[0]),
        "{:.2f} ({:.2f} to {:.2f})".format(*ratio(runs[0][1].rates, runs[0][2].rates)),
        *(", ".join(assignments(one)) or "the defaults" for one in (tuned["winner"], changes)),
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("models", nargs="*", metavar="minilm or rec")
    parser.add_argument("--budget", type=int, default=120, help="of tune, in seconds")
    parser.add_argument("--rounds", type=int, default=12)
    parser.add_argument("--p95", type=float, help="in seconds, for every model")
    parser.add_argument("--most", type=int, help="cut the exhaustive search short, as a test")
    args = parser.parse_args()
    if unknown := set(args.models) - set(LIMITS):
        parser.error(f"{unknown.pop()} is none of {', '.join(LIMITS)}")
    os.environ.update(NO_TELEMETRY)
    headings = ["model", "`--p95`", "tried", "defaults", "pick", "best", "pick / best"]
    rows = [[*headings, "the pick", "the best"], ["---"] * (len(headings) + 2)]
    for name in args.models or LIMITS:
        with workspace() as scratch:
            rows.append(measure(name, args, scratch))
    print(f"{host.cpu()[0]}, {host.usable_cpus()} CPUs\n")
    print("\n".join(f"| {' | '.join(row)} |" for row in rows))


if __name__ == "__main__":
    main()
