"""verify and tune run a first_of's own module, and then work on the member that it chose."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from confc.diagnostics import Origin, Report
from confc.ir import Program, Target
from confc.outputs import render
from confc.pipeline import analyse
from confc.trial.machine import default_pythons, examine
from confc.trial.process import SCRIPT, Failure, Worker, workspace
from confc.trial.run import Measurement
from confc.trial.verify import GIVE_PYTHON, Options, is_for
from confc.words import listing, show_key


class Choice(NamedTuple):
    target: Target
    member: str
    why: str  # the module's own line of log


class Chosen(NamedTuple):
    program: Program | None  # with members in the place of each first_of; None if none is left
    options: Options
    choices: Sequence[Choice] = ()
    unasked: frozenset[str] = frozenset()  # members that are there only for a first_of's sake
    skipped: Sequence[Measurement] = ()  # of those that can't be run here

    def rows(self, results: Sequence[Measurement]) -> list[Measurement]:
        """A first_of's are those of its member."""
        rows = [row for row in results if row.target not in self.unasked]
        for target, member, why in self.choices:
            for row in (row for row in results if row.target == member):
                own = replace(row, target=target.name, reason=" ".join([why, row.reason]).strip())
                rows += [own] if own.label in target.labels else []
        return [*rows, *self.skipped]


def choose(program: Program, options: Options, models: Sequence[str], report: Report) -> Chosen:
    names = asked = [target.name for target in program.targets if not target.members]
    if len(asked) == len(program.targets):
        return Chosen(program, options)
    choices, pythons, skipped = [], list(options.pythons), list[Measurement]()
    with workspace() as scratch:
        for target in (target for target in program.targets if target.members):
            python, why = _python_for(target, options.pythons, scratch)
            if not python or not (own := _in_python(program, target, options)):
                why = why or "trials run the generated Python, which can't express each member"
                models_of = (deployment.name for deployment in target.members[0].deployments)
                skipped += (Measurement(target.name, name, reason=why) for name in models_of)
                help = "run it where it can, or name a member with --target"
                say = report.warning if options.strict else report.note
                say("weak-proof", f"it was skipped: {why}", help, target.at("first_of"), target)
                continue
            try:
                choices.append(_ask(own, python, scratch / target.code_name, options.timeout))
            except Failure as failure:
                help, at = "verify one member with --target for more", target.at("first_of")
                report.error("verify-failed", failure.message, help, at, target)
                continue
            names = [*names, choices[-1].member]
            if not _named(choices[-1].member, pythons):
                pythons.append(f"{choices[-1].member}={python}")
    again = None
    if names:
        again = analyse(
            program.spec, Report(), targets=names, models=models, overrides=options.overrides
        )
    elif not report.failed:
        report.error("nothing-ran", "every deployment was skipped", GIVE_PYTHON, Origin())
    unasked = frozenset(choice.member for choice in choices).difference(asked)
    return Chosen(again, options._replace(pythons=pythons), choices, unasked, skipped)


def _named(target: str, pythons: Sequence[str]) -> list[str]:
    return [text.partition("=")[2] for text in pythons if text.startswith(f"{target}=")]


def _python_for(target: Target, pythons: Sequence[str], scratch: Path) -> tuple[str, str]:
    """One process holds all the members: that with the runtime of the earliest. Else why not."""
    common = [text for text in pythons if not re.match(r"[\w-]+=", text)]
    theirs = [path for member in target.members for path in _named(member.name, pythons)]
    paths = _named(target.name, pythons) or [*theirs, *(common or default_pythons())]
    found = [examine(path, scratch) for path in paths]
    if not (fit := [one for one in found if is_for(target, one.host)]):
        here = f"{found[0].path} runs on {found[0].host.platform}"
        return "", f"it is for {listing(target.platforms, 'or')}, and {here}"
    for member in target.members:
        for one in (one for one in fit if member.runtime in one.runtimes):
            return one.path, ""
    return "", f"{fit[0].path} has no member's runtime; see --python {target.name}=PATH"


def _in_python(program: Program, target: Target, options: Options) -> Program | None:
    overrides = [*options.overrides, f'{show_key(("targets", target.name))}.emit=["python"]']
    models, report = [deployment.name for deployment in target.members[0].deployments], Report()
    own = analyse(program.spec, report, targets=[target.name], models=models, overrides=overrides)
    return own._replace(templates=None) if own and not report.failed else None


def _ask(program: Program, python: str, folder: Path, timeout: float) -> Choice:
    (target,) = program.targets
    folder.mkdir()
    for file in render(program, Report()):
        (folder / Path(file.path).name).write_bytes(file.content)
    keywords = {"root": str(program.spec.parent.absolute())}
    if any(d.get("cache_dir") for part in target.parts for d in part.deployments):
        keywords["cache_dir"] = str(folder / "cache")
    module, model = str(folder / f"{program.name}.py"), target.members[0].deployments[0].name
    question = {"module": module, "model": model, "keywords": keywords}
    loads = len(target.members) * len(target.labels) + 1
    with Worker(python, folder, timeout * loads, target.shared_env) as worker:
        worker.ask("check", "starting", module=str(SCRIPT.with_name("choice.py")))
        answer = worker.ask("load", "choosing a member", model="choice", options=question)
    return Choice(target, answer["info"]["member"], answer["info"]["why"])
