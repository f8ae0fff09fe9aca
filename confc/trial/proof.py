"""Says where a run proves less than it seems to."""

from confc.diagnostics import Report
from confc.ir import Deployment
from confc.models.paths import CONVERTED
from confc.pipeline import runtime_named
from confc.runtimes import runtimes
from confc.trial.cases import outside_range
from confc.trial.references import unfit
from confc.trial.run import Job, Measurement, Reference
from confc.words import brief, listing, show

GIVE_INPUTS = "write dims or inputs.NAME in the model, or pass --inputs {}=FILE.npz"


class Proof:
    """With `strict`, whatever was not proved is a warning, and so fails."""

    def __init__(self, job: Job, report: Report, strict: bool) -> None:
        self.job, self.deployment = job, job.unit.deployment
        self.report, self.strict = report, strict

    def skipped(self) -> None:
        help = "verify it where it can run, and leave it out here with --target or --model"
        self._in_the_table(f"it was skipped: {self.job.skipped}", help)

    def inputs(self) -> None:
        deployment = self.deployment
        for case in (case for case in self.job.cases if case.file):
            for feed in outside_range(deployment, case):
                shapes = deployment.inputs[feed.name]
                ends = " to ".join(dict.fromkeys(map(show, (shapes.min, shapes.max))))
                message = f"{case.title} has {brief(feed.name)} of the shape {show(feed.shape)}, "
                message += f"outside the spec's {ends}"
                help = "if requests have that shape, widen the range; else leave the file out"
                self._warn(message, help, f"inputs.{feed.name}")

    def ran(self, result: Measurement, reference: Reference) -> None:
        deployment, case = self.deployment, self.job.cases[0]
        for warning in result.warnings:
            help = "name an interpreter with the spec's version in --python, or make the spec true"
            self._in_the_table(f"what ran is not what the spec says: {warning}", help, "runtime")
        if result.flat:
            message = "the outputs are too flat for these inputs to prove anything"
            help = f"pass real data: --inputs {deployment.name}=FILE.npz"
            if case.file:
                help = "add inputs in which the model finds something"
            if reference.constant:
                message = "the outputs do not change with the inputs"
                help = f"check that this is the right model, or {help}"
            self._warn(message, help)
        if reference.outputs and result.not_compared:
            names = listing(map(brief, result.not_compared))
            message = f"the values of {names} are random, and were not compared"
            self._doubt(message, "if an input turns the noise off, pass that with --inputs")
        if case.guessed:
            message = f"the spec gives no shape, so the run was on {case.title}"
            help = GIVE_INPUTS.format(deployment.name)
            self.report.note("weak-proof", message, help, deployment.at(), deployment)
        self._reference(reference)

    def _reference(self, reference: Reference) -> None:
        deployment, runtime = self.deployment, self.job.unit.target.runtime
        plain = deployment.get("device") == "cpu" and deployment["precision"] in ("stored", "fp32")
        itself = plain and not reference.plain and reference.runtime == runtime
        if reference.outputs is None and (row := unfit(deployment)):
            self._warn(reference.title, row.help)
        elif reference.refused:
            then = f"the next was {reference.title}" if reference.outputs else "none is left"
            say = self._note if reference.outputs and reference.plain else self._warn
            say(f"{reference.dropped}; {then}", "check these inputs, or pass others with --inputs")
        elif reference.outputs is None:
            help = _for_a_reference(deployment, reference)
            self._in_the_table(f"the outputs were not compared: {reference.title}", help)
        elif itself:
            message = f"the reference is {runtime} itself, which has no plainer way to run"
            message += f"; {reference.dropped}" if reference.dropped else ""
            self._doubt(message, f"for another, {_for_a_reference(deployment, reference)}")
        if reference.doubt:
            message = f"the reference may share a fault with the deployment: {reference.doubt}"
            help = "compare the outputs with those of the original model, on the target's hardware"
            self._doubt(message, help)

    def _warn(self, message: str, help: str, *keys: str) -> None:
        self.report.warning("weak-proof", message, help, self.deployment.at(*keys), self.deployment)

    def _note(self, message: str, help: str) -> None:
        self.report.note("weak-proof", message, help, self.deployment.at(), self.deployment)

    def _doubt(self, message: str, help: str) -> None:
        (self._warn if self.strict else self._note)(message, help)

    def _in_the_table(self, message: str, help: str, *keys: str) -> None:
        """What the report of the run says anyway."""
        if self.strict:
            self._warn(message, help, *keys)


def _for_a_reference(deployment: Deployment, reference: Reference) -> str:
    if reference.dropped:
        return "add the model in another format to path, or a --python PATH with another runtime"
    ways = {name: runtime_named(name).own_rows.reference for name in runtimes()}
    plainer = (name for name, rows in ways.items() if any(row.set for row in rows))
    help = f"add a --python PATH that has {listing(plainer, 'or')}"
    if deployment.model.dialect in CONVERTED:
        return f"put the file that it was converted from into path, and {help}"
    return help
