"""The CMake file, which offers the header and runs the same build again when the spec changes."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from confc.diagnostics import Report
from confc.ir import Program, Target
from confc.models.sidecar import NAMES as SIDECARS
from confc.outputs.base import Job, Output
from confc.write import OutputFile


class CMake(Output):
    def check(self, job: Job, report: Report) -> None:
        if {"cpp", "c"}.isdisjoint(job.target.emit):
            message = 'emit has "cmake", but no header for it to offer'
            at = job.target.at_item("emit", "cmake")
            report.error("conflict", message, 'add "cpp" or "c" to emit', at, job.target)

    def files(self, job: Job, report: Report) -> Iterator[OutputFile]:
        packed, whole = job.program.moved is not None, (job.whole or job).target
        again = None if packed else rebuild(job.program, whole, job.folder)
        every = [deployment for part in whole.parts for deployment in part.deployments]
        template = f"{job.runtime.name}/loader.cmake.j2"
        yield job.render(template, "{name}.cmake", rebuild=again, deployments=every)


class Rebuild(NamedTuple):
    """Paths are relative to the output folder, so that the two can move together."""

    spec: str
    inputs: list[str]
    arguments: tuple[str, ...]


def rebuild(program: Program, target: Target, folder: Path | None) -> Rebuild | None:
    """None if the spec is on another drive of Windows, or something to repeat is not UTF-8."""
    base = program.spec.parent
    output = os.path.realpath(folder or base / "generated")

    def relative(path: Path) -> str:
        # Folders are resolved as CMake resolves the output's. A spec that is a link stays one,
        # since its paths start from where the link is.
        place = os.path.join(os.path.realpath(path.parent), path.name)
        return Path(os.path.relpath(place, output)).as_posix()

    inputs = list(program.files)
    for deployment in (d for part in target.parts for d in part.deployments):
        # An absolute path is the target machine's, and a relative form would hold this machine's.
        if not os.path.isabs(deployment.model.path):
            model = base / deployment.model.path
            # Whether they exist is left to CMake, so that every checkout gives the same file.
            inputs += [model, *(model.parent / name for name in SIDECARS)]
    if program.templates:
        templates = base / program.templates.value
        inputs += [templates, *sorted(templates.rglob("*.j2"))]
    try:
        spec, paths = relative(program.spec), dict.fromkeys(map(relative, inputs))
        "".join([spec, *paths, *program.arguments]).encode()
    except ValueError:
        return None
    # CMake would write a line break into its Makefiles as it stands.
    watched = [path for path in paths if not re.search("[\x00-\x1f]", path)]
    return Rebuild(spec, watched, program.arguments)
