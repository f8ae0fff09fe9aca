"""CINN and PHI, as far as a Paddle without CINN can show them."""

import numpy as np
import pytest

from confc.runtimes.paddle.data import CINN
from tests.harness import TINY_OUTPUT
from tests.runtimes.paddle.drivers import drive
from tests.runtimes.paddle.support import VERSIONS, generate, numbers, wheel

FLAGS = {"FLAGS_prim_all", "FLAGS_prim_enable_dynamic", "FLAGS_use_cinn"}
HALVES = {"FLAGS_prim_forward", "FLAGS_prim_backward"}
AUTO = "tiny-pir1", 'paddle.compiler = "auto"\narchitecture = "ResNet50"'
UNLISTED = "tiny-pir1", 'paddle.compiler = "auto"\narchitecture = "ResNet50_x"'
DEMANDED = "tiny-pir1", 'paddle.compiler = "cinn"\narchitecture = "ResNet50"'
PHI = "tiny-pir1", 'architecture = "ResNet50"'


@pytest.mark.parametrize(
    ("version", "models", "expected"),
    [
        ("3.3", [AUTO, DEMANDED], FLAGS | HALVES),
        ("3.0", [AUTO], FLAGS),
        ("3.3", [AUTO, PHI], set()),
        ("3.3", [AUTO, UNLISTED], set()),
        ("3.3", [PHI], set()),
        ("2.6", [("tiny-pdmodel", AUTO[1])], set()),
    ],
)
def test_env_files_have_the_flags_only_if_every_model_uses_cinn(
    tmp_path, version, models, expected
):
    generated = generate(tmp_path, version, {f"m{i}": model for i, model in enumerate(models)})
    lines = (generated / "app.env").read_text().splitlines()
    assert {line for line in lines if not line.startswith("#")} == {f"{f}=1" for f in expected}


def test_auto_takes_cinn_for_exactly_the_whitelist(tmp_path):
    names = [*CINN.whitelist, "ResNet", "resnet50", "PP-OCRv4_mobile_det"]
    models = {f"m{i}": ("tiny-pir1", f'architecture = "{name}"') for i, name in enumerate(names)}
    text = (generate(tmp_path, "3.2", models, 'paddle.compiler = "auto"') / "app.py").read_text()
    taken = [
        "_try_cinn(" in part
        for part in text.split("# --- The API")[0].split("def _configure_m")[1:]
    ]
    assert taken == [True] * 48 + [False] * 3


@pytest.mark.runtime
@pytest.mark.parametrize("language", ["python", "cpp"])
def test_start_up_without_cinn(tmp_path, language):
    models = {"tried": AUTO, "demanded": DEMANDED, "old": ("tiny-pdmodel", AUTO[1])}
    found = drive(language, generate(tmp_path, "3.3", models), "3.3", models)
    for name in "tried", "old":
        assert f"t/{name} runs without CINN: this build" in found[name]
        np.testing.assert_allclose(numbers(found[name]), TINY_OUTPUT, atol=1e-4)
    assert "! t/demanded: this build of Paddle has no CINN" in found["demanded"]


GUARDS = """
import contextlib, json, os, app

app.apply_env()
found = {"set": [name for name in os.environ if name.startswith("FLAGS_")]}
import paddle
from paddle.base import core

def state():
    return [core._is_fwd_prim_enabled(), core._is_bwd_prim_enabled(),
            core._enable_prim_dynamic_shape(), core._enable_auto_recompute()]

def look(name, loader):
    try:
        with loader.backend_guard():
            found[name] = state()
            raise KeyError
    except Exception as error:
        found[name + " raised"] = type(error).__name__
    found[name + " after"] = state()

app.tried.load()
look("auto", app.tried)
if "phi" in app.MODELS:
    look("demanded", app.demanded)
    core._set_prim_forward_enabled(True)
    look("phi", app.phi)

    # As if the build had CINN: this wheel then refuses the last switch, FLAGS_use_cinn.
    paddle.is_compiled_with_cinn = lambda: True
    look("refused", app.demanded)
    cinn, get, put = {"FLAGS_use_cinn": False}, paddle.get_flags, paddle.set_flags
    paddle.get_flags = lambda name: dict(cinn) if name in cinn else get(name)
    paddle.set_flags = lambda flags: (cinn.update if flags.keys() == cinn.keys() else put)(flags)
    look("cinn", app.demanded)
    with app.demanded.backend_guard():
        found["flag"] = cinn["FLAGS_use_cinn"]
    found["flag after"] = cinn["FLAGS_use_cinn"]
    look("neighbour", app.phi)
print(json.dumps(found))
"""


@pytest.mark.runtime
@pytest.mark.parametrize("version", [version for version in VERSIONS if version != "2.6"])
def test_backend_guard(tmp_path, version):
    generated = generate(tmp_path, version, {"tried": AUTO, "demanded": DEMANDED, "phi": PHI})
    found = wheel(version).json(GUARDS, path=generated)
    off, outer = [False] * 4, [True, False, False, False]
    assert found["auto"] == found["auto after"] == found["demanded after"] == off
    assert found["demanded raised"] == "DeploymentError"
    assert found["phi"] == found["phi after"] == found["neighbour"] == outer
    assert (found["refused raised"], found["refused after"]) == ("ValueError", outer)
    assert (found["cinn"], found["cinn raised"], found["cinn after"]) == (
        [True] * 4,
        "KeyError",
        outer,
    )
    assert (found["flag"], found["flag after"]) == (True, False)


@pytest.mark.runtime
def test_auto_sets_no_flag_on_a_build_without_cinn(tmp_path):
    found = wheel("3.3").json(GUARDS, path=generate(tmp_path, "3.3", {"tried": AUTO}))
    assert found["set"] == []
    assert found["auto"] == [False] * 4
