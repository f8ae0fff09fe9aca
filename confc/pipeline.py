"""Runs the stages, from a spec's path to its planned targets."""

from collections.abc import Collection, Sequence
from pathlib import Path

from confc import checks
from confc.checks.effect import Effects
from confc.checks.env import check_readers
from confc.checks.names import check_names
from confc.diagnostics import Refusal, Report, UsageError
from confc.ir import Program, Target
from confc.lower import lower
from confc.resolve import Resolver
from confc.resolve.files import ModelFiles
from confc.runtimes import hook
from confc.runtimes.plan import plan
from confc.spec.layers import read_spec
from confc.words import brief, listing, suggest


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
    spec = read_spec(path, overrides, report, text)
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
    check_readers(program.targets, report)
    chosen, others = _select(program.targets, targets, models)
    if (targets or models) and not chosen and not report.failed:
        raise UsageError("none of these targets deploys these models", "see the targets' only")

    resolver = Resolver(files or ModelFiles(path.parent), lambda name: hook(name, "derive"))
    effects, planned = Effects(), []
    for lowered in chosen:
        target = resolver.resolve(lowered, report)
        effects.follow(lowered, target)
        if not target.platform:
            continue
        checks.check(target, report)
        target = plan(target, report)
        if any(one.dropped for one in target.deployments) and not report.failed:
            # Start again without them, so that nothing in the code speaks of them.
            target = plan(resolver.resolve(_without_dropped(lowered, target), report), report)
        planned.append(target)
    # A setting that is idle here may concern a deployment that was not asked for.
    for lowered in others if effects.pending else ():
        effects.follow(lowered, resolver.resolve(lowered, Report()), selected=False)
    effects.report(report)
    arguments = (*(f"--set={one}" for one in overrides), *(f"--model={one}" for one in models))
    return program._replace(targets=tuple(planned), arguments=arguments)


def _without_dropped(lowered: Target, planned: Target) -> Target:
    deployments = (
        one.but(settings={k: s for k, s in one.settings.items() if k not in result.dropped})
        for one, result in zip(lowered.deployments, planned.deployments, strict=True)
    )
    return lowered.but(deployments=tuple(deployments))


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
                chosen.append(target.but(deployments=deployments))
    return chosen, others
