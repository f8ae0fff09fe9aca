"""`confc build`."""

from argparse import Namespace

from confc.build import build
from confc.cli.reporters import finish, paint, printable
from confc.cli.signals import unwinding
from confc.diagnostics import Origin, Report
from confc.recall import analyse_recalling
from confc.words import count
from confc.write import Outcome

_STYLES = {"+": "32", "-": "31", "@": "36"}


@unwinding()
def run_build(args: Namespace) -> int:
    report, diffs = Report(), []
    choice = {"targets": args.target, "models": args.model, "overrides": args.set}
    analysis = analyse_recalling(args.spec, report, args.output, force=args.force, **choice)
    folder, outcome, text = analysis.folder, Outcome(), ""

    def compare(path: str, old: bytes | None, new: bytes | None) -> None:
        from confc.write.diff import unified

        diffs.append(unified((folder / path).as_posix(), old, new))

    if analysis.program and report.passes(args.strict):
        check, watcher = args.check or args.diff, compare if args.diff else None
        outcome = build(analysis, report, force=args.force, check=check, watcher=watcher)
        if args.model and outcome.written:
            message = "with --model, the generated files hold only the models that it names"
            report.note("left-out", message, "build without it to get them all", Origin())
    if report.passes(args.strict):
        changes = {"wrote": outcome.written, "removed": outcome.removed}
        done = [f"{verb} {count(len(paths), 'file')}" for verb, paths in changes.items() if paths]
        if done and outcome.unchanged:
            done.append(f"{len(outcome.unchanged):,} unchanged")
        text = f"{folder}: {', '.join(done) or 'up to date'}"
    fields = {name: getattr(outcome, name) for name in ("written", "removed", "unchanged")}
    if args.diff:
        fields["diff"] = "".join(diffs)
        text = "\n".join(map(_diff_line, fields["diff"].split("\n")[:-1])) or text
    return finish(args, report, text, output=str(folder), **fields)


def _diff_line(line: str) -> str:
    text = "\t".join(map(printable, line.split("\t")))
    return paint(_STYLES[line[0]], text) if line[:1] in _STYLES else text
