"""Runs the stages, from a spec's path to its planned targets."""

from collections.abc import Collection, Sequence
from functools import cache
from pathlib import Path

from confc import checks
from confc.checks.allows import check_allows
from confc.checks.effect import Effects
from confc.checks.env import check_readers
from confc.checks.names import check_names
from confc.checks.outputs import check_orders, check_types
from confc.checks.team import TeamRules
from confc.diagnostics import Refusal, Report, UsageError
from confc.ir import Program, Target, replace
from confc.lower import lower
from confc.outputs import Outputs, extensions, prepare
from confc.outputs.base import Job
from confc.plan import plan
from confc.plan.honour import asked_for
from confc.resolve import resolve
from confc.resolve.files import ModelFiles
from confc.runtimes import load_runtime, manifests
from confc.runtimes.base import Runtime
from confc.spec.layers import read_spec
from confc.spec.schema import SpecSchema
from confc.words import brief, listing, suggest


@cache
def joined_schema() -> SpecSchema:
    return SpecSchema([*(library.spec for library in manifests().values()), *extensions()])


def runtime_named(name: str) -> Runtime:
    return load_runtime(name, joined_schema())


def analyse(
    path: Path,
    report: Report,
    *,
    text: str | None = None,
    targets: Collection[str] = (),
    models: Collection[str] = (),
    overrides: Sequence[str] = (),
    files: ModelFiles | None = None,
) -> Program | None:
    """The chosen deployments with their calls; after an error, those that could be planned.

    None if the spec is beyond reading. Raises OSError if it can't be opened. With `text`, that is
    the spec, and `path` only says where its relative paths start.
    A caller that compiles many variants passes `files`, so that each model is read once.
    """
    schema = joined_schema()
    if (spec := read_spec(path, text, overrides, schema, report)) is None:
        return None
    try:
        program = prepare(lower(spec, report))
    except Refusal as refusal:
        report.refuse(refusal)
        return None
    _check_selection("target", targets, spec.targets)
    _check_selection("model", models, spec.models)
    check_names(program, report)
    check_readers(program.targets, schema, report)
    chosen, others = _select(program.targets, targets, models)
    if (targets or models) and not chosen and not report.failed:
        raise UsageError("none of these targets deploys these models", "see the targets' only")

    files, outputs, effects = files or ModelFiles(path.parent), Outputs(program), Effects(schema)
    program = program._replace(moved=files.moved, contents=files.contents)

    def settle(lowered: Target, report: Report) -> Target:
        if not lowered.runtime:
            return replace(lowered, deployments=())
        return resolve(lowered, runtime_named(lowered.runtime), files, report)

    # One stage at a time over all targets, which is quicker than one target at a time.
    settled = [settle(lowered, report) for lowered in chosen]
    jobs = [Job(program, t, runtime_named(t.runtime)) for t in settled if t.runtime]
    for job in jobs:
        checks.check(job.target, job.runtime, report)
        for output in outputs.of(job):
            output.check(job, report)
    check_orders(settled, report)
    for job, lowered in zip(jobs, (target for target in chosen if target.runtime), strict=True):
        job.target = plan(job.target, job.runtime, outputs.settings, report)
        if any(deployment.dropped for deployment in job.target.deployments) and not report.failed:
            # Start again without them, so that nothing in the code speaks of them.
            again = settle(_without_dropped(lowered, job.target), report)
            job.target = plan(again, job.runtime, outputs.settings, report)
        for deployment in () if report.failed else job.target.deployments:
            outputs.check_reach(job, deployment, asked_for(deployment, job.runtime), report)
    for job in () if report.failed else jobs:
        check_types(job.target, job.runtime, report)
    for lowered, target in zip(chosen, settled, strict=True):
        effects.follow(lowered, target)
    # A setting that is idle here may concern a deployment that was not asked for.
    for lowered in others if effects.pending else ():
        effects.follow(lowered, settle(lowered, Report()), selected=False)
    effects.report(report)
    rules = TeamRules(spec, report)
    rules.check(settled)
    check_allows(spec, settled, rules.names, not (targets or models), report)
    arguments = (*(f"--set={text}" for text in overrides), *(f"--model={name}" for name in models))
    return program._replace(targets=tuple(job.target for job in jobs), arguments=arguments)


def _without_dropped(lowered: Target, planned: Target) -> Target:
    deployments = []
    for before, after in zip(lowered.deployments, planned.deployments, strict=True):
        kept = {key: value for key, value in before.settings.items() if key not in after.dropped}
        deployments.append(replace(before, settings=kept))
    return replace(lowered, deployments=tuple(deployments))


def _check_selection(kind: str, names: Collection[str], known: Collection[str]) -> None:
    for name in names:
        if known and name not in known:
            help = suggest(name, known, f"its {kind}s are {listing(known)}")
            raise UsageError(f"the spec has no {kind} {brief(name)}", help)


def _select(
    everything: Sequence[Target], targets: Collection[str], models: Collection[str]
) -> tuple[list[Target], list[Target]]:
    """The targets with their chosen deployments, and the targets with the rest."""
    chosen = [target for target in everything if not targets or target.name in targets]
    if not models:
        return chosen, [target for target in everything if targets and target.name not in targets]
    kept = ((t, tuple(d for d in t.deployments if d.name in models)) for t in chosen)
    return [replace(t, deployments=some) for t, some in kept if some], list(everything)
