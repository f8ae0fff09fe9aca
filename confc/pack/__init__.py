"""One folder that needs nothing else: a target's files, its models and its requirements."""

from collections.abc import Sequence
from pathlib import Path

from confc.diagnostics import Report, UsageError, in_file
from confc.ir import Program
from confc.outputs import Outputs, render
from confc.outputs.base import Job
from confc.pack.folder import Contents, Progress, Taken, write_pack
from confc.pack.models import PackedFiles
from confc.pack.requirements import requirements
from confc.pipeline import analyse, runtime_named
from confc.recall import analyse_recalling
from confc.words import listing
from confc.write import OutputFile

_CONFLICTS = {"foreign": "no pack wrote it", "edited": "it was edited after confc wrote it"}


def pack(
    spec: Path,
    folder: Path,
    report: Report,
    *,
    targets: Sequence[str],
    models: Sequence[str],
    overrides: Sequence[str],
    strict: bool,
    progress: Progress,
) -> dict[str, int]:
    """The size of each file that it wrote. After an error there are none."""
    # First as it stands, so that diagnostics speak of the user's own paths.
    first = analyse_recalling(spec, report, targets=targets, models=models, overrides=overrides)
    if not (program := first.program) or not report.passes(strict):
        return {}
    if not program.targets:
        raise UsageError("only = [] leaves no target to pack", "name some target's models in only")
    if len(names := [target.name for target in program.targets]) != 1:
        raise UsageError(
            "a pack holds one target", f"name it with --target: {listing(names, 'or')}"
        )
    files, again = PackedFiles(first.memory, program.schema, report), Report()
    program = analyse(spec, again, targets=targets, models=models, overrides=overrides, files=files)
    for found in (found for found in again.diagnostics() if found.severity == "error"):
        report.error(found.code, found.message, found.help, in_file(found.file or spec))
    contents = _contents(program, files, report) if program and not report.failed else {}
    if not report.passes(strict):
        return {}
    try:
        return write_pack(folder, contents, progress)
    except Taken as taken:
        for path, reason in taken.conflicts:
            message = f"the pack would replace or remove {path}, but {_CONFLICTS[reason]}"
            help = "move it away, or pack into a new folder"
            report.error("would-overwrite", message, help, in_file(folder / path))
        return {}


def _contents(program: Program, files: PackedFiles, report: Report) -> Contents:
    (target,) = program.targets
    jobs = [Job(program, part, runtime_named(part.runtime)) for part in target.parts]
    outputs = Outputs(program)
    contents: dict[str, OutputFile | Path] = {}
    for job in jobs:
        for deployment in job.target.deployments:
            own = files.of[deployment.label, job.target.platform]
            packed = (output.packs(deployment, own) for output in outputs.of(job))
            wanted = {inside: path for some in packed for inside, path in some.items()}
            contents |= {inside: files.folder / path for inside, path in (wanted or own).items()}
    for file in render(program, report):
        inside = file.path.partition("/")[2]
        if inside in contents:
            message = f"a template writes {inside}, which is the place of a model's file"
            report.error("template", message, "rename the template", in_file(program.spec))
        contents[inside] = file
    # One from the spec's own templates is what the user wants there.
    text = requirements(target, jobs, outputs, report).encode()
    contents.setdefault("requirements.txt", OutputFile("requirements.txt", text))
    return contents
