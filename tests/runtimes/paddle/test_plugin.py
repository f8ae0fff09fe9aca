"""A plug-in device beside the scenarios: what is not there, its precision, and confc's trials."""

import json

import numpy as np
import pytest
import tomli

from tests.conformance.machines.paddle_device import plugin
from tests.harness import TINY_OUTPUT, confc, spec, write_spec
from tests.runtimes.paddle.drivers import drive
from tests.runtimes.paddle.support import ALL_LANGUAGES, VERSIONS, generate, numbers, wheel

pytestmark = pytest.mark.runtime
FAKE = 'device = "custom:fake"\n'


@pytest.mark.parametrize("language", ["python", "cpp", "c"])
@pytest.mark.parametrize("version", VERSIONS[1:])  # C on 2.6 has no fp16 here
def test_a_device_that_is_not_there_is_refused(tmp_path, version, language):
    """Paddle would abort on each of these."""
    lines = {
        "seventh": FAKE + "device_id = 7",
        "other": 'device = "ascend"',
        "unselected": FAKE,
        "second": FAKE + "device_id = 1",
        "half": FAKE + 'device_id = 1\nprecision = "fp16"',
    }
    models = {name: ("tiny-pdmodel", text) for name, text in lines.items()}
    generated = generate(tmp_path, version, models, ALL_LANGUAGES)
    env = plugin(f"paddle-{version}") | {"FLAGS_selected_fakes": "1"}
    said = drive(language, generated, version, models, env=env)
    assert "Paddle sees 2 such devices" in said["seventh"]
    assert "no plug-in for the device" in said["other"] and "npu" in said["other"]
    assert "FLAGS_selected_fakes leaves out fake 0" in said["unselected"]
    np.testing.assert_allclose(numbers(said["second"]), TINY_OUTPUT, atol=1e-4)
    assert 5e-6 < np.abs(numbers(said["half"]) - numbers(said["second"])).max() < 1e-2


def test_probe_finds_it_and_verify_runs_on_it(tmp_path, monkeypatch):
    monkeypatch.setenv(*plugin("paddle-3.3").popitem())
    python = f"--python={wheel('3.3').python}"
    targets = tomli.loads(confc("probe", python).stdout)["targets"]
    assert targets["paddle-custom-fake"]["device"] == "custom:fake"

    half = 'precision = "fp16"\nallow = ["precision"]\ninputs.x.shape = [1, 3, 8, 8]'
    models = {"old": ("tiny-pdmodel", half), "pir": ("tiny-pir4", half)}
    done = confc("verify", write_spec(tmp_path, spec("paddle@3.3", FAKE, models)), python, "--json")
    assert done.returncode == 0, done.stderr
    old, pir = json.loads(done.stdout)["deployments"]
    # The second is why the table refuses fp16 for a .json model.
    assert old["error"] > 5e-6 > pir["error"]
