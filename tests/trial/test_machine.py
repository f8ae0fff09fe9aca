import os
import sys

import pytest

from confc.diagnostics import UsageError
from confc.trial import machine
from confc.trial.scripts import host
from tests.trial.support import linux


def lay_out(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


@pytest.mark.parametrize(
    ("cgroup", "files", "cpus"),
    [
        ("", {}, 16),
        ("0::/\n", {"cpu.max": "max 100000"}, 16),
        ("0::/\n", {"cpu.max": "250000 100000"}, 2),
        ("0::/\n", {"cpu.max": "50000 100000"}, 1),
        ("0::/a/b\n", {"a/cpu.max": "300000 100000", "a/b/cpu.max": "max 100000"}, 3),
        ("3:cpu,cpuacct:/x\n", {"cpu/cpu.cfs_quota_us": "400", "cpu/cpu.cfs_period_us": "100"}, 4),
        ("3:cpu:/\n", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100"}, 16),
    ],
)
def test_usable_cpus(tmp_path, monkeypatch, cgroup, files, cpus):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(16), raising=False)
    lay_out(tmp_path, {"proc/self/cgroup": cgroup})
    lay_out(tmp_path / "sys/fs/cgroup", files)
    assert host.usable_cpus(tmp_path) == cpus


def test_cpu_features(tmp_path):
    lay_out(tmp_path, {"proc/cpuinfo": "model name\t: A CPU\nflags\t\t: fpu avx2 avx512_bf16\n"})
    assert host.cpu(tmp_path) == ("A CPU", ["avx2", "avx512_bf16"])


@linux
@pytest.mark.parametrize(
    ("python", "cause"), [("./absent", "not a program"), ("true", "not Python")]
)
def test_a_wrong_interpreter(tmp_path, python, cause):
    with pytest.raises(UsageError, match=cause):
        machine.examine(python, tmp_path)


def test_runtimes_are_known_by_their_wheels_and_not_imported(tmp_path, monkeypatch):
    names = ["onnxruntime", "paddle", "fastdeploy"]  # the last is PyPI's unrelated project
    lay_out(tmp_path, {f"{name}/__init__.py": "raise SystemExit" for name in names})
    for folder in ("onnxruntime_extensions-0.9", "onnxruntime_gpu-1.20.1", "fastdeploy-3.0"):
        (tmp_path / f"{folder}.dist-info").mkdir()
    (tmp_path / "openvino").mkdir()
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    found = machine.examine(sys.executable, tmp_path)
    assert found.runtimes == {"onnxruntime": "1.20.1", "paddle": ""}
