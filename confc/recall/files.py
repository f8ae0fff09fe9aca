"""The models beside a spec, with the record in the place of each file that is not there."""

import posixpath
from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

from confc.diagnostics import Refusal, in_file
from confc.models import Located, ModelError, ModelInfo, Sidecar
from confc.models.characters import Characters
from confc.models.contents import Contents
from confc.models.detect import OTHER_FILES
from confc.models.paths import CONVERTED
from confc.models.sidecar import NAMES as SIDECARS
from confc.recall.memory import WITH_MODELS, Memory
from confc.resolve.files import ModelFiles
from confc.spec.schema import SpecSchema
from confc.words import show
from confc.write.record import digest

_Listed = str | tuple[str, ...]  # single characters, of which there are thousands, are joined
_Value = Mapping[str, list[int]] | object  # a range of shapes, or what JSON holds as it is


class _Found(NamedTuple):
    """A `Located` without its folder, which the spec spells."""

    format: str | None
    name: str
    inside: bool = False  # the entry of `path` is its folder, and not the file or a prefix
    params: str | None = None
    weights_folder: bool = False

    @classmethod
    def of(cls, file: Located, entry: str) -> "_Found":
        name, params = (
            posixpath.basename(file.path),
            file.params and posixpath.basename(file.params),
        )
        inside = file.path != _next_to(entry, name)
        return cls(file.format, name, inside, params, file.weights_folder)

    def located(self, entry: str) -> Located:
        path = _next_to(entry, self.name)
        if self.inside:
            path = self.name if entry in ("", ".") else f"{entry.rstrip('/')}/{self.name}"
        params = self.params and _next_to(path, self.params)
        return Located(self.format, path, params, True, self.weights_folder)


class _Beside(NamedTuple):
    name: str = ""  # none if the file there is about a neighbour
    values: tuple[tuple[str, _Value], ...] = ()
    lists_characters: bool = False
    resized: tuple[tuple[int, int], ...] = ()


def _next_to(path: str, name: str) -> str:
    return path[: path.rfind("/") + 1] + name


class RecordedFiles(ModelFiles):
    """A file that is there always wins, and what it says is noted for the record."""

    def __init__(self, memory: Memory, schema: SpecSchema) -> None:
        super().__init__(memory.folder)
        self._memory, self._key = memory, schema.key
        self._disk = ModelFiles(memory.folder)
        self._partial: set[str] = set()  # the models that are away, or whose weights are
        self.locate, self.read = cache(self._locate), cache(self._read)
        self.sidecar = cache(self._sidecar)
        self.contents = _RecordedContents(self, memory)

    def size(self, path: str) -> int:
        if (size := self._memory.instead("size", path, int)) is None:
            size = super().size(path)
            self._memory.keep("size", path, None if self._memory.away(path) else size)
        return int(size)

    def has_scalars(self, path: str) -> bool:
        if (found := self._memory.instead("scalars", path, bool)) is None:
            found = super().has_scalars(path)
            self._memory.keep("scalars", path, None if self._memory.away(path) else found)
        return bool(found)

    def _weights_problem(self, path: str, least: int) -> ModelError | None:
        if self._memory.instead("weights", path, bool) and (not least or self.size(path) >= least):
            return None
        problem = super()._weights_problem(path, least)
        self._memory.keep("weights", path, None if problem else True)
        return problem

    def _locate(self, entry: str, format: str = "") -> list[Located] | ModelError:
        memory, question = self._memory, f"found {format}" if format in CONVERTED else "found"
        if isinstance(live := self._disk.locate(entry, format), ModelError):
            return live
        here = {file.path: file for file in live if file.exists}
        ask = memory.peek if any(not memory.away(path) for path in here) else memory.recall
        stored = ask(question, entry, tuple[_Found, ...]) or ()
        earlier = {file.path: file for file in (one.located(entry) for one in stored)}
        if not earlier:  # the spec may have named it by its folder until now
            earlier = {f.path: f for f in live if not here and memory.knows("model", f.path)}
        # A new file has taken the place of the old ones. Otherwise those are only not checked out.
        if here.keys() <= earlier.keys() and earlier:
            files = {path: self._complete(here.get(path), file) for path, file in earlier.items()}
            # Where all that is here is whole, the rest may have been deleted, and so comes last.
            order = {**here, **files} if self._partial.isdisjoint(here) else files
            live = [files[path] for path in order]
        known = [f for f in live if f.path in earlier or not memory.away(f.path)]
        found = tuple(_Found.of(file, entry) for file in known if file.exists or earlier)
        memory.keep(question, entry, found or None)
        for file in live:
            if file.exists and isinstance(info := self.read(file.path), ModelInfo):
                self._ask_ahead(file, info)
        return live

    def _ask_ahead(self, file: Located, info: ModelInfo) -> None:
        """A file that no target loads today may be chosen later, where the models are not."""
        self.sidecar(file.path)
        if file.params and info.facts.has_weights:
            self.weights_problem(file.params, 0)
            if info.quantized:
                self.has_scalars(file.params)
        for name, least in info.facts.external_data.items():
            self.size(_next_to(file.path, name))
            self.weights_problem(_next_to(file.path, name), least)

    def _complete(self, file: Located | None, earlier: Located) -> Located:
        memory, path, params = self._memory, earlier.path, earlier.params
        if file is None or memory.away(path):
            self._partial.add(path)
            if not memory.knows("model", path):
                memory.lost.add(path)
            return earlier._replace(exists=bool(file or isinstance(self.read(path), ModelInfo)))
        if params and memory.away(params) and memory.knows("weights", params):
            self._partial.add(path)
        bare = file.format == earlier.format and file.params and memory.away(file.params)
        return earlier if bare else file

    def _read(self, path: str) -> ModelInfo | ModelError:
        recalled: ModelInfo | bool | None = self._memory.instead("model", path, ModelInfo | bool)
        if isinstance(recalled, ModelInfo):
            return recalled
        found = self._disk.read(path)
        if not self._memory.away(path):
            self._memory.keep("model", path, isinstance(found, ModelInfo) and found)
        return found

    def stands_in(self, model: str, name: str) -> bool:
        """For a file beside a model. One that is gone from beside a whole model was deleted."""
        # Without the models, any one of them would seem to have its folder to itself.
        presence = self._memory.presence(_next_to(model, name)) if name else "absent"
        return presence == "pointer" or (presence == "absent" and model in self._partial)

    def _sidecar(self, model: str) -> Sidecar | ModelError | None:
        memory = self._memory
        earlier = memory.peek("sidecar", model, _Beside | bool)
        if earlier is None and model in self._partial:
            memory.lost.add(model)
        elif earlier and self.stands_in(model, earlier.name):
            memory.recall("sidecar", model, _Beside)
            # A later confc may take more from a side file.
            values = {key: value for key, value in earlier.values if self._key(key).schema}
            file = self.folder / _next_to(model, earlier.name)
            return Sidecar(file, values, {}, resized=earlier.resized) if earlier.name else None
        found = self._disk.sidecar(model)
        beside: _Beside | bool = False  # recorded too, so that a line that is lost shows
        if isinstance(found, Sidecar):
            pairs = tuple(found.values.items())
            beside = _Beside(found.file.name, pairs, bool(found.characters), found.resized)
        elif not found and not all(memory.away(_next_to(model, name)) for name in SIDECARS):
            beside = _Beside()
        memory.keep("sidecar", model, beside)
        return found


