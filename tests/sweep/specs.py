"""Specs made from the schema and the tables, so that a new option is covered unasked."""

import dataclasses
import itertools
import random
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from confc.diagnostics import Report
from confc.ir import Program, Target
from confc.outputs import render
from confc.pipeline import analyse, joined_schema, runtime_named
from confc.resolve.backends import Request, fitting
from confc.spec.schema import choices
from confc.words import parse_version, show, show_key
from tests.harness import MODELS
from tests.harness.quantised import quantised

FILES = {
    "onnx": ["tiny.onnx", "tiny-opset18.onnx"],
    "pdmodel": ["tiny-pdmodel"],
    "pir": ["tiny-pir1", "tiny-pir4", "upsample-pir1", "upsample-pir4"],
    "nb": ["tiny-x86.nb", "tiny-arm.nb"],
    "rknn": ["matmul-rk3588.rknn"],
    "torchscript": ["absent.pt"],
    "sophgo": ["absent.bmodel"],
    "horizon": ["absent.hbm"],
}
INT8_FILES = {
    "onnx": ["tiny-int8.onnx"],
    "pdmodel": ["tiny-int8", "tiny-int8-flat", "tiny-int8-fake"],
}
RANGE = {"min": [1, 3, 8, 8], "opt": [1, 3, 16, 16], "max": [2, 3, 32, 32]}
# Keys that a base fixes, or whose values only make sense for a given model.
FIXED = {"device", "backend", "engine", "format", "inputs", "allow", "tolerance", "params", "path"}
FIXED |= {"ort.custom_ops", "openvino.extensions"}
BATCH = 150  # specs, which together have fewer errors than confc stops at
Settings = dict[tuple[str, ...], object]


class Judged(NamedTuple):
    settings: Settings
    errors: list[str]
    faults: list[str]
    program: Program
    target: Target | None

    @property
    def accepted(self) -> bool:
        return not self.errors

    def files(self, *emit):
        target = dataclasses.replace(self.target, emit=emit or self.target.emit)
        return list(render(self.program._replace(targets=(target,)), Report()))


def as_toml(settings: Settings) -> str:
    return "{ " + ", ".join(f"{show_key(key)} = {show(v)}" for key, v in settings.items()) + " }"


def bases(runtime: str, on_cpu: bool, int8: bool = False) -> Iterator[Settings]:
    """Each model, device, backend and engine that the tables of NAME@VERSION join.

    `int8` takes the quantised models instead, which it needs Paddle to make.
    """
    folder, files = (quantised(), INT8_FILES) if int8 else (MODELS, FILES)
    name, version = runtime.split("@")
    joins = runtime_named(name).joins(parse_version(version))
    devices = [device for device in joins.devices if (device == "cpu") == on_cpu]
    engines = dict.fromkeys(["none", *(engine.name for engine in joins.engines)])
    for dialect, device, engine in itertools.product(joins.formats, devices, engines):
        device = "custom:mlu" if device == "custom" else device
        for backend in fitting(joins, Request(dialect, device, "auto", engine, None)):
            for file in files.get(dialect, ()):
                base = {"runtime": runtime, "path": str(folder / file), "device": device}
                base |= {"backend": backend, "engine": engine}
                ranges = {("inputs", "x"): RANGE} if "tensorrt" in (backend, engine) else {}
                yield {(key,): value for key, value in base.items()} | ranges


def atoms(on_cpu: bool) -> Iterator[Settings]:
    """One setting with one value: each word, each truth value, the examples and the minimum."""
    yield {("inputs", "x"): RANGE}
    yield {("inputs", "x"): {"shape": [1, 3, 8, 8]}}
    extra = ("workers", "env") if on_cpu else ("workers", "env", "platform", "emit")
    for key in joined_schema().keys.values():
        if key.name in FIXED or (key.group == "target" and key.name not in extra):
            continue
        path, schema = tuple(key.name.split(".")), key.schema
        if key.table:
            for example in key.table["examples"]:
                yield {(*path, name): value for name, value in example.items()}
            continue
        values = [True, False] if schema.get("type") == "boolean" else choices(schema)
        values = [*values, *schema["examples"], *[schema.get("minimum")] * ("minimum" in schema)]
        for index, value in enumerate(values):
            if value != schema.get("default") and value not in values[:index]:
                yield {path: value}


def judge(specs: list[Settings]) -> list[Judged]:
    """What confc says of each. They are compiled in batches, as the targets of one spec."""
    starts = range(0, len(specs), BATCH)
    return [one for start in starts for one in _judge_together(specs[start : start + BATCH])]


