"""Whatever a checkout lacks of the models, a build there gives what one with them gave."""

import json
import os
import re
import shutil

import pytest

from tests.harness import case_specs, confc, parts, write_spec
from tests.harness.cases import lay_out_models
from tests.recall.support import POINTER, tree

_TEXT = (".json", ".xml", ".yml", ".txt")
_RANGES = """
min_subgraph_size: 7
Hpi:
  backend_configs:
    paddle_infer:
      trt_dynamic_shapes:
        x: [[1, 3, 8, 8], [1, 3, 16, 16], [4, 3, 32, 32]]
"""
# What each kind of checkout has in the place of a file.
CHECKOUTS = {
    "nothing": lambda name, content: None,
    "pointers": lambda name, content: POINTER.encode(),
    "only-text": lambda name, content: content if name.endswith(_TEXT) else None,
    "text-and-pointers": lambda n, content: content if n.endswith(_TEXT) else POINTER.encode(),
}
# The cases have every runtime, format and output. CONFC_EVERY_CASE=1 takes them all.
_STEP = 1 if os.environ.get("CONFC_EVERY_CASE") else 15


@pytest.fixture(scope="module")
def checkouts(tmp_path_factory):
    top = tmp_path_factory.mktemp("checkouts")
    parts.lay_out(lay_out_models(top / "whole") / "parts")
    shutil.copytree(top / "whole/tiny-pdmodel", top / "whole/ranged")
    (top / "whole/ranged/inference.yml").write_text(_RANGES)
    for name, content in tree(top / "whole").items():
        for kind, stand_in in CHECKOUTS.items():
            if (left := stand_in(name, content)) is not None:
                (top / kind / name).parent.mkdir(parents=True, exist_ok=True)
                (top / kind / name).write_bytes(left)
    return top


def findings(spec, *flags):
    """A build's exit status and warnings, less those that need the whole graph or a broken file."""
    done = confc("build", spec, *flags, "--json")
    found = (one for one in json.loads(done.stdout)["diagnostics"] if one["severity"] != "note")
    messages = (one["message"].replace(str(spec.parent), "") for one in found)
    unrecorded = re.compile("the graph is split|the model has no tensor|beside the model")
    return done.returncode, [message for message in messages if not unrecorded.search(message)]


def differences(top, text):
    """None if the spec does not build."""
    for kind in "whole", *CHECKOUTS:
        shutil.rmtree(top / kind / "generated", ignore_errors=True)
    status, said = findings(write_spec(top / "whole", text))
    if status:
        return None
    built, found = tree(top / "whole/generated"), []
    assert str(top).encode() not in built.get(".confc-record.json", b"")
    for kind in CHECKOUTS if built else ():
        spec = write_spec(top / kind, text)
        shutil.copytree(top / "whole/generated", top / kind / "generated")
        results = [findings(spec, *flags) for flags in (["--check"], [])]
        if results != [(0, said)] * 2 or tree(top / kind / "generated") != built:
            found.append(f"{kind}:\n{text}\n{said}\n{results}")
    return found


def test_the_diagnostic_cases(checkouts):
    results = [differences(checkouts, text) for text in case_specs()[::_STEP]]
    assert sum(result is not None for result in results) > 10
    assert not (found := [one for result in results for one in result or ()]), "\n".join(found)


ORT = 'runtime = "onnxruntime@1.32"\n'
TRITON = 'emit = ["triton", "cpp", "cmake"]\ntriton.backend = "onnxruntime"\n'


@pytest.mark.parametrize(
    ("models", "target"),
    [
        ({"net": '"upsample-pir4"'}, 'runtime = "paddle@3.3"'),
        ({"net": '"./upsample-pir4/"'}, 'runtime = "paddle@3.3"'),
        ({"net": '"upsample-pir4/inference"'}, 'runtime = "paddle@3.3"'),
        ({"net": '["tiny-pir4", "tiny-pdmodel"]'}, 'runtime = "paddle@2.6"'),
        ({"net": '["tiny-opset18.onnx", "tiny.onnx"]'}, 'runtime = "fastdeploy@1.0.7"'),
        ({"net": '["tiny-x86.nb", "tiny-pdmodel"]'}, 'runtime = "lite@2.13"'),
        ({"net": '"converted/tiny"'}, 'runtime = "openvino@2026.5"\nformat = "openvino"'),
        ({"net": '"ranged"'}, 'runtime = "paddle@2.6"\ndevice = "gpu"\nengine = "tensorrt"'),
        ({"net": '"external.onnx"'}, ORT),
        ({"net": '"external.onnx"'}, ORT + TRITON),
        ({"det": '"parts/det"', "rec": '"parts/rec"'}, ORT + 'emit = ["paddlex", "rapidocr"]'),
        ({"det": '"parts/det"'}, ORT + 'emit = ["cpp", "cmake"]'),
        ({"rec": '"parts/rec.onnx"\ncharacters = "parts/abc.txt"'}, ORT + 'emit = ["rapidocr"]'),
    ],
)
def test_what_is_on_disk_and_shapes_the_files(checkouts, models, target):
    text = "".join(f"[models.{name}]\npath = {path}\n" for name, path in models.items())
    assert differences(checkouts, f"{text}[targets.t]\n{target}\n") == []
