"""Reads a spec, its includes and the `--set` overrides into flat layers."""

import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from confc.diagnostics import KeyPath, Origin, Refusal, Report
from confc.ir import Setting, Settings
from confc.spec import limits
from confc.spec.normalise import REFUSED
from confc.spec.schema import Schema, SpecSchema, child_schema, freeze
from confc.spec.toml import TomlText
from confc.spec.validate import validated
from confc.words import listing, show, suggest


class Assignment(TomlText):
    """The text of one `--set`."""

    def __init__(self, text: str) -> None:
        super().__init__("--set", text)


class Included(TomlText):
    """A file that other specs may share, and of which this one may need only a part."""

    included = True


@dataclass
class Section:
    """The defaults, a model, a target or a cell: what each file says of it, the lowest first."""

    origin: Origin
    layers: list[Settings] = field(default_factory=list)
    cells: dict[str, "Section"] = field(default_factory=dict)
    broken: bool = False  # something other than a table was written here
    own: bool = False  # the spec itself speaks of it, and not only its includes


class Override(NamedTuple):
    """One `--set`, and the target and model that its key covers (None for all)."""

    target: str | None
    model: str | None
    layer: Settings


@dataclass
class Spec:
    path: Path
    schema: SpecSchema
    origin: Origin
    defaults: Section
    top: dict[str, Setting] = field(default_factory=dict)
    models: dict[str, Section] = field(default_factory=dict)
    targets: dict[str, Section] = field(default_factory=dict)
    overrides: list[Override] = field(default_factory=list)
    files: list[Path] = field(default_factory=list)
    rules: list[Setting] = field(default_factory=list)  # of each file, as they were parsed


def is_override(origin: Origin) -> bool:
    return isinstance(origin.document, Assignment)


def read_spec(
    path: Path, text: str | None, overrides: Sequence[str], schema: SpecSchema, report: Report
) -> Spec | None:
    """None if a file is beyond reading. Raises OSError if `path` itself can't be opened."""
    try:
        toml = TomlText.read(path) if text is None else TomlText(str(path), text)
        spec = Spec(path, schema, Origin(toml), Section(Origin(toml)))
        reader = _Reader(spec, report)
        reader.add_file(toml, path, ())
        if not reader.whole:
            return None
        for assignment in overrides:
            _add_override(spec, assignment, report)
    except Refusal as refusal:
        report.refuse(refusal)
        return None
    return spec


class _Reader:
    def __init__(self, spec: Spec, report: Report) -> None:
        self.spec, self.report = spec, report
        self.seen: set[str] = set()
        self.whole = True  # without one of its files, a spec would show mistakes that it hasn't

    def add_file(self, toml: TomlText, path: Path, includers: tuple[Path, ...]) -> None:
        self.seen.add(os.path.realpath(path))
        self.spec.files.append(path)
        data = toml.parse()
        _refuse_too_many(data, toml)
        if type(data.get("spec")) is int and data["spec"] > 1:
            message = "this spec is of a later format version than 1, which this confc reads"
            raise Refusal("bad-value", message, "upgrade confc", Origin(toml, ("spec",)))
        rules = data.pop("rules", None)  # the loader of rows checks these
        data = validated(data, toml, self.spec.schema, self.report)
        includes = data.pop("include", [])
        if includes is REFUSED:
            self.whole, includes = False, []
        for index, name in enumerate([includes] if isinstance(includes, str) else includes):
            at = Origin(toml, ("include", index))
            try:
                self.include(path.parent / name, (*includers, path), at)
            except Refusal as refusal:
                self.report.refuse(refusal)
                self.whole = False
        _add(self.spec, data, toml)
        if rules is not None:
            self.spec.rules.append(Setting(rules, Origin(toml, ("rules",))))

    def include(self, path: Path, includers: tuple[Path, ...], at: Origin) -> None:
        real = os.path.realpath(path)
        if real in map(os.path.realpath, includers):
            chain = " -> ".join(file.name for file in (*includers, path))
            raise Refusal("cycle", f"the includes form a cycle: {chain}", "remove one of them", at)
        if real in self.seen:
            return
        if len(includers) > limits.MAX_INCLUDE_DEPTH:
            message = f"includes nest deeper than the limit of {limits.MAX_INCLUDE_DEPTH} levels"
            raise Refusal("limit", message, "include the files side by side instead", at)
        try:
            toml = Included.read(path)
        except OSError as error:
            message = f"can't open {path}: {error.strerror}"
            help = "the path of an include is relative to the file that includes it"
            raise Refusal("include-not-found", message, help, at) from None
        self.add_file(toml, path, includers)


def too_many(deployments: int, at: Origin) -> Refusal:
    message = f"the spec makes {deployments:,} deployments; the limit is {limits.MAX_DEPLOYMENTS:,}"
    help = "name each target's models with only = [...], or split the spec"
    return Refusal("limit", message, help, at)


