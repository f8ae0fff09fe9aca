"""The code of a first_of target: a copy of each member's, and a file that chooses among them."""

from collections.abc import Iterator
from typing import Any

from confc.diagnostics import Report
from confc.ir import Shapes, Target, replace
from confc.outputs.across import files_of
from confc.outputs.base import Job, Output
from confc.outputs.code import Code
from confc.outputs.context import shapes_table
from confc.outputs.first_of.surface import cpp_surface, python_surface
from confc.outputs.merge import MERGERS
from confc.runtimes import load_runtime, runtimes
from confc.tables import ENV
from confc.write import OutputFile


def stand_in(target: Target) -> Target:
    """What outputs take a first_of for: on each platform, its last member, by its own name."""
    views = []
    for platform in target.platforms:
        members = tuple(part for part in target.parts if part.platform == platform)
        shared = replace(target, members=tuple(replace(m, variants=()) for m in members)).shared_env
        settings = {
            key: setting
            for key, setting in members[-1].settings.items()
            if not key.startswith("env.") or key.removeprefix("env.") in shared
        }
        views.append(
            replace(
                members[-1],
                name=target.name,
                origin=target.origin,
                settings={**settings, **target.settings},
                allowed=target.allowed,
                emit=target.emit,
                variants=(),
            )
        )
    return replace(views[0], variants=tuple(views[1:]), members=target.members)


class Chooser(Output):
    """Takes the place of `Code`."""

    across = "whole"

    def __init__(self, suffix: str) -> None:
        self.suffix = suffix

    def files(self, job: Job, report: Report) -> Iterator[OutputFile]:
        target, program = job.target, job.program
        stems = {
            m.name: f"_{program.name}_{_inside(m, target).code_name[:-1]}" for m in target.members
        }
        sources = []
        for member in (_inside(member, target) for member in target.members):
            own = Job(program, member, load_runtime(member.runtime, program.schema))
            (file,) = files_of(Code(self.suffix), own, report)
            # Inline, each member's models would stand beside those of the first_of itself.
            opening = f"namespace {member.code_name} {{"
            sources.append(file.content.decode().replace(f"\ninline {opening}", f"\n{opening}"))
            path = f"{target.code_name}/{stems[member.name]}{self.suffix}"
            yield OutputFile(path, sources[-1].encode())

        surface = (python_surface if self.suffix == ".py" else cpp_surface)(sources)
        inputs = {d.name: _shared_inputs(target, d.name) for d in target.deployments}
        values: dict[str, Any] = {
            "surface": surface,
            "inputs": inputs,
            "input_tables": {name: shapes_table(shapes) for name, shapes in inputs.items()},
            "neighbours": [*(about.module for about in runtimes().values()), *ENV.bring_libraries],
        }
        files = {}
        for platform in target.platforms:
            members = [_described(m, target, platform, stems[m.name]) for m in target.members]
            template, name = f"first_of/chooser{self.suffix}.j2", "{name}" + self.suffix
            system = platform.partition("-")[0]
            files[platform] = job.render(template, name, members=members, system=system, **values)
        texts = {platform: file.content.decode() for platform, file in files.items()}
        file = files[target.platform]
        differ = len(set(texts.values())) > 1
        yield file._replace(content=MERGERS[self.suffix](texts).encode()) if differ else file


def _inside(member: Target, target: Target) -> Target:
    return replace(member, within=target.name, emit=target.emit)


def _described(member: Target, target: Target, platform: str, stem: str) -> dict[str, Any]:
    here = next((part for part in member.parts if part.platform == platform), None)
    return {
        "name": member.name,
        "stem": stem,
        "namespace": _inside(member, target).code_name,
        "absent": "" if here else f"it is for {', '.join(member.platforms)}",
        "env": here.env if here else {},
        "module": runtimes()[member.runtime].module,
        "unreadable": runtimes()[member.runtime].unreadable,
    }


def _shared_inputs(target: Target, model: str) -> dict[str, Shapes]:
    """Where no shape suits every member, the build has warned, and these are the last one's."""
    last = target.members[-1].shared_inputs(model)
    shared = target.shared_inputs(model).items()
    return {n: s if s.ordered else last[n] for n, s in shared if s.ordered or n in last}
