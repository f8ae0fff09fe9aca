"""A spec's own templates."""

import json
import os

import pytest

from confc.outputs.engine import QUOTING
from tests.harness import MODELS, ROOT, build, check, confc
from tests.harness.texts import toml

SPEC = f"""
    name = "my-app"
    templates = "mine"
    [models.net]
    path = {toml(str(MODELS / "tiny.onnx"))}
    inputs.x = {{ min = [1, 3, 8, 8], opt = [1, 3, 9, 9], max = [2, 3, 16, 16] }}
    [defaults]
    runtime = "onnxruntime@1.32"
    emit = ["sh"]
    [targets.cpu]
    [targets.big-gpu]
    device = "gpu"
    engine = "tensorrt"
    tensorrt.workspace = "1KiB"
    env.V = "a'{{{{ 1 }}}}"
"""


def write(folder, templates):
    (folder / "mine").mkdir(exist_ok=True)
    for name, text in templates.items():
        (folder / "mine" / name).write_bytes(text if isinstance(text, bytes) else text.encode())


def test_the_context(tmp_path):
    write(tmp_path, {"all.json.j2": "{{ [name, target, env, models] | json }}"})
    text = (build(tmp_path, SPEC) / "big_gpu/all.json").read_text()
    name, target, env, (model,) = json.loads(text)
    assert (name, env) == ("my_app", {"V": "a'{{ 1 }}"})
    assert target == {
        "name": "big-gpu", "folder": "big_gpu", "runtime": "onnxruntime", "version": "1.32",
        "platform": "linux-x86_64", "workers": 1, "emit": ["sh"],
    }  # fmt: skip
    assert model["inputs"] == [
        {"name": "x", "dtype": "float32", "shape": [-1, 3, -1, -1]}
        | {"min": [1, 3, 8, 8], "opt": [1, 3, 9, 9], "max": [2, 3, 16, 16]}
    ]
    assert (model["format"], model["backend"], model["outputs"]) == ("onnx", "ort", ["y"])
    assert model["settings"].items() >= {"tensorrt.workspace": 1024, "precision": "stored"}.items()
    manual = (ROOT / "docs/reference/templates.md").read_text("utf-8")
    for key in (*target, *model, *model["inputs"][0], *QUOTING, "json"):
        assert f"`{key}`" in manual or f".{key}`" in manual, key


def test_the_quoting_filters_are_those_of_confc(tmp_path):
    lines = "".join(f"{{{{ value | {name} }}}}\n" for name in QUOTING)
    write(tmp_path, {"a.j2": f"{{% for value in env.values() %}}\n{lines}{{% endfor %}}"})
    found = (build(tmp_path, SPEC) / "big_gpu/a").read_text().splitlines()
    assert found == [quote("a'{{ 1 }}") for quote in QUOTING.values()]


def test_which_files_are_made(tmp_path):
    templates = {
        "run.j2": '\ufeff#!/bin/sh\r\n{% include "_part.j2" %}',
        "_part.j2": "echo {{ target.name }}\n",
        "gpu.txt.j2": "{% if models[0].device == 'gpu' %}\nyes\n{% endif %}\n",
        "notes.md": "{{ not a template",
    }
    write(tmp_path, templates)
    generated = build(tmp_path, SPEC)
    assert sorted(os.listdir(generated / "cpu")) == ["my_app.sh", "run"]
    assert (generated / "big_gpu/gpu.txt").read_text() == "yes\n"
    assert (generated / "cpu/run").read_bytes() == b"#!/bin/sh\necho cpu\n"
    assert os.access(generated / "cpu/run", os.X_OK)
    (tmp_path / "mine/run.j2").unlink()
    assert os.listdir(build(tmp_path, SPEC) / "cpu") == ["my_app.sh"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("{{ modles }}", "'modles' is undefined"),
        ("{{ target.nmae | python }}", "no attribute 'nmae'"),
        ("{% if %}", "Expected an expression"),
        ("{{ name | shell }}", "No filter named 'shell'"),
        ("{{ 1 / 0 }}", "division by zero"),
        ("{{ env.items }}", "prints a function"),
        ("{{ models | map(attribute='name') }}", "add | list"),
        ("{{ models | random }}", "No filter named"),
        ("{{ name.__class__.__mro__ }}", "unsafe"),
        ("{{ cycler.__init__.__globals__.os }}", "unsafe"),
        ("{{ models.clear() }}", "unsafe"),
        ("{% include '../confc.toml' %}", "outside the folder"),
        ("{% include 'link' %}", "outside the folder"),
        ("{% include 'absent' %}", "there is no template"),
        ("{% include 'a.j2' %}", "without end"),
    ],
)
def test_a_mistake_is_one_error_at_its_line(tmp_path, text, words):
    write(tmp_path, {"a.j2": f"fine\n  {text}\n"})
    (tmp_path / "mine/link").symlink_to("../confc.toml")
    (error,) = check(tmp_path, SPEC)
    assert (error["code"], error["file"]) == ("template", str(tmp_path / "mine/a.j2"))
    assert (error["line"], error["deployments"]) == (2, ["cpu/net", "big-gpu/net"])
    assert words in error["message"]
    assert confc("build", tmp_path / "confc.toml").returncode == 1
    assert not (tmp_path / "generated").exists()


@pytest.mark.parametrize(
    ("templates", "words"),
    [
        (None, "can't open the folder"),
        ({"Dockerfile": ""}, "holds no template"),
        ({"MY_APP.sh.j2": "a"}, "another file has"),
        ({"a\\b.j2": "a"}, "some systems refuse"),
        ({"a.j2": "模型".encode("gbk")}, "not saved as UTF-8"),
        ({"a.j2": "{% for _ in range(99999) %}{{ name * 999 }}{% endfor %}"}, "more than 16 MiB"),
    ],
)
def test_a_folder_that_cannot_be_rendered(tmp_path, templates, words):
    if templates:
        write(tmp_path, templates)
    (error,) = (found for found in check(tmp_path, SPEC) if found["severity"] == "error")
    assert words in error["message"]
