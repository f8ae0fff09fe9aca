import errno
import itertools
import os
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from confc.diagnostics import Refusal
from confc.write import Conflict, Outcome, OutputFile, record, write_files
from confc.write.folder import read
from tests.harness import ROOT, run

OLD = {"a/same": "same\n", "a/changed": "old\n", "a/stale": "x\n", "gone/file": "y\n"}
NEW = {"a/same": "same\n", "a/changed": "new\n", "a/added": "z\n", "b/one": "1\n", "b/two": "2\n"}
LATER = {"a/changed": "later\n", "b/one": "later\n", "c/file": "3\n"}
# From DEEP to DEEPER, a/flip becomes a folder, a/flop a file, and a/m/1 and gone go away.
DEEP = {"a/flip": "f\n", "a/flop/1/x": "x\n", "a/flop/y": "y\n", "a/m/1/old": "o\n"}
DEEP |= {"a/m/changed": "old\n", "a/m/same": "same\n", "gone/b/c/file": "g\n"}
DEEPER = {"a/flip/1/x": "x\n", "a/flip/y": "y\n", "a/flop": "f\n", "a/m/2/new": "n\n"}
DEEPER |= {"a/m/changed": "new\n", "a/m/same": "same\n", "b/c/d/file": "d\n"}
CHANGES = [({}, NEW), (OLD, NEW), ({}, DEEP), (DEEP, DEEPER), (DEEPER, DEEP)]
SYSTEM_CALLS = ("mkdir", "write", "link", "replace", "unlink", "rmdir")

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX links, modes or signals")


def outputs(files):
    return (OutputFile(path, text.encode()) for path, text in files.items())


def write(folder, files, owner="confc.toml", **options):
    return write_files(folder, outputs(files), owner=owner, **options)


def tree(folder):
    """Every entry, hidden ones and folders too."""
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() if path.is_file() else None
        for path in folder.rglob("*")
    }


@pytest.fixture
def out(tmp_path):
    return tmp_path / "deep" / "out"


@pytest.fixture
def clean_build(tmp_path_factory):
    def build(files):
        folder = tmp_path_factory.mktemp("clean")
        write(folder, files)
        return tree(folder)

    return build


def test_a_rebuild_changes_only_what_differs(out, clean_build):
    assert write(out, OLD) == Outcome(written=tuple(OLD))
    before = (out / "a/same").stat()
    assert write(out, NEW) == Outcome(
        ("a/changed", "a/added", "b/one", "b/two"), ("a/stale", "gone/file"), ("a/same",)
    )
    after = (out / "a/same").stat()
    assert (before.st_ino, before.st_mtime_ns) == (after.st_ino, after.st_mtime_ns)
    assert tree(out) == clean_build(NEW)
    assert {path: (out / path).read_text() for path in NEW} == NEW
    assert sorted(os.listdir(out)) == [record.NAME, "a", "b"]


def test_a_build_with_nothing_to_do_touches_nothing(out):
    write(out, OLD)
    paths = [out, *out.rglob("*")]
    for path in paths:
        os.utime(path, (1, 1))
    assert write(out, OLD) == Outcome(unchanged=tuple(OLD))
    assert {path.stat().st_mtime for path in paths} == {1}


def test_check_reports_and_writes_nothing(out, tmp_path):
    assert write(out, OLD, check=True).written == tuple(OLD)
    assert tree(tmp_path) == {}
    write(out, OLD)
    before = tree(out)
    predicted = write(out, NEW, check=True)
    assert tree(out) == before
    assert write(out, NEW) == predicted


@pytest.mark.parametrize(
    ("path", "reason"), [("a/changed", "edited"), ("a/stale", "edited"), ("a/added", "foreign")]
)
def test_a_conflict_stops_everything_until_forced(out, clean_build, path, reason):
    write(out, OLD)
    (out / path).write_text("mine\n")
    before = tree(out)
    outcome = write(out, NEW)
    assert outcome.conflicts == (Conflict(path, reason),)
    assert outcome.written == outcome.removed == ()
    assert write(out, NEW, check=True).conflicts == outcome.conflicts
    assert tree(out) == before
    assert write(out, NEW, force=True).conflicts == ()
    assert tree(out) == clean_build(NEW)


