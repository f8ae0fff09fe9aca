"""Judge ONNX's 1,755 test models, and load each: `.venv/bin/python tools/onnx_corpus.py [NAME...]`.

A false accept builds with no error or warning, and does not load. Each is listed, and so is each
model that is refused though it loads. All four targets take about five minutes.
"""

import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from tests import corpus

COLUMNS = ("load", "false accepts", "that kill", "load, and are refused", "no-kernel warnings")


def main(targets: list[str]) -> None:
    rows = []
    for target in targets:
        with tempfile.TemporaryDirectory() as scratch:
            verdicts = corpus.judge(target, corpus.models(), Path(scratch))
        for column in COLUMNS[1:]:
            names = [verdict.model for verdict in verdicts if column in verdict.counts]
            print(f"{target}, {column}:", *names, flush=True)
        tally = corpus.tally(verdicts)
        rows.append(f"| {target} | {' | '.join(f'{tally[column]:,}' for column in COLUMNS)} |")
    print(f"| target | {' | '.join(COLUMNS)} |", "|---" * (len(COLUMNS) + 1) + "|", *rows, sep="\n")


if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - corpus.TARGETS.keys():
        sys.exit(f"no target {min(unknown)}; there are {', '.join(corpus.TARGETS)}")
    main(sys.argv[1:] or list(corpus.TARGETS))
