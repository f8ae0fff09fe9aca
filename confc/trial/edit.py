"""`tune --write`: adds the winning cells to the spec, and changes no other deployment."""

import errno
import os
import shutil
import stat
import tempfile
from collections.abc import Collection, Mapping, Sequence
from functools import partial
from pathlib import Path

from confc.diagnostics import Diagnostic, KeyPath, Report, in_file
from confc.ir import Target
from confc.lower import lower
from confc.pipeline import joined_schema
from confc.spec.layers import read_spec
from confc.text import decode
from confc.trial.machine import Host
from confc.trial.space import Changes, unset_values
from confc.trial.toml_text import assign, comment, insert
from confc.trial.unit import Unit, assignments, compile_units, key_path, table_of, vary
from confc.words import show_key

# The settings to add to each cell, with the unit that they give and the machine that measured it.
Winners = Sequence[tuple[Changes, Unit, Host]]


class _Clash(ValueError):
    """The winners are right for their own deployments, and would harm another."""


def write_winners(
    spec: Path,
    original: bytes,
    overrides: Sequence[str],
    winners: Winners,
    report: Report,
    moved: bytes | None = None,
) -> bool:
    """`original` is what the spec held when the search began. Says whether it was changed.

    `moved` is the same with targets on other runtimes.
    """
    try:
        content = _edited(spec, moved or original, overrides, winners)
        if spec.read_bytes() != original:
            raise ValueError("it changed during the search")
        replace(spec, content)
        return True
    except OSError as error:
        why = f"it can't be written ({error.strerror})"
        help = "add the settings that are printed here yourself, or make it and its folder writable"
    except _Clash as error:
        why = str(error)
        help = "have that target extend a base with only = [] instead, and then add the settings"
    except ValueError as error:
        why, help = str(error), "add the settings that are printed here yourself, and run verify"
    report.error("not-tuned", f"the spec is left as it is: {why}", help, in_file(spec))
    return False


def name_machine(content: bytes, path: KeyPath, host: Host) -> bytes:
    """What is fastest on one machine may not be on the next, so the spec says which it was."""
    return comment(content, path, "Tuned on ", str(host))


