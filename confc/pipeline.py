"""Runs the stages, from a spec's path to its planned targets."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from confc import checks, outputs
from confc.checks.effect import Effects
from confc.checks.env import check_readers
from confc.checks.names import check_names
from confc.diagnostics import Refusal, Report, UsageError
from confc.ir import Program, Target
from confc.lower import lower
from confc.outputs.base import Job
from confc.plan import plan
from confc.resolve import resolve
from confc.resolve.files import ModelFiles
from confc.runtimes import load_runtime, manifests
from confc.runtimes.base import Runtime
from confc.spec.layers import read_spec
from confc.spec.schema import SpecSchema
from confc.words import brief, listing, suggest


@cache
def joined_schema() -> SpecSchema:
    return SpecSchema([*(library.spec for library in manifests().values()), *outputs.extensions()])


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
    spec = read_spec(path, text, overrides, schema, report)
    if spec is None:
        return None
    try:
        program = lower(spec, report)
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

    files, kinds = files or ModelFiles(path.parent), outputs.Outputs(program)
    tables = {table for extension in outputs.extensions() for table in extension.schemas}
    of_outputs = [key for key in schema.keys if key.partition(".")[0] in tables]
    effects, planned = Effects(schema), []
    for lowered in chosen:
        if not lowered.runtime:
            effects.follow(lowered, ())
            continue
        runtime = runtime_named(lowered.runtime)
        target = resolve(lowered, runtime, files, report)
        effects.follow(lowered, target.deployments)
        checks.check(target, runtime, report)
        job = Job(program, target, runtime)
        for output in kinds.of(job):
            output.check(job, report)
        target = plan(target, runtime, of_outputs, report)
        if any(deployment.dropped for deployment in target.deployments) and not report.failed:
            # Start again without them, so that nothing in the code speaks of them.
            again = resolve(_without_dropped(lowered, target), runtime, files, report)
            target = plan(again, runtime, of_outputs, report)
        planned.append(target)
    # A setting that is idle here may concern a deployment that was not asked for.
    for lowered in others if effects.pending else ():
        found = runtime_named(lowered.runtime) if lowered.runtime else None
        settled = resolve(lowered, found, files, Report()).deployments if found else ()
        effects.follow(lowered, settled, selected=False)
    effects.report(report)
    arguments = (*(f"--set={text}" for text in overrides), *(f"--model={name}" for name in models))
    return program._replace(targets=tuple(planned), arguments=arguments)


def _without_dropped(lowered: Target, planned: Target) -> Target:
    deployments = (
        replace(
            before, settings={k: s for k, s in before.settings.items() if k not in after.dropped}
        )
        for before, after in zip(lowered.deployments, planned.deployments, strict=True)
    )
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
    chosen, others = [], []
    for target in everything:
        if targets and target.name not in targets:
            others.append(target)
        elif not models:
            chosen.append(target)
        else:
            others.append(target)
            if deployments := tuple(d for d in target.deployments if d.name in models):
                chosen.append(replace(target, deployments=deployments))
    return chosen, others
