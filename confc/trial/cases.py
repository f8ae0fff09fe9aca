"""The inputs that a deployment is run on, and reading them from the user's files."""

import re
import zipfile
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from confc.diagnostics import UsageError
from confc.trial.signature import inputs_of
from confc.trial.unit import Unit
from confc.words import listing, show


class Feed(NamedTuple):
    """One input of a run. scripts/arrays.py makes it from these fields, in this order."""

    name: str
    dtype: str
    shape: tuple[int, ...] = ()
    fill: str = "noise"  # or "values", "below", "positions" or "absent"
    values: tuple[float, ...] = ()
    container: str = ""  # "sequence", or "map" and the type of its keys


class Case(NamedTuple):
    """One run."""

    title: str
    file: str | None
    tensors: tuple[Feed, ...]
    guessed: bool = False  # some size is


Cases = tuple[Case, ...]


def files_for(model: str | None, path: Path, models: Collection[str]) -> dict[str, list[Path]]:
    """The files of one --inputs, by model. `load(record=DIR)` writes DIR/MODEL/N.npz."""
    record = "load(record=FOLDER) in the generated Python fills one"
    if model is None and not path.is_dir():
        help = f"write --inputs MODEL=FILE.npz, or name a folder: {record}"
        raise UsageError(f"--inputs {path} names no model, and is no folder", help)
    if model is None:
        found = {name: files for name in models if (files := _archives(path / name))}
        if not found:
            message = f"--inputs: {path} has no folder {listing(models, 'or')} with .npz files"
            raise UsageError(message, f"{record}; for one model's, write --inputs MODEL={path}")
        return found
    files = _archives(path) or _archives(path / model) if path.is_dir() else [path]
    if not files:
        raise UsageError(f"--inputs: the folder {path} has no .npz file", record)
    return {model: files}


def _archives(folder: Path) -> list[Path]:
    """With 2.npz before 10.npz."""
    files = (file for file in folder.glob("*.npz") if not file.name.startswith("."))
    return sorted(files, key=lambda file: (len(file.name), file.name))


def from_file(unit: Unit, file: Path) -> Case:
    inputs = inputs_of(unit)
    takes = {tensor.name: tensor for tensor, _ in inputs}
    containers = {tensor.name: container for tensor, container in inputs}
    needed = [name for name, tensor in takes.items() if not tensor.optional]
    example = ", ".join(f"{name}=..." for name in needed or takes or ["NAME"])
    help = f"write it with numpy.savez(FILE, {example})"
    try:
        with zipfile.ZipFile(file) as archive:
            heads = {name: archive.open(name).read(128) for name in archive.namelist()}
    except (zipfile.BadZipFile, RuntimeError, ValueError):
        raise UsageError(f"--inputs: {file} is not an .npz file", help) from None
    names = [name.removesuffix(".npy") for name in heads]
    if not (set(needed) <= set(names) <= set(takes) if takes else names):
        held = listing(map(show, names)) or "no array"
        words = (show(name) + ("" if name in needed else " (optional)") for name in takes)
        wanted = listing(words) or "its inputs"
        raise UsageError(f"--inputs: {file} holds {held}, but the model takes {wanted}", help)
    feeds = []
    for name, head in zip(names, heads.values(), strict=True):
        if re.search(rb"'descr': '\|O'", head):
            message = f"--inputs: {show(name)} in {file} is pickled, which is not safe to read"
            raise UsageError(message, "save text as numpy.array(TEXTS, dtype=str)")
        dtype = takes[name].dtype if takes else ""
        feeds.append(Feed(name, dtype, container=containers.get(name, "")))
    feeds += (Feed(name, "", fill="absent") for name in takes if name not in names)
    return Case(str(file), str(file.resolve()), tuple(feeds))
