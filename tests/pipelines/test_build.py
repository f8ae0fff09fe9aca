"""What the pipelines' outputs write."""

import ast
import re

import pytest

from tests.harness import assert_ruff_passes, build, confc, parts

SPEC = """
name = "ocr"
[models.det]
path = "det"
[models.rec]
path = "rec"
[targets.t]
runtime = "onnxruntime@1.32"
emit = ["paddlex", "rapidocr", "env"]
"""


def assigned(file, name):
    nodes = (n for n in ast.parse(file.read_text("utf-8")).body if isinstance(n, ast.AnnAssign))
    return next(ast.literal_eval(node.value) for node in nodes if node.target.id == name)


def test_python_is_implied_and_all_of_it_is_clean(tmp_path):
    folder = build(parts.lay_out(tmp_path), SPEC) / "t"
    names = {"ocr.py", "ocr_paddlex.py", "ocr_rapidocr.py", "ocr.env"}
    assert {file.name for file in folder.iterdir()} == names
    assert_ruff_passes(folder)
    assert_ruff_passes(folder, target_version=None)


def test_idle_threads_do_not_spin_through_the_next_models_run(tmp_path):
    def entries(text):
        code = (build(parts.lay_out(tmp_path), text) / "t/ocr.py").read_text("utf-8")
        return re.findall(r'"session.force_spinning_stop", "(.)"', code)

    assert entries(SPEC) == ["1", "1"]
    assert entries(f'{SPEC}ort.config."session.force_spinning_stop" = "0"') == ["0", "0"]
    assert entries(SPEC.replace('"paddlex", "rapidocr"', '"python"')) == []


def test_one_model_can_be_checked_alone(tmp_path):
    build(parts.lay_out(tmp_path), SPEC)
    assert confc("check", tmp_path / "confc.toml", "--model", "det", "--strict").returncode == 0


@pytest.mark.parametrize(("value", "text"), [("false", ""), ('"False"', ""), ("true", "1")])
def test_false_is_written_so_that_paddlex_reads_false(tmp_path, value, text):
    name = "PADDLE_PDX_DISABLE_MODEL_SOURCE_CHECK"
    folder = build(parts.lay_out(tmp_path), f"{SPEC}env.{name} = {value}\n")
    assert f"{name}={text}" in (folder / "t/ocr.env").read_text().splitlines()


def test_a_list_beside_the_model_is_found_and_stays_text(tmp_path):
    characters = ['"""\\', "\u2028", "汉"]
    (parts.lay_out(tmp_path) / "my_dict.txt").write_bytes("\r\n".join(characters).encode())
    (tmp_path / "other_dict.txt").write_text("a\n")
    text = SPEC.replace('"rec"', '"rec.onnx"').replace('"paddlex", ', "")
    assert assigned(build(tmp_path, text) / "t/ocr_rapidocr.py", "_CHARACTERS") == characters
