"""Work grows no faster than the input, for wrong input too, and limits are told."""

import difflib
import json
import shutil
import sys

import pytest

from confc import first_of
from confc.models import ModelError, read_model, view
from confc.models.program import Node, Program
from confc.spec import limits
from confc.words import nearest
from tests.harness import MODELS, ROOT, check, run, spec, write_spec

SERVICE = spec("onnxruntime@1.32", "", "tiny.onnx")


def test_a_misspelt_name_is_compared_with_few_of_many(monkeypatch):
    compared, compare = [], difflib.get_close_matches

    def counting(word, choices, *options):
        compared.append(len(choices))
        return compare(word, choices, *options)

    monkeypatch.setattr(difflib, "get_close_matches", counting)
    names = [f"model_{number}" for number in range(5000)] + ["det"]
    for wrong, right in ("models_7", "model_7"), ("mdoel_4321", "model_4321"), ("DETT", "det"):
        assert nearest(wrong, names) == [right]
    assert max(compared) < 50


@pytest.mark.parametrize("line", ["env.A{} = []", "thread{} = 1", "models.m{}.threads = 1"])
def test_it_stops_at_the_limit_of_errors(tmp_path, monkeypatch, line):
    monkeypatch.setattr(limits, "MAX_ERRORS", 20)
    lines = [line.format(number) for number in range(40)]
    assert len(check(tmp_path, SERVICE + "\n".join(lines[:20]))) == 20
    limit, *others = check(tmp_path, SERVICE + "\n".join(lines))
    assert (limit["code"], len(others)) == ("limit", 20)


def test_a_long_ring_of_first_of_targets_is_refused_without_a_long_search(tmp_path, monkeypatch):
    looked, names = [], first_of._names
    monkeypatch.setattr(first_of, "_names", lambda target: looked.append(1) or names(target))
    ring = (f'[targets.t{n}]\nfirst_of = ["t{(n + 1) % 200}"]\n' for n in range(200))
    found = check(tmp_path, SERVICE + "\n" + "".join(ring))
    assert [one["code"] for one in found] == ["bad-value"] * 200
    assert len(looked) < 200 * 30


def test_a_tensor_keeps_few_readers_of_a_kind():
    nodes = [Node(op, {"X": ["x"]}, {"Out": ["x"]}, {}.get) for op in ["add"] * 1000 + ["relu"]]
    after = Program(nodes, None, ()).after(nodes[0])
    assert set(after) == {"add", "relu"} and len(after) < 50


def test_a_program_past_the_limit(monkeypatch):
    monkeypatch.setattr(view, "LARGEST_GRAPH", 1000)
    with pytest.raises(ModelError, match=r"too large.*the limit"):
        read_model(MODELS / "tiny-pir4/inference.json")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
def test_a_program_past_a_cap_on_memory(tmp_path):
    folder = shutil.copytree(MODELS / "tiny-pir4", tmp_path / "net")
    text = (folder / "inference.json").read_text().rstrip().removesuffix("}")
    (folder / "inference.json").write_text(text + ',"more":[' + "[]," * 5_000_000 + "[]]}")
    path = write_spec(tmp_path, spec("paddle@3.3", "", folder))
    capped = 'ulimit -v 200000; exec "$0" -m confc check --json "$1"'
    done = run(["sh", "-c", capped, sys.executable, path], cwd=ROOT, check=False)
    [found] = json.loads(done.stdout)["diagnostics"]
    assert "too large to read in the memory" in found["message"] and not done.stderr
