"""The schema in an editor, the hooks of pre-commit, and annotations for GitHub."""

import json
import re
import shutil
import sys
from pathlib import Path
from urllib.parse import unquote

import jsonschema
import pytest
import tomli
import yaml

from tests.harness import ROOT, case_specs, check, confc, run, unavailable, write_spec

SMALLEST = (ROOT / "examples/smallest/confc.toml").read_text()


def schema():
    return json.loads(confc("schema").stdout)


def test_every_key_has_a_description_and_examples_that_hold():
    whole, count = schema(), 0
    jsonschema.Draft202012Validator.check_schema(whole)
    validator = jsonschema.Draft202012Validator(whole)
    pending = [whole, *whole["$defs"].values()]
    while pending:
        for name, key in pending.pop().get("properties", {}).items():
            if "$ref" in key:
                key = whole["$defs"][key["$ref"].rpartition("/")[2]]
            assert key.get("description") and key.get("examples"), name
            for example in key["examples"]:
                validator.evolve(schema=key).validate(example)
            pending += filter(None, [key, key.get("additionalProperties")])
            count += 1
    assert count > 100


def tombi(folder, specs):
    """The numbers of the specs that it finds fault with, and what it says."""
    program = shutil.which("tombi", path=Path(sys.executable).parent) or shutil.which("tombi")
    if program is None:
        unavailable("tombi is not installed")
    (folder / "confc.schema.json").write_text(json.dumps(schema()))
    (folder / "tombi.toml").write_text("[schema.catalog]\npaths = []\n")
    files = [f"spec{index}.toml" for index in range(len(specs))]
    for file, text in zip(files, specs, strict=True):
        (folder / file).write_text(f"#:schema ./confc.schema.json\n\n{text}", "utf-8")
    done = run(
        [program, "lint", "--offline", *files], cwd=folder, env={"NO_COLOR": "1"}, check=False
    )
    said = done.stdout + done.stderr
    return {int(n) for n in re.findall(r"Error: .*\n\s*at .*spec(\d+)\.toml", said)}, said


@pytest.mark.runtime
def test_tombi_accepts_what_confc_accepts(tmp_path, case_folder):
    examples = ROOT.glob("examples/*/confc.toml")
    good = [spec.read_text("utf-8") for spec in examples if confc("check", spec).returncode == 0]
    for text in case_specs():
        if confc("check", write_spec(case_folder, text)).returncode == 0:
            good.append(text)
    assert len(good) > 10
    faulted, said = tombi(tmp_path, good)
    assert not faulted, said


@pytest.mark.runtime
def test_tombi_finds_mistakes(tmp_path):
    mistakes = [
        "thraeds = 2",
        'threads = "2"',
        'device = "gup"',
        "tensorrt.workspace = 1024",
        "models.net.inputs.x = { shape = [0] }",
        'emit = ["java"]',
    ]
    faulted, said = tombi(tmp_path, [SMALLEST + line for line in mistakes])
    assert faulted == set(range(len(mistakes))), said


def test_the_hooks(tmp_path, monkeypatch):
    hooks = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    scripts = tomli.loads((ROOT / "pyproject.toml").read_text())["project"]["scripts"]
    assert all(hook["entry"].split()[0] in scripts for hook in hooks)
    changed = hooks.pop()
    assert all(hook["always_run"] and not hook["pass_filenames"] for hook in hooks)

    def statuses():
        return {hook["id"]: confc(*hook["entry"].split()[1:]).returncode for hook in hooks}

    for name in "confc.toml", "tiny.onnx":
        shutil.copy(ROOT / "examples/smallest" / name, tmp_path)
    monkeypatch.chdir(tmp_path)
    assert statuses() == {"confc-check": 0, "confc-build-check": 1}
    confc("build")
    assert statuses() == {"confc-check": 0, "confc-build-check": 0}
    write_spec(tmp_path, SMALLEST + "thraeds = 2")
    assert statuses() == {"confc-check": 1, "confc-build-check": 1}
    write_spec(tmp_path / "service", SMALLEST)
    files = ["service/confc.toml", "service/myconfc.toml", "confc.toml"]
    passed = [file for file in files if re.search(changed["files"], file)]
    said = confc(*changed["entry"].split()[1:], *passed).stdout
    assert said == "service/confc.toml: 1 deployment checked\nconfc.toml: failed\n"


def annotations(*arguments):
    """The workflow commands, taken apart as GitHub's runner does."""
    lines = confc("check", "--github", *arguments).stderr.splitlines()
    found = []
    for line in (line.lstrip() for line in lines if line.lstrip().startswith("::")):
        command, _, message = line[2:].partition("::")
        level, _, properties = command.partition(" ")
        pairs = (pair.split("=", 1) for pair in properties.split(","))
        found.append(
            {"level": level, "message": unquote(message), **{k: unquote(v) for k, v in pairs}}
        )
    return found


def test_annotations(tmp_path, monkeypatch):
    folder = tmp_path / "a,b: 100%0A"
    warning, error = check(folder, SMALLEST + 'env."\\n::error::%0A" = 1')
    monkeypatch.setenv("GITHUB_WORKSPACE", str(tmp_path))
    monkeypatch.chdir(folder)
    first, second = annotations()
    assert first == {
        "level": "warning",
        "file": "a,b: 100%0A/confc.toml",
        "line": "2",
        "col": "8",
        "endColumn": "18",
        "title": "confc: model-not-found",
        "message": f"{warning['message']}\nin cpu/net\nhelp: {warning['help']}",
    }
    assert (second["level"], second["line"]) == ("error", "6")
    assert second["message"].startswith(error["message"])


def test_an_annotation_without_a_file(tmp_path):
    spec = ROOT / "examples/smallest/confc.toml"
    (found,) = annotations(spec, "--set", "defaults.threads=0", "--json")
    assert set(found) == {"level", "title", "message"}
    assert annotations(spec) == []
