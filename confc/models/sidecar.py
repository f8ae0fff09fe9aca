"""Settings that an exporter left beside the model.

PaddleX and PaddleOCR 3 write `inference.yml`; PaddleDetection writes `infer_cfg.yml`. A detector
exported by PaddleX has the keys of both in one file, so either file is searched for all of them.
"""

import os
import re
import unicodedata
from collections.abc import Mapping
from functools import partial
from itertools import chain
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
_MOST_VALUES = 200_000
_TOO_MANY = f"holds more values than the limit of {_MOST_VALUES:,}"
_DEEPEST = 32
_SLIPS = {
    r"^ *\t": "is indented with a tab, and YAML takes only spaces",
    r"^(<{7}|={7}|>{7})": "marks a merge conflict",
    r"^```": "is a Markdown fence",
    r"(^ *|:)[\xa0\u3000]": "has a no-break or full-width space in place of a plain one",
    r"^[ \w]*\uff1a": "has a full-width colon",
}
_FIX = (
    "correct the file or export the model again; without it, write the model's architecture and "
    "inputs in the spec, or confc can't work round the faults that go by them"
)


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

    find = partial(_find, file, root)
    # `arch` names only a family, such as YOLO.
    if node := find("Global", "model_name") or find("arch"):
        add("architecture", node, _name(file, node))
    if node := find("min_subgraph_size"):
        add("tensorrt.min_subgraph", node, _count(file, node))
    paddle, onnx = find(*_PADDLE_RANGES), find(*_ONNX_RANGES)
    if ranges := (onnx or paddle) if model_file.suffix == ".onnx" else (paddle or onnx):
        if ranges.id != "mapping":
            raise _expected(file, ranges, "a table of input names")
        for key, shapes in _pairs(ranges):
            add(f"inputs.{_name(file, key)}", key, _range(file, shapes))
    samples = find(*_PADDLE_SAMPLES)
    for key, lists in samples.value if samples is not None and samples.id == "mapping" else ():
        if key.id == "scalar" and (numbers := _samples(lists)):
            add(f"tensorrt.samples.{key.value}", key, numbers)
    listed = find("PostProcess", "character_dict")
    entries = listed.value if listed is not None and listed.id == "sequence" else ()
    characters = tuple(n.value for n in entries if n.id == "scalar")
    sizes = resized(find("Preprocess"), find("PreProcess", "transform_ops"))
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
        for number, event in enumerate(yaml.parse(text, loader)):
            if number > _MOST_VALUES:
                raise _broken(file, _TOO_MANY)
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if depth > _DEEPEST:
                raise _broken(file, f"is nested more than {_DEEPEST} levels deep")
        root: Any = yaml.compose(text, loader)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        where = f" at line {mark.line + 1}" if mark else ""
        problem = getattr(error, "problem", None) or "it holds a control character"
        if problem.startswith("but "):
            problem = f"{getattr(error, 'context', '')}, {problem}"
        problem = yaml_slip(text, mark.line if mark else 0) or problem
        raise _broken(file, f"is not valid YAML{where}: {problem}") from None
    if root is None:
        raise _broken(file, "is empty")
    if root.id != "mapping":
        raise _expected(file, root, "a table of settings")
    return root


def yaml_slip(text: str, line: int) -> str:
    """What an editor or a merge left on or just before this line, counted from 0."""
    lines = text.split("\n", line + 1)[: line + 1]
    for number in range(max(len(lines) - 3, 0), len(lines)):
        for pattern, slip in _SLIPS.items():
            if re.search(pattern, lines[number][:200]):
                return f"line {number + 1} {slip}"
    return ""


def _find(file: Path, node: Any, *keys: str) -> Any:
    """A key that only looks like the one that is wanted is a mistake, and not an absence."""
    for key in keys:
        if node is not None and node.id == "scalar" and key in node.value:
            raise _expected(file, node, 'a table, with a plain space after each ":",')
        pairs = _pairs(node) if node is not None and node.id == "mapping" else []
        node = next((value for name, value in reversed(pairs) if name.value == key), None)
        for name, _ in pairs if node is None else ():
            if name.id == "scalar" and (odd := _oddity(name.value, key)):
                raise _broken(file, f"has {odd} at line {name.start_mark.line + 1}")
        if node is not None and node.tag.endswith(":null"):
            return None
    if node is not None and _is_endless(node):
        raise _broken(file, _TOO_MANY)
    return node


def _is_endless(node: Any) -> bool:
    """Whether its aliases make it too large to go through."""
    pending, size = [node], 0
    while pending and size <= _MOST_VALUES:
        if (node := pending.pop()).id == "scalar":
            size += len(node.value) // 64
        else:
            size += len(node.value)
            pending += node.value if node.id == "sequence" else chain.from_iterable(node.value)
    return size > _MOST_VALUES


def _pairs(table: Any) -> list[Any]:
    """Its keys and values, after those that `<<` brings in, so that the last of a key wins."""
    found: list[Any] = []
    pending, seen = [table], set()
    while pending:
        if id(node := pending.pop()) in seen:
            continue
        seen.add(id(node))
        if node.id == "sequence":
            pending += reversed(node.value)
        elif node.id == "mapping":
            found += (pair for pair in reversed(node.value) if not pair[0].tag.endswith(":merge"))
            pending += (value for key, value in node.value if key.tag.endswith(":merge"))
    return found[::-1]


def _oddity(name: str, wanted: str) -> str:
    """What keeps this key from being the wanted one, or from standing where it seems to."""
    start = name[:80]
    if start.isascii() and wanted not in start:
        return ""
    unseen = [c for c in start if not c.isascii() and unicodedata.category(c) in ("Zs", "Cf")]
    seen = unicodedata.normalize("NFKC", "".join(c for c in start if c not in unseen))
    meant = seen.partition(":")[0].strip() == wanted
    if unseen and (meant or start[0].isspace()):
        return f"an invisible character, U+{ord(unseen[0]):04X}, in a key"
    return f'a key that is not quite "{wanted}"' if meant else ""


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
