"""What holds for the generated code of every runtime."""

import ast
import builtins
import symtable

import pytest

from confc.checks.names import name_problem
from confc.runtimes import runtimes
from confc.words import show_version
from tests.harness import MODELS, build, compile_cpp, environment, onnxruntime_flags, run
from tests.sweep import specs


def globals_used(table):
    found = {symbol.get_name() for symbol in table.get_symbols() if symbol.is_global()}
    return found.union(*map(globals_used, table.get_children()))


@pytest.mark.parametrize("name", runtimes())
def test_no_model_can_take_a_name_that_the_generated_python_uses(name):
    runtime = f"{name}@{show_version(runtimes()[name].versions[-1])}"
    bases = [*specs.bases(runtime, on_cpu=True), *specs.bases(runtime, on_cpu=False)]
    varied = [base | part for base in bases[:2] for part in specs.atoms(on_cpu=True)]
    texts = {
        file.content.decode()
        for one in specs.judge(bases + varied)
        if one.accepted and "python" in one.target.emit
        for file in one.files("python")
        if file.path.endswith(".py")
    }
    assert texts
    used = set()
    for text in texts:
        ast.parse(text, feature_version=(3, 7))
        used |= globals_used(symtable.symtable(text, "deployment.py", "exec"))
    free = {
        word
        for word in used
        if word[0] != "_" and not name_problem("model", word, ("python",), name)
    }
    # A model may take these two: the first is not used again, and the second makes way.
    assert free == {"net", "annotations", "InputError"}
    assert used & vars(builtins).keys()


QUOTAS = {
    "v2, on a group above": (
        "0::/a/b\n",
        {"a/cpu.max": "150000 100000", "a/b/cpu.max": "max 100000"},
    ),
    "v2, in a container": ("0::/\n", {"cpu.max": "50000 100000"}),
    "v1": (
        "5:memory:/a\n4:cpu,cpuacct:/docker/1\n",
        {"cpu,cpuacct/cpu.cfs_quota_us": "100000", "cpu,cpuacct/cpu.cfs_period_us": "100000"},
    ),
    "none": ("4:cpu:/\n0::/\n", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}),
}


@pytest.mark.runtime
def test_auto_threads_keep_within_the_affinity_and_the_quota(tmp_path):
    """Making a real cgroup needs privileges, so the code is pointed at copies of its files."""
    spec = f'[models.net]\npath = "{MODELS}/tiny.onnx"\n[targets.t]\nruntime = "onnxruntime@1.32"'
    out = build(tmp_path, spec) / "t"
    for file in out / "deployment.py", out / "deployment.hpp":
        text = file.read_text().replace("/proc/self/cgroup", "groups")
        file.write_text(text.replace("/sys/fs/cgroup", "tree"))
    main = '#include "deployment.hpp"\n'
    main += "int main() { std::cout << deployment::net::Load().info().threads; }"
    program = compile_cpp(main, tmp_path / "main", *onnxruntime_flags(), include=[out])
    python = [environment("onnxruntime").python, out / "main.py"]
    python[1].write_text("import deployment; print(deployment.net.load().info['threads'])")
    everything = int(run(["nproc"]).stdout)
    for name, (groups, files) in QUOTAS.items():
        for path, text in {"../groups": groups, **files}.items():
            (tmp_path / name / "tree" / path).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name / "tree" / path).write_text(text)
        for command in python, [program]:
            threads = int(run(command, cwd=tmp_path / name).stdout)
            assert threads == (everything if name == "none" else 1), name
    for command in python, [program]:
        assert int(run(["taskset", "-c", "0", *command], cwd=tmp_path / "none").stdout) == 1


@pytest.mark.runtime
def test_the_cache_key_follows_the_models_bytes_and_the_settings(tmp_path):
    model = tmp_path / "net.onnx"
    model.write_bytes((MODELS / "tiny.onnx").read_bytes())
    spec = '[models.net]\npath = "net.onnx"\n[targets.t]\nruntime = "onnxruntime@1.24"\n'
    spec += 'engine = "openvino"\n'

    def folders(extra=""):
        script = "import deployment; deployment.net.config(cache_dir='c')"
        out = build(tmp_path, spec + extra) / "t"
        environment("onnxruntime-openvino").run(script, path=out, cwd=tmp_path)
        return len(list(tmp_path.glob("c/*")))

    assert [folders(), folders("threads = 1"), folders('precision = "fp32"')] == [1, 1, 2]
    model.write_bytes((MODELS / "tiny-opset18.onnx").read_bytes())
    assert folders() == 3
