"""Renders a program into its output folder, and reports what stands in the way."""

import os
from collections.abc import Iterator
from itertools import islice
from pathlib import PurePosixPath

from confc.diagnostics import Report, in_file
from confc.ir import Program
from confc.outputs import render
from confc.recall import Analysis, owners
from confc.recall.memory import WITH_MODELS
from confc.version import __version__
from confc.words import brief, count, listing
from confc.write import Conflict, Outcome, OutputFile, Watcher, record, write_files

_LOOK = "see what would be lost with --check --diff"
_WITH_FORCE = "pass --force where the models are, unless they are only ever on the target"
_REBUILD = "run confc build, with the same arguments but without --check"


class _Failed(Exception):
    """A template had an error, so nothing that was staged may be kept."""


def check_templates(program: Program, report: Report) -> None:
    """Only rendering shows a template's mistakes, and files that platforms can't share."""
    some = [t for t in program.targets if program.templates or len(t.platforms) > 1]
    for _ in render(program._replace(targets=tuple(some)), report):
        pass


def build(
    analysis: Analysis, report: Report, *, force: bool, check: bool, watcher: Watcher | None = None
) -> Outcome:
    """The files of targets that a partial analysis left out are left alone."""
    program, folder = analysis.program, analysis.folder
    assert program, "a spec that can't be read has nothing to build"

    def files() -> Iterator[OutputFile]:
        # In batches: taking turns with the disk file by file keeps the CPU's caches cold.
        rendered = render(program, report, folder)
        while batch := list(islice(rendered, 256)):
            yield from batch
        if report.failed:
            raise _Failed

    left = {name: owners.remains(analysis.record.specs[name], folder) for name in analysis.gone}
    try:
        outcome = write_files(
            folder,
            files(),
            owner=analysis.owner,
            formerly=[*analysis.formerly, *(name for name in left if not left[name])],
            revise=analysis.revise,
            targets=[t.code_name for t in program.targets] if analysis.partial else None,
            force=force,
            check=check,
            watcher=watcher,
        )
    except _Failed:
        return Outcome()

    for conflict in outcome.conflicts:
        message, help = _explain(conflict, analysis)
        code = "record" if conflict.reason == "away" else "would-overwrite"
        report.error(code, message, help, in_file(folder / conflict.path))
    for name, paths in ((name, paths) for name, paths in left.items() if paths):
        message = f"{_spec(name, analysis)} is gone, and left {listing(paths, most=4)} here"
        help = "delete them, unless that spec is only missing from this checkout"
        report.note("left-out", message, help, in_file(folder))
    if check:
        _report_changes(outcome, analysis, report)
    else:
        _report_written(outcome, analysis, program, report)
    return outcome


def _spec(owner: str, analysis: Analysis) -> str:
    """Another spec of the record, as a path from where the user's own start."""
    return os.path.normpath(analysis.folder / owner) if "/" in owner else owner


def _explain(conflict: Conflict, analysis: Analysis) -> tuple[str, str]:
    path, specs = conflict.path, analysis.record.specs
    start = f"the build would replace or remove {path}, but"
    if conflict.reason == "away":
        message = f"{path} is to be a copy of a model's file that is not here"
        return message, WITH_MODELS
    if conflict.reason == "merged":
        message = f"{start} it comes from a merge, and may hold an edit"
        return message, f"{_LOOK}; if all of that is confc's, pass --force"
    if conflict.reason == "edited":
        message = f"{start} it was edited after confc wrote it, or git merged two builds of it"
        return message, f"{_LOOK}; move an edit elsewhere, and then pass --force"
    if other := next((name for name in specs if path in specs[name].files), None):
        message = f"{start} it belongs to {_spec(other, analysis)}"
        help = "give each spec its own name, or its own output folder; "
        return message, help + "if this one replaces the other, delete that spec"
    if analysis.record.state == "damaged":
        message = f"{start} {record.NAME} is damaged, and does not say that confc wrote it"
        return message, f"restore the record from git; or {_LOOK}, and then pass --force"
    message = f"{start} this spec's builds did not write it"
    if analysis.entries:
        return message, "move the file away, or pass --force to give it up"
    help = f"if confc did, restore {record.NAME}; or "
    # It may hold ways round faults, which a build here could not find again.
    return message, help + (
        _WITH_FORCE if analysis.unknown else "move the file away, or pass --force"
    )


def _report_written(outcome: Outcome, analysis: Analysis, program: Program, report: Report) -> None:
    at = in_file(analysis.folder)
    removed = (PurePosixPath(path) for path in outcome.removed if path.count("/") == 1)
    stems = {path.stem for path in removed if path.suffix in (".py", ".hpp", ".h")}
    others = sorted(
        stem for stem in stems if not f"{stem.lstrip('_')}_".startswith(f"{program.name}_")
    )
    if others and not program.templates:
        message = f"removed {listing(others)}, since the spec's name is now {brief(program.name)}"
        report.note("left-out", message, "change what imports or includes them", at)
    if outcome.written and analysis.other_writers:
        message = f"confc {__version__} changed {count(len(outcome.written), 'file')} "
        message += f"in a folder that {analysis.other_writers} wrote"
        report.note("record", message, "pin one version of confc for all who build here", at)


def _report_changes(outcome: Outcome, analysis: Analysis, report: Report) -> None:
    why, help = "", _REBUILD
    if writer := analysis.other_writers or ("an earlier release" if analysis.factless else ""):
        why = f"; {writer} built this folder, and this is confc {__version__}"
        help = f"if the version is the cause, use the same one; to move to this one, {_REBUILD}"
    states = {"out of date": outcome.written, "no longer generated": outcome.removed}
    for state, paths in states.items():
        for path in paths:
            at = in_file(analysis.folder / path)
            report.error("out-of-date", f"{path} is {state}{why}", help, at)
    if report.failed:
        return
    at = in_file(analysis.folder / record.NAME)
    if analysis.record.state != "sound":
        message = f"{record.NAME} is damaged, or holds the conflicts of a merge"
        report.error("out-of-date", message, _REBUILD, at)
    elif not writer and (paths := tuple(analysis.memory.outdated())):
        # A checkout without the models would go on checking the spec against the old ones.
        message = f"{record.NAME} describes an earlier {listing(map(brief, paths), most=4)}"
        report.error("out-of-date", message, _REBUILD, at)
    elif outcome.misrecorded:
        message = f"{record.NAME} is behind {listing(outcome.misrecorded, most=4)}, as after a "
        message += "merge, so a later build would take that for an edit"
        report.note("record", message, _REBUILD, at)
