"""TorchScript: a zip archive of pickles and Python-like code. Nothing in it is unpickled."""

import re
import zipfile
import zlib

from confc.models.info import ModelInfo, OtherFile
from confc.models.view import CutShort, Damaged, FileView

_MOST_CODE = 32 << 20  # unpacked, of all files together
_UNPACKING_ERRORS = (EOFError, OSError, OverflowError, RuntimeError, ValueError)
_OP = re.compile(rb"(?<![\w.])(?:torch|ops\.(\w{1,80}))\.(\w{1,80})\(")


def read(view: FileView) -> ModelInfo:
    # The archive's index ends in this mark and 18 bytes, and at most a 64 kB comment follows.
    if b"PK\x05\x06" not in view.peek(max(view.size - 66_000, 0), 66_000)[:-18]:
        raise CutShort("the index at the end of the archive is missing")
    try:
        with zipfile.ZipFile(view.file) as archive:
            return _describe(archive)
    except (zipfile.BadZipFile, zlib.error, *_UNPACKING_ERRORS):
        raise Damaged("the archive can't be unpacked") from None


def _describe(archive: zipfile.ZipFile) -> ModelInfo:
    # Everything lies in one folder, which is named after the file as it was first saved.
    members = {item.filename.partition("/")[2]: item for item in archive.infolist()}
    if "constants.pkl" not in members:
        raise OtherFile("checkpoint" if "data.pkl" in members else "archive")

    def unpack(name: str, limit: int) -> bytes:
        if members[name].compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise Damaged("it is compressed in a way that PyTorch does not read")
        with archive.open(members[name]) as member:
            return member.read(limit)

    ops = set()
    left = _MOST_CODE
    for name in members:
        if name.startswith("code/") and name.endswith(".py"):
            code = unpack(name, left)
            left -= len(code)
            ops |= {b"%s::%s" % (op[1] or b"aten", op[2]) for op in _OP.finditer(code)}
    stamps = [unpack(name, 16) for name in ("version", ".data/version") if name in members]
    version = stamps[0].decode(errors="replace").strip() if stamps else ""
    return ModelInfo(
        format="torchscript",
        version=f"archive version {version}" if version else "",
        ops=frozenset(op.decode() for op in ops),
        quantized=any(op.startswith(b"quantized::") for op in ops),
    )
