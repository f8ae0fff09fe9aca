"""Validates a parsed file with jsonschema, and reports what fails in the user's words."""

from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import Any

from jsonschema import Draft202012Validator, ValidationError, validators
from jsonschema.protocols import Validator

from confc.diagnostics import KeyPath, Origin, Refusal, Report
from confc.spec import limits
from confc.spec.describe import describe, help_for
from confc.spec.normalise import REFUSED, normalise
from confc.spec.schema import Schema, SpecSchema, child_schema
from confc.spec.toml import TomlText
from confc.words import brief, listing, nearest, show_key

_Table = dict[str, Any]
_HOMES = {
    "model": "[models.NAME] or a cell",
    "target": "[targets.NAME] or [defaults]",
    "setting": "[defaults], a model, a target or a cell",
}
_HEADER_PARTS: dict[str | int, int] = {"defaults": 1, "models": 2, "targets": 2}
_MOST_FOUND = 4 * limits.MAX_ERRORS  # one mistake can fail several keywords
_PASSED: set[tuple[int, type, object]] = set()


def _properties(validator: Any, properties: Schema, table: object, _: Schema) -> Iterator[Any]:
    """The keyword `properties`, but a word or a number that has passed is not checked again.

    The layers of a large spec repeat the same few values, and set few of the many keys.
    """
    for name, value in table.items() if isinstance(table, dict) else ():
        if (schema := properties.get(name)) is None:
            continue
        case = (id(schema), type(value), value) if isinstance(value, str | int) else None
        if case not in _PASSED:
            passed = True
            for error in validator.descend(value, schema, path=name, schema_path=name):
                passed = False
                yield error
            if case and passed:
                _PASSED.add(case)


def _unique_items(_: Any, wanted: bool, items: object, __: Schema) -> Iterator[Any]:
    """The keyword `uniqueItems`. jsonschema's own compares every pair if the types are mixed."""
    if wanted and isinstance(items, list) and len(set(map(repr, items))) < len(items):
        yield ValidationError("an item is repeated")


@cache
def _validator(spec: SpecSchema) -> Validator:
    # JSON Schema counts 4.0 as an integer; TOML and the runtimes' setters do not.
    types = Draft202012Validator.TYPE_CHECKER.redefine("integer", lambda _, v: type(v) is int)
    keywords = {"properties": _properties, "uniqueItems": _unique_items}
    strict = validators.extend(Draft202012Validator, keywords, type_checker=types)  # type: ignore[no-untyped-call]
    validator: Validator = strict(spec.root)
    return validator


def is_valid(value: object, schema: Schema, spec: SpecSchema) -> bool:
    return _validator(spec).evolve(schema=schema).is_valid(value)  # type: ignore[arg-type]


def validated(data: _Table, toml: TomlText, spec: SpecSchema, report: Report) -> _Table:
    """The data in its one spelling, with REFUSED in the place of each wrong value."""
    data = dict(normalise(data, spec.root, (), toml, report))
    errors = list(islice(_validator(spec).iter_errors(data), _MOST_FOUND))
    _PASSED.clear()
    for error in errors:
        path = tuple(error.absolute_path)
        if error.validator == "additionalProperties":
            _unknown_keys(error, Origin(toml, path), spec, report)
        elif "propertyNames" in error.schema_path:
            at = Origin(toml, (*path, str(error.instance))).key
            message = f"{brief(error.instance)} can't be a name in {_short(path)}"
            schema: Any = error.schema
            report.error("bad-name", message, f"a name must be {describe(schema)}", at)
            _refuse(data, spec.root, at.path)
        else:
            if not _holds_refused(error.instance):
                _bad_value(error, Origin(toml, path), report)
            _refuse(data, spec.root, path)
    if len(errors) == _MOST_FOUND:
        message = "this file has too many mistakes to be read any further"
        raise Refusal("limit", message, "correct these, and run it again", Origin(toml))
    return data


