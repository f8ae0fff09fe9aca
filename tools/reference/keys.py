"""Each key of the spec, with its values, its default and where it applies."""

from collections.abc import Iterable, Mapping
from typing import Any

from confc.pipeline import joined_schema
from confc.spec.describe import describe
from confc.spec.schema import Key, Schema
from confc.words import show
from tools.reference.markdown import code, names, table

_HEAD = ["key", "values", "default", "meaning"]
_PLAINER = {
    "a list that is not empty, each item text that is not empty": "a list of one name or more",
    "a list, each item text that is not empty": "a list of names",
    "a list that is not empty, each item": "a list of one or more, each",
    "a list, each item": "a list, each",
    " that is not empty": "",
}
_PHRASES = {
    "backend": "on the backend {}",
    "uses": "with {} as the backend or the engine",
    "engine": "with the engine {}",
    "device": "on the device {}",
    "platform": "on {}",
    "precision": "in {}",
    "dialect": "to a model in the format {}",
    "emit": "with {} in `emit`",
}


def top() -> str:
    keys = joined_schema().root["properties"]
    return table(_HEAD, (_row(name, schema) for name, schema in keys.items()))


def group(name: str) -> str:
    keys = joined_schema().keys.values()
    return _table(key for key in keys if key.group == name and "." not in key.name)


def options() -> str:
    sections = []
    for name, schema in joined_schema().root["properties"]["defaults"]["properties"].items():
        if "properties" in schema:
            keys = (key for key in joined_schema().keys.values() if key.name.startswith(f"{name}."))
            about = f"{schema['description']} These apply {where(schema['x-concerns'])}."
            sections.append(f"### `{name}`\n\n{about}\n\n{_table(keys)}")
    return "\n".join(sections)


def where(condition: Any) -> str:
    """A key's `x-concerns`, to follow the word "applies"."""
    options: list[Mapping[str, Any]] = condition if isinstance(condition, list) else [condition]
    if len(options) == 2 and list(options[1].values()) in ([{"set": False}], [{"written": False}]):
        options = options[:1]  # "unless it is false" covers that it is not set
    return "; or ".join(", ".join(_phrase(*one) for one in option.items()) for option in options)


def _phrase(key: str, wanted: Any) -> str:
    if (key, wanted) == ("engine", "none"):
        return "without an engine"
    if not isinstance(wanted, dict):
        return _PHRASES.get(key, f"if `{key}` is {{}}").format(_any_of(wanted))
    ((operator, operand),) = wanted.items()
    if operator == "not" and key == "device":
        return f"on any device but {_any_of(operand)}"
    if operator == "not":
        return f"unless `{key}` is {_any_of(operand)}"
    if operator in ("set", "written"):
        return f"{'if' if operand else 'unless'} `{key}` is set"
    return f"if `{key}` is {operator} {operand}"


def _any_of(wanted: Any) -> str:
    values = wanted if isinstance(wanted, list) else [wanted]
    return names((show(value).strip('"') for value in values), "or")


def _table(keys: Iterable[Key]) -> str:
    rows = (
        _row(f"{key.name}.NAME", key.table, key.schema) if key.table else _row(key.name, key.schema)
        for key in keys
    )
    return table(_HEAD, rows)


def _row(name: str, schema: Schema, entries: Schema | None = None) -> list[str]:
    default = schema.get("x-default", f"`{show(schema['default'])}`" if "default" in schema else "")
    meaning, values = schema["description"], describe(entries or schema)
    if "x-concerns" in schema:
        meaning += f" It applies {where(schema['x-concerns'])}."
    for exact, plain in _PLAINER.items():
        values = values.replace(exact, plain)
    return [f"`{name}`", code(values), default.replace('"', ""), meaning]
