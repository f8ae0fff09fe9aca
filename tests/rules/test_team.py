"""When a team's rule fires, and how it is told. Mistakes in rules are in team.cases."""

import json

import pytest
import tomli
from jsonschema import Draft202012Validator

from confc.pipeline import joined_schema
from confc.spec import limits
from confc.spec.editors import editor_schema
from confc.spec.schema import choices
from confc.words import show, show_key
from tests.harness import check, confc, spec, write_spec

TRT = 'device = "gpu"\nengine = "tensorrt"\ninputs.x.shape = [1, 3, 8, 8]\n'
TRITON = 'emit = ["triton"]\ntriton.max_batch = 4\n'
PREPACKING = 'ort.config."session.disable_prepacking"'
EDITOR = Draft202012Validator(editor_schema(joined_schema()))


def rule(when, name="r", more='message = "m"'):
    return f'[[rules]]\nname = "{name}"\nwhen = {{ {when} }}\n{more}\n'


def service(settings="", runtime="onnxruntime@1.32", model="tiny.onnx"):
    return spec(runtime, settings, model)


@pytest.mark.parametrize(
    ("when", "settings", "fires"),
    [
        ("threads = [4, 8]", "threads = 8", True),
        ("threads = { not = [1, 2] }", "threads = 2", False),
        ("threads = { above = 2 }", "threads = 2", False),
        ("threads = { above = 2, below = 4 }", "threads = 3", True),
        ("threads = { above = 4096 }", "", True),
        ("threads = { below = 4096 }", "", False),
        ("threads = { not = { below = 3 } }", "", True),
        ('threads = "AUTO"', "", True),
        ('threads = 8, device = "gpu"', "threads = 8", False),
        ("tolerance = { above = 0.01 }", "tolerance = 0.1", True),
        ("tolerance = { above = 0.01 }", "", False),
        ('device = "CUDA", engine = "trt"', TRT, True),
        ('backend = "ort", format = "onnx", platform = "linux-amd64"', "", True),
        ('tensorrt.workspace = "1024 mib"', f'{TRT}tensorrt.workspace = "1GiB"', True),
        ('"tensorrt.workspace" = { above = "1GB" }', f'{TRT}tensorrt.workspace = "1GiB"', True),
        ('tensorrt = { workspace.above = "1GiB" }', f'{TRT}tensorrt.workspace = "1GB"', False),
        ('triton.queue_delay.above = "900us"', f'{TRITON}triton.queue_delay = "1ms"', True),
        ('triton.queue_delay = "0.001s"', f'{TRITON}triton.queue_delay = "1ms"', True),
        ('triton.queue_delay.below = "1us"', TRITON, True),
        ('emit = "cpp"', "", True),
        ('emit = { not = ["cpp", "c"] }', 'emit = ["python", "cpp"]', False),
        ('tensorrt.disable_ops = "Mod"', f'{TRT}tensorrt.disable_ops = ["Gemm", "Mod"]', True),
        ("tensorrt.disable_ops.set = true", TRT, False),
        ("env.A = true", 'env.A = "1"', True),
        ("env.A.above = 2", 'env.A = "16"', True),
        ("env.A.above = 2", 'env.A = "many"', False),
        ('env.A = "1.1"', 'env.A = "1.10"', False),
        ('env.A = "*"', 'env.A = "host"', False),
        ('env.A = "*"', 'env.A = "*"', True),
        ("env.A.set = false", "env.A = 0", False),
        ('"env.A" = { not = "x" }', "", True),
        ("env = { set = true }", "env.A = 0", True),
        ("inputs.x.set = false", "", True),
        ("inputs.set = true", "inputs.x.shape = [1, 3, 8, 8]", True),
        ("dims.n.above = 4", 'dims.n = {min=1, opt=2, max=8}\ninputs.x.shape = ["n",3,8,8]', True),
        (f"{PREPACKING} = 1", f'{PREPACKING} = "1"', True),
        ('cache_dir = "c/{model}"', f'{TRT}cache_dir = "c/{{model}}"', True),
        ('cache_dir = "c/net"', f'{TRT}cache_dir = "c/{{model}}"', True),
        ("architecture.set = false", "", True),
        ("workers.above = 1", "workers = 2", True),
        # No spec could satisfy a rule about a key that does not concern the deployment.
        ("onednn.cache_capacity.not = 10", "", False),
        ("cache_dir.set = false", "", False),
    ],
)  # fmt: skip
def test_what_a_rule_asks(tmp_path, when, settings, fires):
    text = service(settings) + rule(when)
    assert [one["code"] for one in check(tmp_path, text)] == ["rule/r"] * fires
    EDITOR.validate(tomli.loads(text))


