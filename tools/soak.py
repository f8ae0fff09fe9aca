"""Wear generated Python down on each runtime: `.venv/bin/python tools/soak.py [HOST...]`.

Four threads, two on one handle and two on clones, send 100,000 requests of mixed shapes. One in
ten is bad, and each answer is compared with numpy's. Then come 200 rounds of load, run and close.
Memory and threads are read after the first half of each part, and at its end.
The hosts are those of tests/conformance/hosts.toml. All of them take about ten minutes.
"""

import argparse
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from tests.conformance import models
from tests.conformance.hosts import HOSTS
from tests.harness import environment

WORKER = Path(__file__).with_name("soak_worker.py")
COLUMNS = ("host", "wrong", "requests: MiB", "threads", "loads: MiB", "threads")


def main() -> int:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("hosts", nargs="*", default=list(HOSTS))
    parser.add_argument("--requests", type=int, default=100_000)
    parser.add_argument("--loads", type=int, default=200)
    args = parser.parse_args()
    if unknown := set(args.hosts) - HOSTS.keys():
        parser.error(f"no host {min(unknown)}; there are {', '.join(HOSTS)}")
    print(f"| {' | '.join(COLUMNS)} |\n{'|---' * len(COLUMNS)}|", flush=True)
    wrong = 0
    for host in map(HOSTS.get, args.hosts):
        with tempfile.TemporaryDirectory() as scratch:
            words = models.folder("affine.npy"), str(args.requests), str(args.loads)
            options = {"path": host.build(Path(scratch), "python"), "cwd": scratch}
            found = environment(host.environment).json(WORKER, *words, timeout=7200, **options)
        spans = (
            f"{first} to {last}"
            for part in found["parts"]
            for first, last in zip(*part, strict=True)
        )
        print(f"| {host.name} | {found['wrong']} | {' | '.join(spans)} |", flush=True)
        wrong += found["wrong"]
    return int(wrong > 0)


if __name__ == "__main__":
    sys.exit(main())
