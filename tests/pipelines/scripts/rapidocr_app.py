"""Uses NAME_rapidocr as applications do, and prints what came of each use."""

import importlib.util
import json
import os
import warnings

from offline import refusal

# isort: split
import rapidocr
from ocr_rapidocr import RapidOCR


def read(pipeline, **options):
    result = pipeline("page.png", **options)
    return {"type": type(result).__name__, "texts": result.txts, "boxes": result.boxes.tolist()}


small = {"Det.limit_side_len": 224}
ours = RapidOCR(params=small, record="samples")
stock = rapidocr.RapidOCR(params={**small, "Global.font_path": "absent.ttf"})
found = {"read": [read(stock), read(ours)], "recorded": sorted(os.listdir("samples"))}
found["sessions"] = [type(one.text_det.session).__name__ for one in (stock, ours)]
found["passed"] = len(ours("page.png", text_score=1.0))

spec = importlib.util.spec_from_file_location("ocr_rapidocr", "generated/part/ocr_rapidocr.py")
spec.loader.exec_module(second := importlib.util.module_from_spec(spec))
part = second.RapidOCR()
found["alone"] = part("line.png").txts, part.text_rec.session.model.info["target"]
found["refused"] = [
    refusal(RapidOCR, params={"EngineConfig.onnxruntime.intra_op_num_threads": 1}),
    refusal(RapidOCR, params={"EngineConfig.onnxruntime": {"use_cuda": True}}),
    refusal(RapidOCR, params={"Rec.lang_type": rapidocr.LangRec.EN}),
    refusal(RapidOCR, "absent.yaml"),
    refusal(second.RapidOCR, params={"Global.use_cls": True}),
    refusal(part, "page.png", use_det=True),
    refusal(part, "page.png", None, True),
    refusal(part("line.png").vis, "drawn.png"),
]

with open(os.path.join(os.path.dirname(rapidocr.__file__), "config.yaml")) as file:
    text = file.read().replace("inter_op_num_threads: -1", "inter_op_num_threads: 2")
with open("config.yaml", "w") as file:
    file.write(text.replace("rec_batch_num: 6", "rec_batch_num: 3"))
with warnings.catch_warnings(record=True) as caught:
    warnings.simplefilter("always")
    found["batch"] = second.RapidOCR("config.yaml").text_rec.rec_batch_num
found["warned"] = [str(one.message) for one in caught if "spec" in str(one.message)]
print(json.dumps(found))
