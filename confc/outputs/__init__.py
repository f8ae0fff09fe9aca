"""The kinds of output, and those that each target has."""

from collections.abc import Iterator
from pathlib import Path

from confc.diagnostics import Report
from confc.ir import Deployment, Program, Target, replace
from confc.outputs.across import files_of
from confc.outputs.base import Job, Output
from confc.outputs.cmake import CMake
from confc.outputs.code import AddedFile, Code
from confc.outputs.env import EnvFile
from confc.outputs.first_of import Chooser, stand_in
from confc.outputs.pipelines.paddlex import PaddleX
from confc.outputs.pipelines.rapidocr import RapidOcr
from confc.outputs.triton import Triton
from confc.runtimes import load_runtime
from confc.spec.schema import Extension
from confc.write import OutputFile

# The words of `emit`, each with its other spellings.
OUTPUTS: dict[str, tuple[Output, tuple[str, ...]]] = {
    "env": (EnvFile("env", "{name}.env"), ()),
    "sh": (EnvFile("sh", "{name}.sh"), ("shell", "bash")),
    "python": (Code(".py"), ("py",)),
    "cpp": (Code(".hpp"), ("c++", "hpp")),
    "c": (Code(".h"), ()),
    "cmake": (CMake(), ()),
    "paddlex": (PaddleX(), ("paddleocr",)),
    "rapidocr": (RapidOcr(), ()),
    "systemd": (EnvFile("systemd", "{name}.systemd.env"), ()),
    "powershell": (EnvFile("powershell", "{name}.ps1"), ("pwsh", "ps1")),
    "configmap": (EnvFile("configmap", "{name}.configmap.yaml"), ()),
    "triton": (Triton(), ()),
}


def extensions() -> Iterator[Extension]:
    for word, (output, spellings) in OUTPUTS.items():
        words, others = {"emit": (word,)}, {"emit": dict.fromkeys(spellings, word)}
        languages = {word: output.embeds} if output.embeds else {}
        yield Extension(output.schemas, words, others, languages=languages)


class Outputs:
    """The outputs of one program's targets."""

    def __init__(self, program: Program) -> None:
        tables = {table for output, _ in OUTPUTS.values() for table in output.schemas}
        self.settings = [key for key in program.schema.keys if key.partition(".")[0] in tables]
        self._custom: list[Output] = []
        if program.templates:
            from confc.outputs.custom import CustomTemplates  # the sandbox is slow to import

            self._custom.append(CustomTemplates(program.spec.parent, program.templates))

    def of(self, job: Job) -> list[Output]:
        asked = [OUTPUTS[word][0] for word in job.target.emit]
        if job.target.members:
            own = (Chooser(one.suffix) if isinstance(one, Code) else one for one in asked)
            return [*own, *self._custom]
        return [*asked, *map(AddedFile, job.runtime.own_rows.output), *self._custom]

    def check_reach(
        self, job: Job, deployment: Deployment, asked: list[str], report: Report
    ) -> None:
        """Warns of each of these settings that no output of the target honours."""
        key = job.program.schema.key
        for output in self.of(job):
            honoured = output.honours(job, deployment) if asked else ()
            asked = [name for name in asked if key(name).name not in honoured]
        for name in (name for name in asked if not deployment.origin_of(name).included):
            message = f"{name} has no effect: it reaches none of the files that emit asks for"
            help = 'add a language, such as "python", to emit; or remove the setting here'
            report.warning("no-effect", message, help, deployment.origin_of(name).key, deployment)


def prepare(program: Program) -> Program:
    """The lowered program, with what the words of each target's `emit` imply."""

    def prepared(target: Target) -> Target:
        for word in program.schema.value_of(target.settings, "emit"):
            target = OUTPUTS[word][0].prepare(target)
        return replace(target, members=tuple(map(prepared, target.members)))

    return program._replace(targets=tuple(map(prepared, program.targets)))


def render(program: Program, report: Report, folder: Path | None = None) -> Iterator[OutputFile]:
    """The files for that output folder, one at a time."""
    outputs = Outputs(program)
    for target in program.targets:
        target = stand_in(target) if target.members else target
        job = Job(program, target, load_runtime(target.runtime, program.schema), folder)
        for output in outputs.of(job):
            for file in files_of(output, job, report):
                job.names.add(file.path.split("/")[1].casefold())
                yield file
