"""Every name that a row may use, with its type and values; and what those names are worth."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from inspect import get_annotations
from typing import Any, Literal, NamedTuple, get_args, get_origin

from confc.ir import Deployment, Facts, SharedFacts, Version
from confc.models import Dialect, ModelFacts
from confc.resources import TABLES
from confc.rules.conditions import Condition, Values
from confc.rules.loader import Mistake, expect, one_of, read_table, under
from confc.spec.describe import describe
from confc.spec.schema import Schema, SpecSchema, choices, freeze
from confc.words import brief, listing, parse_version, show, show_version, suggest

_JSON_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean", list: "array"}
_MODEL_FACTS = {f"model.{name}": kind for name, kind in get_annotations(ModelFacts).items()}
_PLACEHOLDER = re.compile(r"\{([\w.]+)\}")


class Code(NamedTuple):
    means: str
    allow: bool = False
    detail: str = ""
    parts: tuple[str, ...] = ()
    elsewhere: bool = False


CODES = read_table(TABLES / "diagnostics.toml", dict[str, Code])


@lru_cache(maxsize=256)
def _of_model(shared: SharedFacts, facts: ModelFacts) -> dict[str, Any]:
    return shared._asdict() | dict(zip(_MODEL_FACTS, vars(facts).values(), strict=True))


def answers(deployment: Deployment) -> dict[str, Any]:
    """The value of each name of the vocabulary. Code asks the deployment's own fields instead."""
    found = {**deployment.values, **_of_model(deployment.shared, deployment.model.facts)}
    for facts in (*deployment.backends.values(), deployment.facts):
        found.update(vars(facts))
    found["written"] = frozenset([k for k, s in deployment.settings.items() if s.origin.written])
    return found


def fill(text: str, values: Values) -> str:
    """A row's message, with each `{name}` replaced by its value."""

    def value_of(match: re.Match[str]) -> str:
        value = values.get(match[1])
        if isinstance(value, tuple):
            return show_version(value) if match[1] == "version" else listing(map(str, value))
        return value if isinstance(value, str) else show(value)

    return _PLACEHOLDER.sub(value_of, text)


class Vocabulary:
    """Each public method reads one kind of value of a row, and raises Mistake for a wrong one."""

    def __init__(
        self,
        schema: SpecSchema,
        facts: Sequence[type[Facts]] = (),
        versions: Sequence[Version] = (),
        lists: Mapping[str, Sequence[str]] = {},
        enums: Mapping[str, Mapping[str, Any]] = {},
    ) -> None:
        self.schema, self.versions, self.lists, self.enums = schema, versions, lists, enums
        self._types = get_annotations(SharedFacts) | _MODEL_FACTS | {"dialect": Dialect}
        self.derived = [name for kind in facts for name in get_annotations(kind)]
        for name, kind in (item for group in facts for item in get_annotations(group).items()):
            assert name not in self._types and name not in schema.keys, f"{name} is taken"
            self._types[name] = kind

    def key(self, name: Any) -> str:
        """A key of the spec, or an entry of an open table."""
        in_table = self.schema.key(expect(str, name)).table
        return str(name) if in_table else one_of(self.schema.keys, name, "key")

    def name(self, name: Any) -> str:
        """A key or a fact."""
        if expect(str, name) in self._types or self.schema.key(name).table:
            return str(name)
        known = self.schema.keys
        return name if name in known else one_of([*known, *self._types], name, "name")

    def value(self, name: str, value: Any) -> Any:
        """One that `name`, or an item of it, can have. A final * stands for any ending."""
        if not _accepts(schema := self._schema_of(name), value):
            words = choices(schema.get("items", schema))
            help = suggest(str(value), words, f"it is {describe(schema)}")
            raise Mistake(f"{name} is never {brief(value)}", help)
        return value

    def settings(self, table: Any) -> dict[str, Any]:
        frozen = {}
        for name, value in expect(dict, table).items():
            schema = self.schema.key(under(name, self.key, name)).schema
            many = schema.get("type") == "array"
            for item in under(name, expect, list, value) if many else [value]:
                under(name, self.value, name, item)
            frozen[name] = freeze(value, schema)
        return frozen

    def message(self, text: Any) -> str:
        for name in _PLACEHOLDER.findall(expect(str, text)):
            self.name(name)
        return str(text)

    def code(self, code: Any) -> str:
        one_of(CODES, expect(str, code).partition("/")[0], "code")
        return str(code)

    def condition(self, table: Any) -> Condition:
        if isinstance(table, list):
            return Condition([under(i, self._option, option) for i, option in enumerate(table)])
        return Condition(self._option(table))

    def _option(self, table: Any) -> dict[str, Any]:
        return {key: under(key, self._test, key, v) for key, v in expect(dict, table).items()}

    def _test(self, name: str, wanted: Any) -> Any:
        if name in ("since", "until"):
            return one_of([show_version(version) for version in self.versions], wanted, "version")
        self.name(name)
        if isinstance(wanted, dict):
            return {op: under(op, self._operand, name, op, value) for op, value in wanted.items()}
        return [self.value(name, item) for item in (wanted if type(wanted) is list else [wanted])]

    def _operand(self, name: str, operator: str, operand: Any) -> Any:
        match one_of(("not", "in", "set", "written", "above", "below"), operator, "operator"):
            case "not":
                return self._test(name, operand)
            case "in":
                return list(self.lists[one_of(self.lists, operand, "list")])
            case "written":
                self.key(name)
            case "above" | "below":
                if self._schema_of(name).get("x-kind") != "size":
                    self.value(name, 1)
                return self.name(operand) if isinstance(operand, str) else expect(int, operand)
        return expect(bool, operand)

    def _schema_of(self, name: str) -> Schema:
        if name == "uses":
            return {"anyOf": [self._schema_of("backend"), self._schema_of("engine")]}
        kind = self._types.get(name)
        return _as_schema(kind) if kind else self.schema.key(name).schema


def version(_: object, text: Any) -> Version:
    if not re.fullmatch(r"[0-9]+(\.[0-9]+)+", expect(str, text)):
        raise Mistake(f"{brief(text)} is not a version", 'write one such as "3.2"')
    return parse_version(text)


def _as_schema(kind: Any) -> Schema:
    """A condition on a collection asks about one of its members, so a tuple is like a union."""
    if get_origin(kind) is Literal:
        return {"enum": list(get_args(kind))}
    if parts := [part for part in get_args(kind) if part not in (type(None), ...)]:
        return {"anyOf": [_as_schema(part) for part in parts]}
    return {"type": _JSON_TYPES.get(kind, "object")}


def _accepts(schema: Schema, value: Any) -> bool:
    if any(_accepts(o, value) for o in (*schema.get("anyOf", ()), schema.get("items")) if o):
        return True
    prefix = isinstance(value, str) and value.endswith("*")
    if "enum" in schema:
        return any(w.startswith(value[:-1]) if prefix else w == value for w in schema["enum"])
    kind, kinds = _JSON_TYPES.get(type(value), "none"), schema.get("type", ())
    if kind not in kinds and not (kind == "integer" and "number" in kinds):
        return False
    return prefix or "pattern" not in schema or bool(re.search(schema["pattern"], value))
