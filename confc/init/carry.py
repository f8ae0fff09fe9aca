"""Fits what a pipeline's file says into the draft, and names whatever is left behind."""

from collections.abc import Callable, Sequence
from pathlib import Path

from confc.diagnostics import Diagnostic, Report, in_file
from confc.init.carried import Source
from confc.init.text import DraftModel
from confc.words import listing

# The others are tried after these, which decide where they apply.
_DECIDING = ("device", "engine", "precision")


def fitted(
    model: DraftModel, source: Source, errors: Callable[[DraftModel], Sequence[Diagnostic]]
) -> DraftModel:
    """The model with as many of its settings as compile."""
    wanted, model = model.settings, model._replace(settings={})
    inputs = {key: setting for key, setting in wanted.items() if key.startswith("inputs.")}
    for key in sorted(wanted, key=lambda key: (*_DECIDING, key).index(key)):
        tried = model._replace(settings={**model.settings, key: wanted[key]})
        # An engine may need the ranges.
        ranged = tried._replace(settings={**tried.settings, **inputs})
        if (found := errors(tried)) and inputs and not errors(ranged):
            tried, found = ranged, []
        if not found:
            model = tried
        elif found[0].code == "no-effect" and wanted[key].value is False:
            if wanted[key].source not in (kept.source for kept in model.settings.values()):
                source.idle.append(wanted[key].source)
        else:
            source.dropped[wanted[key].source] = found[0].message
    return model


def report_left(source: Source, file: Path, report: Report) -> None:
    at = in_file(file)
    for name, why in source.dropped.items():
        help = "if you need it, write it into the spec; a part without a model is off"
        report.warning("not-carried", f"{name} is dropped: {why}", help, at)
    if names := list(dict.fromkeys(source.idle)):
        message = f"dropped, as they would have no effect: {listing(names, most=len(names))}"
        report.note("not-carried", message, "nothing is lost", at)
    if names := list(dict.fromkeys(source.own)):
        message = f"left to the pipeline: {listing(names, most=len(names))}"
        report.note("not-carried", message, "keep passing the file to it, and they apply", at)