class _RecordedContents(Contents):
    """A list of characters is long, so it is recorded only where an output asks for it."""

    def __init__(self, files: RecordedFiles, memory: Memory) -> None:
        super().__init__(files.folder, files.sidecar)
        self._files, self._memory = files, memory

    def beside(self, model: str) -> Sidecar | None:
        if not (found := super().beside(model)):
            return None
        path = _next_to(model, found.file.name)
        if not self._memory.away(path):
            self._keep(path, found.characters or None)
        elif self._memory.peek("sidecar", model, _Beside).lists_characters:
            return found._replace(characters=self._required(path).listed)
        return found

    def listed_in(self, path: str) -> Characters:
        if recalled := self._recalled(path):
            return recalled
        if self._memory.presence(path) == "pointer":
            pointer = OTHER_FILES["lfs"]
            raise ModelError(f"{show(path)} is {pointer['what']}", pointer["fix"])
        found = super().listed_in(path)
        self._keep(path, found.listed)
        return found

    def listed_inside(self, model: str) -> Characters | None:
        if not self._memory.away(model):
            found = super().listed_inside(model)
            self._keep(model, found.listed if found else ())
            return found
        if model in self._memory.recalled and (found := self._required(model)).listed:
            return found
        return None

    def listed_near(self, model: str, classes: int | None) -> Characters | None:
        name = self._memory.peek("near", model, str)
        needed = self._files.stands_in(model, name) if name else self._memory.away(model)
        if needed and self._memory.recall("near", model, str):
            return self._recalled(_next_to(model, name))
        found = super().listed_near(model, classes)
        if found and self._memory.away(_next_to(model, found.file.name)):
            found = None  # the lines of a pointer
        self._memory.keep("near", model, found and found.file.name)
        if found:
            self._keep(_next_to(model, found.file.name), found.listed)
        return found

    def copy(self, path: str) -> tuple[bytes, str]:
        if self._memory.away(path):
            # No file has the digest "?", so the writer asks for the original.
            return b"", self._memory.recall("copy", path, str) or "?"
        content, _ = super().copy(path)
        self._memory.keep("copy", path, digest(content))
        return content, ""

    def _recalled(self, path: str) -> Characters | None:
        listed = self._memory.instead("characters", path, _Listed)
        return None if listed is None else Characters(self.folder / path, tuple(listed))

    def _required(self, path: str) -> Characters:
        if not (found := self._recalled(path)):
            message = f"{show(path)} is not here, and the record does not have its characters"
            at = in_file(self.folder / path)
            raise Refusal("record", message, WITH_MODELS, at)
        return found

    def _keep(self, path: str, listed: tuple[str, ...] | None) -> None:
        single = listed and all(len(entry) == 1 for entry in listed)
        self._memory.keep("characters", path, "".join(listed or ()) if single else listed)
