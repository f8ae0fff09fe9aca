"""Takes lowered targets through resolving, checking and planning."""

from collections.abc import Sequence
from dataclasses import dataclass

from confc import checks
from confc.checks.choices import check_members, check_variables
from confc.checks.effect import Effects
from confc.checks.outputs import check_orders, check_types
from confc.diagnostics import Origin, Report
from confc.ir import Program, Target, replace
from confc.outputs import Outputs
from confc.outputs.base import Job
from confc.plan import plan
from confc.plan.honour import asked_for
from confc.platforms import PlatformReport, joined, named_platforms, on_platform, tell
from confc.resolve import platform_of, resolve
from confc.resolve.files import ModelFiles
from confc.runtimes import load_runtime
from confc.words import listing, show

_LENT = Origin(note="from first_of")


@dataclass
class _Run:
    """One target on one platform."""

    lowered: Target
    report: Report
    settled: Target
    planned: Target
    optional: bool = False  # if it fails, the member is simply not for this platform


class Stages:
    def __init__(self, program: Program, files: ModelFiles, report: Report) -> None:
        self.program, self.files, self.report = program, files, report
        self.outputs, self.effects = Outputs(program), Effects(program.schema)
        self.settled: list[Target] = []  # each target and member on each platform, before planning

    def compile(self, chosen: Sequence[Target]) -> tuple[Target, ...]:
        """Those that could be planned."""
        runs = {target.name: self._runs(target) for target in chosen}
        self._carry_out([run for groups in runs.values() for group in groups for run in group])
        runs = {name: list(map(self._kept, groups)) for name, groups in runs.items()}
        kept = [run for groups in runs.values() for group in groups for run in group]
        self.settled = [run.settled for run in kept]
        check_orders(self.settled, self.report)
        for run in kept:
            self.effects.follow(run.lowered, run.settled)
        targets = []
        for lowered in chosen:
            parts = [joined([run.planned for run in group]) for group in runs[lowered.name]]
            if lowered.members:
                targets.append(self._first_of(lowered, parts))
            elif lowered.runtime:
                targets += parts
            else:
                self.effects.follow(lowered, replace(lowered, deployments=()))
        for target in () if self.report.failed else targets:
            if target.members or target.variants:
                check_variables(target, self.report)
        return tuple(targets)

    def report_idle(self, others: Sequence[Target]) -> None:
        """A setting that is idle here may concern a deployment that was not asked for."""
        for target in others if self.effects.pending else ():
            for lowered in (one for member in target.members or [target] for one in _each(member)):
                settled = self._settle(lowered, Report())
                if target.switched_off:  # it may well be off since it can't run these models
                    names = {deployment.name for deployment in settled.deployments}
                    kept = tuple(d for d in lowered.deployments if d.name in names)
                    lowered = replace(lowered, deployments=kept)
                self.effects.follow(lowered, settled, selected=False)
        self.effects.report(self.report)

    def _runs(self, target: Target) -> list[list[_Run]]:
        """A group for the target, or for each of its members."""
        if not target.members:
            return [self._group(_each(target))] if target.runtime else []
        stated = named_platforms(target)
        theirs = [named_platforms(member) or (platform_of(member),) for member in target.members]
        everywhere = stated or tuple(dict.fromkeys(name for own in theirs for name in own))
        groups = []
        for index, (member, own) in enumerate(zip(target.members, theirs, strict=True)):
            if named_platforms(member):
                wanted = [name for name in own if name in everywhere]
                if not wanted:
                    message = (
                        f"{show(member.name)} is for {listing(own)}, so it would never be chosen"
                    )
                    help = "add that to platform here, or take the member out of first_of"
                    at = target.at("first_of").inner(index)
                    self.report.error("conflict", message, help, at, target)
                origin = member.at("platform")
                groups.append(self._group([on_platform(member, p, origin) for p in wanted or own]))
                continue
            # A member that names no platform is for each that it can run on.
            wanted = list(stated or dict.fromkeys([*own, *everywhere]))
            origin = target.at("platform") if stated else _LENT
            groups.append(self._group([on_platform(member, p, origin) for p in wanted]))
            for run in groups[-1][0 if stated else 1 :]:
                run.optional = True
        return groups

    def _group(self, variants: Sequence[Target]) -> list[_Run]:
        if len(variants) == 1:
            return [_Run(variants[0], self.report, variants[0], variants[0])]
        return [_Run(v, PlatformReport(platform_of(v), self.report), v, v) for v in variants]

    def _kept(self, group: list[_Run]) -> list[_Run]:
        pairs = [(run, run.report) for run in group if isinstance(run.report, PlatformReport)]
        kept = [(run, said) for run, said in pairs if not (run.optional and said.refuses)] or pairs
        tell([said for _, said in kept], self.report)
        return [run for run, _ in kept] or group

    def _settle(self, lowered: Target, report: Report) -> Target:
        if not lowered.runtime:
            return replace(lowered, deployments=())
        runtime = load_runtime(lowered.runtime, self.program.schema)
        return resolve(lowered, runtime, self.files, report)

    def _carry_out(self, runs: Sequence[_Run]) -> None:
        """One stage at a time over all targets, which is quicker than one target at a time."""
        outputs, jobs = self.outputs, []
        for run in runs:
            run.settled = self._settle(run.lowered, run.report)
            runtime = load_runtime(run.lowered.runtime, self.program.schema)
            jobs.append((run, Job(self.program, run.settled, runtime), run.report))
        for _, job, report in jobs:
            checks.check(job.target, job.runtime, report)
            for output in outputs.of(job):
                output.check(job, report)
        for run, job, report in jobs:
            job.target = plan(job.target, job.runtime, outputs.settings, report)
            if any(d.dropped for d in job.target.deployments) and not report.failed:
                # Start again without them, so that nothing in the code speaks of them.
                again = self._settle(_without_dropped(run.lowered, job.target), report)
                job.target = plan(again, job.runtime, outputs.settings, report)
            for deployment in () if report.failed else job.target.deployments:
                outputs.check_reach(job, deployment, asked_for(deployment, job.runtime), report)
            run.planned = job.target
        for _, job, report in jobs:
            if not report.failed:
                check_types(job.target, job.runtime, report)

    def _first_of(self, lowered: Target, members: Sequence[Target]) -> Target:
        emit = tuple(word for word in members[0].emit if all(word in m.emit for m in members))
        target = replace(lowered, members=tuple(members), emit=emit, platform=members[-1].platform)
        for name in (name for name in named_platforms(lowered) if name not in target.platforms):
            if not self.report.failed:
                help = (
                    "add a member for it; confc check on a member with that platform says why not"
                )
                message, at = f"no member can run on {name}", lowered.at("platform")
                self.report.error("unsupported-platform", message, help, at, target)
        return check_members(target, self.report)


def _each(lowered: Target) -> list[Target]:
    """The target on each of its platforms."""
    names, origin = named_platforms(lowered), lowered.origin_of("platform")
    if not names or isinstance(lowered.settings["platform"].value, str):
        return [lowered]
    return [on_platform(lowered, name, origin) for name in names]


def _without_dropped(lowered: Target, planned: Target) -> Target:
    deployments = []
    for before, after in zip(lowered.deployments, planned.deployments, strict=True):
        kept = {key: value for key, value in before.settings.items() if key not in after.dropped}
        deployments.append(replace(before, settings=kept))
    return replace(lowered, deployments=tuple(deployments))
