"""Every value comes back from each dialect's real reader, or the build has said why not."""

import pytest

from tests.harness import build, check, spec
from tests.harness.texts import every_piece, texts, toml
from tests.outputs import readers

VALUES = {f"V{n}": text for n, text in enumerate([*every_piece(), *texts("env", 300)])}


def exporting(emit, env, extra=""):
    """A spec whose last lines set these variables."""
    lines = [f"emit = {emit.split()}", extra]
    lines += [f"env.{name} = {toml(value)}" for name, value in env.items()]
    return spec("onnxruntime@1.32", {"Edge_": "\n".join(lines)}, "tiny.onnx", name="My_app")


def diagnosed(folder, emit, env):
    """Each diagnostic, by the variable at whose line it points."""
    text = exporting(emit, env)
    names = dict(enumerate(env, text.count("\n") - len(env) + 1))
    return {names.get(one["line"]): one for one in check(folder, text)}


def built(folder, emit, file, env):
    return build(folder, exporting(emit, env)) / "Edge_" / file


READERS = {
    "dash": ("sh", "My_app.sh", lambda file: readers.shell("dash", [file])[0]),
    "bash": ("sh", "My_app.sh", lambda file: readers.shell("bash", [file])[0]),
    "kubectl": ("env", "My_app.env", lambda file: readers.kubectl_env_file([file])[0]),
    "systemd": ("systemd", "My_app.systemd.env", lambda file: readers.systemd([file])[0]),
    "powershell": ("powershell", "My_app.ps1", lambda file: readers.powershell([file])[0]),
    "configmap": (
        "configmap",
        "My_app.configmap.yaml",
        lambda file: readers.kubectl_manifest(file)["data"],
    ),
}
UNCARRIED = {"env": "\n\r", "systemd": "\ufdd0\uffff\U0010ffff"}


@pytest.mark.runtime
@pytest.mark.parametrize("reader", READERS)
def test_round_trip(tmp_path, reader):
    emit, file, read = READERS[reader]
    errors = {
        n: d for n, d in diagnosed(tmp_path, emit, VALUES).items() if d["severity"] == "error"
    }
    refused = {name for name, error in errors.items() if error["code"] == "env-value"}
    assert all(f'"{emit}" in emit can\'t carry {n}:' in errors[n]["message"] for n in refused)
    carried = {name: value for name, value in VALUES.items() if name not in errors}
    assert refused == {
        n for n in {*carried, *refused} if set(VALUES[n]) & set(UNCARRIED.get(emit, ""))
    }
    assert len(carried) > 0.8 * len(VALUES)
    found = read(built(tmp_path, emit, file, carried))
    assert {name: found.get(name) for name in carried} == carried


@pytest.mark.runtime
@pytest.mark.parametrize(
    ("reader", "read"),
    [
        ("a shell", lambda files: readers.shell("dash", files, export_all=True)),
        ("a shell", lambda files: readers.shell("bash", files, export_all=True)),
        ("systemd", readers.systemd),
        ("python-dotenv", readers.dotenv),
    ],
    ids=["dash", "bash", "systemd", "dotenv"],
)
def test_a_reader_that_is_not_warned_of_reads_the_bare_file_right(tmp_path, reader, read):
    said = diagnosed(tmp_path, "env", VALUES)
    safe = {
        name: value
        for name, value in VALUES.items()
        if name not in said
        or (said[name]["severity"] == "warning" and reader not in said[name]["message"])
    }
    assert len(safe) > 300
    (found,) = read([built(tmp_path, "env", "My_app.env", safe)])
    assert {name: found.get(name) for name in safe} == safe


def test_the_warning_names_the_readers_and_can_be_allowed(tmp_path):
    env = {"PLAIN": "aZ0_-./:,=@+%#模型", "DIR": r"C:\models"}
    (warning,) = check(tmp_path, exporting("env sh", env))
    assert (warning["severity"], warning["code"]) == ("warning", "env-ambiguous/DIR")
    assert warning["message"].startswith("a shell and systemd would misread DIR")
    assert check(tmp_path, exporting("env", env, 'allow = ["env-ambiguous/DIR"]')) == []
    assert check(tmp_path, exporting("sh", env)) == []


@pytest.mark.runtime
@pytest.mark.parametrize(("reader", "longest"), [("kubectl", 65535), ("dash", 131071)])
def test_the_longest_value(tmp_path, reader, longest):
    emit, file, read = READERS[reader]
    value = "x" * (longest - len("V="))
    assert read(built(tmp_path, emit, file, {"V": value}))["V"] == value
    assert diagnosed(tmp_path, emit, {"V": value + "x"})["V"]["code"] == "env-value"


@pytest.mark.runtime
def test_names_that_a_shell_keeps_for_itself(tmp_path):
    """Every variable that bash knows of is refused, or is carried."""
    env = dict.fromkeys([*readers.bash_variables(), "BASH_ENV"], "/none")
    refused = diagnosed(tmp_path, "sh", env)
    assert {"UID", "RANDOM", "_"} <= set(refused)
    carried = {name: value for name, value in env.items() if name not in refused}
    assert {"PATH", "BASH_ENV"} <= set(carried)
    file = built(tmp_path, "sh", "My_app.sh", carried)
    for shell in "dash", "bash":
        assert readers.shell(shell, [file])[0].items() >= carried.items()


@pytest.mark.runtime
def test_a_configmap_without_variables_and_its_name(tmp_path):
    manifest = readers.kubectl_manifest(built(tmp_path, "configmap", "My_app.configmap.yaml", {}))
    assert (manifest["metadata"]["name"], manifest["data"]) == ("my-app-edge--env", {})


@pytest.mark.parametrize(
    ("env", "words"),
    [({"N" * 254: ""}, "253"), ({f"V{n}": "x" * 100_000 for n in range(11)}, "1,048,576")],
    ids=["name", "total"],
)
def test_what_a_configmap_cannot_hold(tmp_path, env, words):
    (error,) = check(tmp_path, exporting("configmap", env))
    assert error["code"] == "env-value"
    assert words in error["message"]


def test_windows(tmp_path):
    env = {"Path": "a", "PATH": "b", "EMPTY": ""}
    found = check(tmp_path, exporting("powershell", env, 'platform = "windows-x86_64"'))
    assert [one["code"] for one in found] == ["conflict", "env-ambiguous/EMPTY"]
    assert check(tmp_path, exporting("powershell", env)) == []


def test_powershell_has_a_byte_order_mark_only_where_it_needs_one(tmp_path):
    for value, start in ("a", b"# "), ("模型", b"\xef\xbb\xbf# "):
        file = built(tmp_path, "powershell", "My_app.ps1", {"V": value})
        assert file.read_bytes().startswith(start)