def test_an_identical_foreign_file_is_adopted(out):
    (out / "a").mkdir(parents=True)
    (out / "a/x").write_bytes(b"1\n")
    assert write(out, {"a/x": "1\n"}) == Outcome(unchanged=("a/x",))
    assert write(out, {"a/x": "2\n"}) == Outcome(written=("a/x",))


def test_a_deleted_file_comes_back(out):
    write(out, OLD)
    (out / "a/same").unlink()
    assert write(out, OLD).written == ("a/same",)


def test_a_crlf_checkout_is_no_edit(out, clean_build):
    write(out, OLD)
    for path in [*OLD, record.NAME]:
        (out / path).write_bytes((out / path).read_bytes().replace(b"\n", b"\r\n"))
    assert write(out, OLD, check=True) == Outcome(unchanged=tuple(OLD))
    assert write(out, NEW).conflicts == ()
    assert tree(out) == clean_build(NEW)


def test_specs_share_a_folder(out):
    write(out, {"a/one": "1", "a/both": "0"}, owner="one.toml")
    write(out, {"a/two": "2", "a/both": "0"}, owner="two.toml")
    clash = write(out, {"a/one": "other"}, owner="two.toml")
    assert clash.conflicts == (Conflict("a/one", "foreign"),)
    assert write(out, {}, owner="one.toml").removed == ("a/one",)
    assert write(out, {}, owner="two.toml").removed == ("a/both", "a/two")
    assert tree(out) == {}


def test_targets_limit_removal(out):
    write(out, OLD)
    assert write(out, {"a/same": "same\n"}, targets=["a"]).removed == ("a/changed", "a/stale")
    assert write(out, {"a/same": "same\n"}).removed == ("gone/file",)


@pytest.mark.parametrize(
    ("extra", "stays"),
    [("__pycache__/x.pyc", False), ("__pycache__/notes.txt", True), ("notes.txt", True)],
)
def test_a_folder_goes_with_its_last_file(out, extra, stays):
    write(out, OLD)
    (out / "gone" / extra).parent.mkdir(exist_ok=True)
    (out / "gone" / extra).touch()
    write(out, NEW)
    assert (out / "gone").exists() == (out / "gone" / extra).exists() == stays


@posix
def test_modes(out):
    files = [OutputFile("a/run", b"x", executable=True), OutputFile("a/read", b"x")]
    write_files(out, files, owner="s")
    assert [bool((out / file.path).stat().st_mode & 0o100) for file in files] == [True, False]
    (out / "a/run").chmod(0o644)
    assert write_files(out, files, owner="s").written == ("a/run",)


@posix
@pytest.mark.parametrize("mode", [0o600, 0o640, 0o444, 0o755])
def test_a_mode_that_the_user_set_outlives_a_rebuild(out, mode):
    write(out, OLD)
    paths = out / "a/changed", out / record.NAME
    for path in paths:
        path.chmod(mode)
    assert write(out, OLD, check=True).written == ()
    assert "a/changed" in write(out, NEW).written
    assert [path.stat().st_mode & 0o777 for path in paths] == [mode, mode]


@posix
@pytest.mark.parametrize(("mode", "kept"), [(0o700, 0o700), (0o640, 0o750)])
def test_a_script_stays_as_private_as_it_was(out, mode, kept):
    write_files(out, [OutputFile("a/run", b"1", executable=True)], owner="s")
    (out / "a/run").chmod(mode)
    write_files(out, [OutputFile("a/run", b"2", executable=True)], owner="s")
    assert (out / "a/run").stat().st_mode & 0o777 == kept


@pytest.mark.skipif(sys.platform == "win32" or os.getuid(), reason="only root can give a file away")
def test_root_leaves_a_file_with_its_owner(out):
    write(out, OLD)
    os.chown(out / "a/changed", 1234, 5678)
    write(out, NEW)
    assert (out / "a/changed").stat()[4:6] == (1234, 5678)


def test_a_name_respelt_on_a_case_blind_disk_keeps_its_file(out):
    write(out, {"a/File": "1"})
    if not (out / "a/file").exists():
        os.link(out / "a/File", out / "a/file")  # one file under both names, as there
    assert write(out, {"a/file": "2"}) == Outcome(written=("a/file",))


