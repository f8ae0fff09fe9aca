"""A team's own `[[rules]]`: the public part of the row language, and its reader.

A rule's values are spelt as a spec spells them, and a deployment's are resolved. Both are brought
to one form by `comparable`, and then a plain `Condition` compares them.
"""

import math
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Annotated, Any, NamedTuple

from confc.diagnostics import KeyPath, Severity
from confc.ir import Dim, Version, as_text
from confc.rules.conditions import Condition
from confc.rules.loader import Mistake, expect, one_of, under
from confc.spec.describe import describe, help_for, types
from confc.spec.normalise import respell, value_problem
from confc.spec.schema import Key, Schema, SpecSchema, choices
from confc.spec.sizes import parse_size, parse_time
from confc.spec.validate import is_valid
from confc.words import brief, listing, nearest, parse_version, show, show_version

OPERATORS = ("not", "set", "above", "below")
BOUNDS = ("since", "until")
_INNER_OPERATORS = ("in", "written")
_ASKS = "a rule asks about the settings, the target keys and architecture"
_RESOLVED = ("backend", "format")  # their "auto" has given way to a choice
_UNITS: Mapping[str | None, Callable[[str], int]] = {"size": parse_size, "time": parse_time}


class _Text(NamedTuple):
    """Free text, in which a final * is only a star."""

    text: str


def comparable(key: Key, value: Any) -> Any:
    if isinstance(value, Dim):
        return value.max
    if key.table and isinstance(value, str | int | float):
        # The runtime gets text, so 1, "1" and true are one value.
        text = as_text(value)
        number = re.fullmatch(r"-?(0|[1-9][0-9]{0,17})(\.[0-9]{0,17}[1-9]|\.0)?", text)
        return (float(text) if number[2] else int(text)) if number else _Text(text)
    if isinstance(value, str) and key.name == "architecture":
        return re.sub(r"[\W_]", "", value).lower()  # no schema would catch pp_ocrv4 for PP-OCRv4
    if isinstance(value, str) and key.kind in _UNITS:
        return _UNITS[key.kind](value)
    return math.inf if value == "auto" and _is_number(key) else value


def _is_number(key: Key) -> bool:
    return key.kind in _UNITS or not {"integer", "number"}.isdisjoint(types(key.schema))


