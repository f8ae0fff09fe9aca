"""A seeded sample of ONNX's test models. `python tools/onnx_corpus.py` tries them all."""

import random

import pytest

from tests import corpus

SAMPLE = 120


@pytest.mark.runtime
@pytest.mark.parametrize(
    ("target", "share"),  # of false accepts
    [
        ("onnxruntime", 0.02),
        ("openvino", 0.04),
        ("fastdeploy-ort", 0.02),
        ("fastdeploy-openvino", 0.05),
    ],
)
def test_what_builds_loads_and_what_loads_builds(tmp_path, target, share):
    verdicts = corpus.judge(target, random.Random(0).sample(corpus.models(), SAMPLE), tmp_path)
    tally = corpus.tally(verdicts)
    # FastDeploy loads a model with an end of a type on which each run then aborts.
    excused = {"unsupported-combination"} if target == "fastdeploy-ort" else set()
    assert [v for v in verdicts if v.ending == "works" and set(v.errors) - excused] == []
    assert tally["false accepts"] <= share * SAMPLE
    assert tally["that kill"] <= 1
    assert tally["no-kernel warnings"] <= 1
    assert 30 < tally["load"] < SAMPLE
