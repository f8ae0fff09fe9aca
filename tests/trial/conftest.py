import os

import pytest

from tests.harness import clean_env


@pytest.fixture(autouse=True)
def _clean_environment(request, monkeypatch):
    """confc runs in this process, and its workers inherit the environment."""
    if request.node.get_closest_marker("runtime") is None:
        return
    # Installers need the developer's own settings, so only the workers get the clean ones.
    from confc.trial import process

    popen = process.subprocess.Popen

    def start(command, **options):
        if command[-1] == str(process.SCRIPT):
            added = {key: value for key, value in options["env"].items() if key not in os.environ}
            options["env"] = {**added, **clean_env()}
        return popen(command, **options)

    monkeypatch.setattr(process.subprocess, "Popen", start)


@pytest.fixture(autouse=True)
def _quiet_machine(monkeypatch):
    """Whatever else runs beside the tests, and whichever environment they are started from."""
    monkeypatch.setattr("confc.trial.timing.Load.spoils", lambda *_: False)
    for name in ("VIRTUAL_ENV", "CONDA_PREFIX"):
        monkeypatch.delenv(name, raising=False)
