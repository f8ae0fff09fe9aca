import re
import shutil
from pathlib import Path

import pytest

from tests.core.marks import assert_marks
from tests.harness import CASES, MODELS

# A short case is the body of this target.
PREAMBLE = '[models.net]\npath = "tiny.onnx"\n[targets.t]\nruntime = "onnxruntime@1.32"\n'


def collected():
    """The files in cases/ hold many specs, each after a line "=== name" or "--- name" (short)."""
    for file in sorted(Path(__file__).with_name("cases").glob("*.txt")):
        parts = re.split(r"^(===|---) (.*)\n", file.read_text("utf-8"), flags=re.MULTILINE)
        for kind, name, text in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
            yield pytest.param(PREAMBLE * (kind == "---") + text, id=f"{file.stem}: {name}")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return shutil.copytree(MODELS, tmp_path_factory.mktemp("cases") / "models")


@pytest.mark.parametrize("spec", sorted(CASES.rglob("*.toml")), ids=lambda path: path.stem)
def test_acceptance_case(spec):
    assert_marks(spec)


@pytest.mark.parametrize("text", list(collected()))
def test_each_mistake_gives_one_diagnostic(folder, text):
    (folder / "confc.toml").write_text(text, "utf-8")
    assert_marks(folder / "confc.toml", exact=True)
