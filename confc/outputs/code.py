"""A runtime's own files: the loader in each language, and those of its `[[output]]` rows."""

from collections.abc import Collection, Iterator

from confc.diagnostics import Report
from confc.ir import Deployment
from confc.outputs.base import Job, Output
from confc.rules.rows import FileRow
from confc.rules.vocabulary import answers
from confc.tables import ENV
from confc.write import OutputFile

_HELP = 'add an env file, such as "sh", to emit, and read it before you start the program'


class Code(Output):
    def __init__(self, suffix: str) -> None:
        self.suffix = suffix

    def honours(self, job: Job, deployment: Deployment) -> Collection[str]:
        return deployment.honoured | {"backend"}

    def check(self, job: Job, report: Report) -> None:
        target, has_env_file = job.target, not ENV.limits.keys().isdisjoint(job.target.emit)
        for name in () if has_env_file else target.variables_like(ENV.read_at_launch):
            message = f"{name} is read as a process starts, so generated code sets it too late"
            report.warning("no-effect", message, _HELP, target.at(f"env.{name}").key, target)

    def files(self, job: Job, report: Report) -> Iterator[OutputFile]:
        yield job.render(f"{job.runtime.name}/loader{self.suffix}.j2", "{name}" + self.suffix)


class AddedFile(Output):
    across = "apart"

    def __init__(self, row: FileRow) -> None:
        self.row = row

    def honours(self, job: Job, deployment: Deployment) -> Collection[str]:
        return self.row.honours if self.row.when.holds(answers(deployment)) else ()

    def files(self, job: Job, report: Report) -> Iterator[OutputFile]:
        if any(self.row.when.holds(answers(deployment)) for deployment in job.target.deployments):
            yield job.render(self.row.template, self.row.file, self.row.executable)
