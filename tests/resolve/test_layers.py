"""Which value wins, seen through `confc explain --json`."""

import json
import shutil

import pytest

from tests.harness import MODELS, build, check, confc, write_spec

ONE_MODEL = '[models.a]\npath = "tiny.onnx"\n'
ONE_TARGET = '[targets.t]\nruntime = "onnxruntime@1.32"\n'


@pytest.fixture
def explain(tmp_path):
    shutil.copy(MODELS / "tiny.onnx", tmp_path)

    def explain(text, *args):
        done = confc("explain", write_spec(tmp_path, text), "--json", *args)
        assert done.returncode == 0, done.stdout
        found = json.loads(done.stdout)["deployments"]
        return {f"{one['target']}/{one['model']}": one for one in found}

    return explain


def values(deployments, key):
    return {name: one["settings"][key]["value"] for name, one in deployments.items()}


LAYERED = """
    [defaults]
    runtime = "onnxruntime@1.32"
    threads = 1
    [models.a]
    path = "tiny.onnx"
    [models.b]
    path = "tiny.onnx"
    threads = 2
    [targets.plain]
    [targets.base]
    threads = 3
    models.b.threads = 4
    [targets.child]
    extends = "base"
    threads = 5
"""


def test_later_layers_win(explain):
    assert values(explain(LAYERED), "threads") == {
        "plain/a": 1, "plain/b": 2, "base/a": 3, "base/b": 4, "child/a": 5, "child/b": 4,
    }  # fmt: skip


@pytest.mark.parametrize(
    ("overrides", "expected"),
    [
        (["defaults.threads=9"], [9, 9, 9, 9, 9, 9]),
        (["models.b.threads=9"], [1, 9, 3, 9, 5, 9]),
        (["targets.base.threads=9"], [1, 2, 9, 9, 5, 4]),
        (["targets.base.models.a.threads=9"], [1, 2, 9, 4, 9, 4]),
        (["targets.plain.threads=8", "defaults.threads=9"], [8, 8, 9, 9, 9, 9]),
        (["defaults.threads=8", "defaults.threads=9"], [9, 9, 9, 9, 9, 9]),
    ],
)
def test_set_beats_all_that_its_key_covers(explain, overrides, expected):
    found = explain(LAYERED, *(f"--set={one}" for one in overrides))
    assert list(values(found, "threads").values()) == expected


def test_set_takes_text_without_quotes_and_reaches_extending_targets(explain):
    found = explain(LAYERED, "--set", "targets.base.device=CUDA", "--set", "defaults.env.A=x y")
    assert [one["device"] for one in found.values()] == ["cpu"] * 2 + ["gpu"] * 4
    assert found["child/a"]["settings"]["env.A"] == {"value": "x y", "origin": "--set:1"}


def test_set_can_narrow_only(explain):
    found = explain(LAYERED, "--set", 'targets.base.only=["b"]')
    assert list(found) == ["plain/a", "plain/b", "base/b", "child/b"]


@pytest.mark.parametrize(
    ("override", "code"),
    [
        ("targets.bsae.threads=2", "unknown-name"),
        ("targets.base.models.c.threads=2", "unknown-name"),
        ("threads=2", "unknown-key"),
        ("targets.base.threads=none", "bad-value"),
        ("targets.base.emit=[python]", "syntax"),
        ("a b=1", "syntax"),
    ],
)
def test_a_wrong_set_is_reported_against_itself(explain, tmp_path, override, code):
    found = check(tmp_path, LAYERED, "--set", override)
    assert [(one["code"], one["file"]) for one in found] == [(code, "--set")]


def test_origins_name_the_line(explain, tmp_path):
    settings = explain(LAYERED)["child/b"]["settings"]
    assert settings["threads"]["origin"] == f"{tmp_path / 'confc.toml'}:13"
    assert settings["precision"] == {"value": "stored", "origin": "built-in"}
    assert "tensorrt.workspace" not in settings


def test_tables_merge_inputs_are_replaced_and_exceptions_add_up(explain):
    settings = explain("""
        [defaults]
        env = { A = 1, B = 1 }
        emit = ["env", "sh"]
        allow = ["min-batch"]
        ort.cpu_arena = false
        inputs.x = { min = [1, 3, 8, 8], opt = [1, 3, 9, 9], max = [1, 3, 10, 10] }
        tensorrt.disable_ops = ["Conv"]
        [models.a]
        path = "tiny.onnx"
        tensorrt.disable_ops = ["Relu", "Conv"]
        [targets.t]
        runtime = "onnxruntime@1.32"
        device = "gpu"
        engine = "tensorrt"
        env.B = 2
        emit = ["python"]
        allow = ["no-effect"]
        ort.optimization = "basic"
        inputs.x.shape = [2, 3, 8, 8]
        tensorrt.disable_ops = ["Gemm"]
    """)["t/a"]["settings"]
    expected = {
        "env.A": 1,
        "env.B": 2,
        "emit": ["python"],
        "allow": ["min-batch", "no-effect"],
        "ort.cpu_arena": False,
        "ort.optimization": "basic",
        "inputs.x": {"shape": [2, 3, 8, 8]},
        "tensorrt.disable_ops": ["Conv", "Relu", "Gemm"],
    }
    assert {key: settings[key]["value"] for key in expected} == expected