@pytest.mark.parametrize(
    ("when", "version", "fires"),
    [
        ('since = "1.20"', "1.20", True),
        ('since = "1.20.0"', "1.20", True),
        ('since = "1.20.1"', "1.20", False),
        ('since = "1.9"', "1.20", True),
        ('until = "1.20"', "1.20.1", True),
        ('until = "1.20.0"', "1.20.1", False),
        ('since = "1.40"', "1.41", True),  # as written, and not the nearest table's
        ('runtime = "paddle", since = "1"', "1.20", False),
        ('runtime = { since = "1.19", until = "1.21" }', "1.20", True),
        ('runtime = ["ORT@1.20", "paddle"]', "1.20.1", True),
        ('runtime = { not = "onnxruntime@1.2" }', "1.20", True),
    ],
)
def test_versions(tmp_path, when, version, fires):
    text = service(runtime=f"onnxruntime@{version}") + rule(when)
    errors = [one["code"] for one in check(tmp_path, text) if one["severity"] == "error"]
    assert errors == ["rule/r"] * fires
    EDITOR.validate(tomli.loads(text))


def test_a_format_is_also_its_dialect(tmp_path):
    rules = "".join(rule(f'format = "{word}"', word) for word in ("paddle", "pdmodel", "json"))
    found = check(tmp_path, service("", "paddle@2.6", "tiny-pdmodel") + rules)
    assert [one["code"] for one in found] == ["rule/paddle", "rule/pdmodel"]


def test_a_rule_can_ask_every_key_for_each_value_that_the_schema_shows(tmp_path):
    rules = []
    for name, key in joined_schema().askable.items():
        path = show_key([*name.split("."), *["A"] * bool(key.table)])
        values = [*key.schema.get("examples", ()), *choices(key.schema)]
        items = [item for v in values for item in (v if isinstance(v, list) else [v])]
        plain = [item for item in items if not isinstance(item, list | dict)]
        plain = [
            item for item in plain if (name, item) not in [("backend", "auto"), ("format", "auto")]
        ]
        test = show({"set": True} | ({"not": plain} if plain else {}))
        rules.append(rule(f"{path} = {test}", name))
    text = service('allow = ["rule"]') + "".join(rules)
    assert check(tmp_path, text) == []
    EDITOR.validate(tomli.loads(text))


@pytest.mark.parametrize(
    "text",
    [
        rule("thread = 2"),
        rule("ort.cpu_arna = true"),
        rule("threads.written = true"),
        rule("since = 3.0"),
        rule("threads = 2", more=""),
        rule("threads = 2", "a b"),
    ],
)
def test_an_editor_marks_a_mistake(text):
    assert not EDITOR.is_valid(tomli.loads(service() + text))


def test_rules_add_up_across_includes_and_each_reporter_names_both_places(tmp_path):
    (tmp_path / "team.toml").write_text("\n" + rule("threads.above = 2", "pods"))
    text = 'include = ["team.toml", "./team.toml"]\n' + service("threads = 8") + rule("threads = 8")
    pods, own = check(tmp_path, text)
    assert (pods["code"], pods["line"], own["code"]) == ("rule/pods", 7, "rule/r")
    assert pods["help"] == f"the rule is at {tmp_path / 'team.toml'}:2"
    annotation, *_ = confc("check", tmp_path / "confc.toml", "--github").stderr.splitlines()
    assert "line=7" in annotation and "team.toml:2" in annotation

    [twice] = check(tmp_path, text.replace('"r"', '"pods"').replace("threads = 8", "threads = 1"))
    assert twice["code"] == "conflict" and "team.toml:2" in twice["message"]


def test_a_message_stays_text(tmp_path):
    message = "{threads} {0} {{ }} { %s 100% \x1b[31m"
    more = f'message = {show(message)}\nhelp = """\n  two\n  ::error::lines\n"""'
    path = write_spec(tmp_path, service() + rule("threads.above = 2", more=more))
    [found] = json.loads(confc("check", path, "--json").stdout)["diagnostics"]
    assert found["message"] == message and found["help"].startswith("two ::error::lines (")
    printed = confc("check", path, "--github").stderr
    assert "\x1b" not in printed and printed.count("{threads} {0} {{ }} {") == 2


def test_a_set_is_held_to_the_rules_and_adds_none(tmp_path):
    text = service("threads = 2") + rule("threads.above = 2")
    [found] = check(tmp_path, text, "--set", "defaults.threads=3")
    assert (found["code"], found["file"]) == ("rule/r", "--set")
    [found] = check(tmp_path, text, "--set", "rules=[]")
    assert "can't add a rule" in found["message"]


@pytest.mark.parametrize("limit", ["MAX_RULES", "MAX_RULE_CHECKS"])
def test_too_many_rules(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 2)
    rules = [rule("threads = 1", name) for name in "abc"]
    assert check(tmp_path, service() + "".join(rules[:2])) == []
    assert [one["code"] for one in check(tmp_path, service() + "".join(rules))] == ["limit"]
