"""`tune --write`: adds the winners to the spec by insertion alone, so the user's text stays."""

import contextlib
import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import tomli

from confc.diagnostics import Diagnostic, KeyPath, Report, in_file
from confc.spec.locate import Extent, locate
from confc.text import decode, encode_like
from confc.trial.space import Changes, unset_values
from confc.trial.unit import Unit, assignments, compile_units, key_path, vary
from confc.words import show, show_key

# The settings to add to each cell, with the unit that they give.
Winners = Sequence[tuple[Changes, Unit]]


def write_winners(
    spec: Path, original: bytes, overrides: Sequence[str], winners: Winners, report: Report
) -> bool:
    """`original` is what the spec held when the search began. Says whether it was changed."""
    try:
        content = _edited(spec, original, overrides, winners)
        if spec.read_bytes() != original:
            raise ValueError("it changed during the search")
    except ValueError as error:
        message = f"the spec is left as it is: {error}"
        report.error("not-tuned", message, "add the cells by hand", in_file(spec))
        return False
    replace(spec, content)
    return True


def _edited(spec: Path, content: bytes, overrides: Sequence[str], winners: Winners) -> bytes:
    """With the winners in it, and no other deployment changed."""
    wanted = _units(spec, content, overrides)
    for changes, unit in winners:
        wanted[unit.deployment.label] = unit
        content = add_to_cell(content, unit.target.name, unit.deployment.name, changes)
    keys = dict.fromkeys(key for changes, _ in winners for key in changes)

    # A target inherits the cells of the one that it extends, so it must pin its old values.
    while changed := [
        (wanted[label], unit)
        for label, unit in _units(spec, content, overrides).items()
        # Without the variables, which its neighbours bring.
        if unit.behaviour[:-1] != wanted[label].behaviour[:-1]
    ]:
        before, after = (unit.deployment for unit in changed[0])
        pins = {
            key: before.get(key)
            for key in keys
            if after.written(key) and before.get(key) not in (None, after.get(key))
        }
        if "format" in keys and before.model.dialect != after.model.dialect:
            pins["format"] = before.model.dialect
        unset = unset_values(changed[0][0])
        # An entry of an open table can't be taken back, so it gets what its absence meant.
        implied = {k: v for k, v in unset.items() if after.written(k) and not before.written(k)}
        if implied and isinstance(same := vary(changed[0][0], overrides, implied), Unit):
            wanted[before.label], pins = same, pins | implied
        if not pins:
            raise ValueError(f"the new cells would change {before.label} too")
        content = add_to_cell(content, before.target, before.name, pins)
    if overrides:
        _units(spec, content, ())  # --set does not last, and the cells must compile without it
    return content


def _units(spec: Path, content: bytes, overrides: Sequence[str]) -> dict[str, Unit]:
    found = compile_units(spec, text=decode(content), overrides=overrides)
    if isinstance(found, Diagnostic):
        where = f" in {found.deployments[0]}" if found.deployments else ""
        raise ValueError(f"it would not compile{where}: {found.message}")
    return {unit.deployment.label: unit for unit in found}


def cell_text(target: str, model: str, settings: Mapping[str, object]) -> str:
    header = f"[{show_key(('targets', target, 'models', model))}]"
    return "\n".join([header, *assignments(settings)]) + "\n"


def add_to_cell(content: bytes, target: str, model: str, settings: Mapping[str, object]) -> bytes:
    """The spec's bytes with these new settings, in its own encoding and line ends."""
    text = decode(content)
    newline = "\r\n" if "\r\n" in text else "\n"
    cell = ("targets", target, "models", model)
    for key, value in settings.items():
        plain = text.replace("\r\n", "\n")
        at, addition = _insertion(plain, cell, (*cell, *key_path(key)), value)
        # Back from an offset in the plain text to one in the text as it is.
        for match in re.finditer("\r\n", text):
            at += match.start() < at
        text = text[:at] + addition.replace("\n", newline) + text[at:]
    return encode_like(text, content)


def _insertion(
    text: str, cell: tuple[str, ...], path: tuple[str, ...], value: object
) -> tuple[int, str]:
    """TOML's rules on reopening tables are intricate, so each place is tried with the parser."""
    wanted = tomli.loads(text)
    table: dict[str, Any] = wanted
    for part in path[:-1]:
        table = table.setdefault(part, {})
    if path[-1] in table:
        raise ValueError(f"{show_key(path)} is set already")
    table[path[-1]] = value
    for at, addition in _places(text, cell, path, show(value)):
        with contextlib.suppress(tomli.TOMLDecodeError):
            if tomli.loads(text[:at] + addition + text[at:]) == wanted:
                return at, addition
    raise ValueError(f"there is no place for {show_key(path)}")


def _places(
    text: str, cell: tuple[str, ...], path: tuple[str, ...], value: str
) -> Iterator[tuple[int, str]]:
    extents = locate(text)

    def pair(depth: int) -> str:
        return f"{show_key(path[depth:])} = {value}"

    for depth in range(len(path) - 1, 0, -1):
        span = extents[path[:depth]].value if path[:depth] in extents else None
        if span:  # an inline table, which nothing outside can add to
            inner = _end_of_values(extents, path[:depth])
            yield (inner, f", {pair(depth)}") if inner else (span[0] + 1, f" {pair(depth)} ")
            return

    def after(table: KeyPath, depths: range) -> Iterator[tuple[int, str]]:
        ends = {e.value[1] for key, e in extents.items() if e.value and key[: len(table)] == table}
        if table in extents:
            ends.add(extents[table].key[1])
        for line_end in sorted({_line_end(text, end) for end in ends}, reverse=True):
            for depth in depths:
                yield line_end, f"\n{pair(depth)}"

    yield from after(cell, range(len(path) - 1, -1, -1))
    block = f"\n\n[{show_key(cell)}]\n{pair(len(cell))}"
    if end := _end_of_values(extents, cell[:2]):
        yield _line_end(text, end), block
    yield len(text.rstrip("\n")), block
    # Under a header of a table within the cell, such as [targets.T.models.M.paddle].
    for depth in range(len(cell) + 1, len(path)):
        yield from after(path[:depth], range(depth, depth + 1))


def _end_of_values(extents: Mapping[KeyPath, Extent], table: KeyPath) -> int | None:
    inside = (e for key, e in extents.items() if key[: len(table)] == table and key != table)
    return max((extent.value[1] for extent in inside if extent.value), default=None)


def _line_end(text: str, at: int) -> int:
    end = text.find("\n", at)
    return len(text) if end < 0 else end


def replace(spec: Path, content: bytes) -> None:
    """All at once, keeping the file's mode and any link to it."""
    real = Path(os.path.realpath(spec))
    descriptor, new = tempfile.mkstemp(prefix=f".{real.name}.", dir=real.parent)
    try:
        with open(descriptor, "wb") as file:
            file.write(content)
        shutil.copymode(real, new)
        os.replace(new, real)
    finally:
        Path(new).unlink(missing_ok=True)
