import itertools
import json
import re

import pytest

from tests.harness import build, check, confc, write_spec
from tests.runtimes.fastdeploy import specs

NAMES = {"PDINFER": "paddle", "TRT": "tensorrt", "SOPHGOTPU": "sophgo", "HORIZONNPU": "horizon"}


@pytest.mark.parametrize("version", specs.VERSIONS)
def test_every_combination_is_judged_as_the_header_judges_it(tmp_path, version):
    joined = specs.combinations(version)
    assert len(joined) == (540 if version == "1.0.7" else 360)
    targets = {"_".join(key): specs.body(*key) for key in joined}
    errors = [
        d for d in check(tmp_path, specs.with_targets(version, targets)) if d["severity"] == "error"
    ]
    refused = {label.partition("/")[0] for error in errors for label in error["deployments"]}
    assert refused == {"_".join(key) for key, valid in joined.items() if not valid}
    assert {error["code"] for error in errors} == {"unsupported-combination"}


def test_a_valid_combination_needs_no_further_setting(tmp_path):
    valid = [key for key, joined in specs.combinations("1.0.7").items() if joined]
    targets = {
        "_".join(key): 'path = "absent"\n' + specs.body(*key).partition("\n")[2] for key in valid
    }
    found = check(tmp_path, specs.with_targets("1.0.7", targets, inputs=""))
    assert [one for one in found if one["severity"] == "error"] == []


@pytest.mark.parametrize("version", ["1.0.6", "1.0.7"])
def test_auto_takes_the_first_of_the_format_that_the_device_and_the_build_have(tmp_path, version):
    formats, devices = specs.tables(version)
    targets, wanted = {}, {}
    for format, device in itertools.product(formats, devices):
        fitting = [name for name in formats[format] if name in devices[device]]
        for start, first in enumerate(fitting):
            name = f"{format}_{device}_{start}"
            available = json.dumps(fitting[start:][::-1])
            targets[name] = f"{specs.body(format, device)}\navailable = {available}"
            wanted[name] = NAMES.get(first, first.lower())
    done = confc("explain", write_spec(tmp_path, specs.with_targets(version, targets)), "--json")
    chosen = {one["target"]: one["backend"] for one in json.loads(done.stdout)["deployments"]}
    assert chosen == wanted


def test_explain_says_why_each_earlier_backend_lost(tmp_path):
    body = specs.body("PADDLE", "GPU") + '\navailable = ["tensorrt"]'
    text = confc("explain", write_spec(tmp_path, specs.with_targets("1.0.6", {"t": body}))).stdout
    assert re.search("paddle.*not available", text)
    assert re.search('lite.*does not run on device "gpu"', text)


def test_python_is_generated_wherever_fastdeploy_has_the_calls(tmp_path):
    targets = specs.every_combination("1.0.7")
    generated = build(tmp_path, specs.with_targets("1.0.7", targets))
    assert all((generated / name / "app.hpp").is_file() for name in targets)
    lacking = {name for name in targets if not (generated / name / "app.py").is_file()}
    assert lacking == {name for name in targets if re.search("timvx|directml|horizon", name)}


def test_the_way_round_bf16_reaches_the_env_file_and_allow_skips_it(tmp_path):
    body = specs.body("ONNX", "CPU", "OPENVINO")
    targets = {"safe": body, "fast": body + '\nallow = ["known-fault/openvino-bf16"]'}
    generated = build(tmp_path, specs.with_targets("1.0.7", targets))
    assert "ONEDNN_MAX_CPU_ISA=AVX512_CORE\n" in (generated / "safe/app.env").read_text()
    assert "ONEDNN" not in (generated / "fast/app.env").read_text()


def test_kunlunxin_does_not_lower_the_stored_precision(tmp_path):
    body = specs.body("PADDLE", "KUNLUNXIN")
    targets = {"stored": body, "half": body + '\nprecision = "fp16"'}
    generated = build(tmp_path, specs.with_targets("1.0.7", targets))
    for file in "app.env", "app.py", "app.hpp":
        assert "XPU_COMPUTE_PRECISION" in (generated / "stored" / file).read_text()
        assert "int31" not in (generated / "half" / file).read_text()
    assert '"int31",\n' in (generated / "stored/app.py").read_text()
