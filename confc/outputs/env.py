"""The env files, and the variables that one could not carry or that a reader would get wrong."""

import re
from collections.abc import Collection, Iterator, Mapping

from confc.diagnostics import Report
from confc.ir import Deployment, Target
from confc.outputs.base import Job, Output
from confc.tables import ENV
from confc.words import listing, show
from confc.write import OutputFile


class EnvFile(Output):
    across = "whole"

    def __init__(self, word: str, file: str) -> None:
        self.word, self.file = word, file

    def honours(self, job: Job, deployment: Deployment) -> Collection[str]:
        added = not all(job.target.written(f"env.{name}") for name in job.target.env)
        return job.runtime.about.variables_follow if added else ()

    def packs(self, deployment: Deployment, files: Mapping[str, str]) -> Mapping[str, str]:
        return {}

    def check(self, job: Job, report: Report) -> None:
        target, env = job.target, job.target.env
        for name, value in env.items():
            self._check_variable(name, value, target, report)
        limit = ENV.limits[self.word].total
        if limit and (total := sum(_size(*pair) for pair in env.items())) > limit:
            file, at = show(self.word), target.at_item("emit", self.word)
            message = f"{file} in emit can't carry {total:,} bytes of variables, only {limit:,}"
            report.error("env-value", message, "move the long values into files", at, target)

    def _check_variable(self, name: str, value: str, target: Target, report: Report) -> None:
        at, code = target.at(f"env.{name}"), f"env-ambiguous/{name}"
        reasons = {word: _why_not(word, name, value) for word in target.emit if word in ENV.limits}
        if reason := reasons[self.word]:
            # The files that fail for the same reason share one error.
            files = listing(show(word) for word in reasons if reasons[word] == reason)
            message = f"{files} in emit can't carry {name}: {reason}"
            help = f"change the variable, or take {files} out of emit"
            report.error("env-value", message, help, at, target)
        elif self.word == "env" and not any(reasons.values()) and (who := _misread(name, value)):
            message = f"{listing(who)} would misread {name} in the bare .env file"
            help = f'docker and kubectl read it right; if only they read it, allow = ["{code}"]. '
            help += 'Otherwise take "env" out of emit, and use the reader\'s own dialect'
            report.warning(code, message, help, at, target)
        elif self.word == "powershell" and not value and target.platform.startswith("windows"):
            message = f"PowerShell before 7.5 would remove {name} instead of making it empty"
            report.warning(code, message, f'give it a value, or allow = ["{code}"]', at, target)

    def files(self, job: Job, report: Report) -> Iterator[OutputFile]:
        yield job.render(f"env/{self.word}.j2", self.file, env=job.target.shared_env)


def _why_not(word: str, name: str, value: str) -> str | None:
    for row in ENV.refused:
        if row.file == word and re.search(row.name or row.value, name if row.name else value):
            return row.because
    longest = ENV.limits[word].longest
    return f"it is longer than {longest:,} bytes" if _size(name, value) > longest else None


def _misread(name: str, value: str) -> list[str]:
    """The readers that would get this variable wrong in the bare file."""
    return [
        row.reader
        for row in ENV.misread
        if re.search(row.value, value) or (row.file and _why_not(row.file, name, value))
    ]


def _size(name: str, value: str) -> int:
    return len(f"{name}={value}".encode())
