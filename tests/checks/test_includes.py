"""A shared include may hold more than one service needs."""

import pytest

from tests.harness import MODELS, check

SERVICE = f"""
[models.net]
path = "{MODELS / "tiny.onnx"}"
[targets.t]
runtime = "onnxruntime@1.32"
"""


@pytest.mark.parametrize(
    ("shared", "own", "code"),
    [
        ("defaults.onednn.cache_capacity = 20", "", "no-effect"),
        ("defaults.dims.batch = 4", "", "no-effect"),
        ("defaults.inputs.image.shape = [1]", "", "bad-input"),
        ("defaults.env.FLAGS_check_nan_inf = true", "", "unknown-flag/FLAGS_check_nan_inf"),
        ("defaults.threads = 8", "threads = 2", "no-effect"),
        ("defaults.threads = 8", 'emit = ["env"]', "no-effect"),
        (
            'defaults.triton.queue_delay = "1ms"',
            'emit = ["triton"]\ntriton.max_batch = 0',
            "no-effect",
        ),
        ('defaults.allow = ["min-batch"]', "", "unused-allow"),
        ('models.spare.path = "spare.onnx"', 'only = ["net"]', "unused-model"),
    ],
)
def test_what_is_reported_in_a_spec_is_not_in_an_include(tmp_path, shared, own, code):
    (tmp_path / "team.toml").write_text(shared)
    assert check(tmp_path, f'include = "team.toml"{SERVICE}{own}') == []
    assert [one["code"] for one in check(tmp_path, f"{shared}{SERVICE}{own}")] == [code]


def test_cells_for_models_that_this_service_lacks_or_leaves_out(tmp_path):
    shared = 'models.det.path = "det.onnx"\n[targets.t.models]\ndet.threads = 1\nrec.threads = 1'
    (tmp_path / "team.toml").write_text(shared)
    assert check(tmp_path, f'include = "team.toml"{SERVICE}only = ["net"]') == []


@pytest.mark.parametrize(
    ("shared", "code"),
    [
        ('defaults.precision = "fp16"', "unsupported-setting/precision"),
        ("models.net.inputs.image.shape = [1]", "bad-input"),
        ('defaults.allow = ["known-fault/none"]', "unknown-name"),
    ],
)
def test_an_includes_mistakes_are_still_told(tmp_path, shared, code):
    (tmp_path / "team.toml").write_text(shared)
    [found] = check(tmp_path, f'include = "team.toml"{SERVICE}')
    assert (found["code"], found["file"]) == (code, str(tmp_path / "team.toml"))


@pytest.mark.parametrize("flag", ["--target=t", "--target=u", "--set=defaults.threads=1"])
def test_part_of_a_spec_shows_nothing_to_be_idle(tmp_path, flag):
    text = f'defaults.threads = 8\ndefaults.allow = ["rule"]{SERVICE}threads = 2\n'
    text += '[targets.u]\nruntime = "onnxruntime@1.32"\n'
    text += '[[rules]]\nname = "r"\nwhen.threads = 8\nmessage = "m"'
    assert check(tmp_path, text, flag) == []