@pytest.mark.parametrize(
    "path",
    [
        "../x",
        "a/../../x",
        "/a/x",
        "a/..",
        "x",
        "a//c",
        "a/b/",
        "a/.b/c",
        "a/b/../c",
        "a/fine/x",
        "..\\x/y",
        "C:/x",
        "a/x\0",
        ".git/x",
    ],
)
def test_a_path_that_is_not_target_and_file_is_refused(out, tmp_path, path):
    with pytest.raises(ValueError, match="TARGET/FILE"):
        write(out, {"a/fine": "", path: ""})
    assert tree(tmp_path) == {}


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"\xff\xfe\x00",
        b"<<<<<<< HEAD\n",
        b"[]",
        pytest.param(b"[" * 100_000, id="deep"),
        b'{"version": 1, "specs": []}',
        b'{"version": 1, "specs": {"confc.toml": 3}}',
        b'{"version": 1, "specs": {"confc.toml": {"a/changed": 3, "a/\\ud800": ""}}}',
    ],
)
def test_a_damaged_record_costs_only_what_it_knew(out, clean_build, content):
    write(out, OLD)
    (out / record.NAME).write_bytes(content)
    assert write(out, NEW).conflicts == (Conflict("a/changed", "foreign"),)
    assert write(out, OLD) == Outcome(unchanged=tuple(OLD))
    assert tree(out) == clean_build(OLD)


def test_a_newer_record_is_not_overwritten(out):
    write(out, OLD)
    (out / record.NAME).write_text('{"version": 3}')
    with pytest.raises(Refusal, match="newer confc") as caught:
        write(out, OLD)
    assert str(out / record.NAME) in caught.value.message
    assert write(out, OLD, force=True).unchanged == tuple(OLD)


def test_a_record_cannot_name_files_outside(out):
    write(out, OLD)
    outside = out.parent / "precious"
    outside.write_bytes(b"x")
    paths = ["../precious", str(outside), "a/../../precious", "..\\precious"]
    entries = dict.fromkeys(paths, record.digest(b"x"))
    (out / record.NAME).write_bytes(record.serialise({"confc.toml": record.Entry(entries)}))
    assert write(out, OLD, force=True).removed == ()
    assert outside.read_bytes() == b"x"


@posix
@pytest.mark.parametrize("force", [False, True])
@pytest.mark.parametrize("name", ["a", "gone", "a/changed", "a/stale", record.NAME])
def test_links_are_never_followed(out, tmp_path, name, force):
    write(out, OLD)
    outside = tmp_path / "outside"
    outside.mkdir()
    (out / name).rename(outside / "moved")
    (out / name).symlink_to(outside / "moved")
    (out / ".confc-staging").symlink_to(outside)
    before = tree(outside)
    outcome = write(out, NEW, force=force)
    assert tree(outside) == before
    assert bool(outcome.conflicts) == (not force and name != "gone")
    if force:
        assert {path: (out / path).read_text() for path in NEW} == NEW


@posix
def test_a_pipe_or_a_folder_in_the_way(out):
    (out / "a/tree/kept").mkdir(parents=True)
    os.mkfifo(out / "a/pipe")
    files = {"a/pipe": "1", "a/tree": "2"}
    assert [conflict.path for conflict in write(out, files).conflicts] == list(files)
    with pytest.raises(IsADirectoryError):
        write(out, files, force=True)
    assert (out / "a/tree/kept").exists()


@pytest.mark.parametrize("check", [False, True])
def test_an_output_folder_that_is_a_file(tmp_path, check):
    (tmp_path / "out").touch()
    with pytest.raises(OSError) as caught:
        write(tmp_path / "out", OLD, check=check)
    assert os.fspath(caught.value.filename).startswith(str(tmp_path / "out"))


@pytest.mark.parametrize("existing", [{}, OLD])
@pytest.mark.parametrize("error", [KeyboardInterrupt, RuntimeError])
def test_a_failing_generator_leaves_no_trace(out, tmp_path, existing, error):
    def files():
        yield from outputs(NEW)
        raise error

    write(out, existing)
    before = tree(tmp_path)
    with pytest.raises(error):
        write_files(out, files(), owner="confc.toml")
    assert tree(tmp_path) == before


def sabotage(patch, names, step, action):
    """Do `action` before the `step`th call of any of these functions of `os`."""
    counter = itertools.count()

    def wrap(real):
        def call(*args, **kwargs):
            if next(counter) == step:
                action()
            return real(*args, **kwargs)

        return call

    for name in names:
        patch.setattr(os, name, wrap(getattr(os, name)))