def _refuse_too_many(data: dict[str, Any], toml: TomlText) -> None:
    """A lower bound, taken before validation spends its time. Lowering counts exactly."""
    models, targets = data.get("models"), data.get("targets")
    if not (isinstance(models, dict) and isinstance(targets, dict)):
        return
    defaults = data.get("defaults")
    narrowed = "include" in data or (isinstance(defaults, dict) and "only" in defaults)
    least = 0
    for target in targets.values():
        keys = target if isinstance(target, dict) else {}
        if isinstance(keys.get("only"), list):
            least += len(keys["only"])
        else:
            least += 1 if narrowed or "extends" in keys else len(models)
    if least > limits.MAX_DEPLOYMENTS:
        raise too_many(least, Origin(toml))


def _add(spec: Spec, data: dict[str, Any], toml: TomlText) -> None:
    for name, value in data.items():
        at, schema = Origin(toml, (name,)), child_schema(spec.schema.root, name)
        if name == "defaults":
            _add_section(spec.defaults, value, schema, at)
        elif name in ("models", "targets") and value is not REFUSED:
            _add_sections(getattr(spec, name), value, schema, at)
        else:
            spec.top[name] = Setting(value, at)


def _add_sections(sections: dict[str, Section], tables: Any, schema: Schema, at: Origin) -> None:
    for name, table in tables.items():
        inner = at.inner(name)
        section = sections.setdefault(name, Section(inner.key))
        _add_section(section, table, child_schema(schema, name), inner)


def _add_section(section: Section, table: Any, schema: Schema, at: Origin) -> None:
    section.own |= not at.included
    if table is REFUSED:
        section.broken = True
        return
    if (cells := table.pop("models", None)) is REFUSED:
        section.broken = True
    elif cells:
        _add_sections(section.cells, cells, child_schema(schema, "models"), at.inner("models"))
    section.layers.append(_flatten(table, schema, "", at.document, at.path))


def _flatten(table: Any, schema: Schema, prefix: str, toml: Any, path: KeyPath) -> Settings:
    layer: dict[str, Setting] = {}
    for name, value in table.items():
        inner = child_schema(schema, name)
        if isinstance(value, dict) and "x-kind" not in inner:
            layer |= _flatten(value, inner, f"{prefix}{name}.", toml, (*path, name))
            continue
        if isinstance(value, dict) and REFUSED in value.values():
            value = REFUSED
        layer[prefix + name] = Setting(freeze(value, inner), Origin(toml, (*path, name)))
    return layer


def _add_override(spec: Spec, assignment: str, report: Report) -> None:
    toml, data = _parse_override(assignment)
    own = Spec(spec.path, spec.schema, spec.origin, Section(Origin(toml)))
    for key, what in ("include", "an include"), ("rules", "a rule"):
        if key in data:
            at = Origin(toml, (key,)).key
            raise Refusal("unknown-key", f"--set can't add {what}", "write it in the spec", at)
    if (name := next(iter(data), "")) in spec.schema.root["properties"]["defaults"]["properties"]:
        help = f"start with its layer: defaults.{name}, targets.NAME.{name} or models.NAME.{name}"
        raise Refusal("unknown-key", f"{name} needs a layer", help, Origin(toml, (name,)).key)
    _add(own, validated(data, toml, spec.schema, report), toml)
    spec.top.update(own.top)
    spec.overrides += [Override(None, None, layer) for layer in own.defaults.layers]
    for name, model in own.models.items():
        if _is_defined("model", name, model.origin, spec.models, report):
            spec.overrides += [Override(None, name, layer) for layer in model.layers]
    for name, target in own.targets.items():
        if not _is_defined("target", name, target.origin, spec.targets, report):
            continue
        # It also joins the target itself, so that targets that extend this one inherit it.
        spec.targets[name].layers += target.layers
        spec.overrides += [Override(name, None, layer) for layer in target.layers]
        for model_name, cell in target.cells.items():
            cells = spec.targets[name].cells
            cells.setdefault(model_name, Section(cell.origin, own=True)).layers += cell.layers
            spec.overrides += [Override(name, model_name, layer) for layer in cell.layers]


def _parse_override(assignment: str) -> tuple[TomlText, dict[str, Any]]:
    """A shell takes the quotes off text, so that `device="gpu"` arrives as `device=gpu`."""
    toml = Assignment(assignment.encode("utf-8", "replace").decode())
    key, _, value = (part.strip() for part in toml.text.partition("="))
    surely_toml = value.startswith(("[", '"', "'")) or (value.startswith("{") and "=" in value)
    # A variable keeps its very text, which a number such as 1.10 would not.
    if surely_toml or value in ("true", "false") or ".env." not in key:
        try:
            return toml, toml.parse()
        except Refusal:
            if surely_toml:
                raise
    toml = Assignment(f"{key}={show(value)}")
    return toml, toml.parse()


def _is_defined(kind: str, name: str, at: Origin, known: Collection[str], report: Report) -> bool:
    if name not in known:
        help = suggest(name, known, f"the spec's {kind}s are {listing(known)}")
        report.error("unknown-name", f"there is no {kind} {show(name)}", help, at)
    return name in known