def _judge_together(specs: list[Settings]) -> list[Judged]:
    lines = ["[models.net]", "[targets]", *(f"t{i} = {as_toml(s)}" for i, s in enumerate(specs))]
    report = Report()
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "confc.toml").write_text("\n".join(lines), "utf-8")
        program = analyse(Path(folder, "confc.toml"), report)
    assert "limit" not in (one.code for one in report.diagnostics()), "make BATCH smaller"
    errors, faults = {}, {}
    for one in report.diagnostics():
        for name in [label.split("/")[0] for label in one.deployments] or [f"t{one.line - 3}"]:
            # A key that the tables lack is passed on at the user's own risk, with a warning.
            if one.severity == "error" or one.code.startswith("unknown-option"):
                errors.setdefault(name, {})[one.code] = None
            if one.code.startswith("known-fault/"):
                faults.setdefault(name, []).append(one.code)
    targets = {target.name: target for target in program.targets}
    names = (f"t{index}" for index in range(len(specs)))
    return [
        Judged(spec, [*errors.get(name, ())], faults.get(name, []), program, targets.get(name))
        for name, spec in zip(names, specs, strict=True)
    ]


def usable(base: Settings, on_cpu: bool) -> list[Settings]:
    """The atoms that concern this base. One that needs a partner comes joined with it."""
    every = list(atoms(on_cpu))
    alone = judge([base | atom for atom in every])
    good = [atom for atom, one in zip(every, alone, strict=True) if one.accepted]
    concerned = {
        key
        for one in alone
        for deployment in (one.target.deployments if one.target else ())
        for key in deployment.values
    }
    needy = [
        atom
        for atom in every
        if atom not in good and any(".".join(key[:2]) in concerned for key in atom)
    ]
    trials = [(i, a | b) for i, a in enumerate(needy) for b in good or every if agree(a, b)]
    joined = {}
    for (index, both), one in zip(trials, judge([base | both for _, both in trials]), strict=True):
        if one.accepted:
            joined.setdefault(index, both)
    return good + list(joined.values())


def agree(first: Settings, second: Settings) -> bool:
    return all(second.get(key, value) == value for key, value in first.items())


def cover(
    base: Settings, parts: list[Settings], stopped: set[int], rng: random.Random, most: int
) -> tuple[list[Judged], list[Judged]]:
    """Every pair of parts as judged, and accepted specs that hold all the accepted pairs.

    `stopped` are the parts that need what this machine lacks. A spec with one of them ends at
    start-up, and so says nothing of the other pairs in it.
    """
    indices = range(len(parts))
    pairs = [(i, j) for i, j in itertools.combinations(indices, 2) if agree(parts[i], parts[j])]
    judged = judge([base | parts[i] | parts[j] for i, j in pairs])
    accepted = {pair: one for pair, one in zip(pairs, judged, strict=True) if one.accepted}
    running = {pair for pair in accepted if stopped.isdisjoint(pair)}
    groups = _pack(running, running, rng, most) + _pack(
        accepted.keys() - running, accepted, rng, most
    )
    packed = judge([base | {k: v for i in group for k, v in parts[i].items()} for group in groups])
    # Settings that go together two by two may not all go together; then the pairs run alone.
    loose = {
        pair: accepted[pair]
        for group, one in zip(groups, packed, strict=True)
        if not one.accepted
        for pair in itertools.combinations(group, 2)
    }
    return judged, [one for one in (*packed, *loose.values()) if one.accepted]


def _pack(wanted, allowed, rng: random.Random, most: int) -> list[list[int]]:
    """Greedily, groups that hold every wanted pair, and only allowed ones."""
    members = sorted({index for pair in allowed for index in pair})
    left, groups = dict.fromkeys(rng.sample(sorted(wanted), len(wanted))), []
    while left:
        group = list(next(iter(left)))
        while len(group) < most:
            new = {j: [(min(i, j), max(i, j)) for i in group] for j in members}
            gains = {
                index: sum(pair in left for pair in some)
                for index, some in new.items()
                if all(pair in allowed for pair in some)
            }
            if not any(gains.values()):
                break
            group.append(max(gains, key=gains.get))
        groups.append(sorted(group))
        for pair in itertools.combinations(groups[-1], 2):
            left.pop(pair, None)
    return groups


def sample(base: Settings, on_cpu: bool, rng: random.Random, count: int) -> list[Judged]:
    """Accepted specs of a few settings each, without the cost of judging every pair."""
    every = list(atoms(on_cpu))
    alone = judge([base | atom for atom in every])
    good = [atom for atom, one in zip(every, alone, strict=True) if one.accepted]
    drawn = (rng.sample(good, min(len(good), rng.randint(2, 6))) for _ in range(count * 3))
    specs = [base | {key: value for atom in some for key, value in atom.items()} for some in drawn]
    return [one for one in judge(specs) if one.accepted][:count]
