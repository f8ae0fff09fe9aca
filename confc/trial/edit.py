"""`tune --write`: adds the winning cells to the spec, and changes no other deployment."""

import os
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from confc.diagnostics import Diagnostic, Report, in_file
from confc.ir import Target
from confc.lower import lower
from confc.pipeline import joined_schema
from confc.spec.layers import read_spec
from confc.text import decode
from confc.trial.space import Changes, unset_values
from confc.trial.toml_text import assign, insert
from confc.trial.unit import Unit, assignments, compile_units, key_path, vary
from confc.words import show_key

# The settings to add to each cell, with the unit that they give.
Winners = Sequence[tuple[Changes, Unit]]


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
    except ValueError as error:
        message = f"the spec is left as it is: {error}"
        report.error("not-tuned", message, "add the cells by hand", in_file(spec))
        return False
    replace(spec, content)
    return True


def _edited(spec: Path, content: bytes, overrides: Sequence[str], winners: Winners) -> bytes:
    """With the winners in it, and no other deployment changed."""
    wanted = units_by_label(spec, content, overrides)
    for changes, unit in winners:
        wanted[unit.deployment.label] = unit
        content = add_to_cell(content, unit.target.name, unit.deployment.name, changes)
    keys = dict.fromkeys(key for changes, _ in winners for key in changes)

    # A target inherits the cells of the one that it extends, so it must pin its old values.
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
            raise ValueError(f"the new cells would change {before.label} too")
        content = add_to_cell(content, before.target, before.name, pins)
    if overrides:
        units_by_label(
            spec, content, ()
        )  # --set does not last, and the cells must compile without it
    return content


def units_by_label(spec: Path, content: bytes, overrides: Sequence[str]) -> dict[str, Unit]:
    found = compile_units(spec, text=decode(content), overrides=overrides)
    if isinstance(found, Diagnostic):
        where = f" in {found.deployments[0]}" if found.deployments else ""
        raise ValueError(f"it would not compile{where}: {found.message}")
    return {unit.deployment.label: unit for unit in found}


def targets_of(spec: Path, content: bytes, overrides: Sequence[str]) -> dict[str, Target]:
    """As the spec's layers give them, even if it does not compile."""
    read = read_spec(spec, decode(content), overrides, joined_schema(), Report())
    assert read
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
