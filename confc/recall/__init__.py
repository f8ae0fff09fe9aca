"""Analyses a spec with its output folder's record at hand, for a checkout that lacks the models."""

import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from confc.diagnostics import Report, in_file
from confc.ir import Deployment, Program
from confc.pipeline import analyse, joined_schema
from confc.recall import owners
from confc.recall.files import RecordedFiles
from confc.recall.memory import Memory, moved
from confc.version import __version__
from confc.words import brief, listing
from confc.write import record
from confc.write.record import Entry, Record

_WITH_MODELS = "build where the models are, and commit the record"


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
    def other_writers(self) -> str:
        """The other versions of confc that the files or the facts come from, in words."""
        if others := sorted({v for entry in self.entries for v in entry.writers} - {__version__}):
            return f"confc {listing(others)}"
        return ""

    @property
    def factless(self) -> bool:
        """Whether its last build was by a release that recorded nothing of the models."""
        return bool(self.entries) and not any(entry.writers for entry in self.entries)

    def revise(self, entry: Entry) -> Entry:
        """The spec's entry after the build. `entry` is read anew, under the folder's lock."""
        facts = self.memory.answers
        if self.partial or self.overridden:  # the next build may ask what this one did not
            earlier = self.memory.known if self.formerly else {}
            facts = {**earlier, **entry.facts, **facts}
        writers = {__version__}
        if self.partial or self.memory.recalled:
            writers = writers.union(entry.writers, *(one.writers for one in self.entries))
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
        files = RecordedFiles(memory, _is_setting)
        program = analyse(
            spec, report, targets=targets, models=models, overrides=overrides, files=files
        )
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
        deployments = [d for target in program.targets for d in target.deployments]
        _report_recalled(found, deployments, report)
        _report_unknown(found, deployments, report)
    return found


def _is_setting(key: str) -> bool:
    """A later confc may take more from a side file."""
    return bool(joined_schema().key(key).schema)


def _report_recalled(analysis: Analysis, deployments: list[Deployment], report: Report) -> None:
    if not (recalled := analysis.memory.recalled):
        return
    for deployment in deployments:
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
        report.note("record", message, _WITH_MODELS, in_file(analysis.folder / record.NAME))


def _report_unknown(analysis: Analysis, deployments: list[Deployment], report: Report) -> None:
    """Without what an earlier build read, this one would drop what that one made of it."""
    memory, at = analysis.memory, in_file(analysis.folder / record.NAME)
    paths = (d.model.path for d in deployments if d.model.info is None)
    unknown = sorted(filter(memory.away, set(paths)))
    whole = not (analysis.partial or analysis.overridden)
    if analysis.record.state == "newer" and unknown:
        message = f"{_absent(unknown)}, and the record was written by a newer confc"
        report.error("record", message, "upgrade confc", at)
    elif memory.lost or (analysis.record.state == "damaged" and unknown):
        why = f"is from {other} and can't be read" if (other := analysis.other_writers) else ""
        message = f"{_absent(sorted(memory.lost) or unknown)}, and what the record says of that "
        message += why or "is damaged, or differs between the sides of a merge"
        report.error("record", message, f"restore the record from git, or {_WITH_MODELS}", at)
    elif unknown and analysis.factless:
        message = f"{_absent(unknown)}, and an earlier release recorded nothing of the models; "
        message += "if it read them, a build here drops its ways round their faults"
        help = f"{_WITH_MODELS}; if they are only ever on the target, one build here ends this"
        report.warning("record", message, help, at)
    elif unknown and whole and (dropped := list(filter(memory.away, memory.unasked("model")))):
        message = f"{_absent(unknown)}, and the record knows only "
        message += f"{listing(map(brief, dropped), most=4)}, which the spec no longer names"
        help = f"if that is the same model, {_WITH_MODELS}: its ways round faults are lost here"
        report.warning("record", message, help, at)


def _absent(paths: Sequence[str]) -> str:
    return f"{listing(map(brief, paths), most=4)} {'is' if len(paths) == 1 else 'are'} not here"
