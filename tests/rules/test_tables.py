"""A misspelt key in a table would never match, and so fail in silence. These find it."""

import ast
import json
import re
import string

import pytest
from jsonschema import Draft202012Validator
from referencing import Registry, Resource

from confc.resolve.values import FACTS
from confc.spec.schema import all_keys, choices, key_of, spec_schema
from confc.tables import load_table, runtime_names
from confc.tables.conditions import Condition
from confc.tables.runtime import runtime_table
from tests.harness import ROOT

CODES = load_table("diagnostics.toml")
TABLES = pytest.mark.parametrize(
    "table", [*map(runtime_table, runtime_names())], ids=runtime_names()
)


def assert_sound(condition, derived=()):
    for option in condition.source if isinstance(condition.source, list) else [condition.source]:
        for name, wanted in option.items():
            schema = key_of(name).schema
            other = name in (*FACTS, *derived, "since", "until") or name.startswith("model.")
            assert schema or other, f"no such key: {name}"
            wanted = wanted.get("not", []) if isinstance(wanted, dict) else wanted
            words = choices(schema.get("items", schema))
            for word in wanted if isinstance(wanted, list) else [wanted]:
                if words and isinstance(word, str) and "pattern" not in json.dumps(schema):
                    assert word in words, f"{name} is never {word}"


@TABLES
def test_conditions_ask_about_keys_and_values_that_exist(table):
    ways = [way for fault in table.faults for way in fault.ways]
    rows = [*table.defaults, *table.calls, *table.rules, *table.faults, *ways]
    for row in [*rows, *table.passthroughs, *table.outputs]:
        assert_sound(row.when, table.derived)
    for row in [*table.defaults, *ways]:
        for name, value in row.set.items():
            assert name in table.derived or key_of(name).schema, name
            Draft202012Validator(key_of(name).schema).validate(value)


@TABLES
def test_every_language_of_a_call_uses_arguments_that_it_has(table):
    for row in table.calls:
        assert all(key in all_keys() for key in row.honours), row
        assert row.name or not row.spellings, row
        for spelling in row.spellings.values():
            fields = [field for _, field, _, _ in string.Formatter().parse(spelling) if field]
            assert all(int(field) < len(row.args) for field in fields), row


def test_every_code_is_listed_and_every_listed_code_is_used():
    used = {rule.code for name in runtime_names() for rule in runtime_table(name).rules}
    assert {code.partition("/")[0] for code in used} <= CODES.keys()
    for path in (ROOT / "confc").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                used.add(node.value)
            reports = getattr(getattr(node, "func", None), "attr", "") in (
                "error",
                "warning",
                "note",
            )
            if reports and len(node.args) >= 4 and isinstance(node.args[0], ast.Constant):
                assert node.args[0].value.partition("/")[0] in CODES, path
    assert CODES.keys() <= {code.partition("/")[0] for code in used}


@TABLES
def test_every_table_and_fault_names_its_source(table):
    for path in (ROOT / "confc/tables" / table.name).rglob("*.*"):
        assert re.search("source|written by", path.read_text("utf-8")[:2000], re.IGNORECASE), path
    assert all(fault.source for fault in table.faults)
    assert all(rule.source for rule in table.rules if rule.code.startswith("known-fault"))
    assert len({fault.name for fault in table.faults}) == len(table.faults)


def documented(schema, path=""):
    for name, child in schema.get("properties", {}).items():
        yield path + name, child
        yield from documented(child, f"{path}{name}.")
    if entries := schema.get("additionalProperties"):
        yield from documented(entries, f"{path}*.")


def test_every_key_has_a_description_and_valid_examples():
    for name, schema in documented(spec_schema()):
        assert schema.get("description") and schema.get("examples"), name
        for value in [*schema["examples"], schema.get("default", schema["examples"][0])]:
            Draft202012Validator(schema).validate(value)
        if "x-concerns" in schema:
            assert_sound(Condition(schema["x-concerns"]))
            # Such a condition is given only the values that it names as keys.
            assert not re.search(r'"(above|below)": "', json.dumps(schema["x-concerns"])), name


def test_the_files_in_schemas_mean_what_their_merged_form_does():
    files = {path.name: json.loads(path.read_bytes()) for path in (ROOT / "schemas").glob("*.json")}
    for schema in files.values():
        Draft202012Validator.check_schema(schema)
    registry = Registry().with_resources((n, Resource.from_contents(s)) for n, s in files.items())
    plain = Draft202012Validator({"$ref": "spec.json"}, registry=registry)
    merged = Draft202012Validator(spec_schema())
    for layer in [
        {"threads": 2},
        {"thread": 2},
        {"path": "a"},
        {"env": {"A": 1}},
        {"ort": {"a": 1}},
    ]:
        for spec in {"defaults": layer}, {"models": {"m": layer}}, {"targets": {"t": layer}}:
            assert plain.is_valid(spec) == merged.is_valid(spec), spec


STAGES = ["spec", "lower", "resolve", "checks", "runtimes", "emit", "pipeline", "trial", "cli"]


@pytest.mark.parametrize("stage", STAGES)
def test_no_stage_imports_a_later_one(stage):
    later = "|".join(STAGES[STAGES.index(stage) + 1 :]) or "$^"
    for path in [*ROOT.glob(f"confc/{stage}.py"), *ROOT.glob(f"confc/{stage}/**/*.py")]:
        assert not re.search(
            rf"(from|import) confc(\.| import )({later})\b", path.read_text("utf-8")
        ), path
