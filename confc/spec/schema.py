"""Loads `schemas/`, the one home of the keys, their types, defaults and descriptions.

Beside the standard keywords, the files use these:

    x-concerns   the condition under which a setting, or a table of them, concerns a deployment
    x-spellings  other names for the values of an enum
    x-words      the list of words, such as "backend", to which libraries and outputs add
    x-kind       "size", "time", "path", "shapes", "dim", or "text" (may hold control characters)
    x-adds       a list that layers add to instead of replacing
    x-expected   what a value must be, in words, where the keywords would say it badly
    x-default    the default in words, where confc works it out
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple

from confc.ir import Dim, Settings, Shapes
from confc.resources import resource_folder
from confc.spec.sizes import parse_size

Schema = dict[str, Any]
_NESTED = ("additionalProperties", "unevaluatedProperties", "items", "propertyNames")


class Extension(NamedTuple):
    """What a library or an output adds to the spec."""

    schemas: tuple[str, ...] = ()  # tables of settings, each described by schemas/NAME.json
    words: Mapping[str, tuple[str, ...]] = {}  # by x-words
    spellings: Mapping[str, Mapping[str, str]] = {}
    concerns: Mapping[str, tuple[Mapping[str, Any], ...]] = {}  # where a shared setting applies too
    languages: Mapping[str, str] = {}  # the words of `emit` whose files hold a loader, and in which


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

    @property
    def adds(self) -> bool:
        return "x-adds" in self.schema


def freeze(value: Any, schema: Schema) -> Any:
    """A valid value in the immutable form that the later stages see."""
    kind = schema.get("x-kind")
    if kind == "size" and isinstance(value, str):
        return parse_size(value)
    if kind == "shapes" and isinstance(value, dict):
        bounds = (value["shape" if "shape" in value else part] for part in Shapes._fields)
        return Shapes(*map(tuple, bounds))
    if kind == "dim" and isinstance(value, dict | int):
        return Dim(**value) if isinstance(value, dict) else Dim(value, value, value)
    if isinstance(value, list):
        return tuple(freeze(item, schema.get("items", {})) for item in value)
    return value


class SpecSchema:
    """The shared files of `schemas/`, joined with the extensions."""

    def __init__(self, extensions: Sequence[Extension]) -> None:
        self._extensions = extensions
        folder = resource_folder("schemas")
        self._file = cache(lambda name: json.loads((folder / name).read_bytes()))
        self._follow = cache(self._resolve)
        self.key = lru_cache(maxsize=4096)(self._key)
        settings = self._file("settings.json")["properties"]
        of_targets = self._file("spec.json")["$defs"]["targetKeys"]["properties"]
        for extension in extensions:
            settings.update({name: {"$ref": f"{name}.json"} for name in extension.schemas})
            for name, options in extension.concerns.items():
                _add_options((of_targets | settings)[name].setdefault("x-concerns", []), options)
        self.root = self._follow("spec.json", "")
        groups = {
            "model": self._follow("spec.json", "/$defs/modelKeys"),
            "target": self._follow("spec.json", "/$defs/targetKeys"),
            "setting": self._follow("settings.json", ""),
        }
        # Every key of a layer, by its dotted name.
        keys = (key for group, node in groups.items() for key in _keys(node, "", (), group))
        self.keys = {key.name: key for key in keys}
        own = self._follow("spec.json", "/$defs/target")["properties"]
        self.keys |= {name: Key(name, own[name], (), "target") for name in ("extends", "first_of")}
        # Those that a team's rule may ask about.
        self.askable = {
            name: key
            for name, key in self.keys.items()
            if (key.group != "model" and name != "first_of") or name == "architecture"
        }
        first_of = self._follow("spec.json", "/$defs/target")["properties"]["first_of"]
        self.askable["first_of"] = Key("first_of", first_of, (), "target")
        self._embedded = {w: held for e in self._extensions for w, held in e.languages.items()}
        self.defaults = {name: key.default for name, key in self.keys.items()}

    def value_of(self, settings: Settings, name: str) -> Any:
        return settings[name].value if name in settings else self.defaults[name]

    def with_languages(self, emit: Sequence[str]) -> set[str]:
        """These words of `emit`, and the languages of the loaders inside their files."""
        return {*emit, *(self._embedded[word] for word in emit if word in self._embedded)}

    def _key(self, name: str) -> Key:
        """The key that a dotted name is, or the open table that it is an entry of.

        A table that was refused as a whole, such as `gpu = 3`, gives a key without a schema.
        """
        head = name
        while head and head not in self.keys:
            head = head.rpartition(".")[0]
        return self.keys[head] if head else Key(name, {}, (), "setting")

    def _resolve(self, file: str, pointer: str) -> Schema:
        node = self._file(file)
        for part in pointer.split("/")[1:]:
            node = node[part]
        return self._inline(node, file)

    def _inline(self, node: Schema, file: str) -> Schema:
        """With references followed and `allOf` merged, which is quick to walk and to check."""
        merged: Schema = {}
        for part in node.get("allOf", ()):
            merged.setdefault("properties", {}).update(self._inline(part, file)["properties"])
        if "$ref" in node:
            other, _, pointer = node["$ref"].partition("#")
            merged.update(self._follow(other or file, pointer))
        for keyword, value in node.items():
            if keyword == "properties":
                inlined = {name: self._inline(child, file) for name, child in value.items()}
                merged[keyword] = inlined | merged.get(keyword, {})
            elif keyword == "anyOf":
                merged[keyword] = [self._inline(child, file) for child in value]
            elif keyword in _NESTED:
                name = keyword.replace("unevaluated", "additional")
                merged[name] = value and self._inline(value, file)
            elif keyword != "allOf" and keyword[0] != "$":
                merged[keyword] = value
        if kind := node.get("x-words"):
            enum = merged.get("anyOf", [merged])[0]["enum"]
            for extension in self._extensions:
                enum += extension.words.get(kind, ())
                merged.setdefault("x-spellings", {}).update(extension.spellings.get(kind, {}))
        return merged


def _add_options(options: list[dict[str, Any]], added: Sequence[Mapping[str, Any]]) -> None:
    """Options that differ only in their first key become one, so that messages stay short."""
    for option in added:
        key, value = next(iter(option.items()))
        if same := next((o for o in options if key in o and {**o, key: value} == option), None):
            same[key].append(value)
        else:
            options.append({**option, key: [value]})


def child_schema(schema: Schema, name: str | int) -> Schema:
    """The schema of a table's key or a list's item; empty if it has none."""
    if isinstance(name, int):
        return schema.get("items") or {}
    return schema.get("properties", {}).get(name) or schema.get("additionalProperties") or {}


def choices(schema: Schema) -> list[str]:
    """The words that a value may be."""
    options = (schema, *schema.get("anyOf", ()))
    return [word for option in options for word in option.get("enum", ()) if isinstance(word, str)]


def _keys(table: Schema, prefix: str, concerns: tuple[Any, ...], group: str) -> Iterator[Key]:
    for name, schema in table["properties"].items():
        own = (*concerns, schema["x-concerns"]) if "x-concerns" in schema else concerns
        if "properties" in schema and "x-kind" not in schema:
            yield from _keys(schema, f"{prefix}{name}.", own, group)
        elif "x-kind" not in schema and (entries := schema.get("additionalProperties")):
            yield Key(prefix + name, entries, own, group, schema)
        else:
            yield Key(prefix + name, schema, own, group)
