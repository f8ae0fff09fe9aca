"""Test "what compiles, runs" on the real runtimes: `.venv/bin/python tools/sweep.py [NAME...]`.

For each runtime, model, backend and engine, every pair of settings is compiled. The accepted pairs
are packed into specs, which are run if a CPU can run them, and compiled otherwise. Each known fault
that comes up is also forced through with `allow`, to see whether it is real.
"""

import argparse
import random
import sys
import tempfile
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from tests.sweep import specs, trials

COLUMNS = ("judged", "refused", "right", "lacks", "bugs", "compiled")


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


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(trials.RUNTIMES))
    parser.add_argument("--most", type=int, default=8, help="settings packed into one spec")
    parser.add_argument("--only", choices=["run", "compile"])
    args = parser.parse_args()
    tallies, forced = {}, Counter()
    for name in args.names or trials.RUNTIMES:
        tallies[name] = tally = Counter()
        with tempfile.TemporaryDirectory() as scratch:
            if args.only != "compile":
                on_cpu(name, args.most, Path(scratch), tally, forced)
            if args.only != "run":
                elsewhere(name, 5, Path(scratch), tally)
        print(name, dict(tally), flush=True)
    tallies["all"] = sum(tallies.values(), Counter())
    print(f"| runtime | {' | '.join(COLUMNS)} |\n|{'---|' * (len(COLUMNS) + 1)}")
    for name, tally in tallies.items():
        print(f"| {name} | {' | '.join(f'{tally[column]:,}' for column in COLUMNS)} |")
    for line, number in sorted(forced.items()):
        print(f"forced {line}: {number}")
    return int(bool(tallies["all"]["bugs"]))


if __name__ == "__main__":
    sys.exit(main())
