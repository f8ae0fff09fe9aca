"""A file that a runtime's `[[output]]` row adds, such as a script that converts the models."""

from collections.abc import Collection, Iterator

from confc.diagnostics import Report
from confc.ir import Deployment
from confc.outputs.base import Job, Output
from confc.rules.rows import FileRow
from confc.rules.vocabulary import answers
from confc.write import OutputFile


class AddedFile(Output):
    def __init__(self, row: FileRow) -> None:
        self.row = row

    def honours(self, job: Job, deployment: Deployment) -> Collection[str]:
        return self.row.honours if self.row.when.holds(answers(deployment)) else ()

    def files(self, job: Job, report: Report) -> Iterator[OutputFile]:
        if any(self.row.when.holds(answers(deployment)) for deployment in job.target.deployments):
            yield job.render(self.row.template, self.row.file, self.row.executable)