def _edited(spec: Path, content: bytes, overrides: Sequence[str], winners: Winners) -> bytes:
    """With the winners in it, and no other deployment changed."""
    cells = []
    for changes, unit, host in winners:
        name = unit.target.name
        cells.append(({k: v for k, v in changes.items() if k != "workers"}, unit, host))
        if "workers" in changes:
            content = set_for_target(spec, content, overrides, name, "workers", changes["workers"])
            content = name_machine(content, ("targets", name, "workers"), host)
    wanted = units_by_label(spec, content, overrides)
    for changes, unit, host in cells:
        wanted[unit.deployment.label], cell = unit, (unit.target.name, unit.deployment.name)
        content = add_to_cell(content, *cell, changes)
        for key in list(changes)[:1]:
            content = name_machine(content, (*table_of(key, *cell), *key_path(key)), host)
    keys = dict.fromkeys(key for changes, _, _ in cells for key in changes)

    # A target inherits the cells of the one that it extends, so it must pin its old values.
    content = _with_heirs_compiling(spec, content, overrides, wanted, keys)
    while changed := [
        (wanted[label], unit)
        for label, unit in units_by_label(spec, content, overrides).items()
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
            raise _Clash(f"the new cells would change {before.label} too")
        content = add_to_cell(content, before.target, before.name, pins)
    if overrides:  # --set does not last, and the cells must compile without it
        try:
            units_by_label(spec, content, ())
        except ValueError as error:
            raise ValueError(f"without --set, {error}") from None
    return content


def _with_heirs_compiling(
    spec: Path,
    content: bytes,
    overrides: Sequence[str],
    wanted: Mapping[str, Unit],
    keys: Collection[str],
) -> bytes:
    """Each winner has compiled in its own target, so an error is of one that extends it."""
    compiled = partial(compile_units, spec, overrides=overrides)
    while isinstance(error := compiled(text=decode(content)), Diagnostic):
        unchanged, targets = content, targets_of(spec, content, overrides)
        for old in (wanted[label] for label in error.deployments if label in wanted):
            model, target = old.deployment.name, old.target.name
            now = next(one.settings for one in targets[target].deployments if one.name == model)
            values = {key: old.value(key) for key in keys if key in now}
            pins = {k: v for k, v in values.items() if v not in (None, now[k].value)}
            content = add_to_cell(content, target, model, pins)
        if content == unchanged:
            raise _Clash(_not_compiling(error))
    return content


def _not_compiling(error: Diagnostic) -> str:
    where = f" in {error.deployments[0]}" if error.deployments else ""
    return f"it would not compile{where}: {error.message}"


def units_by_label(spec: Path, content: bytes, overrides: Sequence[str]) -> dict[str, Unit]:
    found = compile_units(spec, text=decode(content), overrides=overrides)
    if isinstance(found, Diagnostic):
        raise ValueError(_not_compiling(found))
    return {unit.deployment.label: unit for unit in found}


def targets_of(spec: Path, content: bytes, overrides: Sequence[str]) -> dict[str, Target]:
    """As the spec's layers give them, even if it does not compile."""
    read = read_spec(spec, decode(content), overrides, joined_schema(), Report())
    if read is None:
        raise ValueError("it can no longer be read")
    return {target.name: target for target in lower(read, Report()).targets}


def set_for_target(
    spec: Path, content: bytes, overrides: Sequence[str], name: str, key: str, value: object
) -> bytes:
    """Those that extend the target keep the value that they have."""

    def values() -> dict[str, object]:
        targets = targets_of(spec, content, overrides).items()
        return {name: joined_schema().value_of(target.settings, key) for name, target in targets}

    wanted = {**values(), name: value}
    for target in sorted(wanted, key=lambda target: target != name):
        if values()[target] != wanted[target]:
            content = assign(content, ("targets", target), (key,), wanted[target])
    if values() != wanted:
        raise ValueError(f"--set names the {key}")
    return content


def cell_text(target: str, model: str, settings: Mapping[str, object]) -> str:
    header = f"[{show_key(('targets', target, 'models', model))}]"
    return "\n".join([header, *assignments(settings)]) + "\n"


def add_to_cell(content: bytes, target: str, model: str, settings: Mapping[str, object]) -> bytes:
    """The spec's bytes with these new settings, in its own encoding and line ends."""
    for key, value in settings.items():
        content = insert(content, ("targets", target, "models", model), key_path(key), value)
    return content


def replace(spec: Path, content: bytes) -> None:
    """All at once, keeping the file's mode, its owner and any link to it."""
    real = Path(os.path.realpath(spec))
    old = real.stat()
    # Root may write any file, and anyone may rename over one. Neither is what its mode asks for.
    if not (old.st_mode & stat.S_IWUSR and os.access(real, os.W_OK)):
        raise PermissionError(errno.EACCES, "Read-only file", str(spec))
    descriptor, new = tempfile.mkstemp(prefix=f".{real.name}.", dir=real.parent)
    try:
        with open(descriptor, "wb") as file:
            file.write(content)
        if old.st_nlink == 1 and _give(new, old):
            shutil.copymode(real, new)
            os.replace(new, real)
        else:  # a new file can't be the same to everyone; the draft has shown that there is room
            Path(new).unlink()
            real.write_bytes(content)
    finally:
        Path(new).unlink(missing_ok=True)


def _give(path: str, like: os.stat_result) -> bool:
    """Whether the file now has the same owner and group."""
    now = os.stat(path)
    try:
        if (now.st_uid, now.st_gid) != (like.st_uid, like.st_gid):
            os.chown(path, like.st_uid, like.st_gid)
    except OSError:
        return False
    return True
