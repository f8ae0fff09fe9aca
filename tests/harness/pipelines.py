"""PaddleX's model folders, and a page to read."""

import shutil
from pathlib import Path

import numpy as np
import onnx
import yaml

from tests.harness import lettering
from tests.harness.cache import cached
from tests.harness.environments import environment
from tests.harness.graphs import parse
from tests.harness.models import ppocr

LINES = ["WHAT COMPILES RUNS", "ONE SPEC FOR ALL", "REAL MACHINES"]

_DECODE = {"DecodeImage": {"channel_first": False, "img_mode": "BGR"}}
_SCALE = {"mean": [0.485, 0.456, 0.406], "std": [0.229, 0.224, 0.225]}


def side_file(folder: Path, architecture: str, **tables) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    text = yaml.safe_dump({"Global": {"model_name": architecture}, **tables}, allow_unicode=True)
    (folder / "inference.yml").write_text(text, "utf-8")
    return folder


def own_model(folder: Path, graph: str, architecture: str, **tables) -> Path:
    onnx.save(parse(graph), side_file(folder, architecture, **tables) / "inference.onnx")
    return folder


def write_page(
    path: Path, height: int, width: int, lines: list[str], upside_down: bool = False
) -> None:
    """As a binary PPM, which needs no library; readers go by the contents, not the name."""
    placed = [(text, 30, min(30, height // 5) + 70 * row, 4.5) for row, text in enumerate(lines)]
    pixels = (lettering.render(height, width, placed)[0].transpose(1, 2, 0) + 1) * 127.5
    pixels = np.rot90(pixels, 2) if upside_down else pixels
    path.write_bytes(
        b"P6 %d %d 255\n" % (width, height) + pixels.round().astype(np.uint8).tobytes()
    )


def _ranges(*shapes: list[int]) -> dict:
    return {"backend_configs": {"paddle_infer": {"trt_dynamic_shapes": {"x": list(shapes)}}}}


def ocr_folders() -> Path:
    """PP-OCRv4 as det/ and rec/, each with Paddle's files and an ONNX one, and page.png."""
    samples = ppocr()

    def make(folder: Path) -> None:
        for name in "det", "rec":
            shutil.copytree(samples[name].paddle, folder / name)
            shutil.copy(samples[name].onnx, folder / name / "inference.onnx")
        normalise = {"NormalizeImage": {**_SCALE, "scale": "1./255.", "order": "hwc"}}
        resize = {"DetResizeForTest": {"resize_long": 960}}
        side_file(
            folder / "det",
            "PP-OCRv4_mobile_det",
            Hpi=_ranges([1, 3, 32, 32], [1, 3, 736, 736], [1, 3, 4000, 4000]),
            PreProcess={"transform_ops": [_DECODE, resize, normalise, {"ToCHWImage": None}]},
            PostProcess={"name": "DBPostProcess", "thresh": 0.3, "box_thresh": 0.6},
        )
        [listed] = onnx.load(samples["rec"].onnx).metadata_props
        side_file(
            folder / "rec",
            "PP-OCRv4_mobile_rec",
            Hpi=_ranges([1, 3, 48, 160], [1, 3, 48, 320], [8, 3, 48, 3200]),
            PreProcess={
                "transform_ops": [_DECODE, {"RecResizeImg": {"image_shape": [3, 48, 320]}}]
            },
            PostProcess={"name": "CTCLabelDecode", "character_dict": listed.value.splitlines()},
        )
        write_page(folder / "page.png", 224, 512, LINES)

    return cached("ocr-folders", [1, LINES, lettering.STROKES], make)


def lay_out(folder: Path) -> Path:
    shutil.copytree(ocr_folders(), folder, dirs_exist_ok=True)
    return folder


def bundled_models(name: str = "pipelines") -> Path:
    """The ONNX files that come with RapidOCR."""
    return environment(name).site_packages / "rapidocr" / "models"
