"""A seeded sample of the sweep. `python tools/sweep.py` runs all of it."""

import random

import pytest

from confc.pipeline import joined_schema
from confc.spec import limits
from tests.harness import MODELS
from tests.sweep import models, specs, trials

NEWEST = ["paddle-3.3", "onnxruntime", "openvino", "fastdeploy", "lite"]


def test_more_specs_are_judged_than_confc_reports_errors_for():
    base = {("runtime",): "onnxruntime@1.32", ("path",): str(MODELS / "tiny.onnx")}
    judged = specs.judge([base | {("threads",): n} for n in range(-limits.MAX_ERRORS - 5, 3)])
    assert [one.accepted for one in judged] == [False] * (limits.MAX_ERRORS + 6) + [True] * 2


@pytest.mark.runtime
@pytest.mark.parametrize("name", ["paddle-2.6", *NEWEST])
def test_what_compiles_runs(tmp_path, name):
    rng = random.Random(name)
    bases = specs.bases(trials.RUNTIMES[name], on_cpu=True)
    drawn = [one for base in bases for one in specs.sample(base, True, rng, 8)]
    endings = trials.execute(name, rng.sample(drawn, min(len(drawn), 24)), tmp_path)
    assert [ending for ending in endings if ending.kind not in trials.GOOD] == []
    assert sum(ending.kind == "right" for ending in endings) >= 4


@pytest.mark.runtime
@pytest.mark.parametrize("name", NEWEST)
def test_what_needs_other_hardware_compiles(tmp_path, name):
    rng, runtime = random.Random(name), trials.RUNTIMES[name]
    bases = [*specs.bases(runtime, on_cpu=False), *specs.bases(runtime, on_cpu=True)]
    drawn = [one for base in bases for one in specs.sample(base, False, rng, 3)]
    assert trials.compile_all(runtime, rng.sample(drawn, min(len(drawn), 20)), tmp_path) >= 6


@pytest.mark.runtime
@pytest.mark.parametrize("name", NEWEST)
def test_every_quantised_model_is_refused_or_right(tmp_path, name):
    judged = specs.judge(list(specs.bases(trials.RUNTIMES[name], on_cpu=True, int8=True)))
    endings = trials.execute(name, [one for one in judged if one.accepted], tmp_path)
    assert [ending for ending in endings if ending.kind not in trials.GOOD] == []
    # On x86, Lite gets every one of them wrong.
    assert any(ending.kind == "right" for ending in endings) == (name != "lite")


# For each route, models that it once got wrong and now runs; then those that it has to refuse.
FOUND = {
    "paddle-2.6": ("fc_twice fc_twice_scaled conv_two_norms norm_shared int_clip call_nearest", ""),
    "paddle-3.3": ("fc_twice_relu plain_conv_twice weight_scale_siamese call_pad_all", ""),
    "paddle-3.3/openvino": ("call_abs", "scalar_input dropout"),
    "fastdeploy/paddle": ("fc_twice compare gru_cell call_relu6 int_clip", "call_sum bool_output"),
    "fastdeploy/ort": ("lstm", "call_relu6 lstm_states"),
    "fastdeploy/openvino": ("unused_input passed_through", "lstm compare dropout"),
    "openvino": ("lstm branch_on_input", "gru branch call_avg_pool_last"),
    "lite": ("conv_two_norms call_abs", "call_relu6 call_pad"),
}


def assert_ends(route, dialect, pool, right, refused, scratch):
    """A refused model is run all the same, and must then fail."""
    wanted = dict.fromkeys(right.split(), "right") | dict.fromkeys(refused.split(), "refused")
    paths = [path for path in models.samples(dialect, pool) if path.name in wanted]
    found = models.outcomes(models.ROUTES[route], paths, scratch)
    assert {one.model: one.kind for one in found} == wanted, found
    assert all(one.forced in models.BUGS for one in found if one.kind == "refused"), found


@pytest.mark.runtime
@pytest.mark.parametrize("route", FOUND)
def test_the_faults_of_a_pdmodel(tmp_path, route):
    pool = sorted({name for pair in FOUND.values() for name in " ".join(pair).split()})
    assert_ends(route, "pdmodel", pool, *FOUND[route], tmp_path)


@pytest.mark.runtime
@pytest.mark.parametrize("route", ["paddle-3.3", "paddle-3.3/plain"])
def test_the_faults_of_a_json_model(tmp_path, route):
    right, refused = "fc_twice_alike float64", "passed_through"
    assert_ends(route, "pir", f"{right} {refused}".split(), right, refused, tmp_path)


@pytest.mark.runtime
@pytest.mark.parametrize("route", [r for r in models.ROUTES if "onnx" in models.ROUTES[r].dialects])
def test_a_generated_graph_is_refused_or_right(tmp_path, route):
    paths = models.samples("onnx", models.names("onnx")[:10])
    found = models.outcomes(models.ROUTES[route], paths, tmp_path)
    assert [one for one in found if one.kind in models.BUGS or one.forced == "right"] == []
    assert any(one.kind == "right" for one in found)


@pytest.mark.runtime
def test_an_if_that_openvino_gets_wrong_is_warned_of(tmp_path):
    paths = models.samples("onnx", ["graph015", "graph069"])
    found = models.outcomes(models.ROUTES["openvino"], paths, tmp_path)
    assert [one.kind for one in found] == ["warned", "warned"]


def test_every_setting_takes_part():
    varied = {".".join(key) for atom in specs.atoms(on_cpu=False) for key in atom}
    for key in joined_schema().keys.values():
        if key.group == "setting" and key.name not in specs.FIXED:
            assert any(f"{name}.".startswith(f"{key.name}.") for name in varied), key.name
