"""The models of the `.cases` files: one is refused just where the real runtime can't run it."""

import pytest

from tests import corpus
from tests.harness import graphs

_NOT_FOR_ONES = {"picky", "on-text"}  # they rightly raise on the request that is tried
_NOT_FORESEEN = {
    "fastdeploy-openvino": {"dead-node"},  # it raises at load
}


@pytest.mark.runtime
@pytest.mark.parametrize("target", corpus.TARGETS)
def test_it_is_refused_if_it_fails_and_only_then(tmp_path, target):
    names = sorted(graphs.entries().keys() - _NOT_FOR_ONES - _NOT_FORESEEN.get(target, set()))
    paths = [graphs.save(name, tmp_path) for name in names]
    misjudged = {}
    for name, verdict in zip(names, corpus.judge(target, paths, tmp_path, run=True), strict=True):
        doubts = [code for code in verdict.warnings if code.startswith("no-kernel")]
        if bool(verdict.errors or doubts) == (verdict.ending == "works"):
            misjudged[name] = verdict
    assert misjudged == {}


@pytest.mark.runtime
def test_the_cast_of_float16_fails_without_optimisation(tmp_path, monkeypatch):
    settings = 'backend = "ort"\noptimize = false'
    paths = [graphs.save(name, tmp_path) for name in ("recast", "fp16-matmul")]
    monkeypatch.setitem(corpus.TARGETS, "plain", ("fastdeploy", "fastdeploy@1.0.7", settings))
    recast, other = corpus.judge("plain", paths, tmp_path)
    assert recast.warnings == ["known-fault/fp16-unoptimised"]
    assert recast.ending != "works"
    assert (other.warnings, other.ending) == ([], "works")
