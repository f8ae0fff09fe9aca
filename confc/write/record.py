"""The record of what confc wrote into an output folder: a stored format.

    {"version": 1, "specs": {"confc.toml": {"server/ocr.py": "DIGEST"}}}

While a build replaces files, an entry holds the old and the new digest with a space between, so
that whichever file a kill leaves behind is known as confc's own.
"""

import errno
import hashlib
import json
import re

NAME = ".confc-record.json"
VERSION = 1

# The spec's file name -> the path of a file -> its digests.
Record = dict[str, dict[str, str]]

_PART = r"[^./][^/]{0,254}"
_PATH = re.compile(rf"(?!.*[\\:\x00-\x1f\ud800-\udfff]){_PART}(?:/{_PART})+", re.DOTALL)


def is_output_path(path: str) -> bool:
    """Is this TARGET/.../FILE, with no part hidden or a way out of the folder on any system?"""
    return _PATH.fullmatch(path) is not None


def digest(content: bytes) -> str:
    """Blind to line endings, since git may change those and that is no edit."""
    if b"\r" in content:  # far quicker to rule out than the pair
        content = content.replace(b"\r\n", b"\n")
    return hashlib.sha256(content).hexdigest()[:32]


def parse(content: bytes) -> Record:
    """The well-formed entries. Losing one is safe: its file then counts as somebody else's."""
    try:
        data = json.loads(content)
    except (ValueError, RecursionError):
        return {}
    if not isinstance(data, dict):
        return {}
    version, specs = data.get("version"), data.get("specs")
    if isinstance(version, int) and version > VERSION:
        raise OSError(errno.EINVAL, "written by a newer confc; upgrade, or pass --force")
    if version != VERSION or not isinstance(specs, dict):
        return {}
    return {
        owner: {
            path: digests
            for path, digests in entries.items()
            if isinstance(digests, str) and is_output_path(path)
        }
        for owner, entries in specs.items()
        if isinstance(entries, dict)
    }


def serialise(record: Record) -> bytes:
    """Sorted, with a line for each file, so that it diffs and merges well."""
    # These separators give the lines; `indent` would too, but only by the slow encoder.
    specs = ",\n".join(
        f"{json.dumps(owner)}: {{\n  "
        + json.dumps(entries, sort_keys=True, separators=(",\n  ", ": "))[1:-1]
        + "\n}"
        for owner, entries in sorted(record.items())
        if entries
    )
    return f'{{"version": {VERSION}, "specs": {{\n{specs}\n}}}}\n'.encode()
