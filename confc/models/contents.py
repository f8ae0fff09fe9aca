"""What outputs take from a model's files, beyond what the model says of itself."""

import posixpath
from collections.abc import Callable
from pathlib import Path

from confc.models import characters
from confc.models.characters import Characters
from confc.models.info import ModelError
from confc.models.sidecar import NAMES, Sidecar


class Contents:
    """Paths are the spec's. Outputs read files only through this, so a record can stand in."""

    def __init__(self, folder: Path, sidecar: Callable[[str], Sidecar | ModelError | None]) -> None:
        self.folder, self.sidecar = folder, sidecar

    def beside(self, model: str) -> Sidecar | None:
        """What PaddleX's file beside the model says. If it is broken, the build has said so."""
        found = self.sidecar(model)
        return found if isinstance(found, Sidecar) and found.file.name == NAMES[0] else None

    def listed_in(self, path: str) -> Characters:
        """Those of a text file. Raises `ModelError`."""
        return characters.in_text_file(self.folder / path)

    def listed_inside(self, model: str) -> Characters | None:
        return next(characters.in_metadata(self.folder / model), None)

    def listed_near(self, model: str, classes: int | None) -> Characters | None:
        """The one list in the model's folder, or the one that has so many classes."""
        near = list(characters.in_folder(self.folder / posixpath.dirname(model)))
        fitting = [found for found in near if found.classes == classes] or near
        return fitting[0] if len({found.listed for found in fitting}) == 1 else None

    def copy(self, path: str) -> tuple[bytes, str]:
        """The file's bytes and no digest; or, if only the record knows it, its digest alone."""
        return (self.folder / path).read_bytes(), ""
