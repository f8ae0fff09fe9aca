"""The schema as one file for editors, which know nothing of confc's spellings."""

import re

from confc.spec.schema import Schema, SpecSchema, choices

_TEST = {"$ref": "#/$defs/test"}
_PLAIN = {"type": ["string", "number", "boolean"]}
_VERSION = {"type": "string", "description": "A version of the target's runtime, itself included."}


def editor_schema(spec: SpecSchema) -> Schema:
    """Each layer stands once, under `$defs`, and an enum also takes every spelling in any case."""
    schema = _lenient(spec.root)
    top = schema["properties"]
    target = top["targets"]["additionalProperties"]
    layers = {"model": top["models"]["additionalProperties"], "target": target}
    model_keys, default_keys = layers["model"]["properties"], top["defaults"]["properties"]
    shared = {name: value for name, value in model_keys.items() if name in default_keys}
    for layer in (*layers.values(), top["defaults"]):
        layer["properties"].update({name: {"$ref": f"#/$defs/{name}"} for name in shared})
    top["models"]["additionalProperties"] = {"$ref": "#/$defs/model"}
    top["targets"]["additionalProperties"] = {"$ref": "#/$defs/target"}
    target["properties"]["models"]["additionalProperties"] = {"$ref": "#/$defs/model"}
    rule = top["rules"]["items"]["properties"]
    bounds = {"since": _VERSION, "until": _VERSION}
    names = _questions({name: bool(key.table) for name, key in spec.askable.items()})
    rule["when"] |= names | {"properties": names["properties"] | bounds}
    tests = {"not": _TEST, "set": {"type": "boolean"}, "above": _PLAIN, "below": _PLAIN, **bounds}
    operators = {"type": "object", "properties": tests, "additionalProperties": False}
    layers["test"] = {"anyOf": [_PLAIN, {"type": "array", "items": _PLAIN}, operators]}
    draft = "https://json-schema.org/draft/2020-12/schema"
    return {"$schema": draft, **schema, "$defs": layers | shared}


def _questions(keys: dict[str, bool]) -> Schema:
    """The names in a rule's `when`, in quotes or nested. True marks an open table."""
    properties = {name: {"type": "object"} if table else _TEST for name, table in keys.items()}
    for head in dict.fromkeys(name[: m.start()] for name in keys for m in re.finditer(r"\.", name)):
        inside = {name[len(head) + 1 :]: keys[name] for name in keys if name.startswith(f"{head}.")}
        properties[head] = _questions(inside)
    entries = {f"^{re.escape(name)}\\.": _TEST for name, table in keys.items() if table}
    closed = {"type": "object", "additionalProperties": False}
    return closed | {"properties": properties, "patternProperties": entries}


def _lenient(schema: Schema) -> Schema:
    result = _plain(schema)
    for keyword, value in schema.items():
        if keyword == "properties":
            result[keyword] = {name: _lenient(child) for name, child in value.items()}
        elif keyword in ("items", "additionalProperties", "propertyNames") and value:
            result[keyword] = _lenient(value)
        elif keyword == "anyOf":
            result[keyword] = [_plain(option) for option in value]
    if words := choices(schema):
        spellings = "|".join(map(_any_case, (*words, *schema.get("x-spellings", ()))))
        options = result.pop("anyOf", None) or [{"enum": result.pop("enum")}]
        result["anyOf"] = [*options, {"type": "string", "pattern": f"^({spellings})$"}]
    return result


def _plain(schema: Schema) -> Schema:
    return {keyword: value for keyword, value in schema.items() if not keyword.startswith("x-")}


def _any_case(word: str) -> str:
    return re.sub("[A-Za-z.+]", lambda m: f"[{m[0].upper()}{m[0].lower().strip('.+')}]", word)
