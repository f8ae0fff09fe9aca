"""`tune --write`: puts the winners into the spec, and changes no other deployment."""

from collections.abc import Sequence
from pathlib import Path

from confc.diagnostics import Report, in_file
from confc.pipeline import analyse
from confc.text import decode
from confc.trial import edit
from confc.trial.tune import Tuning
from confc.trial.unit import Unit, units


class _Unfit(Exception):
    pass


def adopt(
    spec: Path, original: bytes, overrides: Sequence[str], tunings: Sequence[Tuning], report: Report
) -> bool:
    """`original` is what the spec held when the search began. Says whether it was changed."""
    winners = [tuning for tuning in tunings if tuning.changes]
    if not winners:
        return False
    try:
        content = _edited(spec, original, overrides, winners)
        if spec.read_bytes() != original:
            raise _Unfit("it changed during the search")
    except (_Unfit, ValueError) as error:
        message = f"the spec is left as it is: {error}"
        report.error("not-tuned", message, "add the cells by hand", in_file(spec))
        return False
    edit.replace(spec, content)
    return True


def _edited(
    spec: Path, content: bytes, overrides: Sequence[str], winners: Sequence[Tuning]
) -> bytes:
    wanted = _units(spec, content, overrides)
    for tuning in winners:
        assert tuning.tuned
        one = tuning.unit.deployment
        wanted[one.label] = tuning.tuned
        content = edit.add_to_cell(content, one.target, one.name, tuning.changes)
    keys = dict.fromkeys(key for tuning in winners for key in tuning.changes)

    # A target inherits the cells of the one that it extends, so its own have to hold it in place.
    while strayed := [
        (wanted[label], unit)
        for label, unit in _units(spec, content, overrides).items()
        if _own(unit) != _own(wanted[label])
    ]:
        before, after = (unit.deployment for unit in strayed[0])
        pins = {
            key: before.get(key)
            for key in keys
            if after.written(key) and before.get(key) not in (None, after.get(key))
        }
        if "format" in keys and before["dialect"] != after["dialect"]:
            pins["format"] = before["dialect"]
        if not pins:
            raise _Unfit(f"the new cells would change {before.label} too")
        content = edit.add_to_cell(content, before.target, before.name, pins)
    if overrides:
        _units(spec, content, ())  # --set does not last, and the cells must compile without it
    return content


def _own(unit: Unit) -> object:
    """A unit's behaviour, apart from the variables that its neighbours bring."""
    return unit.behaviour._replace(env="")


def _units(spec: Path, content: bytes, overrides: Sequence[str]) -> dict[str, Unit]:
    report = Report()
    program = analyse(spec, report, text=decode(content), overrides=overrides)
    if program is None or report.failed:
        error = next(found for found in report.diagnostics() if found.severity == "error")
        where = f" in {error.deployments[0]}" if error.deployments else ""
        raise _Unfit(f"it would not compile{where}: {error.message}")
    return {unit.deployment.label: unit for unit in units(program)}
