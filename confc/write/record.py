"""The record of what confc wrote into an output folder, and from what: a stored format.

    {"version": 2, "specs": {
    "../confc.toml": {
      "server/ocr.py": "DIGEST",
      "model: det/inference.json": FACT,
      "confc": "VERSION"
    }
    }}

A spec goes by its path from the folder, which always has a slash. Version 1 had only the digests,
under the spec's file name, and such a spec keeps that name until it is built again.

While a build replaces files, an entry holds the old and the new digest with a space between, so
that whichever file a kill leaves behind is known as confc's own. A merge gives both in that way.
"""

import hashlib
import json
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from confc.write import merges
from confc.write.folder import kind_of, read

NAME = ".confc-record.json"
VERSION = 2

_PART = r"[^./][^/]{0,254}"
_PATH = re.compile(rf"(?!.*[\\:\x00-\x1f\ud800-\udfff]){_PART}(?:/{_PART})+", re.DOTALL)
_WRITER = re.compile(r"[0-9][0-9A-Za-z.+!-]{0,40}")
_FIRST_LINE = re.compile(rb'\{"version": ([0-9]{1,9}), "specs": \{')
_LINE = re.compile(rb'("(?:[^"\\]|\\.)*"): (.*?),?')

# "mended": it is not JSON, or repeats a key, but every line could be read.
State = Literal["sound", "mended", "damaged", "newer"]


@dataclass
class Entry:
    """What is known of one spec's builds."""

    files: dict[str, str] = field(default_factory=dict)  # each path's digests
    facts: dict[str, object] = field(default_factory=dict)  # None where one is lost or disputed
    writers: set[str] = field(default_factory=set)  # the versions of confc that had a part in it

    def add_files(self, files: Iterable[tuple[str, str]]) -> None:
        for path, digests in files:
            if (known := self.files.setdefault(path, digests)) != digests:
                self.files[path] = " ".join(sorted({*known.split(), *digests.split()}))

    def add(self, key: str, value: object) -> None:
        """Losing a file's line is safe: the file then counts as somebody else's."""
        if ": " in key:
            self.facts[key] = value if self.facts.get(key, value) == value else None
        elif isinstance(value, str) and key == "confc":
            self.writers.update(filter(_WRITER.fullmatch, value.split()))
        elif isinstance(value, str) and is_output_path(key):
            self.add_files([(key, value)])


@dataclass
class Record:
    specs: dict[str, Entry] = field(default_factory=dict)
    state: State = "sound"


def is_output_path(path: str) -> bool:
    """Is this TARGET/.../FILE, with no part hidden or a way out of the folder on any system?"""
    return _PATH.fullmatch(path) is not None


def digest(content: bytes) -> str:
    """Blind to line endings, since git may change those and that is no edit."""
    if b"\r" in content:  # far quicker to rule out than the pair
        content = content.replace(b"\r\n", b"\n")
    return hashlib.sha256(content).hexdigest()[:32]


def load(folder: Path) -> Record:
    """Needs no lock, since a record is replaced in one step."""
    path = os.path.join(folder, NAME)
    try:
        return parse(read(path)) if kind_of(path) == "file" else Record()
    except (FileNotFoundError, NotADirectoryError):
        return Record()
    except OSError:
        return Record(state="damaged")


def parse(content: bytes) -> Record:
    """All that can be read. After a merge, that is what either side knew."""
    try:
        data = json.loads(content, object_pairs_hook=_table)
    except (ValueError, RecursionError):
        return _salvage(merges.sides(content) or [content])
    version, specs = (
        data.get(key) if isinstance(data, dict) else 0 for key in ("version", "specs")
    )
    if isinstance(version, int) and version > VERSION:
        return Record(state="newer")
    if version not in (1, VERSION) or not isinstance(specs, dict):
        return Record(state="damaged")
    record = Record()
    for owner, lines in specs.items():
        if not isinstance(lines, dict):
            record.state = "damaged"
            continue
        entry = record.specs[owner] = Entry()
        for key, value in lines.items():
            entry.add(key, value)
    return record


def _table(pairs: list[tuple[str, object]]) -> dict[str, object]:
    table = dict(pairs)
    if len(table) != len(pairs):
        raise ValueError("both sides of a conflict were kept")
    return table


def _salvage(texts: list[bytes]) -> Record:
    """Line by line, since one side of a conflict may lack a comma that the other has."""
    record = Record(state="mended")
    for text in texts:
        lines, entry = [line.strip() for line in text.split(b"\n") if line.strip()], None
        if lines[-1:] != [b"}}"]:
            record.state = "damaged"
        for line in lines:
            if start := _FIRST_LINE.fullmatch(line):
                if int(start[1]) > VERSION:
                    return Record(state="newer")
            elif (pair := _LINE.fullmatch(line)) and isinstance(key := _value(pair[1]), str):
                if pair[2] == b"{":
                    entry = record.specs.setdefault(key, Entry())
                elif entry:
                    entry.add(key, _value(pair[2]))
                else:
                    record.state = "damaged"
            elif line.strip(b"},"):
                record.state = "damaged"
    return record


def _value(text: bytes) -> object:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def serialise(specs: dict[str, Entry]) -> bytes:
    """Sorted, with a blank line between any two, since git can't merge changes to neighbours."""
    body = ",\n".join(
        f"{_text(owner)}: {{\n  " + ",\n\n  ".join(_lines(entry)) + "\n}"
        for owner, entry in sorted(specs.items())
        if entry.files
    )
    # Half a surrogate pair comes out as JSON's own escape.
    return f'{{"version": {VERSION}, "specs": {{\n{body}\n}}}}\n'.encode(errors="backslashreplace")


def _lines(entry: Entry) -> Iterator[str]:
    # These separators give the lines; `indent` would too, but only by the slow encoder.
    yield json.dumps(entry.files, sort_keys=True, separators=(",\n\n  ", ": "))[1:-1]
    for key in sorted(entry.facts, key=lambda key: key.split(": ", 1)[::-1]):
        yield f"{_text(key)}: {_text(entry.facts[key])}"
    if entry.writers:  # last, so that no other line ever gains or loses its comma
        yield f'"confc": {_text(" ".join(sorted(entry.writers)))}'


def _text(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, sort_keys=True, separators=(",", ":"))
