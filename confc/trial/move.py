"""The spec with one target on another runtime, less what concerned only the old one."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import tomli

from confc.diagnostics import Origin, Report, Severity
from confc.ir import Target
from confc.pipeline import analyse, joined_schema
from confc.resolve.files import ModelFiles
from confc.spec.layers import is_override
from confc.text import decode
from confc.trial.edit import set_for_target, targets_of, units_by_label
from confc.trial.space import may_replace
from confc.trial.toml_text import assign, plain, remove
from confc.trial.unit import Unit, key_path, table_of

# What these choose among differs by runtime. They are given up in this order, while errors remain.
_CHOICES = ("available", "backend", "format", "engine")
_IDLE = ("no-effect", "unknown-flag")
_MOST_EDITS = 200


class Move(NamedTuple):
    content: bytes
    units: list[Unit]  # the target's
    dropped: list[str]  # the keys that no longer hold for it


class _Found(NamedTuple):
    severity: Severity
    code: str
    message: str
    at: Origin


class _Findings(Report):
    """Keeps each diagnostic's origin, which says what to edit."""

    def __init__(self) -> None:
        super().__init__()
        self.all: list[_Found] = []

    def add(
        self, severity: Severity, code: str, message: str, help: str, at: Origin, on: Any
    ) -> bool:
        if stands := super().add(severity, code, message, help, at, on):
            self.all.append(_Found(severity, code, message, at))
        return stands


def move(spec: Path, content: bytes, overrides: Sequence[str], name: str, runtime: str) -> Move:
    """Raises ValueError, with the reason, if no such spec compiles."""
    before = units_by_label(spec, content, overrides)
    mover = _Mover(spec, content, overrides, name)
    mover.content = set_for_target(spec, content, overrides, name, "runtime", runtime)
    for _ in range(_MOST_EDITS):
        if not mover.mend():
            break
    mover.keep_others(before)
    after = units_by_label(spec, mover.content, overrides)
    for label, unit in before.items():
        new = after[label].deployment.model
        if unit.target.name != name and unit.behaviour != after[label].behaviour:
            raise ValueError(f"that would change {label} too")
        if not may_replace(new, unit.deployment.model):
            raise ValueError(f"{new.path} is absent, or is stored at a lower precision")
    units = [unit for unit in after.values() if unit.target.name == name]
    return Move(mover.content, units, list(dict.fromkeys(mover.dropped)))


class _Mover:
    def __init__(self, spec: Path, content: bytes, overrides: Sequence[str], name: str) -> None:
        self.spec, self.content, self.overrides, self.name = spec, content, overrides, name
        self.files = ModelFiles(spec.parent)
        self.dropped: list[str] = []
        self.old_warnings = {(found.code, found.message) for found in self._findings()}

    def mend(self) -> bool:
        """Make one edit that the new runtime needs. False once it needs none."""
        target, findings = self._targets()[self.name], self._findings()
        layers = (layer for deployment in target.deployments for layer in deployment.layers)
        keys = {_place(s.origin): key for layer in layers for key, s in layer.items()}
        for found in findings:
            key = keys.get(_place(found.at))
            if key and self._is_left_over(key, found) and not is_override(found.at):
                if self._in_spec(found.at):
                    self.content = remove(self.content, found.at.path)
                else:  # others may share an included file, so it stays as it is
                    self._allow(found.code)
                self.dropped.append(key)
                return True
        errors = [found for found in findings if found.severity == "error"]
        if errors and not self._give_up_choice(target):
            raise ValueError(errors[0].message)
        return bool(errors)

    def keep_others(self, before: dict[str, Unit]) -> None:
        """Give another deployment a cell for each value that it has lost."""
        for label, unit in before.items():
            old = unit.deployment
            for key in self.dropped if old.target != self.name else ():
                models = self._targets()[old.target].deployments
                now = next(one.settings for one in models if one.label == label).get(key)
                if old.written(key) and (now and now.value) != old.settings[key].value:
                    self._assign(table_of(key, old.target, old.name), key, old.settings[key].value)

    def _is_left_over(self, key: str, found: _Found) -> bool:
        if (found.code, found.message) in self.old_warnings or key.startswith(("dims.", "inputs.")):
            return False
        family = found.code.partition("/")[0]
        return family in _IDLE or (family == "unsupported-setting" and "." in key)

    def _give_up_choice(self, target: Target) -> bool:
        schema = joined_schema()
        for key in _CHOICES:
            default = schema.defaults[key]
            for deployment in target.deployments:
                at = deployment.origin_of(key)
                if schema.value_of(deployment.settings, key) == default or is_override(at):
                    continue
                if self._in_spec(at):
                    self.content = remove(self.content, at.path)
                elif default is not None:
                    self._assign(("targets", self.name, "models", deployment.name), key, default)
                else:
                    continue
                self.dropped.append(key)
                return True
        return False

    def _allow(self, code: str) -> None:
        own = tomli.loads(plain(self.content))["targets"][self.name].get("allow", [])
        if code in own:
            raise ValueError("an included file has a setting that only the old runtime takes")
        self._assign(("targets", self.name), "allow", [*own, code])

    def _assign(self, table: tuple[str, ...], key: str, value: object) -> None:
        self.content = assign(self.content, table, key_path(key), value)

    def _in_spec(self, at: Origin) -> bool:
        return at.document is not None and at.document.name == str(self.spec)

    def _targets(self) -> dict[str, Target]:
        return targets_of(self.spec, self.content, self.overrides)

    def _findings(self) -> list[_Found]:
        report, text = _Findings(), decode(self.content)
        analyse(self.spec, report, text=text, overrides=self.overrides, files=self.files)
        return report.all


def _place(at: Origin) -> tuple[object, ...]:
    return at.document and at.document.name, at.path
