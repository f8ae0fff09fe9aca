"""Set up another machine, and play the scenarios on it: `.venv/bin/python tools/machine.py NAME`.

The machines are the files of tests/conformance/machines/; without a name they are listed. What is
set up is kept in the tests' cache. Debian's packages are installed if this runs as root, and are
named otherwise. Progress goes to stderr, and a table of what held to stdout.
"""

import argparse
import contextlib
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import pytest

from tests.conformance.hosts import LANGUAGES, Host
from tests.conformance.machines import MACHINES, Machine
from tests.conformance.play import play, scenarios

# The tests' harness reports in pytest's terms.
FAILURES = (AssertionError, pytest.fail.Exception, pytest.skip.Exception)
Outcomes = Iterator[tuple[str, str]]


def install(packages: list[str]) -> None:
    if not shutil.which("dpkg-query"):
        return  # whatever is missing is named when it is needed
    query = ["dpkg-query", "--show", "--showformat=${db:Status-Status}"]
    states = {name: subprocess.run([*query, name], capture_output=True).stdout for name in packages}
    if missing := [name for name, state in states.items() if state != b"installed"]:
        # What they recommend would register the emulators with the kernel.
        command = ["apt-get", "install", "-qq", "-y", "--no-install-recommends", *missing]
        if os.geteuid():
            sys.exit(f"This machine needs more. Run as root: {' '.join(command)}")
        quiet = {"env": os.environ | {"DEBIAN_FRONTEND": "noninteractive"}, "stdout": sys.stderr}
        for one in ["apt-get", "update", "-qq"], command:
            if subprocess.call(one, **quiet):
                sys.exit(f"`{' '.join(one)}` failed; its message is above.")


def played(host: Host, language: str, chosen: dict[str, str], folder: Path) -> Outcomes:
    try:
        yield from play(host, language, chosen, folder)
    except FAILURES as failure:
        yield "setting up", str(failure)


def checked(checks: dict, folder: Path) -> Outcomes:
    for number, (name, check) in enumerate(checks.items()):
        (folder / str(number)).mkdir()
        try:
            check(folder / str(number))
        except FAILURES as failure:
            yield name, str(failure) or repr(failure)
        else:
            yield name, ""


def rounds(machine: Machine, args: argparse.Namespace, top: Path) -> Iterator[tuple]:
    """The first cells of each row of the table, how much it tries, and its outcomes."""

    def wanted(offered):
        parts = args.scenario or [""]
        return {name: one for name, one in offered.items() if any(part in name for part in parts)}

    for name in args.host or machine.hosts:
        host = machine.hosts[name]
        host = host._replace(python=args.python or host.python)
        for language in host.languages:
            chosen = wanted(scenarios(host, language))
            if chosen and language in (args.language or LANGUAGES):
                folder = Path(tempfile.mkdtemp(prefix=f"{name}-{language}-", dir=top))
                outcomes = played(host, language, chosen, folder)
                yield [name, host.runtime, language], len(chosen), outcomes
    if not (args.host or args.language) and (checks := wanted(machine.computer.checks())):
        yield (
            ["other checks", "", ""],
            len(checks),
            checked(checks, Path(tempfile.mkdtemp(dir=top))),
        )


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("name", nargs="?", choices=MACHINES)
    parser.add_argument("--host", action="append", help="only this one")
    parser.add_argument("--language", action="append", choices=LANGUAGES, help="only this one")
    parser.add_argument("--scenario", action="append", help="only those with this in their names")
    parser.add_argument("--python", help="an interpreter that has the hosts' runtimes already")
    parser.add_argument("--keep", type=Path, help="a folder to work in, which is not removed")
    args = parser.parse_args()
    hosts = MACHINES[args.name].hosts if args.name else {}
    if args.name and (unknown := set(args.host or ()) - hosts.keys()):
        parser.error(f"{args.name} has no host {min(unknown)}; there are {', '.join(hosts)}")
    if args.python:
        if not (found := shutil.which(args.python)):
            parser.error(f"there is no interpreter {args.python}")
        args.python = os.path.abspath(found)
    return args


def main() -> int:
    args = arguments()
    if not args.name:
        for name, machine in MACHINES.items():
            print(f"{name}: {machine.about} ({', '.join(machine.hosts)})")
        return 0
    machine, rows, failed = MACHINES[args.name], [], False
    install(machine.packages)
    with contextlib.ExitStack() as stack:
        top = args.keep or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        top.mkdir(parents=True, exist_ok=True)
        stack.callback(machine.computer.close)
        for cells, count, outcomes in rounds(machine, args, top.resolve()):
            held, faults = 0, []
            for name, why in outcomes:
                held, faults = held + (not why), faults + [name] * bool(why)
                line = f"{'FAILED' if why else 'ok'} {cells[0]} {cells[2]}: {name}\n{why}"
                print(line.strip(), file=sys.stderr, flush=True)
            rows.append([args.name, *cells, f"{held} of {count}", "; ".join(faults)])
            failed |= bool(faults)
    if not rows:
        sys.exit("Nothing matches what was asked for.")
    print(f"| machine | host | runtime | language | held | failed |\n{'|---' * 6}|")
    for row in rows:
        print(f"| {' | '.join(row)} |")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