def test_the_targets_path_wins_and_placeholders_are_filled(explain):
    found = explain(f"""{ONE_MODEL}{ONE_TARGET}path = "{{target}}/{{{{{{model}}}}}}.onnx"\n""")
    assert found["t/a"]["path"] == "t/{a}.onnx"


@pytest.mark.parametrize(
    ("text", "size"),
    [("512MiB", 512 << 20), ("1 GB", 10**9), ("1.5gib", 3 << 29), ("8 GiB", 8 << 30), ("7B", 7)],
)
def test_sizes(explain, text, size):
    trt = 'device = "gpu"\nengine = "trt"\ninputs.x.shape = [1, 3, 8, 8]\n'
    calls = explain(f'{ONE_MODEL}{ONE_TARGET}{trt}tensorrt.workspace = "{text}"')["t/a"]["calls"]
    assert f'provider["trt_max_workspace_size"] = "{size}"' in [call["cpp"] for call in calls]


def test_includes_merge_beneath_and_model_paths_stay_relative_to_the_spec(explain, tmp_path):
    (tmp_path / "team").mkdir()
    (tmp_path / "team/common.toml").write_text('[defaults]\nallow = ["min-batch"]\n' + ONE_MODEL)
    (tmp_path / "team/one.toml").write_text(
        f'include = ["common.toml"]\n{ONE_TARGET}threads = 1\nverbose = true\nprofile = true\n'
    )
    (tmp_path / "team/two.toml").write_text('include = "common.toml"\ntargets.t.verbose = false')
    found = explain('include = ["team/one.toml", "team/two.toml"]\ntargets.t.threads = 3')
    settings = found["t/a"]["settings"]
    assert [settings[key]["value"] for key in ("threads", "verbose", "profile")] == [3, False, True]
    assert settings["profile"]["origin"].endswith("one.toml:6")


def test_mistakes_in_an_include_name_its_file(explain, tmp_path):
    (tmp_path / "team.toml").write_text(ONE_TARGET + "thread = 1")
    [found] = check(tmp_path, 'include = ["team.toml"]\n' + ONE_MODEL)
    assert (found["file"], found["line"]) == (str(tmp_path / "team.toml"), 3)


def test_an_include_that_is_missing_or_circular(tmp_path):
    [found] = check(tmp_path, 'include = ["team.toml"]')
    assert (found["code"], found["line"], found["column"]) == ("include-not-found", 1, 12)
    (tmp_path / "team.toml").write_text('include = ["./confc.toml"]')
    [found] = check(tmp_path, 'include = ["team.toml"]')
    assert "confc.toml -> team.toml -> confc.toml" in found["message"]


def test_a_mistake_is_reported_once_with_every_deployment(explain, tmp_path):
    [found] = check(tmp_path, LAYERED, "--set", "defaults.precision=bf16")
    assert len(found["deployments"]) == 6


def test_a_default_for_a_target_that_was_not_selected_is_no_mistake(explain):
    text = f"[defaults]\ndevice_id = 1\n{ONE_MODEL}{ONE_TARGET}"
    text += '[targets.g]\nextends = "t"\ndevice = "gpu"'
    assert list(explain(text, "--target", "t")) == ["t/a"]


@pytest.mark.parametrize(
    ("device", "platform"), [("cpu", "linux-x86_64"), ("directml", "windows-x86_64")]
)
def test_the_device_implies_the_platform(explain, device, platform):
    found = explain(f'{ONE_MODEL}{ONE_TARGET}device = "{device}"')
    assert values(found, "platform") == {"t/a": platform}


def test_hyphens_are_underscores_in_code_and_folders(explain, tmp_path):
    out = build(tmp_path, 'name = "my-ocr"\n' + ONE_MODEL + ONE_TARGET.replace(".t]", ".a-b]"))
    assert "namespace my_ocr" in (out / "a_b/my_ocr.hpp").read_text()


@pytest.mark.parametrize("text", ["1.10", "0x10", "1 # c", "2026-01-01", "{model}"])
def test_set_keeps_a_variables_very_text(explain, text):
    assert values(explain(ONE_MODEL + ONE_TARGET, f"--set=targets.t.env.V={text}"), "env.V") == {
        "t/a": text
    }


def test_set_takes_a_path_that_starts_with_a_placeholder(explain):
    assert (
        explain(ONE_MODEL + ONE_TARGET, "--set=targets.t.path={model}.onnx")["t/a"]["path"]
        == "a.onnx"
    )


def test_what_a_set_switches_off_is_only_a_warning(explain, tmp_path):
    text = f'{ONE_MODEL}{ONE_TARGET}device = "gpu"\ndevice_id = 1'
    found = check(tmp_path, text, "--set", "defaults.device=cpu")
    assert [(one["severity"], one["code"]) for one in found] == [("warning", "no-effect")]


def test_a_setting_that_is_allowed_to_drop_leaves_no_trace(explain, tmp_path):
    plain = (build(tmp_path, ONE_MODEL + ONE_TARGET) / "t/deployment.py").read_text()
    text = f'{ONE_MODEL}{ONE_TARGET}precision = "fp16"\nallow = ["unsupported-setting/precision"]'
    assert (build(tmp_path, text) / "t/deployment.py").read_text() == plain
