"""A seeded sample of the sweep. `python tools/sweep.py` runs all of it."""

import random

import pytest

from confc.pipeline import joined_schema
from tests.sweep import specs, trials

NEWEST = ["paddle-3.3", "onnxruntime", "openvino", "fastdeploy", "lite"]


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


def test_every_setting_takes_part():
    varied = {".".join(key) for atom in specs.atoms(on_cpu=False) for key in atom}
    for key in joined_schema().keys.values():
        if key.group == "setting" and key.name not in specs.FIXED:
            assert any(f"{name}.".startswith(f"{key.name}.") for name in varied), key.name
