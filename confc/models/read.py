"""Hands a file to the reader of its format, and says what is wrong in the user's words."""

import importlib
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from confc.models import detect
from confc.models.info import ModelError, ModelInfo, OtherFile
from confc.models.paths import is_openvino_weights
from confc.models.view import CutShort, Damaged, FileView, TooLarge

_AGAIN = "copy, download or export it again"
_UNREAD = 'if it is sound, allow = ["bad-model"] builds without its checks and ways round faults'


def read_model(path: Path) -> ModelInfo:
    """Describes the model in this file. Raises `ModelError` if no runtime could load it."""
    with _opened(path) as view:
        kind = detect.identify(view.peek(0, detect.HEAD), path.name)
        if is_openvino_weights(str(path)):
            raise OtherFile("openvino_weights")
        if kind is None or (kind == "json" and view.size < 16):
            raise _unknown(path, view)
        if kind in detect.OTHER_FILES:
            raise OtherFile(kind)
        _check_suffix(path, kind)
        if kind == "horizon":
            return ModelInfo("horizon")
        info: ModelInfo = importlib.import_module(f"confc.models.{kind}").read(view)
        return info


def check_weights(path: Path) -> set[int]:
    """Raises `ModelError` if a model's weights file is missing, empty, a stand-in or cut short.

    Gives the ranks of its tensors, where it is Paddle's.
    """
    with _opened(path) as view:
        kind = detect.identify(view.peek(0, detect.HEAD), "")
        weights_by_name = path.suffix in (".pdiparams", ".pdparams")
        if kind in ("lfs", "page") or (kind == "checkpoint" and weights_by_name):
            raise OtherFile(kind)
        if kind == "weights" and not is_openvino_weights(str(path)):
            from confc.models.paddle import weight_ranks

            return set(weight_ranks(view))
    return set()


@contextmanager
def _opened(path: Path) -> Iterator[FileView]:
    name = f'"{path.name}"'
    try:
        # Opening a pipe would wait for ever.
        if not stat.S_ISREG(_mode(path)):
            raise ModelError(f"{name} is not a file", "name the model's file")
        with path.open("rb") as file:
            view = FileView(file)
            if not view.size:
                raise ModelError(f"{name} is empty", _AGAIN)
            yield view
    except OSError as error:
        reason = (error.strerror or "input error").lower()
        help = "check the path and the file's permissions"
        raise ModelError(f"{name} can't be read: {reason}", help) from None
    except CutShort as error:
        raise ModelError(f"{name} is cut short: {error}", _AGAIN) from None
    except TooLarge as error:
        raise ModelError(f"{name} is too large, or damaged: {error}", _UNREAD) from None
    except MemoryError:
        message = f"{name} is too large to read in the memory that confc may use here"
        raise ModelError(message, f"give confc more memory; or {_UNREAD}") from None
    except Damaged as error:
        raise ModelError(f"{name} is damaged: {error}", _AGAIN) from None
    except OtherFile as error:
        other = detect.OTHER_FILES[error.args[0]]
        raise ModelError(f"{name} is {other['what']}", other["fix"]) from None


def _mode(path: Path) -> int:
    try:
        return path.stat().st_mode
    except ValueError:  # a NUL, or half a surrogate pair
        raise OSError(0, "no file can have this name") from None


def _check_suffix(path: Path, kind: str) -> None:
    """Paddle picks its parser by the suffix alone, and crashes if that is the wrong one."""
    if kind == "ort" and path.suffix.lower() != ".ort":
        message = f'"{path.name}" is in the ORT format, which is told from ONNX by its suffix'
        raise ModelError(message, f'rename it to "{path.with_suffix(".ort").name}"')
    if kind == "pir" and path.suffix != ".json":
        found, suffix = "JSON (pir)", ".json"
    elif kind == "pdmodel" and path.suffix == ".json":
        found, suffix = "protobuf (pdmodel)", ".pdmodel"
    else:
        return
    help = f'rename it to "{path.with_suffix(suffix).name}"'
    fault = f"holds a {found} program, but Paddle goes by the suffix and would crash"
    raise ModelError(f'"{path.name}" {fault}', help)


def _unknown(path: Path, view: FileView) -> Exception:
    expected = detect.by_name(path.name)
    if not expected:
        help = "name a model file: " + ", ".join(detect.SUFFIXES)
        return ModelError(f'"{path.name}" is in no model format that confc knows', help)
    if view.size < 16:
        return CutShort(f"it has only {view.size} of its bytes")
    message = f'"{path.name}" does not hold the {expected} model that its name promises'
    return ModelError(message, f"{_AGAIN}; an encrypted model has to be decrypted first")