@pytest.mark.parametrize(("existing", "new"), CHANGES)
def test_a_failure_at_any_step_is_taken_back(tmp_path, existing, new):
    def full():
        raise OSError(errno.ENOSPC, "No space left on device")

    for step in itertools.count():
        out = tmp_path / str(step)
        out.mkdir()
        write(out, existing)
        before = tree(out)
        with pytest.MonkeyPatch.context() as patch:
            sabotage(patch, ("write", "replace"), step, full)
            try:
                write(out, new)
            except OSError as error:
                assert error.errno == errno.ENOSPC
                assert error.filename.startswith(str(out))
            else:
                break
        assert tree(out) == before
    assert step > len(new)


def test_a_disk_without_hard_links(out, monkeypatch, clean_build):
    def refuse(*args):
        raise OSError(errno.EPERM, "Operation not permitted")

    write(out, OLD)
    monkeypatch.setattr(os, "link", refuse)
    write(out, NEW)
    assert tree(out) == clean_build(NEW)


@posix
def test_a_write_that_the_kernel_cuts_short(out):
    write(out, OLD)
    before = tree(out)
    script = """if True:
        import pathlib, resource, sys
        from confc.write import OutputFile, write_files
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
        try:
            files = [OutputFile("a/changed", bytes(5000))]
            write_files(pathlib.Path(sys.argv[1]), files, owner="confc.toml")
        except OSError as error:
            print(error.filename)
    """
    done = run([sys.executable, "-B", "-c", script, out], cwd=ROOT)
    assert done.stdout.strip() == str(out / "a/changed")
    assert tree(out) == before


@posix
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize(("existing", "new"), CHANGES)
@pytest.mark.parametrize("following", [OLD, NEW, LATER, DEEP, DEEPER])
def test_after_a_kill_at_any_step_the_next_build_needs_no_force(
    tmp_path, clean_build, existing, new, following
):
    expected = clean_build(following)
    for step in itertools.count():
        out = tmp_path / str(step)
        write(out, existing)
        if (child := os.fork()) == 0:
            try:
                patch = pytest.MonkeyPatch()
                sabotage(patch, SYSTEM_CALLS, step, lambda: signal.raise_signal(signal.SIGKILL))
                write(out, new)
            finally:
                os._exit(0)
        killed = os.waitpid(child, 0)[1] != 0
        for path in {*existing, *new}:
            if (out / path).is_file():
                assert (out / path).read_text() in (existing.get(path), new.get(path))
            else:
                assert not (path in existing and path in new)
        assert write(out, following).conflicts == ()
        assert tree(out) == expected
        if not killed:
            break
    assert step > 2 * len(new)


def test_builds_at_once_take_turns(out, clean_build):
    versions = [{f"t{t}/f{n}": str(n) for t in range(20)} | {"all/x": str(n)} for n in range(4)]
    start = threading.Barrier(len(versions))

    def build(files):
        start.wait()
        return [write(out, files).conflicts for _ in range(5)]

    with ThreadPoolExecutor(len(versions)) as pool:
        assert list(pool.map(build, versions)) == [[()] * 5] * len(versions)
    assert tree(out) == clean_build(versions[int((out / "all/x").read_text())])


def test_a_build_outlives_one_that_fails_and_takes_its_new_folder_away(out, clean_build):
    with ThreadPoolExecutor(1) as pool:
        second = []

        def failing():
            second.append(pool.submit(write, out, NEW))
            yield from outputs({f"t{n}/x": "" for n in range(200)})
            raise RuntimeError

        with pytest.raises(RuntimeError):
            write_files(out, failing(), owner="confc.toml")
        assert second[0].result().written == tuple(NEW)
    assert tree(out) == clean_build(NEW)


@pytest.mark.parametrize(("old", "new"), [(DEEP, DEEPER), (DEEPER, DEEP), (DEEP, {})])
def test_nested_files_and_folders_of_its_own_give_way(out, clean_build, old, new):
    write(out, old)
    assert write(out, old) == Outcome(unchanged=tuple(old))
    before, predicted = tree(out), write(out, new, check=True)
    assert tree(out) == before
    assert write(out, new) == predicted
    assert set(predicted.removed) == old.keys() - new.keys()
    assert tree(out) == clean_build(new)


