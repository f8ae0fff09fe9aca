"""A typo in a row would remove a check in silence. Each is made in a copy of the real tables."""

import re
import shutil

import pytest

from confc import runtimes
from confc.pipeline import joined_schema, runtime_named
from confc.rules.loader import TableError, read_table
from confc.runtimes.base import Backend, Manifest

FAULTS, RULES = "paddle/tables/faults.toml", "onnxruntime/tables/rules.toml"
CALLS, PROVIDERS = "onnxruntime/tables/calls.toml", "onnxruntime/tables/provider_rules.toml"
TYPOS = [
    (FAULTS, '3.3", "onednn.enabled"', '3.3", "onednn.enable"', 'did you mean "onednn.enabled"'),
    (FAULTS, "effect =", "efect =", 'unknown key "efect"; did you mean "effect"'),
    (FAULTS, "[[fault]]", "[[faults]]", 'unknown key "faults"; did you mean "fault"'),
    (FAULTS, "interpolates = true", 'interpolates = "true"', 'interpolates is never "true"'),
    (FAULTS, 'dialect = "pir"', 'dialect = "json"', 'dialect is never "json"'),
    (CALLS, '{ device = "gpu", engine', '{ device = "cuda", engine', 'device is never "cuda"'),
    (CALLS, 'args = ["threads"]', 'args = ["thread"]', 'did you mean "threads"'),
    (
        CALLS,
        'stored = "must',
        'storde = "must',
        '[enum.cann_precision], precision is never "storde"',
    ),
    (RULES, '"model.opset" =', '"model.opsett" =', 'did you mean "model.opset"'),
    ("paddle/tables/rules.toml", "{architecture}", "{architectur}", 'did you mean "architecture"'),
    (
        "paddle/tables/rules.toml",
        'severity = "warning"',
        'severity = "eror"',
        'did you mean "error"',
    ),
    ("paddle/library.toml", "read_on_import", "read_on_imports", 'did you mean "read_on_import"'),
    # More of the same kinds.
    (CALLS, 'since = "1.23"', 'since = "1.230"', 'unknown version "1.230"'),
    (CALLS, '{ not = "layout" }', '{ no = "layout" }', 'unknown operator "no"'),
    (CALLS, "num_threads = {0}", "num_threads = {1}", 'unknown argument "1"'),
    (CALLS, 'enum = "mode"', 'enum = "modes"', 'unknown enum "modes"'),
    (CALLS, 'honours = ["profile"]', 'honours = ["profiling"]', 'unknown key "profiling"'),
    (CALLS, 'honours = ["profile"]', 'honours = "profile"', "write a list"),
    (CALLS, 'each = "ort.config"', 'each = "ort.configs"', 'did you mean "ort.config"'),
    (CALLS, '"ort.cpu_arena" = false', '"ort.cpu_arena" = 0', "ort.cpu_arena is never 0"),
    (CALLS, '["GPU*", "NPU*"]', '"gpu0"', 'openvino.device is never "gpu0"'),
    (PROVIDERS, 'code = "precision"', 'code = "precison"', 'unknown code "precison"'),
    (RULES, 'help = "remove it"\n', "", "help is missing"),
    (RULES, '{ above = "newest_ir" }', '{ above = "newest" }', 'unknown name "newest"'),
    (
        "onnxruntime/tables/passthrough.toml",
        'device_type = "openvino.device"',
        'device_type = "ov.device"',
        'unknown key "ov.device"',
    ),
    (FAULTS, '{ "paddle.new_executor" = true }', '{ "paddle.new_executor" = "on" }', 'never "on"'),
    (FAULTS, '= ["self_attention_fuse_pass"]', '= "self_attention_fuse_pass"', "write a list"),
    ("paddle/tables/defaults.toml", '"cinn_whitelist"', '"whitelist"', 'unknown list "whitelist"'),
    ("paddle/tables/defaults.toml", 'dialect = "pir" }', "cinn = true }", "derived after"),
    ("paddle/tables/runtime.toml", 'pir = ["paddle"]', 'pir = ["padle"]', 'never "padle"'),
    ("lite/tables/calls.toml", 'cpu = "arm"', 'cpu = "aarch64"', 'cpu is never "aarch64"'),
]


def load(name, folder):
    """The runtime, with its tables taken from `folder`."""
    about = read_table(folder / name / "library.toml", Manifest).runtime

    class Copy(type(runtime_named(name))):
        def table_files(self):
            return [folder / name / "tables" / file for file in self.tables]

    return Copy(name, about, joined_schema())


@pytest.mark.parametrize(("file", "right", "wrong", "said"), TYPOS, ids=[row[2] for row in TYPOS])
def test_a_typo_is_an_error_that_names_the_file_and_the_row(tmp_path, file, right, wrong, said):
    name = file.partition("/")[0]
    shutil.copytree(runtimes.FOLDER / name, tmp_path / name)
    text = (tmp_path / file).read_text("utf-8")
    (tmp_path / file).write_text(text.replace(right, wrong, 1), "utf-8")
    with pytest.raises(TableError, match=re.escape(said)) as raised:
        load(name, tmp_path)
    found = re.match(rf"{re.escape(str(tmp_path / file))}:(\d+): (.*?): ", str(raised.value))
    assert found and re.match(r"\[\[\w+]] number \d+|faults|runtime", found[2])
    # An enum is wrong only for the call that uses it, and a missing key has no line.
    if "enum." not in said and wrong:
        assert int(found[1]) == text.count("\n", 0, text.index(right)) + 1


def test_a_misspelt_hook_is_an_error():
    with pytest.raises(TypeError, match="check_targets is no hook"):

        class Wrong(Backend):
            def check_targets(self, target, report): ...
