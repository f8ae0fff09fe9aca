"""Drafts a first spec for some models. Each choice of a target is checked by compiling it."""

import os
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from confc.diagnostics import Diagnostic, Origin, Report, UsageError, in_file
from confc.init.carried import Part
from confc.init.carry import fitted, report_left
from confc.init.choices import Choice, RuntimeVersion, choices_for, runtimes_to_try
from confc.init.sources import read_source
from confc.init.text import DraftModel, draft_model, path_in_spec, spec_text
from confc.models import ModelError
from confc.outputs import OUTPUTS
from confc.pipeline import analyse
from confc.runtimes.versions import runtime_name
from confc.words import brief, suggest


class Written(NamedTuple):
    runtimes: list[str]  # of its targets
    emit: Sequence[str]


def write_first_spec(
    paths: Sequence[str],
    spec: Path,
    asked: Sequence[str],
    report: Report,
    emit: Sequence[str] = (),
    file: Path | None = None,
) -> Written:
    """Write a spec that builds. After an error, write nothing.

    Each runtime that is `asked` for gets a target. `file` is a pipeline's own.
    """
    if os.path.lexists(spec):
        raise UsageError(f"{spec} already exists", "name another file with -o, or move it away")
    if not paths and not file:
        raise UsageError("init needs a model", "name one, or a pipeline's file with --from")
    emit, source = _words(emit), None
    drafts = _drafts([Part("", "", path) for path in dict.fromkeys(paths)], spec, report)
    if file and not report.failed:
        source = read_source(file, drafts)
        named = {part.path for part in source.parts}
        others = [Part("", "", path) for path, _ in drafts if path not in named]
        drafts = _drafts([*source.parts, *others], spec, report)
        names = [runtime_name(runtime.partition("@")[0]) for runtime in asked]
        if asked and source.runtime not in (None, *names):
            source.dropped[f"engine {source.runtime}"] = "--runtime names another"
        emit, asked = _words([source.emit, *emit]), asked or [*filter(None, [source.runtime])]
        if not drafts and not report.failed:
            help = "name the models' folders too: confc init MODEL... --from FILE"
            report.error("missing-key", "the file leads to no model here", help, in_file(file))
    drafts = _joined(drafts)
    models = [model for _, model in drafts]
    for path, model in drafts:
        if model.needs_shapes:
            message = "the model does not record its inputs, so the spec holds a guess"
            report.warning("missing-range", message, "put in the real shapes", in_file(path))
    wishes = [runtimes_to_try(runtime) for runtime in dict.fromkeys(asked)] or [
        runtimes_to_try(None)
    ]
    targets = _targets(drafts, wishes, partial(_errors, spec=spec, emit=emit), report)
    if report.failed:
        return Written([], emit)
    if source and file:
        for choice, deployed in targets.items():
            check = partial(_errors, choice=choice, spec=spec, emit=emit)
            targets[choice] = [fitted(model, source, check) for model in deployed]
        report_left(source, file, report)
    text = spec_text(models, targets, emit)
    # Only the whole spec shows whether a pipeline has all its parts.
    for found in _compile(text, spec) if emit else ():
        report.error(found.code, found.message, found.help, Origin())
    if not report.failed:
        _write(spec, text)
    return Written([choice.label for choice in targets], emit)


def _targets(
    drafts: Sequence[tuple[str, DraftModel]],
    wishes: Sequence[Sequence[RuntimeVersion]],
    errors: Callable[[DraftModel, Choice], list[Diagnostic]],
    report: Report,
) -> dict[Choice, list[DraftModel]]:
    """Every model gets a target, and so does every wish: some runtimes, of which any will do."""
    targets: dict[Choice, list[DraftModel]] = {}
    refusals: dict[tuple[int, str], list[Diagnostic]] = {}
    for number, runtimes in enumerate(wishes):
        fits: dict[Choice, list[DraftModel]] = {}
        for path, model in drafts:
            bare = model._replace(settings={})
            found = {choice: errors(bare, choice) for choice in choices_for(model.infos, runtimes)}
            for choice in (choice for choice in found if not found[choice]):
                fits.setdefault(choice, []).append(model)
            if all(found.values()):
                refusals[number, path] = next(iter(found.values()))
        left = [model for path, model in drafts if (number, path) not in refusals]
        # Installed runtimes first, and then as few targets as will do.
        ranked = sorted(fits, key=lambda choice: runtimes.index(choice.runtime))
        while left:
            takes = {
                choice: [model for model in fits[choice] if model in left] for choice in ranked
            }
            best = max(
                filter(takes.get, ranked), key=lambda c: (c.runtime.installed, len(takes[c]))
            )
            if all(best[1:] != other[1:] or best.label != other.label for other in targets):
                targets[best] = takes[best]
            left = [model for model in left if model not in takes[best]]
    for (number, path), diagnostics in refusals.items():
        homeless = all((other, path) in refusals for other in range(len(wishes)))
        idle = all((number, other) in refusals for other, _ in drafts)
        for refusal in diagnostics if homeless or idle else ():
            report.error(refusal.code, refusal.message, refusal.help, in_file(path))
    return targets


def _joined(drafts: Sequence[tuple[str, DraftModel]]) -> list[tuple[str, DraftModel]]:
    """With the formats of one model as one draft."""
    found: list[tuple[str, DraftModel]] = []
    for path, model in drafts:
        for index, (first, earlier) in enumerate(found):
            if both := earlier.joined(model):
                found[index] = first, both
                break
        else:
            found.append((path, model))
    return found


def _words(asked: Sequence[str]) -> list[str]:
    known = {name: word for word, (_, others) in OUTPUTS.items() for name in (word, *others)}
    names = [name.strip().lower() for text in asked for name in text.split(",")]
    for name in names:
        if name not in known:
            raise UsageError(f"--emit: there is no output {brief(name)}", suggest(name, OUTPUTS))
    return list(dict.fromkeys(known[name] for name in names))


def _drafts(parts: Sequence[Part], spec: Path, report: Report) -> list[tuple[str, DraftModel]]:
    """Each model with its path as it was given."""
    drafts: list[tuple[str, DraftModel]] = []
    for part in parts:
        try:
            model = draft_model(part.path, spec.parent, [m.name for _, m in drafts], part.name)
            keys = {"role": part.role} if part.role else {}
            if part.characters:
                keys["characters"] = path_in_spec(spec.parent, part.characters)
        except ModelError as error:
            report.error("bad-model", error.message, error.help, in_file(part.path))
        else:
            drafts.append((part.path, model._replace(keys=keys, settings=part.settings)))
    return drafts


def _write(spec: Path, text: str) -> None:
    content, file = text.encode(), spec.open("xb")
    try:
        with file:
            file.write(content)
    except OSError:
        spec.unlink()  # half a spec would stand in the way of the next try
        raise


def _errors(model: DraftModel, choice: Choice, spec: Path, emit: Sequence[str]) -> list[Diagnostic]:
    """Checks one model on one target, from where the spec will be, so that its path holds."""
    # Its copy, which is not checked, stands for the parts of a pipeline that are yet to come.
    models = [model, model._replace(name=f"{model.name}_other")] if emit else [model]
    text = spec_text(models, {choice: models}, emit)
    return _compile(text, spec, [model.name])


def _compile(text: str, spec: Path, models: Sequence[str] = ()) -> list[Diagnostic]:
    report = Report()
    analyse(spec, report, text=text, models=models)
    return [found for found in report.diagnostics() if found.severity == "error"]
