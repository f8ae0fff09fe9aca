"""Drafts a first spec for some models. The compiler itself judges each choice of a target."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from confc.diagnostics import Diagnostic, Report, in_file
from confc.init.choices import Choice, choices_for, runtimes_to_try
from confc.init.text import Entry, entry_for, spec_text
from confc.models import ModelError
from confc.pipeline import analyse


class Draft(NamedTuple):
    text: str
    targets: list[Choice]


def first_spec(
    paths: Sequence[str], spec: Path, runtime: str | None, report: Report
) -> Draft | None:
    """A spec that builds once it is saved as `spec`; None after an error."""
    runtimes = runtimes_to_try(runtime)
    entries: list[Entry] = []
    fits: dict[Choice, list[Entry]] = {}
    for path in dict.fromkeys(paths):
        try:
            entry = entry_for(path, spec.parent, [entry.name for entry in entries])
        except ModelError as error:
            report.error("bad-model", error.message, error.help, in_file(path))
            continue
        entries.append(entry)
        if entry.needs_shapes:
            message = "the model does not record its inputs, so the spec holds a guess"
            report.warning("missing-range", message, "put in the real shapes", in_file(path))
        verdicts = {
            choice: _errors(entry, choice, spec) for choice in choices_for(entry.infos, runtimes)
        }
        for choice in (choice for choice, errors in verdicts.items() if not errors):
            fits.setdefault(choice, []).append(entry)
        if all(verdicts.values()):
            for one in next(iter(verdicts.values())):
                report.error(one.code, one.message, one.help, in_file(path))
    if report.failed:
        return None

    # Installed runtimes first, and then as few targets as will do.
    targets: dict[Choice, list[Entry]] = {}
    ranked = sorted(fits, key=lambda choice: runtimes.index(choice.runtime))
    left = entries
    while left:
        takes = {choice: [entry for entry in fits[choice] if entry in left] for choice in ranked}
        best = max(filter(takes.get, ranked), key=lambda c: (c.runtime.installed, len(takes[c])))
        targets[best] = takes[best]
        left = [entry for entry in left if entry not in takes[best]]
    return Draft(spec_text(entries, targets), list(targets))


def _errors(entry: Entry, choice: Choice, spec: Path) -> list[Diagnostic]:
    """Checks one model on one target, from where the spec will be, so that its path holds."""
    report = Report()
    analyse(spec, report, text=spec_text([entry], {choice: [entry]}))
    return [one for one in report.diagnostics() if one.severity == "error"]
