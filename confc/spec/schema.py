"""Loads `schemas/`, the one home of the keys, their types, defaults and descriptions.

Beside the standard keywords, the files use these:

    x-concerns   the condition under which a setting, or a table of them, concerns a deployment
    x-spellings  other names for the values of an enum
    x-kind       "size", "path", "shapes", or "text" (which may hold control characters)
    x-adds       a list that layers add to instead of replacing
    x-expected   what a value must be, in words, where the keywords would say it badly
    x-default    the default in words, where confc works it out
"""

import json
from collections.abc import Iterator, Mapping
from functools import cache, lru_cache
from typing import Any, NamedTuple

from confc.ir import Shapes
from confc.resources import resource_folder
from confc.spec.sizes import parse_size

Schema = dict[str, Any]


class Key(NamedTuple):
    """A key of a layer. For an open table such as `env`, `schema` is that of its entries."""

    name: str
    schema: Schema
    concerns: tuple[Any, ...]  # conditions that must all hold
    group: str  # "model", "target" or "setting"
    table: Schema | None = None  # of an open table

    @property
    def default(self) -> Any:
        return freeze(self.schema.get("default"), self.schema)

    @property
    def kind(self) -> str | None:
        return self.schema.get("x-kind")


def freeze(value: Any, schema: Schema) -> Any:
    """A valid value in the immutable form that the later stages see."""
    kind = schema.get("x-kind")
    if kind == "size" and isinstance(value, str):
        return parse_size(value)
    if kind == "shapes" and isinstance(value, dict):
        return Shapes(
            *(tuple(value["shape" if "shape" in value else part]) for part in Shapes._fields)
        )
    if isinstance(value, list):
        return tuple(freeze(item, schema.get("items", {})) for item in value)
    return value


@cache
def _file(name: str) -> Schema:
    schema: Schema = json.loads((resource_folder("schemas") / name).read_bytes())
    return schema


@cache
def _follow(file: str, pointer: str) -> Schema:
    node = _file(file)
    for part in pointer.split("/")[1:]:
        node = node[part]
    return _inline(node, file)


def _inline(node: Schema, file: str) -> Schema:
    """The schema with references followed and `allOf` merged, which is quick to walk and check."""
    merged: Schema = {}
    for part in node.get("allOf", ()):
        merged.setdefault("properties", {}).update(_inline(part, file)["properties"])
    if "$ref" in node:
        other, _, pointer = node["$ref"].partition("#")
        merged.update(_follow(other or file, pointer))
    for keyword, value in node.items():
        if keyword == "properties":
            inlined = {name: _inline(child, file) for name, child in value.items()}
            merged[keyword] = inlined | merged.get(keyword, {})
        elif keyword == "anyOf":
            merged[keyword] = [_inline(child, file) for child in value]
        elif keyword in ("additionalProperties", "unevaluatedProperties", "items", "propertyNames"):
            name = keyword.replace("unevaluated", "additional")
            merged[name] = value and _inline(value, file)
        elif keyword != "allOf" and keyword[0] != "$":
            merged[keyword] = value
    return merged


def spec_schema() -> Schema:
    return _follow("spec.json", "")


def child_schema(schema: Schema, name: str | int) -> Schema:
    """The schema of a table's key or a list's item; empty if it has none."""
    if isinstance(name, int):
        return schema.get("items") or {}
    return schema.get("properties", {}).get(name) or schema.get("additionalProperties") or {}


def choices(schema: Schema) -> list[str]:
    """The words that a value may be."""
    options = (schema, *schema.get("anyOf", ()))
    return [word for option in options for word in option.get("enum", ()) if isinstance(word, str)]


@cache
def all_keys() -> Mapping[str, Key]:
    """Every key of a layer, by its dotted name."""
    groups = {
        "model": _follow("spec.json", "/$defs/modelKeys"),
        "target": _follow("spec.json", "/$defs/targetKeys"),
        "setting": _follow("settings.json", ""),
    }
    keys = {key.name: key for group, node in groups.items() for key in _keys(node, "", (), group)}
    extends = _follow("spec.json", "/$defs/target")["properties"]["extends"]
    return keys | {"extends": Key("extends", extends, (), "target")}


def _keys(table: Schema, prefix: str, concerns: tuple[Any, ...], group: str) -> Iterator[Key]:
    for name, schema in table["properties"].items():
        own = (*concerns, schema["x-concerns"]) if "x-concerns" in schema else concerns
        if "properties" in schema and "x-kind" not in schema:
            yield from _keys(schema, f"{prefix}{name}.", own, group)
        elif "x-kind" not in schema and (entries := schema.get("additionalProperties")):
            yield Key(prefix + name, entries, own, group, schema)
        else:
            yield Key(prefix + name, schema, own, group)


@lru_cache(maxsize=4096)
def key_of(name: str) -> Key:
    """The key that a dotted name is, or the open table that it is an entry of.

    A table that was refused as a whole, such as `ort = 3`, gives a key without a schema.
    """
    keys, head = all_keys(), name
    while head and head not in keys:
        head = head.rpartition(".")[0]
    return keys[head] if head else Key(name, {}, (), "setting")
