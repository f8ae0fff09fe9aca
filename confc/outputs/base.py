"""What every kind of output has."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any, Literal, Protocol

from confc.diagnostics import Report
from confc.ir import Deployment, Program, Target
from confc.models.contents import Contents
from confc.outputs.context import context
from confc.runtimes.base import Runtime
from confc.write import OutputFile


@dataclass
class Job:
    """One target, to be checked or rendered."""

    program: Program
    target: Target
    runtime: Runtime
    folder: Path | None = None  # where its files will lie, if not in the usual place
    names: set[str] = field(default_factory=set)  # in its folder so far, in folded case
    whole: "Job | None" = None  # where `target` is one platform of several

    @cached_property
    def context(self) -> dict[str, Any]:
        return context(self.program, self.target, self.runtime)

    @property
    def contents(self) -> Contents:
        assert self.program.contents, "only an analysed program has jobs"
        return self.program.contents

    def render(self, template: str, file: str, executable: bool = False, **more: Any) -> OutputFile:
        """`file` is a path in the target's folder, in which {name} is the module's name."""
        engine = import_module("confc.outputs.engine")  # late, since checking needs no Jinja
        text = engine.render_template(template, self.context | more)
        path = f"{self.target.code_name}/{file.format(name=self.program.name)}"
        return OutputFile(path, text.encode(), executable)


class Output(Protocol):
    """One word of `emit`, a file that a runtime adds, or the spec's own templates."""

    schemas: tuple[str, ...] = ()  # its tables of settings, each described by schemas/NAME.json
    embeds: str = ""  # the language of a loader inside its files, which is checked as if emitted
    # On several platforms, its files are made for each and "merged" or kept "apart"; or they are
    # made once, for the "whole" target.
    across: Literal["merged", "apart", "whole"] = "merged"

    def prepare(self, target: Target) -> Target:
        """The lowered target, with what this word of `emit` implies."""
        return target

    def packs(self, deployment: Deployment, files: Mapping[str, str]) -> Mapping[str, str]:
        """Which of a model's files a pack needs for it, and where.

        Both tables give the spec's path for each path in the pack. A side file can be added.
        """
        return files

    def requirements(self, job: Job) -> Collection[str]:
        """The lines that it adds to a pack's requirements.txt."""
        return ()

    def honours(self, job: Job, deployment: Deployment) -> Collection[str]:
        """The settings that reach its files."""
        return ()

    def check(self, job: Job, report: Report) -> None:
        """Reports what its files could not carry."""
        return

    def files(self, job: Job, report: Report) -> Iterator[OutputFile]: ...
