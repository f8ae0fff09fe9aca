"""Parses by commands.json. Nothing of the compiler is imported, so that `--help` is quick."""

import argparse
import json
import re
from collections.abc import Sequence
from pathlib import Path

from confc.version import __version__

# JSON, since Python 3.10 has no reader of TOML. An argument's keys are those of `add_argument`.
_TABLE = json.loads(Path(__file__).with_name("commands.json").read_bytes())
COMMANDS = _TABLE["commands"]

_SECONDS = {"ms": 0.001, "s": 1, "": 1, "m": 60, "min": 60, "h": 3600}
_PRECISIONS = ("fp32", "fp16", "bf16", "int8")


def _assignment(text: str) -> str:
    if "=" not in text:
        raise argparse.ArgumentTypeError("write KEY=VALUE, such as targets.t4.threads=2")
    return text


def _duration(text: str) -> float:
    match = re.fullmatch(r"([0-9]{1,6}(?:\.[0-9]+)?) ?([a-z]*)", text)
    if not match or match[2] not in _SECONDS or not float(match[1]):
        raise argparse.ArgumentTypeError("write a time above zero, such as 60s or 5m")
    return float(match[1]) * _SECONDS[match[2]]


def _precisions(text: str) -> list[str]:
    words = [word.strip() for word in text.lower().split(",")]
    if not set(words) <= set(_PRECISIONS):
        raise argparse.ArgumentTypeError(f"write a list from {','.join(_PRECISIONS)}")
    return words


_TYPES = {"path": Path, "assignment": _assignment, "duration": _duration, "precisions": _precisions}


def parse(words: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="confc",
        description="Compile a TOML spec of inference deployments into env files and loaders.",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"confc {__version__}")
    parser.set_defaults(strict=False, github=False)  # for the commands that lack these flags
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, about in COMMANDS.items():
        summary = about["summary"]
        sentence = f"{summary[0].upper()}{summary[1:]}."
        command = commands.add_parser(name, help=summary, description=sentence, allow_abbrev=False)
        if name in words[:1]:  # the others' arguments would only slow the start
            for key in about["arguments"]:
                options = dict(_TABLE["arguments"][key])
                if "type" in options:
                    options["type"] = _TYPES[options["type"]]
                command.add_argument(*options.pop("names"), **options)
            if "specs" in about["arguments"]:  # only this way takes them on both sides of a flag
                return command.parse_intermixed_args(words[1:], argparse.Namespace(command=name))
    return parser.parse_args(words)
