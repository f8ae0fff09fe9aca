"""What holds for the tables and the schema as a whole, beyond what the loader checks."""

import ast
import json
import re

import pytest
from jsonschema import Draft202012Validator

from confc.pipeline import joined_schema, runtime_named
from confc.rules.vocabulary import CODES, Vocabulary
from confc.runtimes import FOLDER, LIBRARIES, runtimes
from tests.harness import ROOT

SCHEMA = joined_schema()
ROWS = {name: runtime_named(name).all_rows() for name in runtimes()}


def test_every_file_of_a_library_is_read():
    hosts = [runtime_named(name) for name in runtimes()]
    libraries = [library for host in hosts for library in (host, *host.backends)]
    of_rows = {path for library in libraries for path in library.table_files()}
    for name in LIBRARIES:
        code = "".join(path.read_text("utf-8") for path in (FOLDER / name).glob("*.py"))
        for path in (FOLDER / name / "tables").glob("*.*"):
            assert path in of_rows or f'{path.name}"' in code, path


def test_code_and_templates_ask_only_for_settings_that_exist():
    asking = r"""(?:deployment|user|\bd)\[|\.(?:written|at|entries)\(|deployment\.get\(|having\("""
    for path in [*(ROOT / "confc").rglob("*.py"), *(ROOT / "templates").rglob("*.j2")]:
        for key in re.findall(rf"""(?:{asking})["']([\w.]+)["'][])]""", path.read_text("utf-8")):
            assert key in SCHEMA.keys or SCHEMA.key(key).table, (path, key)


def test_every_code_is_listed_and_every_listed_code_is_used():
    used = {rule.code for rows in ROWS.values() for rule in rows.rule}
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


@pytest.mark.parametrize("rows", ROWS.values(), ids=ROWS)
def test_every_fault_names_its_source(rows):
    assert all(fault.source for fault in rows.fault)
    assert all(rule.source for rule in rows.rule if rule.code.startswith("known-fault"))
    assert len({fault.name for fault in rows.fault}) == len(rows.fault)


def documented(schema, path=""):
    for name, child in schema.get("properties", {}).items():
        yield path + name, child
        yield from documented(child, f"{path}{name}.")
    if entries := schema.get("additionalProperties"):
        yield from documented(entries, f"{path}*.")


def test_every_key_has_a_description_and_valid_examples():
    for name, schema in documented(SCHEMA.root):
        assert schema.get("description") and schema.get("examples"), name
        for value in [*schema["examples"], schema.get("default", schema["examples"][0])]:
            Draft202012Validator(schema).validate(value)
        if "x-concerns" in schema:
            Vocabulary(SCHEMA).condition(schema["x-concerns"])


def test_the_files_in_schemas_are_schemas():
    for path in (ROOT / "schemas").glob("*.json"):
        Draft202012Validator.check_schema(json.loads(path.read_bytes()))
    Draft202012Validator.check_schema(SCHEMA.root)


def test_template_lines_can_be_read():
    for path in (ROOT / "templates").rglob("*.j2"):
        assert max(map(len, path.read_text("utf-8").splitlines())) <= 125, path
