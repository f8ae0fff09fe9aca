"""The half of benchmark_readings.py that runs where RapidOCR and OpenVINO are."""

import itertools
import json
import random
import runpy
import sys
from pathlib import Path

import numpy as np
import openvino as ov
from PIL import Image, ImageDraw, ImageFilter, ImageFont
from rapidocr import RapidOCR

READINGS = runpy.run_path(Path(__file__).parents[1] / "confc/trial/scripts/readings.py")
PARTS = {"regions": "det", "class": "cls", "text": "rec"}
WORDS = """Delivery note Gate north yard Net weight Return within days Pack my box with five dozen
liquor jugs invoice total amount 7731 1250 kg 14 No. 0.75 A4 (paid) Street, London"""
# The size of the type, its grey, the noise, the blur, and the most degrees that the page is turned.
KINDS = {
    "plain": (30, 0, 0, 0, 0),
    "medium": (18, 0, 0, 0, 0),
    "small": (11, 0, 0, 0, 0),
    "tiny": (8, 0, 0, 0, 0),
    "faint": (22, 225, 0, 0, 0),
    "fainter": (16, 243, 2, 0, 0),
    "scan": (16, 90, 12, 0.9, 3),
}
# How PaddleX prepares a page for the detector.
PADDLEX = {"limit_side_len": 64, "mean": [0.485, 0.456, 0.406], "std": [0.229, 0.224, 0.225]}


def draw(kind, seed):
    size, grey, noise, blur, turn = KINDS[kind]
    dice, page = random.Random(seed), Image.new("RGB", (640, 480), "white")
    for row in range(6):
        place = dice.randrange(20, 90), 32 + 72 * row + dice.randrange(9)
        words = " ".join(dice.sample(WORDS.split(), dice.randrange(1, 5)))
        ImageDraw.Draw(page).text(place, words, (grey,) * 3, ImageFont.load_default(size))
    page = page.rotate(turn * dice.uniform(-1, 1), Image.BICUBIC, fillcolor="white")
    pixels = np.array(page.filter(ImageFilter.GaussianBlur(blur)))
    grain = np.random.RandomState(seed).normal(0, noise, (480, 640, 1))
    return (pixels + grain).clip(0, 255).astype("uint8")


class Session:
    def __init__(self, file):
        config = {"INFERENCE_NUM_THREADS": 1, "ENABLE_CPU_PINNING": False}
        self.models = {
            kind: ov.Core().compile_model(file, "CPU", {**config, "INFERENCE_PRECISION_HINT": kind})
            for kind in ("f32", "bf16")
        }
        self.kind, self.outputs, self.known = "f32", [], {}

    def __call__(self, image):
        key = self.kind, hash(image.tobytes())
        if key not in self.known:
            self.known[key] = self.models[self.kind](image)[0]
        self.outputs.append(self.known[key])
        return self.known[key]


def make(hows, files):
    how = hows["regions"]
    det = {"use_dilation": how["dilate"], "box_thresh": float(how["score"])}
    det |= {"unclip_ratio": how["unclip"], **(PADDLEX if how["pipeline"] == "paddlex" else {})}
    params = {f"Det.{key}": value for key, value in det.items()}
    params |= {f"{PARTS[measure].title()}.model_path": file for measure, file in files.items()}
    params |= {"Cls.cls_thresh": hows["class"]["score"], "Global.text_score": hows["text"]["score"]}
    pipeline = RapidOCR(params={**params, "Global.log_level": "error"})
    pipeline(draw("plain", 0))  # which makes the parts
    sessions = {measure: Session(file) for measure, file in files.items()}
    for measure, session in sessions.items():
        getattr(pipeline, f"text_{PARTS[measure]}").session = session
    return pipeline, sessions


def main(count, rows, *files):
    hows = {row["measure"]: row for row in json.loads(rows)}
    pipeline, sessions = make(hows, dict(zip(PARTS, files, strict=True)))

    def read(page, lowered=None):
        for measure, session in sessions.items():
            session.kind, session.outputs = "bf16" if measure == lowered else "f32", []
        text = list(getattr(pipeline(page), "txts", None) or ())
        return text, {measure: session.outputs for measure, session in sessions.items()}

    for kind, seed in itertools.product(KINDS, range(int(count))):
        page, parts = draw(kind, seed), {}
        text, expected = read(page)
        for measure, how in hows.items():
            other, found = read(page, measure)
            outputs = list(zip(found[measure], expected[measure], strict=True))
            take, differ = READINGS["MEASURES"][measure]
            pairs = (zip(take(a, how), take(b, how), strict=True) for a, b in outputs)
            results = [differ(*pair, 0) for pair in itertools.chain(*pairs)]
            parts[measure] = {
                "text": other,
                "flaw": any(flaw for _, flaw in results),
                "error": max((error for error, _ in results), default=0),
                "values": max((float(abs(a - b).max()) for a, b in outputs), default=0),
            }
        moved = read(np.roll(page, (1, 1), (0, 1)))[0]
        for session in sessions.values():
            session.known.clear()
        if text or any(part["text"] for part in parts.values()):
            yield {"kind": kind, "text": text, "moved": moved, "parts": parts}


if __name__ == "__main__":
    print(json.dumps(list(main(*sys.argv[1:]))))