def _holds_refused(value: Any) -> bool:
    if isinstance(value, dict):
        return any(map(_holds_refused, value.values()))
    return any(map(_holds_refused, value)) if isinstance(value, list) else value is REFUSED


def _refuse(table: Any, schema: Schema, path: KeyPath) -> None:
    """Replace the whole value that `path` leads into: a list or an input's shapes is one value."""
    for depth, name in enumerate(path, 1):
        schema = child_schema(schema, name)
        if depth == len(path) or not isinstance(table.get(name), dict) or "x-kind" in schema:
            table[name] = REFUSED
            return
        table = table[name]


def _short(path: KeyPath) -> str:
    """A key as it stands inside its layer."""
    in_cell = path[0] == "targets" and path[2:3] == ("models",)
    header = 4 if in_cell else _HEADER_PARTS.get(path[0], 0)
    return show_key(path[header:] or path)


def _bad_value(error: ValidationError, at: Origin, report: Report) -> None:
    schema: Any = error.schema
    name, value = _short(at.path), error.instance
    subject = f"each item of {name}" if isinstance(at.path[-1], int) else name
    bounds = (option.get("maximum") for option in (schema, *schema.get("anyOf", ())))
    highest = next((bound for bound in bounds if bound is not None), None)
    if error.validator == "uniqueItems":
        message, help = f"{name} names an item twice", "remove the repeat"
    elif type(value) is int and highest is not None and value > highest:
        message, help = f"{subject} can be at most {highest}, not {value}", "write a smaller number"
    else:
        message = f"{subject} must be {describe(schema)}, not {brief(value)}"
        help = help_for(name, value, schema)
        if len(at.path) == 2 and at.path[0] in ("models", "targets"):
            help = f"keys go under a header with a name of your choice: [{at.path[0]}.NAME]"
        elif isinstance(value, dict) and "properties" not in schema and len(value) == 1:
            help = f"a name with dots in it needs quotes; otherwise, {help}"
    report.error("bad-value", message, help, at)


def _unknown_keys(error: ValidationError, at: Origin, spec: SpecSchema, report: Report) -> None:
    schema: Any = error.schema
    table: Any = error.instance
    for name in [name for name in table if name not in schema["properties"]]:
        key = at.inner(name).key
        meant, help = _meant(name, schema, spec)
        if "x-kind" in schema and len(table) == 1 and meant not in schema["properties"]:
            meant, help = "min", f"a name with dots in it needs quotes; otherwise, {help}"
        report.error("unknown-key", f"unknown key {_short(key.path)}", help, key)
        del table[name]
        if meant in schema["properties"]:
            table.setdefault(meant, REFUSED)


def _meant(name: str, schema: Schema, spec: SpecSchema) -> tuple[str | None, str]:
    """The key of this table that an unknown one may stand for, and the help."""
    known = schema["properties"]
    if name.isdigit() and "x-kind" not in schema:
        return "runtime", "a dot in a header starts a new table; write _ in the name instead"
    if name in ("extends", "first_of"):
        return None, f"{name} belongs in [targets.NAME]"
    for key in spec.keys.values():
        if name == key.name.partition(".")[0]:
            return None, f"{name} belongs in {_HOMES[key.group]}"
    if name == "rules":
        return None, "each rule is a table of its own, under the header [[rules]]"
    if name in spec.root["properties"] and name not in ("models", "targets", "defaults"):
        return None, f"{name} belongs at the top of the spec, before the first [table]"
    if close := nearest(name, known):
        return close[0], f'did you mean "{close[0]}"?'
    if homes := [key for key in spec.keys if key.endswith(f".{name}")]:
        return None, f"did you mean {listing(homes, 'or')}?"
    if name.partition("_")[0].isupper() or name.isupper():
        return None, f"an environment variable is written env.{name}, in a target or [defaults]"
    return None, f"the keys here are: {listing(known, 'and', 40)}"
