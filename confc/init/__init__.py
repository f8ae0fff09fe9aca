"""Drafts a first spec for some models. Each choice of a target is checked by compiling it."""

import os
from collections.abc import Sequence
from pathlib import Path

from confc.diagnostics import Diagnostic, Report, UsageError, in_file
from confc.init.choices import Choice, choices_for, runtimes_to_try
from confc.init.text import DraftModel, draft_model, spec_text
from confc.models import ModelError
from confc.pipeline import analyse


def write_first_spec(
    paths: Sequence[str], spec: Path, runtime: str | None, report: Report
) -> list[str]:
    """Write a spec that builds, and give its targets' runtimes. After an error, write nothing."""
    if os.path.lexists(spec):
        raise UsageError(f"{spec} already exists", "name another file with -o, or move it away")
    runtimes = runtimes_to_try(runtime)
    models: list[DraftModel] = []
    fits: dict[Choice, list[DraftModel]] = {}
    for path in dict.fromkeys(paths):
        try:
            model = draft_model(path, spec.parent, [model.name for model in models])
        except ModelError as error:
            report.error("bad-model", error.message, error.help, in_file(path))
            continue
        models.append(model)
        if model.needs_shapes:
            message = "the model does not record its inputs, so the spec holds a guess"
            report.warning("missing-range", message, "put in the real shapes", in_file(path))
        errors = {c: _errors(model, c, spec) for c in choices_for(model.infos, runtimes)}
        for choice in (choice for choice in errors if not errors[choice]):
            fits.setdefault(choice, []).append(model)
        if all(errors.values()):
            for found in next(iter(errors.values())):
                report.error(found.code, found.message, found.help, in_file(path))
    if report.failed:
        return []

    # Installed runtimes first, and then as few targets as will do.
    targets: dict[Choice, list[DraftModel]] = {}
    ranked = sorted(fits, key=lambda choice: runtimes.index(choice.runtime))
    left = models
    while left:
        takes = {choice: [model for model in fits[choice] if model in left] for choice in ranked}
        best = max(filter(takes.get, ranked), key=lambda c: (c.runtime.installed, len(takes[c])))
        targets[best] = takes[best]
        left = [model for model in left if model not in takes[best]]
    content, file = spec_text(models, targets).encode(), spec.open("xb")
    try:
        with file:
            file.write(content)
    except OSError:
        spec.unlink()  # half a spec would stand in the way of the next try
        raise
    return [choice.label for choice in targets]


def _errors(model: DraftModel, choice: Choice, spec: Path) -> list[Diagnostic]:
    """Checks one model on one target, from where the spec will be, so that its path holds."""
    report = Report()
    analyse(spec, report, text=spec_text([model], {choice: [model]}))
    return [found for found in report.diagnostics() if found.severity == "error"]
