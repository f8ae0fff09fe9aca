import codecs
import os

import pytest
import tomli

from confc.trial import edit
from confc.trial.toml_text import appendix, comment, plain
from tests.harness import case_specs
from tests.trial.support import linux

SETTINGS = {"threads": 2, "paddle.new_ir": True, "paddle.memory_optim": False}
TARGET = '[targets.t]\nruntime = "paddle@3.2"'
LAYOUTS = [
    TARGET,
    f"# top\n{TARGET}  # why\n\n# about u\n[targets.u]\nx = '''\n[targets.t.models.m]\n'''\n",
    f'{TARGET}\nmodels.m.device = "cpu" # here\nworkers = 1\n',
    f"{TARGET}\nmodels.other.threads = 1\n",
    f"{TARGET}\nmodels.m = {{}}\n",
    f"{TARGET}\nmodels = {{ other = {{ threads = 1 }} }}\n",
    f"{TARGET}\nmodels.m = {{\n  paddle = {{ compiler = 'phi' }}, # }}\n}}\n",
    f"{TARGET}\nmodels.m.paddle = {{ compiler = 'phi' }}\n",
    f"{TARGET}\n[targets.t.models.m] # empty\n[defaults]\n",
    f"{TARGET}\n[targets.t.models.m.paddle]\n",
    f"{TARGET}\n[targets.t.models.m.paddle.passes]\ndelete = [\n'a',\n]\n",
    f"[targets.t.models.m.paddle]\ncompiler = 'phi'\n{TARGET}\n[targets.t.models.m]\nworkers = 1",
    f"{TARGET}\n[targets.t.models]\nm.verbose = true\n",
    "[targets]\nt.runtime = 'x'\nu.runtime = 'y'\n",
    "targets.t.runtime = 'x'\nname = 'n'\n[defaults]\n",
    "targets = { t = { runtime = 'x' } }\n",
    "targets = { u = { runtime = 'x' } }\n",
    "[ 'targets' . \"t\" . models . 'm' ]\nverbose = true # 模型\n",
    "include = ['team.toml']\n",
]


def assert_only_added(before, after, target="t", model="m"):
    wanted = tomli.loads(before)
    cell = wanted
    for part in ("targets", target, "models", model):
        cell = cell.setdefault(part, {})
    cell["threads"] = 2
    cell.setdefault("paddle", {}).update(new_ir=True, memory_optim=False)
    assert tomli.loads(after) == wanted
    remaining = iter(after)
    assert all(character in remaining for character in before)


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r", "\r\r\n"])
@pytest.mark.parametrize("text", LAYOUTS)
def test_any_layout(text, newline):
    before = text.replace("\n", newline)
    after = edit.add_to_cell(before.encode(), "t", "m", SETTINGS).decode()
    assert_only_added(plain(before.encode()), plain(after.encode()))
    if "\r\n" in before:
        assert after.count("\n") == after.count("\r\n")


def test_the_marked_specs():
    edited = 0
    # Parsed specs are compared, and nan does not equal itself.
    for before in (text for text in case_specs() if "[targets." in text and "= nan" not in text):
        try:
            target = next(iter(tomli.loads(before)["targets"]))
        except tomli.TOMLDecodeError:
            continue
        after = edit.add_to_cell(before.encode(), target, "new", SETTINGS).decode()
        assert_only_added(before, after, target, "new")
        edited += 1
    assert edited > 50


def test_a_new_cell_follows_its_target():
    before = f"{TARGET}  # why\n\n# about u\n[targets.u]\n"
    assert edit.add_to_cell(before.encode(), "t", "m", SETTINGS).decode() == (
        f"{TARGET}  # why\n\n{edit.cell_text('t', 'm', SETTINGS)}\n# about u\n[targets.u]\n"
    )


@pytest.mark.parametrize(
    ("mark", "encoding"),
    [
        (codecs.BOM_UTF8, "utf-8"),
        (codecs.BOM_UTF16_LE, "utf-16-le"),
        (codecs.BOM_UTF16_BE, "utf-16-be"),
    ],
)
def test_the_encoding_stays(mark, encoding):
    before = mark + f"# 模型\n{TARGET}".encode(encoding)
    added = "\n\n[targets.t.models.m]\nthreads = 2".encode(encoding)
    assert edit.add_to_cell(before, "t", "m", {"threads": 2}) == before + added


@pytest.mark.parametrize(
    ("own", "rest"),
    [
        ("\n# threads = 4", ""),
        ("\n# threads = 4", "\n[targets.u]\n"),
        ("\n# allow = [\n#   'a',\n# ]", "\n\n# about u\n[targets.u]\n"),
        ("\n\n# for a soak:\n# verbose = true", "\n"),
        ("\n# why", "\n\n[targets.u]\n"),
        ("", "\n# about u\n[targets.u]\n"),
        ("", "\n\n# [targets.u]\n# threads = 4\n"),
    ],
)
def test_a_targets_comments_stay_above_its_new_cell(own, rest):
    after = edit.add_to_cell(f"{TARGET}{own}{rest}".encode(), "t", "m", {"threads": 2}).decode()
    assert after == f"{TARGET}{own}\n\n[targets.t.models.m]\nthreads = 2{rest}"


@pytest.mark.parametrize("text", LAYOUTS)
def test_a_comment_changes_no_value_and_replaces_its_like(text):
    content = before = edit.add_to_cell(text.encode(), "t", "m", SETTINGS)
    for words in "one", "two\n[x]":
        content = comment(content, ("targets", "t", "models", "m", "threads"), "On ", words)
    assert tomli.loads(content.decode()) == tomli.loads(before.decode())
    assert (content.count(b"# On "), content.count(b"# On two")) == (1, 1)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_appendix_goes_on_as_the_file_does(encoding):
    before = "a = 1\r\nb = 2".encode(encoding)
    assert (before + appendix(before, "# 模型")).decode(
        encoding
    ) == "a = 1\r\nb = 2\r\n\r\n# 模型\r\n"


@linux
def test_replacing_keeps_the_owner_and_a_second_name(tmp_path):
    spec, twin = tmp_path / "confc.toml", tmp_path / "twin.toml"
    spec.write_text("old")
    owner = (1234, 5678) if os.getuid() == 0 else (os.getuid(), os.getgid())
    os.chown(spec, *owner)
    edit.replace(spec, b"new")
    assert (spec.stat().st_uid, spec.stat().st_gid) == owner
    os.link(spec, twin)
    edit.replace(spec, b"newer")
    assert (twin.read_text(), sorted(tmp_path.iterdir())) == ("newer", [spec, twin])


def test_a_value_is_never_replaced():
    with pytest.raises(ValueError, match="set already"):
        edit.add_to_cell(b"targets.t.models.m.threads = 1", "t", "m", {"threads": 2})


@linux
def test_replacing_keeps_links_and_modes_and_is_all_or_nothing(tmp_path, monkeypatch):
    real, link = tmp_path / "real.toml", tmp_path / "confc.toml"
    real.write_text("old")
    real.chmod(0o640)
    link.symlink_to(real)
    edit.replace(link, b"new")
    assert (link.is_symlink(), real.read_text(), real.stat().st_mode & 0o777) == (
        True,
        "new",
        0o640,
    )

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(os, "replace", interrupt)
    with pytest.raises(KeyboardInterrupt):
        edit.replace(link, b"newer")
    assert real.read_text() == "new"
    assert sorted(tmp_path.iterdir()) == [link, real]
