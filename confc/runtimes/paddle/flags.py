"""FLAGS_* that Paddle lacks or would misread. It says nothing of either."""

import math
import re
from functools import cache
from typing import NamedTuple

from confc.diagnostics import Report
from confc.ir import Target
from confc.runtimes.paddle.data import FLAGS, tsv
from confc.words import brief, listing, show, suggest

TRUE, FALSE = ("1", "true", "True", "TRUE"), ("0", "false", "False", "FALSE")
_INTEGERS: dict[str, tuple[float, float]] = {
    "int32": (-(2**31), 2**31 - 1),
    "int64": (-(2**63), 2**63 - 1),
    "uint32": (0, 2**32 - 1),
    "uint64": (0, 2**64 - 1),
}
_WHOLE = re.compile(r"[+-]?[0-9]{1,30}")
_DECIMAL = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?")


class Flag(NamedTuple):
    type: str
    devices: tuple[str, ...] = ()  # where it has an effect; empty for everywhere
    python_only: bool = False


@cache
def known_flags() -> dict[str, dict[str, Flag]]:
    """Each flag, by name and then by version."""
    flags: dict[str, dict[str, Flag]] = {}
    for name, kind, build, versions in tsv("flags.tsv"):
        flag = Flag(kind, ("gpu",) if build == "gpu" else ())
        if kind == "python":
            flag = Flag(FLAGS.python.get(name, "string"), python_only=True)
        flags.setdefault(name, {}).update(dict.fromkeys(versions.split(), flag))
    for row in FLAGS.build:
        for kind, names in row.types.items():
            by_version = dict.fromkeys(row.versions, Flag(kind, row.devices))
            for name in names:
                flags.setdefault(name, {}).update(by_version)
    return flags


def check_flags(target: Target, version: str, report: Report) -> None:
    for name, value in target.entries("env").items():
        if name.upper().startswith("FLAGS_") and target.written(f"env.{name}"):
            if flag := known_flags().get(name, {}).get(version):
                _check_value(name, value, flag, target, report)
                _check_effect(name, flag, target, report)
            else:
                _report_unknown(name, version, target, report)


def _report_unknown(name: str, version: str, target: Target, report: Report) -> None:
    flags, code = known_flags(), f"unknown-flag/{name}"
    help = f'if your build or a plug-in has it, write allow = ["{code}"]'
    if name in flags:
        help = f"it exists in {listing(sorted(flags[name]))}; {help}"
    else:
        help = suggest(name, (other for other in flags if version in flags[other]), help)
    message = f"Paddle {version} has no flag {name}, and would ignore it"
    report.warning(code, message, help, target.at(f"env.{name}").key, target)


def _check_value(name: str, value: object, flag: Flag, target: Target, report: Report) -> None:
    text = target.env[name]
    if flag.type == "string":
        choices = FLAGS.choices.get(name)
        if not choices or text in choices:
            return
        effect, help = "Paddle would abort", f"choose one of: {listing(map(show, choices), 'or')}"
    elif flag.type == "bool":
        if text in TRUE + FALSE:
            return
        effect, help = "Paddle does not read it as a boolean", "write true or false"
    else:
        whole = flag.type in _INTEGERS
        low, high = FLAGS.ranges.get(name) or _INTEGERS.get(flag.type, (-math.inf, math.inf))
        sound = not isinstance(value, bool) and (_WHOLE if whole else _DECIMAL).fullmatch(text)
        if sound and low <= (int(text) if whole else float(text)) <= high:
            return
        effect = "Paddle would misread it without a word"
        help = "write a whole number" if whole else "write a number"
        if high < math.inf:
            help += f" from {low} to {high}"
    message = f"{name} can't be {brief(value)}: {effect}"
    report.error(f"bad-flag/{name}", message, help, target.at(f"env.{name}"), target)


def _check_effect(name: str, flag: Flag, target: Target, report: Report) -> None:
    at = target.at(f"env.{name}").key
    devices = {deployment["device"] for deployment in target.deployments}
    setting = FLAGS.overwritten_on_gpu.get(name)
    if devices and flag.devices and devices.isdisjoint(flag.devices):
        message = f"{name} has no effect: only Paddle for device {show(flag.devices[0])} has it"
        help = "remove it, or move it to such a target"
        report.warning(f"unknown-flag/{name}", message, help, at, target)
    elif setting and "gpu" in devices:
        message = f"Paddle overwrites {name} as it loads a model on the GPU"
        report.warning(f"bad-flag/{name}", message, f"set {setting} instead", at, target)
    elif flag.python_only and not {"cpp", "c"}.isdisjoint(target.emit):
        message = f"only Paddle's Python code reads {name}, so C and C++ go without it"
        help = "remove it, if the languages must behave alike"
        report.note(f"unknown-flag/{name}", message, help, at, target)
