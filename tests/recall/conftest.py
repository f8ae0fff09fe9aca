import shutil

import pytest

from tests.harness import MODELS


@pytest.fixture
def project(tmp_path, monkeypatch):
    """The working directory, with the models net and tiny.onnx."""
    folder = tmp_path / "project"
    shutil.copytree(MODELS / "upsample-pir4", folder / "net")
    shutil.copy(MODELS / "tiny.onnx", folder)
    monkeypatch.chdir(folder)
    return folder
