"""Runs the stages, from a spec's path to its planned targets."""

from collections.abc import Collection, Sequence
from functools import cache
from pathlib import Path

from confc.checks.allows import check_allows
from confc.checks.env import check_readers
from confc.checks.names import check_names
from confc.checks.team import TeamRules
from confc.diagnostics import Refusal, Report, TooManyErrors, UsageError, in_file
from confc.ir import Program, Target, replace
from confc.lower import lower
from confc.outputs import extensions, prepare
from confc.resolve.files import ModelFiles
from confc.runtimes import load_runtime, manifests
from confc.runtimes.base import Runtime
from confc.spec import limits
from confc.spec.layers import read_spec
from confc.spec.schema import SpecSchema
from confc.stages import Stages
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
    report.most_errors = limits.MAX_ERRORS
    try:
        return _analyse(path, report, text, targets, models, overrides, files)
    except TooManyErrors:
        message = f"confc stopped at its limit of {limits.MAX_ERRORS:,} errors"
    finally:
        report.most_errors = None
    report.error("limit", message, "correct these, and run it again", in_file(path))
    return None


def _analyse(
    path: Path,
    report: Report,
    text: str | None,
    targets: Collection[str],
    models: Collection[str],
    overrides: Sequence[str],
    files: ModelFiles | None,
) -> Program | None:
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
    building = [target for target in program.targets if not target.switched_off]
    check_names(program._replace(targets=tuple(map(_with_models, building))), report)
    check_readers(program.targets, schema, report)
    chosen, others = _select(program.targets, targets, models)
    if (targets or models) and not chosen and not report.failed:
        if targets and not any(target.name in targets for target in building):
            message = f"only = [] leaves {listing(targets)} with nothing to build"
            raise UsageError(message, "name its models in only, or choose another target")
        raise UsageError("none of these targets deploys these models", "see the targets' only")

    files = files or ModelFiles(path.parent)
    program = program._replace(moved=files.moved, contents=files.contents)
    stages = Stages(program, files, report)
    planned = stages.compile(chosen)
    stages.report_idle(others)
    rules = TeamRules(spec, report)
    rules.check(stages.settled, program.targets)
    check_allows(spec, stages.settled, rules.names, not (targets or models), report)
    arguments = (*(f"--set={text}" for text in overrides), *(f"--model={name}" for name in models))
    return program._replace(targets=planned, arguments=arguments)


def _with_models(target: Target) -> Target:
    """A first_of's own code has the names of its members' models too."""
    if not target.members:
        return target
    return replace(
        target, runtime=target.members[0].runtime, deployments=target.members[0].deployments
    )


def _check_selection(kind: str, names: Collection[str], known: Collection[str]) -> None:
    for name in names:
        if known and name not in known:
            help = suggest(name, known, f"its {kind}s are {listing(known)}")
            raise UsageError(f"the spec has no {kind} {brief(name)}", help)


def _select(
    everything: Sequence[Target], targets: Collection[str], models: Collection[str]
) -> tuple[list[Target], list[Target]]:
    """The targets with their chosen deployments, and the targets with the rest."""
    wanted = [t for t in everything if not t.switched_off and (not targets or t.name in targets)]
    if not models:
        taken = set(wanted)
        return wanted, [target for target in everything if target not in taken]
    narrowed = (_narrowed(target, models) for target in wanted)
    return [target for target in narrowed if target.labels], list(everything)


def _narrowed(target: Target, models: Collection[str]) -> Target:
    deployments = tuple(d for d in target.deployments if d.name in models)
    members = tuple(_narrowed(member, models) for member in target.members)
    return replace(target, deployments=deployments, members=members)
