"""Analyses a spec with its output folder's record at hand, for a checkout that lacks the models."""

import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from confc.diagnostics import Refusal, Report, in_file
from confc.ir import Deployment, Program
from confc.pipeline import analyse, joined_schema
from confc.recall import owners
from confc.recall.files import RecordedFiles
from confc.recall.memory import WITH_MODELS, Memory, moved
from confc.version import __version__
from confc.words import brief, listing
from confc.write import record
from confc.write.record import Entry, Record

# Among the writers, stands for a release that recorded no facts, until every target is rebuilt.
_FACTLESS = "0"


@dataclass
class Analysis:
    program: Program | None
    folder: Path
    record: Record
    owner: str  # the spec's name in the record
    formerly: list[str]  # its other names there
    gone: list[str]  # the record's other specs that no longer exist
    memory: Memory
    partial: bool  # some targets or models were left out
    overridden: bool

    @property
    def entries(self) -> list[Entry]:
        names = (self.owner, *self.formerly)
        return [self.record.specs[name] for name in names if name in self.record.specs]

    @property
    def writers(self) -> set[str]:
        return {version for entry in self.entries for version in entry.writers or [_FACTLESS]}

    @property
    def other_writers(self) -> str:
        """The other versions of confc that the files or the facts come from, in words."""
        others = sorted(self.writers - {__version__, _FACTLESS})
        return f"confc {listing(others)}" if others else ""

    @property
    def factless(self) -> bool:
        """Whether some files are from a release that recorded nothing of the models."""
        return _FACTLESS in self.writers

    @cached_property
    def deployments(self) -> list[Deployment]:
        targets = self.program.targets if self.program else ()
        return [d for target in targets for part in target.parts for d in part.deployments]

    @cached_property
    def unknown(self) -> list[str]:
        """The models that are neither here nor in the record."""
        paths = {d.model.path for d in self.deployments if d.model.info is None}
        return sorted(filter(self.memory.away, paths))

    def revise(self, entry: Entry) -> Entry:
        """The spec's entry after the build. `entry` is read anew, under the folder's lock."""
        facts = self.memory.answers
        if self.partial or self.overridden:  # the next build may ask what this one did not
            earlier = self.memory.known if self.formerly else {}
            facts = {**earlier, **entry.facts, **facts}
        writers = {__version__}
        if self.partial:
            writers |= entry.writers | self.writers
        elif self.memory.recalled:
            writers |= self.writers - {_FACTLESS}
        return Entry(entry.files, {key: fact for key, fact in facts.items() if fact}, writers)


def analyse_recalling(
    spec: Path,
    report: Report,
    folder: Path | None = None,
    *,
    targets: Collection[str] = (),
    models: Collection[str] = (),
    overrides: Sequence[str] = (),
    force: bool = False,
) -> Analysis:
    """Like `analyse`. `folder` is the output folder, if it is not the usual one."""
    folder = folder or spec.parent / "generated"
    stored, owner = record.load(folder), owners.name_of(spec, folder)
    if force and stored.state == "newer":
        stored = Record()

    def attempt(names: Sequence[str], report: Report) -> tuple[Program | None, Memory]:
        facts: dict[str, object] = {}
        for name in names:
            old, own = owners.place_of(name, spec, folder), stored.specs[name].facts
            # Its models moved with it, or else stayed where they were.
            facts |= own | moved(own, os.path.dirname(old), os.path.realpath(spec.parent))
        memory = Memory(spec.parent, facts | stored.specs.get(owner, Entry()).facts)
        files = RecordedFiles(memory, joined_schema())
        try:
            program = analyse(
                spec, report, targets=targets, models=models, overrides=overrides, files=files
            )
        except Refusal as refusal:
            report.refuse(refusal)
            return None, memory
        return program, memory

    formerly = unclaimed = owners.unclaimed(stored, spec, folder)
    # Known by its file name alone, a spec beside the folder is this one.
    if unclaimed and not (unclaimed == [spec.name] and owner == f"../{spec.name}"):
        program, _ = attempt(unclaimed, trial := Report())
        if program and not trial.failed:
            formerly = owners.continued(unclaimed, stored, program)
    program, memory = attempt(formerly, report)
    gone = [name for name in unclaimed if name not in formerly and "/" in name]
    partial = bool(targets or models)
    found = Analysis(
        program, folder, stored, owner, formerly, gone, memory, partial, bool(overrides)
    )
    if program:
        _report_recalled(found, report)
        _report_unknown(found, report)
    return found


def _report_recalled(analysis: Analysis, report: Report) -> None:
    if not (recalled := analysis.memory.recalled):
        return
    for deployment in analysis.deployments:
        model = deployment.model
        beside = model.path[: model.path.rfind("/") + 1]
        paths = model.path, model.params, *(beside + name for name in model.facts.external_data)
        for path in (*paths, deployment.get("characters")):
            if path in recalled and analysis.memory.away(path):
                message = f"{brief(path)} is not here, so confc goes by what it recorded of it"
                help = "after the file has changed, build where it is, and commit the record"
                report.note("model-not-found", message, help, deployment.at(), deployment)
                break
    if analysis.other_writers:
        message = f"{analysis.other_writers} read the models that are not here, and {__version__} "
        message += "may look for more in them"
        report.note("record", message, WITH_MODELS, in_file(analysis.folder / record.NAME))


def _report_unknown(analysis: Analysis, report: Report) -> None:
    """Without what an earlier build read, this one would drop what that one made of it."""
    memory, at = analysis.memory, in_file(analysis.folder / record.NAME)
    unknown, whole = analysis.unknown, not (analysis.partial or analysis.overridden)
    if analysis.record.state == "newer" and unknown:
        message = f"{_absent(unknown)}, and the record was written by a newer confc"
        report.error("record", message, "upgrade confc", at)
    elif memory.lost or (analysis.record.state == "damaged" and (unknown or memory.recalled)):
        why = f"is from {other} and can't be read" if (other := analysis.other_writers) else ""
        paths = sorted(memory.lost or unknown or memory.recalled)
        message = f"{_absent(paths)}, and what the record says of that "
        message += why or "is damaged, or differs between the sides of a merge"
        report.error("record", message, f"restore the record from git, or {WITH_MODELS}", at)
    elif unknown and analysis.factless:
        message = f"{_absent(unknown)}, and an earlier release recorded nothing of the models; "
        message += "if it read them, a build here drops its ways round their faults"
        help = f"{WITH_MODELS}; if they are only ever on the target, one whole build ends this"
        report.warning("record", message, help, at)
    elif unknown and whole and (dropped := list(filter(memory.away, memory.unasked("model")))):
        message = f"{_absent(unknown)}, and the record knows only "
        message += f"{listing(map(brief, dropped), most=4)}, which the spec no longer names"
        help = f"if that is the same model, {WITH_MODELS}: its ways round faults are lost here"
        report.warning("record", message, help, at)


def _absent(paths: Sequence[str]) -> str:
    return f"{listing(map(brief, paths), most=4)} {'is' if len(paths) == 1 else 'are'} not here"
