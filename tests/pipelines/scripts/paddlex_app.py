"""Uses NAME_paddlex as applications do, and prints what came of each use."""

import importlib.util
import json
import os
import sys
import warnings

from offline import refusal

# isort: split
from ocr_paddlex import PaddleOCR, create_model, create_pipeline

# isort: split
import paddlex
from paddlex.inference import load_pipeline_config
from paddlex.utils import flags, fonts


def beside(path):
    spec = importlib.util.spec_from_file_location("ocr_paddlex", path)
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    return module


def read(pipeline, page="page.png", **options):
    [result] = pipeline.predict(page, **options)
    boxes = [box.tolist() for box in result["rec_boxes"]]
    return {"type": type(result).__name__, "texts": result["rec_texts"], "boxes": boxes}


def runtime(pipeline):
    runner = getattr(pipeline, "paddlex_pipeline", pipeline).text_det_model.runner
    return runner.model.info["target"] if hasattr(runner, "model") else type(runner).__name__


found = {"variables": [flags.INFER_BENCHMARK_WARMUP, bool(flags.DISABLE_MODEL_SOURCE_CHECK)]}
config = load_pipeline_config("OCR")
config.update(use_doc_preprocessor=False, use_textline_orientation=False)
for module, name in ("TextDetection", "det"), ("TextRecognition", "rec"):
    config["SubModules"][module].update(model_name=f"PP-OCRv4_mobile_{name}", model_dir=name)
stock = paddlex.create_pipeline(config=config, engine="onnxruntime", device="cpu")
ours = PaddleOCR(device=None, use_doc_unwarping=False)
second = beside(f"generated/{sys.argv[1]}/ocr_paddlex.py").PaddleOCR()
found["read"] = [read(one) for one in (stock, ours, second)]
found["runtimes"] = [runtime(one) for one in (stock, ours, second)]
found["passed"] = read(ours, text_det_box_thresh=0.999)["texts"]
found["refused"] = [
    refusal(PaddleOCR, cpu_threads=1),
    refusal(PaddleOCR, enable_mkldnn=False),
    refusal(PaddleOCR, lang="en"),
    refusal(PaddleOCR, det_model_dir="det"),
    refusal(create_pipeline, "OCR", device="cpu"),
    refusal(create_model, "det", "det"),
    refusal(PaddleOCR, use_angle_cls=True),
    refusal(PaddleOCR, use_doc_unwarping=True),
    refusal(ours.predict, "page.png", use_textline_orientation=True),
    refusal(create_pipeline, "layout_parsing"),
    refusal(create_pipeline, "doc_preprocessor"),
    refusal(create_model, "UVDoc"),
    refusal(PaddleOCR, root="nowhere"),
]

# The third target has a model in a sub-pipeline, one that a dotted path leads to, and a detector.
whole = beside("generated/whole/ocr_paddlex.py")
config = load_pipeline_config("OCR")
config["SubModules"]["TextDetection"]["engine_config"] = {"cpu_threads": 1}
with warnings.catch_warnings(record=True) as caught:
    warnings.simplefilter("always")
    nested = whole.create_pipeline(config=config)
found["warned"] = [str(one.message) for one in caught if "spec" in str(one.message)]
[result] = nested.predict("upside_down.png")
found["nested"] = result["doc_preprocessor_res"]["angle"], result["rec_texts"]
found["lines"] = result["textline_orientation_angles"]
found["config kept"] = (
    config["use_doc_preprocessor"],
    config["SubModules"]["TextDetection"]["model_dir"],
)

detectors = [
    whole.create_model("RT-DETR-L"),
    paddlex.create_model("RT-DETR-L", "things", engine="onnxruntime"),
]
if importlib.util.find_spec("faiss"):  # of PaddleX's extra for these pipelines
    detectors.append(whole.create_pipeline("object_detection"))
results = [next(iter(detector("page.png"))) for detector in detectors]
found["things"] = [
    [[box["label"], *map(float, box["coordinate"])] for box in r["boxes"]] for r in results
]

found["drawing"] = refusal(results[0].save_to_img, "drawn.png")
# A stock result still goes to PaddleX's own download, which here only takes note.
fetched = []
sys.modules["ocr_paddlex"]._download = lambda url, **_: fetched.append(os.path.basename(url))
refusal(results[1].save_to_img, "drawn.png")
found["stock drawing"] = fetched, fonts.PINGFANG_FONT._font_name
print(json.dumps(found))
