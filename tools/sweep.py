"""Test "what compiles, runs" on the real runtimes: `.venv/bin/python tools/sweep.py [NAME...]`.

For each runtime, model, backend and engine, every pair of settings is compiled. The accepted pairs
are packed into specs, which are run if a CPU can run them, and compiled otherwise. Each known fault
that comes up is also forced through with `allow`, to see whether it is real.

`--only models` varies the model instead: each small Paddle export and generated ONNX graph runs on
each way that a CPU has to run it. One that is refused is run all the same, to see that it fails.
"""

import argparse
import random
import sys
import tempfile
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from tests.sweep import models, specs, trials

COLUMNS = ("judged", "refused", "right", "lacks", "bugs", "compiled")
MODEL_COLUMNS = ("specs", "right", "refused", "needlessly", "warned", "bugs")


def on_cpu(name: str, most: int, scratch: Path, tally: Counter[str], forced: Counter[str]) -> None:
    rng, runtime = random.Random(name), trials.RUNTIMES[name]
    bases = (*specs.bases(runtime, on_cpu=True), *specs.bases(runtime, on_cpu=True, int8=True))
    for number, base in enumerate(bases):
        parts = specs.usable(base, on_cpu=True)
        singles = specs.judge([base | part for part in parts])
        endings = trials.execute(name, singles, scratch / f"singles{number}")
        stopped = {index for index, ending in enumerate(endings) if ending.kind != "right"}
        pairs, packed = specs.cover(base, parts, stopped, rng, most)
        judged = [*specs.judge([base]), *singles, *pairs]
        tally.update(judged=len(judged), refused=sum(not one.accepted for one in judged))
        packed += [judged[0]] * judged[0].accepted
        for ending in endings + trials.execute(name, packed, scratch / f"packed{number}"):
            tally[ending.kind if ending.kind in trials.GOOD else "bugs"] += 1
            if ending.kind not in trials.GOOD:
                print(f"{ending.kind}: {ending.spec}\n    {ending.detail!r}", flush=True)
        faulty = [one for one in judged if len(one.faults) == 1]
        for fault in sorted({one.faults[0] for one in faulty}):
            # The first are the simplest, in which nothing else can hide the fault.
            some = [one for one in faulty if one.faults == [fault]][:3]
            allowed = specs.judge([one.settings | {("allow",): [fault]} for one in some])
            allowed = [one for one in allowed if one.accepted and not one.faults]
            folder = scratch / f"force{number}" / fault
            for ending in trials.execute(name, allowed, folder):
                forced[f"{fault} on {name}: {ending.kind}"] += 1
                if ending.kind == "right":
                    print(f"works though forced: {ending.spec}", flush=True)


def elsewhere(name: str, count: int, scratch: Path, tally: Counter[str]) -> None:
    rng, runtime = random.Random(name), trials.RUNTIMES[name]
    drawn = []
    for base in (*specs.bases(runtime, on_cpu=False), *specs.bases(runtime, on_cpu=True)):
        singles = specs.judge([base | part for part in specs.usable(base, on_cpu=False)])
        drawn += [one for one in singles if one.accepted] + specs.sample(base, False, rng, count)
    # Specs that give the same calls differ only in their model's path.
    distinct = {
        repr([one.target.emit, one.target.platform, [d.calls for d in one.target.deployments]]): one
        for one in drawn
    }
    trials.compile_all(runtime, list(distinct.values()), scratch / "compile")
    tally["compiled"] += len(distinct)


def vary_models(route: models.Route, dialect: str, scratch: Path) -> Counter[str]:
    tally: Counter[str] = Counter()
    for one in models.outcomes(route, models.samples(dialect, models.names(dialect)), scratch):
        kind = "bugs" if one.kind in models.BUGS else one.kind
        tally.update(["specs", kind, *["needlessly"] * (one.forced == "right")])
        if kind == "bugs" or one.forced == "right":
            print(f"{one.kind}: {one.model} {' '.join(one.codes)}\n    {one.detail[-400:]!r}")
    return tally


def table(tallies: dict[str, Counter[str]], columns: tuple[str, ...]) -> int:
    """Prints it, and gives the number of bugs."""
    tallies = {**tallies, "all": sum(tallies.values(), Counter())}
    print(f"| runtime | {' | '.join(columns)} |\n|{'---|' * (len(columns) + 1)}")
    for name, tally in tallies.items():
        print(f"| {name} | {' | '.join(f'{tally[column]:,}' for column in columns)} |")
    return tallies["all"]["bugs"]


def sweep_models(names: list[str]) -> int:
    tallies = {}
    for name, route in models.ROUTES.items():
        for dialect in route.dialects if route.environment in names else ():
            with tempfile.TemporaryDirectory() as scratch:
                tallies[f"{name}, {dialect}"] = tally = vary_models(route, dialect, Path(scratch))
            print(name, dialect, dict(tally), flush=True)
    return table(tallies, MODEL_COLUMNS)


def sweep_settings(names: list[str], most: int, only: str | None) -> int:
    tallies, forced = {}, Counter()
    for name in names:
        tallies[name] = tally = Counter()
        with tempfile.TemporaryDirectory() as scratch:
            if only != "compile":
                on_cpu(name, most, Path(scratch), tally, forced)
            if only != "run":
                elsewhere(name, 5, Path(scratch), tally)
        print(name, dict(tally), flush=True)
    for line, number in sorted(forced.items()):
        print(f"forced {line}: {number}")
    return table(tallies, COLUMNS)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(trials.RUNTIMES))
    parser.add_argument("--most", type=int, default=8, help="settings packed into one spec")
    parser.add_argument("--only", choices=["run", "compile", "models"])
    args = parser.parse_args()
    names = args.names or list(trials.RUNTIMES)
    bugs = sweep_settings(names, args.most, args.only) if args.only != "models" else 0
    bugs += sweep_models(names) if args.only in (None, "models") else 0
    return int(bool(bugs))


if __name__ == "__main__":
    sys.exit(main())
