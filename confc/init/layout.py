"""What the folders round a model say of it."""

import os
import re
from pathlib import Path

from confc.models.paths import USUAL_STEMS

# A hub's repository keeps each export in a folder named after its format.
_EXPORTS = ("onnx", "openvino", "ort")
_EXPORTED = re.compile(r"(?:openvino_)?model([_.-].*)?")


def own_folders(model: Path) -> list[Path]:
    """The model's folder, and then that of its repository if that is another."""
    folder = Path(os.path.abspath(model)).parent
    return [folder, folder.parent] if folder.name.lower() in _EXPORTS else [folder]


def titles(model: Path) -> list[str]:
    """What to call the model, best first. A variant such as "quantized" tells two files apart."""
    folders = own_folders(model)
    home = folders[-1]
    # Hugging Face's cache: models--OWNER--NAME/snapshots/COMMIT.
    cached = home.parent.name == "snapshots" and home.parent.parent.name.startswith("models--")
    title = home.parent.parent.name.rpartition("--")[2] if cached else home.name
    if (cached or folders[1:]) and (exported := _EXPORTED.fullmatch(model.stem)):
        return [title, title + (exported[1] or "")]
    return [title if model.stem in USUAL_STEMS else model.stem]
