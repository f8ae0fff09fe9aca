import json
import os
import pty
import shutil
import subprocess
import sys

import jsonschema
import pytest
import tomli

import confc as library
from tests.harness import MODELS, ROOT, confc, write_spec

SPEC = """\
[models.a]
path = "tiny.onnx"
[models.b]
path = "tiny.onnx"
[targets.one]
runtime = "onnxruntime@1.32"
[targets.two]
extends = "one"
"""


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    shutil.copy(MODELS / "tiny.onnx", tmp_path)
    write_spec(tmp_path, SPEC)
    monkeypatch.chdir(tmp_path)


def tree(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def module(*args, **options):
    env = {**os.environ, "PYTHONPATH": str(ROOT), **options.pop("env", {})}
    return subprocess.run([sys.executable, *args], env=env, text=True, **options)


def test_build_writes_what_the_library_returns(tmp_path):
    done = confc("build")
    assert (done.returncode, done.stdout, done.stderr) == (0, "generated: wrote 8 files\n", "")
    written = tree(tmp_path / "generated")
    del written[".confc-record.json"]
    assert written == library.compile_spec().files
    assert confc("build").stdout == "generated: up to date\n"


def test_the_same_bytes_from_any_folder_and_hash_seed(tmp_path):
    shutil.copytree(tmp_path, tmp_path / "else where")
    for seed, spec in ("1", "confc.toml"), ("2", tmp_path / "else where/confc.toml"):
        module("-m", "confc", "build", spec, env={"PYTHONHASHSEED": seed}, check=True)
    assert tree(tmp_path / "generated") == tree(tmp_path / "else where/generated")


def test_check_flag_and_force(tmp_path):
    assert confc("build", "--check").returncode == 1
    assert not (tmp_path / "generated").exists()
    confc("build")
    assert confc("build", "--check").returncode == 0
    edited = tmp_path / "generated/one/deployment.py"
    edited.write_text("mine")
    done = confc("build", "--json")
    assert done.returncode == 1
    assert [one["code"] for one in json.loads(done.stdout)["diagnostics"]] == ["would-overwrite"]
    assert edited.read_text() == "mine"
    assert json.loads(confc("build", "--force", "--json").stdout)["written"] == [
        "one/deployment.py"
    ]


def test_an_error_or_a_strict_warning_changes_no_file(tmp_path):
    confc("build")
    before = tree(tmp_path / "generated")
    assert confc("build", "--set", "targets.two.threads=0").returncode == 1
    assert confc("build", "--set", "models.a.path=absent.onnx", "--strict").returncode == 1
    assert tree(tmp_path / "generated") == before
    assert confc("build", "--set", "models.a.path=absent.onnx").returncode == 0


def test_a_selection_leaves_the_other_targets_alone(tmp_path):
    confc("build")
    done = confc("build", "--json", "--target", "two", "--model", "b")
    assert json.loads(done.stdout)["written"] == ["two/deployment.py", "two/deployment.hpp"]
    assert [one["code"] for one in json.loads(done.stdout)["diagnostics"]] == ["left-out"]
    assert "_configure_a" not in (tmp_path / "generated/two/deployment.py").read_text()
    assert "_configure_a" in (tmp_path / "generated/one/deployment.py").read_text()


def test_a_new_name_removes_the_old_files_and_says_so(tmp_path):
    confc("build")
    assert "removed deployment" in confc("build", "--set", "name=ocr").stderr
    assert not list(tmp_path.glob("generated/*/deployment.*"))


@pytest.mark.parametrize(
    ("args", "said"),
    [
        (["build", "absent.toml"], "absent.toml"),
        (["build", "."], "directory"),
        (["build", "-o", "tiny.onnx/out"], "tiny.onnx"),
        (["check", "--target", "tow"], '"two"'),
        (["check", "--model", "c"], "a and b"),
        (["check", "--set", "threads"], "KEY=VALUE"),
        (["inspect", "absent.onnx"], "absent.onnx"),
        (["matrix", "paddel"], '"paddle"'),
        (["bild"], "build"),
    ],
)
def test_a_wrong_call_exits_with_2(args, said):
    done = confc(*args)
    assert (done.returncode, done.stdout) == (2, "")
    assert said in done.stderr


def test_json_is_one_object_even_for_a_file_that_is_not_there():
    done = confc("check", "absent.toml", "--json")
    assert (done.returncode, done.stderr) == (2, "")
    assert json.loads(done.stdout)["diagnostics"][0]["code"] == "io"


def test_a_diagnostic_as_text_and_as_json(tmp_path):
    write_spec(tmp_path, SPEC + 'env."模型" = "a"\nprecision = "bf61" # \u202e')
    done = confc("check")
    assert done.stdout == ""
    assert done.stderr.split("\n\n")[1:] == [
        'error[bad-value]: precision must be "stored", "fp32", "fp16", "bf16" or "int8", '
        'not "bf61"\n'
        "  --> confc.toml:10:13\n"
        "   |\n"
        '10 | precision = "bf61" # \\u202e\n'
        "   |             ^^^^^^\n"
        '   = help: did you mean "bf16"?',
        "confc: 2 errors\n",
    ]
    assert "  | ^^^^^^^^^^\n" in done.stderr  # wide characters take two columns
    write_spec(tmp_path, SPEC + 'backend = "lite"')
    [found] = json.loads(confc("check", "--json").stdout)["diagnostics"]
    assert found.pop("message") and found.pop("help")
    assert found == {
        "severity": "error",
        "code": "unsupported-combination",
        "file": "confc.toml",
        "line": 9,
        "column": 11,
        "deployments": ["two/a", "two/b"],
    }


@pytest.mark.parametrize(("no_color", "coloured"), [("", True), ("1", False)])
def test_colour_on_a_terminal(no_color, coloured):
    reader, writer = pty.openpty()
    env = {"NO_COLOR": no_color, "TERM": "xterm"}
    module("-m", "confc", "check", "--set", "defaults.thread=1", stderr=writer, env=env)
    text = os.read(reader, 4096)
    os.close(reader), os.close(writer)
    assert b"unknown-key" in text
    assert (b"\x1b[" in text) is coloured


@pytest.mark.parametrize("args", [["--help"], ["--version"], ["build", "--help"], ["tune", "-h"]])
def test_help_imports_no_dependency(args):
    done = module("-X", "importtime", "-m", "confc", *args, capture_output=True, check=True)
    assert "confc" in done.stdout
    assert not [name for name in ("tomli", "jsonschema", "jinja2") if name in done.stderr]


def test_inspect():
    found = json.loads(confc("inspect", "tiny.onnx", "--json").stdout)
    assert (found["format"], found["quantized"]) == ("onnx", False)
    assert found["inputs"] == [{"name": "x", "dtype": "float32", "shape": [-1, 3, -1, -1]}]
    assert "Conv" in found["ops"]
    assert "x: float32 [-1, 3, -1, -1]" in confc("inspect", MODELS / "tiny-pir4").stdout
    assert confc("inspect", "confc.toml").returncode == 1


def test_matrix():
    [found] = json.loads(confc("matrix", "onnxruntime@1.17", "--json").stdout)["runtimes"]
    assert found["formats"] == {"onnx": ["ort"], "ort": ["ort"]}
    assert [row["engine"] for row in found["engines"]] == ["tensorrt"]
    rows = [line.split() for line in confc("matrix", "openvino").stdout.splitlines()]
    assert ["cpu", "openvino", "openvino", "openvino"] in rows


def test_the_printed_schema_stands_alone_and_takes_every_spelling():
    validator = jsonschema.Draft202012Validator(json.loads(confc("schema").stdout))
    validator.check_schema(validator.schema)
    assert validator.is_valid(tomli.loads(SPEC + 'device = "CUDA"\nbackend = "ORT"'))
    assert not validator.is_valid(tomli.loads(SPEC + "models.a.thread = 1"))


def test_the_library_is_small_and_raises_for_a_wrong_call():
    assert all(getattr(library, name) for name in library.__all__)
    with pytest.raises(ValueError, match="no target"):
        library.compile_spec(targets=["three"])
    with pytest.raises(TypeError):
        library.compile_spec(targets="one")
    with pytest.raises(FileNotFoundError):
        library.compile_spec("absent.toml")


def test_matrix_shows_hardware_that_a_setting_reaches():
    assert 'openvino.device = "NPU"  openvino' in confc("matrix", "openvino").stdout
    [found] = json.loads(confc("matrix", "openvino", "--json").stdout)["runtimes"]
    assert found["through"] == {"openvino.device": ["GPU", "NPU"]}
