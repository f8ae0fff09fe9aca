"""`tune --write`: puts the winners into the spec, and changes no other deployment."""

from collections.abc import Sequence
from pathlib import Path

from confc.diagnostics import Diagnostic, Report, in_file
from confc.text import decode
from confc.trial import edit
from confc.trial.space import Changes
from confc.trial.unit import Unit, compile_units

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
    edit.replace(spec, content)
    return True


def _edited(spec: Path, content: bytes, overrides: Sequence[str], winners: Winners) -> bytes:
    wanted = _units(spec, content, overrides)
    for changes, unit in winners:
        wanted[unit.deployment.label] = unit
        content = edit.add_to_cell(content, unit.target.name, unit.deployment.name, changes)
    keys = dict.fromkeys(key for changes, _ in winners for key in changes)

    # A target inherits the cells of the one that it extends, so it must pin its old values.
    while changed := [
        (wanted[label], unit)
        for label, unit in _units(spec, content, overrides).items()
        # Without the variables, which its neighbours bring.
        if unit.behaviour._replace(env="") != wanted[label].behaviour._replace(env="")
    ]:
        before, after = (unit.deployment for unit in changed[0])
        pins = {
            key: before.get(key)
            for key in keys
            if after.written(key) and before.get(key) not in (None, after.get(key))
        }
        if "format" in keys and before.model.dialect != after.model.dialect:
            pins["format"] = before.model.dialect
        if not pins:
            raise ValueError(f"the new cells would change {before.label} too")
        content = edit.add_to_cell(content, before.target, before.name, pins)
    if overrides:
        _units(spec, content, ())  # --set does not last, and the cells must compile without it
    return content


def _units(spec: Path, content: bytes, overrides: Sequence[str]) -> dict[str, Unit]:
    found = compile_units(spec, text=decode(content), overrides=overrides)
    if isinstance(found, Diagnostic):
        where = f" in {found.deployments[0]}" if found.deployments else ""
        raise ValueError(f"it would not compile{where}: {found.message}")
    return {unit.deployment.label: unit for unit in found}
