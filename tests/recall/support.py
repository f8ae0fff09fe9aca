"""Checkouts as teams have them."""

import json

from tests.harness import confc

RECORD = "generated/.confc-record.json"
POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 1234\n"
# Paddle 3.3 crashes on this model unless a pass is taken out.
FAULTY = '[models.net]\npath = "net"\n[targets.t]\nruntime = "paddle@3.3"\n'


def tree(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def said(*args):
    """The exit status, and each diagnostic on one line."""
    done = confc(*args, "--json")
    found = json.loads(done.stdout)["diagnostics"]
    lines = ("{severity}[{code}] {message}; help: {help}".format_map(one) for one in found)
    return done.returncode, "\n".join(lines)


def edit(file, old, new):
    text = file.read_bytes().decode()
    assert old in text
    file.write_bytes(text.replace(old, new).encode())
