"""Compare verify's verdict on bf16 with what bf16 does to the text, page by page.

    .venv/bin/python tools/benchmark_readings.py [PAGES OF EACH KIND]

It needs a CPU with bf16 and about 5 minutes, and times nothing. RapidOCR reads each page in fp32,
and then with one part in bf16. As a yardstick, it also reads the page moved by a pixel, in fp32.
"""

import json
import sys
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from confc.trial.table import TABLE
from tests.harness import environment
from tests.harness.pipelines import bundled_models, ocr_folders

WORKER = Path(__file__).with_name("benchmark_readings_worker.py")
CHANGES = "same", "spaces", "characters", "lines"


def change(found, expected):
    if len(found) != len(expected):
        return "lines"
    if found == expected:
        return "same"
    alike = "".join(found).replace(" ", "") == "".join(expected).replace(" ", "")
    return "spaces" if alike else "characters"


def pages(count):
    own, v4 = bundled_models(), ocr_folders()
    turn = own / "ch_ppocr_mobile_v2.0_cls_mobile.onnx"
    versions = [v4 / "det/inference.onnx", turn, v4 / "rec/inference.onnx"]
    versions = versions, [own / "PP-OCRv6_det_small.onnx", turn, own / "PP-OCRv6_rec_small.onnx"]
    for files in versions:
        for pipeline in "rapidocr", "paddlex":
            rows = [row._asdict() for row in TABLE.reading if row.pipeline == pipeline]
            yield from environment("pipelines").json(
                WORKER, count, json.dumps(rows), *files, timeout=3600
            )


def main(count="4"):
    tally, within = Counter(), Counter()
    for page in pages(count):
        print(json.dumps(page), file=sys.stderr)
        tally["fp32, the page moved by a pixel", "", change(page["moved"], page["text"])] += 1
        for measure, part in page["parts"].items():
            verdict = "fails" if part["flaw"] or part["error"] > TABLE.shift else "passes"
            tally[f"bf16, by {measure}", verdict, change(part["text"], page["text"])] += 1
            within[measure] += part["values"] <= TABLE.tolerance["bf16"]
    print(f"| run | verdict | {' | '.join(CHANGES)} |\n|---|---|---|---|---|---|")
    for row in sorted({key[:2] for key in tally}):
        print(f"| {' | '.join([*row, *(str(tally[(*row, one)]) for one in CHANGES)])} |")
    print(f"\nPages whose values are within bf16's tolerance: {dict(within)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
