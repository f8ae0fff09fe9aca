"""The lower precisions in a search: which to try, and what to say of them."""

from collections.abc import Sequence

from confc.diagnostics import Diagnostic, Report
from confc.trial.measures import readers
from confc.trial.race import Candidate
from confc.trial.run import Job
from confc.trial.table import TABLE
from confc.trial.unit import Unit, vary
from confc.trial.verify import Verifier
from confc.words import listing


def lowered(unit: Unit, overrides: Sequence[str], precision: str) -> Unit | None:
    """The unit at that precision, if the spec leaves it open and its runtime has it."""
    if unit.deployment.written("precision"):
        return None
    found = vary(unit, overrides, {"precision": precision})
    return found if isinstance(found, Unit) and found.behaviour != unit.behaviour else None


def report_untried(
    verifier: Verifier, job: Job, precisions: Sequence[str], field: Sequence[Candidate]
) -> None:
    deployment = job.unit.deployment
    for precision in precisions:
        if not any(one.changes.get("precision") == precision for one in field):
            found = vary(job.unit, verifier.options.overrides, {"precision": precision})
            if isinstance(found, Diagnostic):
                message = f"{precision} is not tried: {found.message}"
                help = "another runtime may have it, and --runtimes tries those that are installed"
                verifier.report.note("not-tuned", message, help, deployment.at(), deployment)


def suggest_inputs(job: Job, field: Sequence[Candidate], report: Report) -> None:
    failed = (one.changes.get("precision") for one in field if one.wrong)
    names = dict.fromkeys(str(precision) for precision in failed if precision)
    if names and job.cases[0].file is None:
        deployment = job.unit.deployment
        message = f"{listing(names)} failed on made-up inputs, and may pass on real ones"
        help = f"pass real data: --inputs {deployment.name}=FILE.npz"
        report.note("not-tuned", message, help, deployment.at(), deployment)


def suggest_precision(verifier: Verifier, jobs: Sequence[Job], runtimes: bool = False) -> None:
    """For a target's jobs, where the user has asked for none. `runtimes` is if they were raced."""
    parts = [job for job in jobs if not job.skipped and readers(job.unit)]
    parts = [job for job in parts if not job.unit.deployment.written("precision")]
    parts = [job for job in parts if job.unit.deployment.get("device") == "cpu"]
    for row in TABLE.lower if parts else ():
        if set(row.features) & set(verifier.host(parts[0]).features):
            overrides, target = verifier.options.overrides, parts[0].unit.target
            has = any(lowered(job.unit, overrides, row.precision) for job in parts)
            moves = runtimes or not has
            message = f"this CPU has {row.precision}, in which the pipeline is likely to be faster"
            help = f"record your hardest pages, and tune with {'--runtimes ' * moves}--precisions "
            help += f"{row.precision} --inputs FOLDER; it can change a doubtful character"
            verifier.report.note("not-tuned", message, help, target.origin, target)
