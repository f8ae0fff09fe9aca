"""A sixth runtime and a new output, added to a copy of the source as a contributor would."""

import json
import runpy
import shutil

import pytest

from tests.harness import MODELS
from tests.harness.checkout import Checkout

FILES = {
    "schemas/toy.json": json.dumps(
        {
            "description": "The toy runtime.",
            "type": "object",
            "x-concerns": {"backend": "toy"},
            "properties": {"lanes": {"type": "integer", "minimum": 1, "default": 1}},
            "additionalProperties": False,
        }
    ),
    "confc/runtimes/toy/__init__.py": "",
    "confc/runtimes/toy/library.toml": """
source = "made up"
spec = { schemas = ["toy"], words.backend = ["toy"], concerns.threads = [{ backend = "toy" }] }

[runtime]
title = "Toy"
versions = ["1.0"]
languages = ["python"]
module = "toy"
wheels = "toy"
rank = 9
""",
    "confc/runtimes/toy/runtime.py": """
from dataclasses import dataclass

from confc.ir import Facts
from confc.runtimes.base import Backend, Runtime
from confc.runtimes.rknn.backend import Rknn
from confc.runtimes.tensorrt.backend import TensorRt


@dataclass(frozen=True)
class ToyFacts(Facts):
    width: int


class ToyBackend(Backend):
    name = "toy"
    tables = ()


class Toy(Runtime):
    backends = (ToyBackend(own=True), TensorRt(), Rknn())
    tables = ("rows.toml",)

    def derive(self, deployment) -> ToyFacts:
        return ToyFacts(width=8 * (deployment.get("toy.lanes") or 1))

    def explain(self, deployment):
        return {"width": [str(ToyFacts.of(deployment).width)]}
""",
    "confc/runtimes/toy/tables/rows.toml": """
source = "made up"

[[join]]
formats = { onnx = ["toy", "tensorrt"], rknn = ["rknpu2"] }
devices = { cpu = ["toy"], gpu = ["tensorrt"], rknpu = ["rknpu2"] }

[[call]]
honours = ["device", "rknpu.chip"]

[[call]]
name = "tune"
honours = ["toy.lanes"]
args = ["threads", "width"]
python = "config.update(threads={0}, width={1})"

[[rule]]
when = { width = { above = 64 } }
at = ["toy.lanes"]
code = "bad-value"
message = "a width of {width} is too much"
help = "use 8 lanes at most"
""",
    "templates/toy/loader.py.j2": """
{% extends "python/base.py.j2" %}
{% set module, alias, package = "toy", "toy", "toy" %}
{% block model_init %}
        inputs, self._offered = {"x": _Input(None, None)}, ["y"]
{% endblock %}
{% block run %}
        return [self.native]
{% endblock %}
{% block clone %}
        return self.native
{% endblock %}
{% block create %}
    return config
{% endblock %}
{% block new_config %}
    config = {}
{% endblock %}
""".lstrip(),
    "schemas/card.json": json.dumps(
        {
            "type": "object",
            "properties": {"owner": {"type": "string"}},
            "additionalProperties": False,
        }
    ),
    "confc/outputs/card.py": """
from confc.outputs.base import Output


class Card(Output):
    schemas = ("card",)

    def honours(self, job, deployment):
        return ("card.owner",)

    def check(self, job, report):
        for deployment in job.target.deployments:
            if not deployment["card.owner"]:
                at = job.target.at_item("emit", "card")
                report.error("missing-key", "a card needs an owner", "set it", at, deployment)

    def files(self, job, report):
        for deployment in job.target.deployments:
            yield job.render("card/card.j2", f"cards/{deployment.name}/card.txt", model=deployment)
""",
    "templates/card/card.j2": '{{ model.name }} on {{ title }}, by {{ model["card.owner"] }}\n',
}
SPEC = """
[models.net]
path = "{model}"
[targets.t]
runtime = "toy@1.0"
emit = {emit}
{more}
"""


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    copy = Checkout(tmp_path_factory.mktemp("checkout"))
    for path, text in FILES.items():
        copy.write(path, text)
    copy.edit("confc/runtimes/__init__.py", "LIBRARIES = {", 'LIBRARIES = {\n    "toy": "Toy",')
    outputs = "confc/outputs/__init__.py"
    copy.edit(
        outputs,
        "from confc.outputs.cmake",
        "from confc.outputs.card import Card\nfrom confc.outputs.cmake",
    )
    copy.edit(outputs, '    "env": (', '    "card": (Card(), ()),\n    "env": (')
    return copy


def call(checkout, folder, command, more, model="tiny.onnx", emit='["python"]'):
    shutil.copy(MODELS / model, folder)
    (folder / "confc.toml").write_text(SPEC.format(model=model, emit=emit, more=more))
    done = checkout.confc(command, folder / "confc.toml", "--json")
    assert done.stdout, done.stderr
    return json.loads(done.stdout)


def test_it_builds_and_its_code_runs(checkout, tmp_path, monkeypatch):
    more = 'threads = 3\ntoy.lanes = 2\ncard.owner = "us"'
    assert call(checkout, tmp_path, "build", more, emit='["python", "card"]')["diagnostics"] == []
    assert (tmp_path / "generated/t/cards/net/card.txt").read_text() == "net on Toy, by us\n"
    (tmp_path / "toy.py").write_text('__version__ = "1.0"')
    monkeypatch.syspath_prepend(tmp_path)
    net = runpy.run_path(tmp_path / "generated/t/deployment.py")["net"]
    assert net.load(root=tmp_path).run({"x": 0}) == [{"threads": 3, "width": 16}]


def test_it_is_explained(checkout, tmp_path):
    (found,) = call(checkout, tmp_path, "explain", "toy.lanes = 4")["deployments"]
    assert (found["backend"], found["details"]) == ("toy", {"width": ["32"]})
    assert found["calls"][0]["python"] == "config.update(threads=setup.threads, width=32)"
    assert "toy" in json.loads(checkout.confc("schema").stdout)["$defs"]


@pytest.mark.parametrize(
    ("more", "options", "code"),
    [
        ("toy.lanes = 9", {}, "bad-value"),
        ("toy.lane = 2", {}, "unknown-key"),
        ("profile = true", {}, "unsupported-setting/profile"),
        ("ort.cpu_arena = false", {}, "no-effect"),
        ('precision = "int8"', {}, "precision"),
        ("inputs.y.shape = [1]", {}, "bad-input"),
        ('device = "ipu"', {}, "unsupported-combination"),
        ("env.FLAGS_x = 1", {}, "unknown-flag/FLAGS_x"),
        ("", {"emit": '["cpp"]'}, "unsupported-language"),
        ("", {"emit": '["card"]'}, "missing-key"),
        ('device = "gpu"', {}, "missing-range"),
        (
            'device = "rknpu"\nrknpu.chip = "rk3566"',
            {"model": "matmul-rk3588.rknn"},
            "wrong-hardware",
        ),
    ],
)
def test_it_gets_the_shared_checks_and_those_of_its_backends(
    checkout, tmp_path, more, options, code
):
    found = call(checkout, tmp_path, "check", more, **options)["diagnostics"]
    assert [diagnostic["code"] for diagnostic in found] == [code]
