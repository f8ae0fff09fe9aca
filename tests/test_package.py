"""confc as a user installs it."""

import shutil

import pytest

import confc as library
from tests.harness import ROOT, find_python, run
from tests.harness.environments import uv


@pytest.mark.runtime
def test_the_wheel_builds_the_examples_outside_the_checkout_on_the_oldest_python(tmp_path):
    uv("venv", "--python", find_python("3.10"), tmp_path / "venv")
    uv(
        "pip",
        "install",
        "--reinstall-package",
        "confc",
        "--python",
        tmp_path / "venv/bin/python",
        ROOT,
    )
    shutil.copytree(
        ROOT / "examples", tmp_path / "examples", ignore=shutil.ignore_patterns("generated")
    )
    for name in "smallest", "ocr":
        spec = tmp_path / "examples" / name / "confc.toml"
        run([tmp_path / "venv/bin/confc", "build"], cwd=spec.parent)
        files = library.compile_spec(spec).files
        assert files == {path: (spec.parent / "generated" / path).read_bytes() for path in files}
        assert files
    (installed,) = (tmp_path / "venv").glob("lib/*/site-packages")
    tables = [path.relative_to(ROOT) for path in (ROOT / "confc").rglob("*.tsv")]
    assert tables and all((installed / path).is_file() for path in tables)
