"""What the searches for latency and for throughput share."""

import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

from confc.diagnostics import Report
from confc.ir import Deployment, Target
from confc.trial.race import Candidate
from confc.trial.run import Job, Measurement, Reference, Trial
from confc.trial.verify import Verifier
from confc.words import brief, listing

_LEAST_SHARE = 0.5  # of a race's share of the budget, which it gets however slow the rest was

# Is told the stage, and the candidate that has just been tried, if any.
Progress = Callable[[str, Candidate | None], None]


class TuneOptions(NamedTuple):
    budget: float  # seconds
    precisions: Sequence[str]  # to try as well
    write: bool  # put the winners into the spec, unless there is an error
    strict: bool  # or a warning
    runtimes: bool = False  # try the others too
    p95: float | None = None  # the latency that a search for throughput must keep to


class Budget:
    """Each deployment has one share. Time that one does not need goes to those after it."""

    def __init__(self, seconds: float, jobs: Sequence[Job]) -> None:
        self._end = time.monotonic() + seconds
        self._left = float(sum(not job.skipped for job in jobs))
        self._least = _LEAST_SHARE * seconds / max(self._left, 1)

    def deadline(self, share: float = 1) -> float:
        """Of the race that starts now."""
        now = time.monotonic()
        each, self._left = (self._end - now) / max(self._left, share), self._left - share
        return now + share * max(each, self._least)


def standard(
    verifier: Verifier, trial: Trial, reference: Reference, precisions: Sequence[str]
) -> tuple[Reference, Sequence[str]]:
    """What candidates are held to, and which precisions that can judge. `trial` has passed."""
    verifier.proof(trial.job).ran(trial.result, reference)
    proof = trial.result
    if reference.outputs is None:
        reference = or_own(reference, trial)
        proof = trial.judge(reference, Measurement.of(trial.job))
        trial.pause()
    if precisions and not _may_lower_precision(trial, proof, verifier.report):
        precisions = ()
    # The present settings are not flat, but a lower precision's wider tolerance can make them so.
    return reference._replace(refuses_flat=bool(precisions)), precisions


def warn_of_budget(on: Target | Deployment, report: Report) -> None:
    message = "the budget ran out before any candidate was tried"
    help = "raise --budget, or tune fewer deployments at a time with --target and --model"
    report.warning("not-tuned", message, help, on.at(), on)


def or_own(reference: Reference, trial: Trial) -> Reference:
    if reference.outputs is None:
        reference = Reference(trial.save_outputs(), "the present settings")
        trial.pause()
    return reference


def _may_lower_precision(trial: Trial, proof: Measurement, report: Report) -> bool:
    if trial.deployment.written("precision"):
        why, help = "the spec sets precision", "remove it, and tune chooses"
    elif proof.not_compared:
        why = f"the harm to {listing(map(brief, proof.not_compared))} can't be measured"
        help = "pass --inputs that turn the noise off, or set precision and judge the harm yourself"
    elif proof.flat:
        why, help = "flat outputs can't show the harm", "pass real data with --inputs"
    else:
        return True
    message = f"lower precisions are not tried: {why}"
    report.warning("not-tuned", message, help, trial.deployment.at("precision"), trial.deployment)
    return False
