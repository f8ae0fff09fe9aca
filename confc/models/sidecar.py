"""Settings that an exporter left beside the model.

PaddleX and PaddleOCR 3 write `inference.yml`; PaddleDetection writes `infer_cfg.yml`. A detector
exported by PaddleX has the keys of both in one file, so either file is searched for all of them.
"""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from confc.models.info import ModelError
from confc.models.paths import owns_folder
from confc.models.resizing import Size, resized
from confc.text import decode

NAMES = ("inference.yml", "infer_cfg.yml")
_PADDLE_RANGES = ("Hpi", "backend_configs", "paddle_infer", "trt_dynamic_shapes")
_PADDLE_SAMPLES = ("Hpi", "backend_configs", "paddle_infer", "trt_dynamic_shape_input_data")
_NUMBER = re.compile(r"-?[0-9]{1,9}(\.[0-9]*)?(e-[0-9]+)?")
_ONNX_RANGES = ("Hpi", "backend_configs", "tensorrt", "dynamic_shapes")
# A recogniser's file lists its whole alphabet, which takes about 150 kB.
_LARGEST = 8 << 20
_DEEPEST = 32
_FIX = "correct the file or export the model again; confc does without the file if it is not there"


class Sidecar(NamedTuple):
    file: Path
    values: Mapping[str, object]  # by flat setting key
    positions: Mapping[str, tuple[int, int]]  # line and column, from 1
    characters: tuple[str, ...] = ()  # of a text recogniser
    resized: tuple[Size, ...] = ()


def read_sidecar(model_file: Path) -> Sidecar | None:
    """The settings beside this model, if any. Raises `ModelError` if their file is broken."""
    files = (model_file.parent / name for name in NAMES)
    file = next((file for file in files if os.path.isfile(file)), None)
    if file is None or not owns_folder(model_file):
        return None
    root = _parse(file)
    values: dict[str, object] = {}
    positions: dict[str, tuple[int, int]] = {}

    def add(key: str, node: Any, value: object) -> None:
        values[key] = value
        positions[key] = (node.start_mark.line + 1, node.start_mark.column + 1)

    # `arch` names only a family, such as YOLO.
    if node := _find(root, "Global", "model_name") or _find(root, "arch"):
        add("architecture", node, _name(file, node))
    if node := _find(root, "min_subgraph_size"):
        add("tensorrt.min_subgraph", node, _count(file, node))
    paddle, onnx = _find(root, *_PADDLE_RANGES), _find(root, *_ONNX_RANGES)
    if ranges := (onnx or paddle) if model_file.suffix == ".onnx" else (paddle or onnx):
        if ranges.id != "mapping":
            raise _expected(file, ranges, "a table of input names")
        for key, shapes in ranges.value:
            add(f"inputs.{_name(file, key)}", key, _range(file, shapes))
    samples = _find(root, *_PADDLE_SAMPLES)
    for key, lists in samples.value if samples is not None and samples.id == "mapping" else ():
        if key.id == "scalar" and (numbers := _samples(lists)):
            add(f"tensorrt.samples.{key.value}", key, numbers)
    listed = _find(root, "PostProcess", "character_dict")
    entries = listed.value if listed is not None and listed.id == "sequence" else ()
    characters = tuple(n.value for n in entries if n.id == "scalar")
    sizes = resized(_find(root, "Preprocess"), _find(root, "PreProcess", "transform_ops"))
    return Sidecar(file, values, positions, characters, sizes)


def _parse(file: Path) -> Any:
    """The document's nodes. No tag is acted on, and no alias is expanded."""
    import yaml

    try:
        with file.open("rb") as opened:
            data = opened.read(_LARGEST + 1)
    except OSError as error:
        raise _broken(file, f"can't be read: {(error.strerror or 'input error').lower()}") from None
    if len(data) > _LARGEST:
        raise _broken(file, f"is larger than {_LARGEST >> 20} MiB")
    # Labels are often in the exporting machine's code page, and are of no interest here.
    text = decode(data, errors="replace")
    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    try:
        # Building nodes recurses, in C; the stream of events does not.
        depth = 0
        for event in yaml.parse(text, loader):
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if depth > _DEEPEST:
                raise _broken(file, f"is nested more than {_DEEPEST} levels deep")
        root: Any = yaml.compose(text, loader)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        where = f" at line {mark.line + 1}" if mark else ""
        problem = getattr(error, "problem", None) or "it holds a control character"
        raise _broken(file, f"is not valid YAML{where}: {problem}") from None
    if root is not None and root.id != "mapping":
        raise _expected(file, root, "a table of settings")
    return root


def _find(node: Any, *keys: str) -> Any:
    for key in keys:
        pairs = node.value if node is not None and node.id == "mapping" else ()
        node = next((value for name, value in reversed(pairs) if name.value == key), None)
    return None if node is None or node.tag.endswith(":null") else node


def _name(file: Path, node: Any) -> str:
    if node.id != "scalar" or not node.value or not node.value.isprintable():
        raise _expected(file, node, "a name")
    return str(node.value)


def _count(file: Path, node: Any) -> int:
    text = node.value if node.id == "scalar" else ""
    if not (text.isascii() and text.isdigit() and len(text) < 10):
        raise _expected(file, node, "a whole number")
    return int(text)


def _range(file: Path, node: Any) -> dict[str, list[int]]:
    shapes = node.value if node.id == "sequence" else []
    if len(shapes) != 3 or any(s.id != "sequence" or len(s.value) > _DEEPEST for s in shapes):
        raise _expected(file, node, "three shapes (the least, the usual and the largest)")
    least, usual, largest = ([_count(file, dim) for dim in shape.value] for shape in shapes)
    return {"min": least, "opt": usual, "max": largest}


def _samples(node: Any) -> list[list[float]]:
    """Three lists of numbers, or none: few deployments need them, so a fault here costs no more."""
    lists = node.value if node.id == "sequence" else []
    if len(lists) != 3 or not all(one.id == "sequence" and one.value for one in lists):
        return []
    if not all(n.id == "scalar" and _NUMBER.fullmatch(n.value) for one in lists for n in one.value):
        return []
    return [[float(number.value) for number in one.value] for one in lists]


def _expected(file: Path, node: Any, what: str) -> ModelError:
    return _broken(file, f"should have {what} at line {node.start_mark.line + 1}")


def _broken(file: Path, fault: str) -> ModelError:
    return ModelError(f'"{file.name}", beside the model, {fault}', _FIX)