class TeamVocabulary:
    """Like `Vocabulary`, each method reads one kind of value, or raises Mistake."""

    def __init__(self, schema: SpecSchema, runtime: Callable[[str], str]) -> None:
        self.schema, self._runtime = schema, runtime

    def condition(self, table: Any) -> Condition:
        if isinstance(table, list):
            raise Mistake("when is one table, not a list", "write a rule for each alternative")
        if not isinstance(table, dict) or not table:
            help = "say when the rule is broken, such as when = { threads = { above = 2 } }"
            raise Mistake(f"when must be a table that is not empty, not {brief(table)}", help)
        tests: dict[str, Any] = {}
        for path, name, wanted in self._entries(table, ()):
            try:
                if name in tests:
                    raise Mistake(f"{name} is asked about twice", "join the two", code="conflict")
                tests[name] = self._entry(name, wanted)
            except Mistake as mistake:
                mistake.path = (*path, *mistake.path)
                raise
        since, until = (parse_version(tests.get(bound, "0")) for bound in BOUNDS)
        if "until" in tests and since[: len(until)] > until:
            raise Mistake("no version is in this range", "swap since and until", "until")
        return Condition(tests)

    def _entries(self, table: dict[str, Any], above: KeyPath) -> Iterator[tuple[KeyPath, str, Any]]:
        """Each name with its place, whether it is written in quotes, with dots or nested."""
        for part, wanted in table.items():
            path = (*above, part)
            name = ".".join(map(str, path))
            if name == "runtime" and isinstance(wanted, dict) and wanted.keys() & set(BOUNDS):
                yield from (((*path, b), b, wanted[b]) for b in BOUNDS if b in wanted)
                if others := {op: value for op, value in wanted.items() if op not in BOUNDS}:
                    yield path, name, others
            elif isinstance(wanted, dict) and self._holds_names(name, wanted):
                yield from self._entries(wanted, path)
            else:
                yield path, name, wanted

    def _holds_names(self, name: str, table: dict[str, Any]) -> bool:
        key = self.schema.askable.get(name) or self.schema.key(name)
        is_value = name in BOUNDS or (bool(key.schema) and not (key.table and key.name == name))
        return not is_value and not table.keys() <= {*OPERATORS, *_INNER_OPERATORS}

    def _entry(self, name: str, wanted: Any) -> Any:
        if name in BOUNDS:
            if not isinstance(wanted, str) or not re.fullmatch(r"(\d{1,5}\.){0,3}\d{1,5}", wanted):
                help = f'write it in quotes, such as runtime = "NAME", {name} = "3.2"'
                raise Mistake(f"{name} must be a version, not {brief(wanted)}", help)
            return wanted
        key = self._key(name)
        if key.table and key.name == name and not _only_set(wanted):
            help = f"ask about an entry, {name}.NAME, or write {name} = {{ set = true }}"
            raise Mistake(f"{name} is a table", help)
        if wanted == {"set": False} and key.default not in (None, ()):
            help = f"ask for its default instead: {name} = {show(key.default)}"
            raise Mistake(f"{name} always has a value, so this rule could never fire", help)
        return self._test(name, key, wanted)

    def _key(self, name: str) -> Key:
        known = self.schema.askable
        key = known.get(name) or self.schema.key(name)
        if key.name in known and key.name == name:
            return key
        if key.name in known and key.table:
            names = key.table.get("propertyNames", {})
            if is_valid(name.removeprefix(f"{key.name}."), names, self.schema):
                return key
            raise Mistake(f"{brief(name)} is no entry", f"a name must be {describe(names)}")
        inside = [other for other in known if other.startswith(f"{name}.")]
        homes = [other for other in known if other.endswith(f".{name}")]
        head, _, rest = name.partition(".")
        entry = [f"{t}.{rest}" for t in nearest(head, known) if rest and known[t].table]
        if inside:
            help = f"name one of its keys: {listing(inside, 'or')}"
        elif name not in self.schema.keys and (close := homes or entry or nearest(name, known)):
            help = f"did you mean {listing(map(show, close), 'or')}?"
        else:
            help = _ASKS
        raise Mistake(f"a rule can't ask about {brief(name)}", help, code="unknown-key")

    def _test(self, name: str, key: Key, wanted: Any) -> Any:
        if wanted in ([], {}):
            raise Mistake(f"nothing is asked of {name}", "give a value, or a list of values")
        if isinstance(wanted, list):
            return [under(i, self._value, name, key, item) for i, item in enumerate(wanted)]
        if not isinstance(wanted, dict):
            return [self._value(name, key, wanted)]
        test = {op: under(op, self._operand, name, key, op, value) for op, value in wanted.items()}
        if test.get("above", -math.inf) >= test.get("below", math.inf):
            help = "the two must both hold; for either, write two rules"
            raise Mistake(f"{name} is never both above and below these", help)
        return test

    def _operand(self, name: str, key: Key, operator: str, operand: Any) -> Any:
        if operator not in OPERATORS:
            close = nearest(operator, OPERATORS)
            help = f'did you mean "{close[0]}"?' if close else f"use {listing(OPERATORS, 'or')}"
            if operator in BOUNDS:
                help = f"{operator} asks about the runtime's version, and stands beside {name}"
            elif key.table and not close:
                help += "; a name with dots in it needs quotes"
            raise Mistake(f"a rule has no operator {brief(operator)}", help, code="unknown-key")
        if operator == "not":
            return self._test(name, key, operand)
        if operator == "set":
            return expect(bool, operand)
        if not _is_number(key):
            raise Mistake(f"{name} is no number, so it is never {operator}", "list the values")
        if key.kind in _UNITS:
            return self._value(name, key, operand)
        if type(operand) not in (int, float) or value_problem(operand, {}):
            help = 'write a number without quotes; "auto" is above every number'
            raise Mistake(f"{operator} needs a number, not {brief(operand)}", help)
        return operand

    def _value(self, name: str, key: Key, value: Any) -> Any:
        """One that the key can have, or that a list can hold."""
        schema = _of_an_item(key.schema)
        if isinstance(value, dict | list) or types(schema) in (["array"], ["object"]):
            help = f"give plain values, each of which is looked for; or {name} = {{ set = true }}"
            raise Mistake(f"a rule can't compare {name} with {brief(value)}", help)
        if problem := value_problem(value, schema):
            raise Mistake(f"{name} {problem[0]}", problem[1])
        if isinstance(value, str):
            if value.endswith("*") and not key.table:
                raise Mistake("a rule has no patterns", f"list each value: {name} = [...]")
            if name == "runtime":
                return self._runtime(value)
            value = respell(respell(value, key.schema), schema)
        if not any(is_valid(value, option, self.schema) for option in (schema, key.schema)):
            message = f"{name} is never {brief(value)}: it is {describe(schema)}"
            raise Mistake(message, help_for(name, value, schema))
        if name in _RESOLVED and value == "auto":
            help = f"ask for {listing((show(w) for w in choices(schema) if w != value), 'or')}"
            raise Mistake(f'a rule sees the {name} that was chosen, and never "auto"', help)
        return comparable(key, value)


def _only_set(wanted: Any) -> bool:
    return isinstance(wanted, dict) and list(wanted) == ["set"]


def _of_an_item(schema: Schema) -> Schema:
    options = (schema, *schema.get("anyOf", ()))
    return next((option["items"] for option in options if "items" in option), schema)


def runtime_words(name: str, version: Version) -> tuple[str, ...]:
    """All that a rule may call this runtime: "paddle", "paddle@3.2", "paddle@3.2.0"."""
    return name, *(f"{name}@{show_version(version[:end])}" for end in range(1, len(version) + 1))


def _name(vocabulary: TeamVocabulary, name: Any) -> Any:
    schema = vocabulary.schema.root["properties"]["rules"]["items"]["properties"]["name"]
    if not is_valid(name, schema, vocabulary.schema) or value_problem(name, {}):
        raise Mistake(f"{brief(name)} can't name a rule", f"a name must be {describe(schema)}")
    return name


def _sentence(_: TeamVocabulary, text: Any) -> str:
    """It has no placeholders. A diagnostic has one line for it."""
    if not expect(str, text).strip():
        raise Mistake("this text is empty", "say what is wrong in message, and the fix in help")
    return " ".join(filter(None, map(str.strip, text.split("\n"))))


def _severity(_: TeamVocabulary, word: Any) -> str:
    return one_of(("error", "warning"), expect(str, word).lower(), "severity")


class TeamRule(NamedTuple):
    name: Annotated[str, _name]
    when: Annotated[Condition, TeamVocabulary.condition]
    message: Annotated[str, _sentence]
    help: Annotated[str, _sentence] = ""
    severity: Annotated[Severity, _severity] = "error"
