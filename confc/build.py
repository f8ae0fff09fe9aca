"""Renders a program into its output folder, and reports what stands in the way."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from confc.diagnostics import Report, in_file
from confc.ir import Program
from confc.outputs import render
from confc.words import listing
from confc.write import Outcome, OutputFile, write_files

_CONFLICTS = {
    "foreign": "this spec's builds did not write it",
    "edited": "it was edited after confc wrote it",
}


class _Failed(Exception):
    """A template had an error, so nothing that was staged may be kept."""


def check_templates(program: Program, report: Report) -> None:
    """The mistakes of a user's template show only when it is rendered."""
    for _ in render(program, report) if program.templates else ():
        pass


def build(
    program: Program, folder: Path, report: Report, *, partial: bool, force: bool, check: bool
) -> Outcome:
    """A `partial` program lacks some targets, whose files are then left alone."""

    def files() -> Iterator[OutputFile]:
        # In batches: taking turns with the disk file by file keeps the CPU's caches cold.
        rendered = render(program, report, folder)
        while batch := list(islice(rendered, 256)):
            yield from batch
        if report.failed:
            raise _Failed

    targets = [target.code_name for target in program.targets] if partial else None
    try:
        outcome = write_files(
            folder, files(), owner=program.spec.name, targets=targets, force=force, check=check
        )
    except _Failed:
        return Outcome()

    for path, reason in outcome.conflicts:
        message = f"the build would replace or remove {path}, but {_CONFLICTS[reason]}"
        help = "move the file away, or pass --force to give it up"
        report.error("would-overwrite", message, help, in_file(folder / path))
    stems = (Path(path).stem for path in outcome.removed if path.endswith((".py", ".hpp", ".h")))
    if (others := sorted(set(stems) - {program.name})) and not (check or program.templates):
        message = f"removed {listing(others)}, which an earlier {program.spec.name} wrote here"
        help = "specs that share an output folder need different file names"
        report.note("left-out", message, help, in_file(folder))
    if check:
        states = {"out of date": outcome.written, "no longer generated": outcome.removed}
        for state, paths in states.items():
            for path in paths:
                at = in_file(folder / path)
                report.error("out-of-date", f"{path} is {state}", "run confc build", at)
    return outcome