@pytest.mark.parametrize(
    ("path", "reason"),
    [
        ("a/m/changed", "edited"),
        ("a/m/1/old", "edited"),
        ("a/flip", "edited"),
        ("a/flop/1/x", "edited"),
        ("a/m/2/new", "foreign"),
        ("a/m/2", "foreign"),
        ("b/c", "foreign"),
    ],
)
def test_a_nested_conflict_stops_everything_until_forced(out, clean_build, path, reason):
    write(out, DEEP)
    (out / path).parent.mkdir(exist_ok=True)
    (out / path).write_text("mine\n")
    before = tree(out)
    for check in (True, False):
        assert write(out, DEEPER, check=check).conflicts == (Conflict(path, reason),)
    assert tree(out) == before
    assert write(out, DEEPER, force=True).conflicts == ()
    assert tree(out) == clean_build(DEEPER)


@pytest.mark.parametrize("make", [Path.touch, Path.mkdir])
def test_its_own_folder_gives_way_only_if_nothing_foreign_is_in_it(out, make):
    write(out, DEEP)
    make(out / "a/flop/1/notes")
    before = tree(out)
    assert write(out, DEEPER).conflicts == (Conflict("a/flop", "foreign"),)
    with pytest.raises(IsADirectoryError):
        write(out, DEEPER, force=True)
    assert tree(out) == before


def test_bytecode_keeps_no_nested_folder_and_a_foreign_file_keeps_those_above_it(out):
    write(out, DEEP)
    for folder in ("a/flop/1", "a/m/1", "gone/b/c"):
        (out / folder / "__pycache__").mkdir()
        (out / folder / "__pycache__/x.pyc").touch()
    (out / "gone/b/notes").touch()
    assert write(out, DEEPER).conflicts == ()
    assert not (out / "a/m/1").exists()
    assert tree(out / "gone") == {"b": None, "b/notes": b""}


@pytest.mark.parametrize(("path", "obstacle"), [("a/flip/x", "a/flip"), ("a/flop", "a/flop")])
def test_what_another_spec_also_wrote_does_not_give_way(out, path, obstacle):
    write(out, DEEP)
    write(out, DEEP, owner="other.toml")
    assert write(out, {path: ""}).conflicts == (Conflict(obstacle, "foreign"),)


def test_targets_limit_nested_removal(out):
    write(out, DEEP)
    assert write(out, {}, targets=["gone"]).removed == ("gone/b/c/file",)
    assert sorted(os.listdir(out)) == [record.NAME, "a"]


@posix
@pytest.mark.parametrize("force", [False, True])
@pytest.mark.parametrize("name", ["a/m", "a/m/changed", "a/m/1", "a/flip", "a/flop", "gone/b"])
def test_nested_links_are_never_followed(out, tmp_path, name, force):
    write(out, DEEP)
    outside = tmp_path / "outside"
    outside.mkdir()
    (out / name).rename(outside / "moved")
    (out / name).symlink_to(outside / "moved")
    before = tree(outside)
    outcome = write(out, DEEPER, force=force)
    assert tree(outside) == before
    in_the_way = not force and name not in ("a/m/1", "gone/b")
    assert [conflict.path for conflict in outcome.conflicts] == ([name] if in_the_way else [])
    if force:
        assert {path: (out / path).read_text() for path in DEEPER} == DEEPER


@posix
@pytest.mark.parametrize(
    ("old", "new"), [("a/M/1/x", "a/m/1/x"), ("a/M", "a/m/x"), ("a/M/1/x", "a/m")]
)
def test_a_nested_name_respelt_on_a_case_blind_disk(out, monkeypatch, clean_build, old, new):
    def blind(real):
        def fold(arg):
            return arg.replace("a/M", "a/m") if isinstance(arg, str) else arg

        return lambda *args, **options: real(*map(fold, args), **options)

    for name in (*SYSTEM_CALLS, "lstat", "listdir", "open"):
        monkeypatch.setattr(os, name, blind(getattr(os, name)))
    monkeypatch.setattr("confc.write.read", blind(read))
    write(out, {old: "1"})
    assert write(out, {new: "2"}).written == (new,)
    assert tree(out) == clean_build({new: "2"})


def test_a_file_cannot_also_be_a_folder(out, tmp_path):
    with pytest.raises(ValueError, match="unique"):
        write(out, {"a/b/c/d": "", "a/b": ""})
    assert tree(tmp_path) == {}
