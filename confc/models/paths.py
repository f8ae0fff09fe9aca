"""Which model files a path in a spec stands for: a file, a folder or a prefix."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from confc.models import detect
from confc.models.info import ModelError

# What exporters call a program, best first.
USUAL_STEMS = ("inference", "model", "__model__", "openvino_model")
# Made from another format, and often left beside it.
CONVERTED = {"ort": ".ort", "openvino": ".xml"}
_PADDLE = ("pir", "pdmodel")
_FORMATS = tuple(dict.fromkeys(detect.SUFFIXES.values()))


class Located(NamedTuple):
    format: str | None
    path: str  # in the spec's own spelling, since generated code will hold it
    params: str | None  # where the weights should be, whether or not they are
    exists: bool
    weights_folder: bool = False  # each weight is a file of its own beside the program


def locate(base: Path, path: str, wanted: str = "") -> list[Located]:
    """The models at `path`, best first; never none. Raises `ModelError` for a bad path.

    A converted model counts only where there is no other, or where its format is `wanted`.
    """
    # The functions of os.path answer False for any name that the system refuses.
    full = os.path.join(base, path)
    if os.path.exists(full) and not os.path.isdir(full):
        found = [path]
    else:
        found = _converted(full, path, [wanted]) if wanted in CONVERTED else []
        found = found or _originals(full, path) or _converted(full, path, list(CONVERTED))
    if not found:
        if kind := detect.TABLES["other_suffixes"].get(os.path.splitext(path)[1].lower()):
            what, fix = detect.OTHER_FILES[kind]["what"], detect.OTHER_FILES[kind]["fix"]
            absent = ModelError(f'there is no "{path}", and by its suffix it is {what}', fix)
            raise url_problem(path) or absent
        return [_located(base, path, detect.by_name(path), exists=False)]
    return [_located(base, file, _format(os.path.join(base, file)), True) for file in found]


def url_problem(path: str) -> ModelError | None:
    if not re.match(r"[A-Za-z][A-Za-z0-9+.-]+://", path):
        return None
    message = f'"{path}" is a URL, but confc downloads nothing, and nor does generated code'
    return ModelError(message, "download the model, and give the path of the file")


def is_openvino_weights(file: str) -> bool:
    return file.lower().endswith(".bin") and os.path.isfile(_stem(file) + ".xml")


def owns_folder(file: Path) -> bool:
    """Whether the other files of this model's folder are about it, and not about a neighbour."""
    if file.stem in USUAL_STEMS:
        return True
    names = _programs(str(file.parent))
    return set(map(_stem, _unconverted(names) or names)) <= {file.stem}


def _originals(full: str, path: str) -> list[str]:
    if found := _choose(path, _unconverted(_programs(full))):
        return found
    found = [path + end for end in (".json", ".pdmodel") if _is_program(full + end)]
    return [*found, path + ".onnx"] if os.path.isfile(full + ".onnx") else found


def _converted(full: str, path: str, formats: list[str]) -> list[str]:
    found = _choose(path, [name for name in _programs(full) if detect.by_name(name) in formats])
    ends = (CONVERTED[format] for format in formats)
    return found or [path + end for end in ends if _is_program(full + end)]


def _unconverted(names: list[str]) -> list[str]:
    return [name for name in names if detect.by_name(name) not in CONVERTED]


def _located(base: Path, path: str, format: str | None, exists: bool) -> Located:
    if format == "openvino":
        return Located(format, path, _stem(path) + ".bin", exists)
    if format not in _PADDLE:
        return Located(format, path, None, exists)
    name = os.path.basename(path)
    if name not in ("__model__", "model"):
        return Located(format, path, os.path.splitext(path)[0] + ".pdiparams", exists)
    # Paddle 1 saved either one file of weights, under a name of the user's choice, or one each.
    prefix = path.removesuffix(name)
    folder = os.path.join(base, prefix)
    for params in ("__params__", "params"):
        if os.path.isfile(os.path.join(folder, params)):
            return Located(format, path, prefix + params, exists)
    if any(_contents(os.path.join(folder, file)) == "weights" for file in names_in(folder)):
        return Located(format, path, None, exists, weights_folder=True)
    return Located(format, path, prefix + "__params__", exists)


def _programs(folder: str) -> list[str]:
    names = [name for name in names_in(folder) if _is_program(os.path.join(folder, name))]
    # Too many other things end in .bin for it to count beside a sure model.
    return [name for name in names if not name.lower().endswith(".bin")] or names


def _is_program(file: str) -> bool:
    name = os.path.basename(file)
    format = detect.by_name(name)
    if name == "model":
        return _contents(file) == "pdmodel"
    if format is None or name.startswith("._") or not os.path.isfile(file):  # macOS's metadata
        return False
    if format == "openvino":  # folders hold other XML too
        return os.path.isfile(_stem(file) + ".bin") or _contents(file) == "openvino"
    if format != "pir":
        return True
    # Folders hold other JSON too. A damaged program still counts, so that it gets its error.
    has_weights = os.path.isfile(_stem(file) + ".pdiparams")
    return name == "inference.json" or has_weights or _contents(file) == "pir"


def _choose(folder: str, names: list[str]) -> list[str]:
    """The files of one model, one for each format that it has been saved in."""
    families: dict[str | None, list[str]] = {}
    for name in sorted(names, key=lambda name: _FORMATS.index(detect.by_name(name) or "pdmodel")):
        format = detect.by_name(name) or "pdmodel"
        families.setdefault("paddle" if format in _PADDLE else format, []).append(name)
    stems = set(map(_stem, names))
    if len(stems) > 1 and stems.isdisjoint(USUAL_STEMS):
        listed = ", ".join(names[:8]) + (", ..." if names[8:] else "")
        help = f'name one of them, such as "{folder.rstrip("/") or "."}/{names[0]}"'
        raise ModelError(f'the folder "{folder}" holds several models: {listed}', help)
    chosen = []
    for family in families.values():
        present = set(map(_stem, family))
        sole = min(present) if len(present) == 1 else None
        best = next((stem for stem in USUAL_STEMS if stem in present), sole)
        chosen += [name for name in family if _stem(name) == best]
    prefix = "" if folder in ("", ".") else folder.rstrip("/") + "/"
    return [prefix + name for name in chosen]


def _format(file: str) -> str | None:
    if is_openvino_weights(file):
        return None
    return kind if (kind := _contents(file)) in _FORMATS else detect.by_name(file)


def _contents(file: str) -> str | None:
    if os.path.isfile(file):
        with suppress(OSError), open(file, "rb") as opened:
            return detect.identify(opened.read(detect.HEAD), file)
    return None


def names_in(folder: str) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except (OSError, ValueError):
        return []


def _stem(name: str) -> str:
    return os.path.splitext(name)[0]
