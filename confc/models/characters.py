"""The lists of characters that come with a text recogniser."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from confc.models.info import ModelError
from confc.models.paths import names_in
from confc.models.protobuf import Message
from confc.models.view import Damaged, FileView
from confc.text import decode

_METADATA, _KEY, _VALUE = 14, 1, 2  # fields of onnx.proto
_LARGEST = 8 << 20


class Characters(NamedTuple):
    file: Path
    listed: tuple[str, ...]

    @property
    def classes(self) -> int:
        """The decoders add a blank and a space."""
        return len(self.listed) + 2


def in_metadata(model: Path) -> Iterator[Characters]:
    """RapidOCR's ONNX files hold theirs."""
    with suppress(OSError, Damaged, UnicodeError), model.open("rb") as file:
        view = FileView(file)
        for entry in Message(view, 0, view.size).children(_METADATA):
            if entry.string(_KEY) == "character" and (value := entry.child(_VALUE)):
                text = view.read(value.start, value.end - value.start).decode()
                yield Characters(model, tuple(text.splitlines()))


def in_text_file(file: Path) -> Characters:
    help = "name a text file in UTF-8, with one character on each line"
    if not file.is_file():
        raise ModelError(f'there is no list of characters at "{file}"', help)
    if file.stat().st_size > _LARGEST:
        raise ModelError(f'"{file}" is larger than the limit of {_LARGEST >> 20} MiB', help)
    try:
        lines = decode(file.read_bytes()).removesuffix("\n").split("\n")
    except (OSError, UnicodeError):
        raise ModelError(f'"{file}" can\'t be read as text', help) from None
    return Characters(file, tuple(line.removesuffix("\r") for line in lines))


def in_folder(folder: Path) -> Iterator[Characters]:
    """The text files that are named as PaddleOCR names its lists."""
    for name in sorted(names_in(str(folder))):
        if name.endswith(".txt") and ("dict" in name or "keys" in name):
            with suppress(ModelError):
                yield in_text_file(folder / name)
