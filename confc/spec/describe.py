"""Says in words what a schema asks for, and how to correct a value that it refuses."""

from typing import Any

from confc.spec.schema import Schema, choices
from confc.words import brief, listing, nearest, show

_TYPES = {
    "string": "text",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
    "array": "a list",
    "object": "a table",
}
_BOOLEAN_WORDS = {"true": ("true", "on", "yes", "1"), "false": ("false", "off", "no", "0")}


def describe(schema: Schema) -> str:
    if "x-expected" in schema:
        return str(schema["x-expected"])
    if "enum" in schema:
        return listing(map(show, schema["enum"]), "or", 24)
    if "anyOf" in schema:
        return ", or ".join(map(describe, schema["anyOf"]))
    kinds = types(schema)
    if kinds == ["array"] and "items" in schema:
        least = "a list that is not empty" if schema.get("minItems") else "a list"
        return f"{least}, each item {describe(schema['items'])}"
    words = listing((_TYPES[name] for name in kinds), "or")
    low, high = schema.get("minimum"), schema.get("maximum")
    if low is not None and high is not None and high < 2**31 - 1:
        return f"{words} from {low} to {high}"
    if low is not None:
        return f"{words} of {low} or more"
    if "exclusiveMinimum" in schema:
        return f"{words} above {schema['exclusiveMinimum']}"
    return f"{words} that is not empty" if schema.get("minLength") else words


def types(schema: Schema) -> list[str]:
    named = (option.get("type", []) for option in (schema, *schema.get("anyOf", ())))
    return [name for each in named for name in ([each] if isinstance(each, str) else each)]


def help_for(name: str, value: Any, schema: Schema) -> str:
    """The help for a value that `schema` refuses."""
    kinds = types(schema)
    for boolean, words in _BOOLEAN_WORDS.items():
        if "boolean" in kinds and str(value).lower() in words:
            return f"write {name} = {boolean}"
    if isinstance(value, str):
        digits = value.removeprefix("-").replace(".", "", 1)
        if {"integer", "number"} & set(kinds) and digits.isascii() and digits.isdigit():
            return f"write the number without quotes: {name} = {value}"
        if close := nearest(value, [*choices(schema), *schema.get("x-spellings", ())], cutoff=0.6):
            return f"did you mean {show(schema.get('x-spellings', {}).get(close[0], close[0]))}?"
    if isinstance(value, float) and value.is_integer() and "integer" in kinds:
        return f"write it without a decimal point: {brief(int(value))}"
    if "array" in kinds and "string" not in kinds and isinstance(value, str):
        return f"put it in brackets: {name} = [{brief(value)}]"
    if schema.get("examples"):
        return f"for example: {name} = {show(schema['examples'][0])}"
    return f"write {describe(schema)}"
