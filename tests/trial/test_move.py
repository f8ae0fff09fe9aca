"""A target moves to another runtime, and the spec still builds without a new warning."""

import pytest
import tomli

from confc.trial.move import move
from confc.trial.toml_text import assign, remove
from tests.harness import MODELS, check, write_spec

PADDLE, ORT, OPENVINO = "paddle@3.3", "onnxruntime@1.32", "openvino@2026.5"
MODEL = f"[models.net]\npath = ['{MODELS / 'tiny-pir4'}', '{MODELS / 'tiny.onnx'}']\n"
TARGET = f'[targets.t]\nruntime = "{PADDLE}"  # for now\n'
OTHER = f'[targets.u]\nruntime = "{PADDLE}"\n'
HEIR = '[targets.u]\nextends = "t"\n'


def moved(folder, text, runtime=ORT, overrides=()):
    spec = write_spec(folder, text)
    assert check(folder, text) == []
    found = move(spec, spec.read_bytes(), overrides, "t", runtime)
    assert check(folder, found.content.decode()) == []
    assert [unit.target.runtime for unit in found.units] == [runtime.partition("@")[0]]
    return found.content.decode(), found.dropped


def test_only_what_concerned_the_old_runtime_goes(tmp_path):
    own = "threads = 2\nonednn.cache_capacity = 3  # few\n"
    own += 'env = { A = "1", FLAGS_use_mkldnn = true }\n'
    cell = '[targets.t.models.net]\nformat = "pir"\n'
    cell += 'paddle.passes.delete = [\n  "constant_folding_pass",\n]\n'
    text, dropped = moved(tmp_path, MODEL + TARGET + own + cell)
    assert text == MODEL + TARGET.replace(PADDLE, ORT) + (
        'threads = 2\n# onednn.cache_capacity = 3  # few\nenv = { A = "1" }\n'
        '[targets.t.models.net]\n# format = "pir"\n'
        '# paddle.passes.delete = [\n#   "constant_folding_pass",\n# ]\n'
    )
    assert len(dropped) == 4


def test_a_default_that_another_target_uses_stays(tmp_path):
    before = f'[defaults]\nruntime = "{PADDLE}"\nonednn.cache_capacity = 3\n{MODEL}'
    text, dropped = moved(tmp_path, before + "[targets.t]\n[targets.u]\n", OPENVINO)
    assert (text, dropped) == (f'{before}[targets.t]\nruntime = "{OPENVINO}"\n[targets.u]\n', [])


@pytest.mark.parametrize(
    "text",
    [MODEL + 'format = "pir"\n' + TARGET + OTHER, MODEL + TARGET + 'format = "pir"\n' + HEIR],
    ids=["from-the-model", "from-the-target"],
)
def test_other_targets_keep_their_runtime_and_their_choices(tmp_path, text):
    other = tomli.loads(moved(tmp_path, text)[0])["targets"]["u"]
    assert (other["runtime"], other["models"]) == (PADDLE, {"net": {"format": "pir"}})


def test_an_included_file_is_overruled_and_not_edited(tmp_path):
    shared = TARGET + 'backend = "paddle"\nonednn.cache_capacity = 3\nenv.FLAGS_use_mkldnn = true\n'
    (tmp_path / "shared.toml").write_text(shared)
    target = tomli.loads(moved(tmp_path, 'include = "shared.toml"\n' + MODEL)[0])["targets"]["t"]
    assert "allow" not in target
    assert target["models"] == {"net": {"backend": "auto"}}
    assert (tmp_path / "shared.toml").read_text() == shared


@pytest.mark.parametrize(
    ("text", "overrides", "why"),
    [
        (f"[models.net]\npath = '{MODELS / 'tiny-pir4'}'\n{TARGET}", [], "does not load"),
        (MODEL.replace("tiny.onnx", "absent.onnx") + TARGET, [], "is absent"),
        (MODEL + TARGET + 'precision = "bf16"', [], "bf16"),
        (MODEL + TARGET, [f"targets.t.runtime={PADDLE}"], "--set"),
    ],
    ids=["no-file", "absent", "precision", "set"],
)
def test_what_the_new_runtime_cant_do_is_not_given_up(tmp_path, text, overrides, why):
    spec = write_spec(tmp_path, text)
    with pytest.raises(ValueError, match=why):
        move(spec, spec.read_bytes(), overrides, "t", ORT)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("t = { k = 1, b = 2 }", "t = { b = 2 }"),
        ("t = { a = 2, k = 1 }", "t = { a = 2 }"),
        ("t = { k = 1 }", "t = { }"),
        ("\ufeff[t]\r\n  k = [\r\n1]\r\n", "\ufeff[t]\r\n  # k = [\r\n# 1]\r\n"),
    ],
)
def test_taking_a_key_out(before, after):
    assert remove(before.encode(), ("t", "k")) == after.encode()


def test_a_new_value_takes_the_place_of_the_old():
    assert assign(b"[t]\r\nk = 1 # a\r\n", ("t",), ("k",), "b") == b'[t]\r\nk = "b" # a\r\n'
