"""Renders each target's files."""

from collections.abc import Iterator
from pathlib import Path

from confc.diagnostics import Report
from confc.emit.context import context
from confc.emit.engine import environment
from confc.ir import Program, Target
from confc.tables import load_table
from confc.tables.runtime import runtime_table
from confc.write import OutputFile


def render(program: Program, report: Report, folder: Path | None = None) -> Iterator[OutputFile]:
    """The files for that output folder, one at a time. Only a user's template can fail."""
    custom = None
    if program.templates:
        from confc.emit.custom import CustomTemplates

        custom = CustomTemplates(program, program.templates, report)
    for target in program.targets:
        files = list(render_target(program, target, folder))
        yield from files
        if custom:
            yield from custom.render(target, [file.path for file in files])


def render_target(
    program: Program, target: Target, folder: Path | None = None
) -> Iterator[OutputFile]:
    rows = [load_table("outputs.toml")["outputs"][name] for name in target.emit]
    outputs = [(row["template"], row["file"], False) for row in rows]
    outputs += [
        (row.template, row.file, row.executable)
        for row in runtime_table(target.runtime).outputs
        if any(row.when.holds(deployment.values) for deployment in target.deployments)
    ]
    values = context(program, target)
    if "cmake" in target.emit:
        from confc.emit.cmake import rebuild

        values["rebuild"] = rebuild(program, target, folder)
    for template, file, executable in outputs:
        text = environment().get_template(template.format(runtime=target.runtime)).render(values)
        path = f"{target.code_name}/{file.format(name=program.name)}"
        yield OutputFile(path, text.encode(), executable)
