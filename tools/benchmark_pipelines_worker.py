"""One side of benchmark_pipelines.py: reads the page for each line that it is sent."""

import importlib
import json
import os
import sys
import time

LINES = "Delivery note 7731", "Gate 5, north yard", "Net weight: 1250 kg"
LINES += "Return within 14 days", "Pack my box with five", "dozen liquor jugs"


def draw():
    from PIL import Image, ImageDraw, ImageFont

    page = Image.new("RGB", (640, 480), "white")
    for row, line in enumerate(LINES):
        ImageDraw.Draw(page).text((32, 32 + 72 * row), line, "black", ImageFont.load_default(30))
    page.save("page.png")


def hold_to_fp32():
    """RapidOCR has no key for OpenVINO's precision."""
    from rapidocr.inference_engine.openvino.device_config import CPUConfig

    stock = CPUConfig.get_config
    CPUConfig.get_config = lambda self: stock(self) | {"INFERENCE_PRECISION_HINT": "f32"}


def reader(module, options):
    package = importlib.import_module(module)
    if "rapidocr" not in module:
        pipeline = package.PaddleOCR(**options)
        return lambda: pipeline.predict("page.png")[0]["rec_texts"]
    for key, value in options.get("params", {}).items():
        if key.endswith("engine_type"):
            options["params"][key] = package.EngineType(value)
    if options.pop("fp32", False):
        hold_to_fp32()
    pipeline = package.RapidOCR(**options)
    return lambda: pipeline("page.png").txts


def serve(module, options):
    answers = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)  # the pipelines print too
    try:
        read = reader(module, json.loads(options))
        for _ in sys.stdin:
            start = time.perf_counter()
            texts = read()
            print(json.dumps({"s": time.perf_counter() - start, "texts": texts}), file=answers)
    except Exception as error:
        print(json.dumps({"error": type(error).__name__}), file=answers)


if __name__ == "__main__":
    serve(*sys.argv[1:]) if sys.argv[1:] else draw()
