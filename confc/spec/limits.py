"""The bounds on a spec. They lie far above real use, and keep bad input cheap to refuse."""

import re

MAX_BYTES = 8 * 1024 * 1024
MAX_DEPTH = 32
MAX_INCLUDE_DEPTH = 16
MAX_DEPLOYMENTS = 100_000
MAX_ERRORS = 1000
MAX_RULES = 10_000
MAX_RULE_CHECKS = 2_000_000  # rules times deployments

# Strings and comments. An unclosed one takes all that it can, so that nothing is scanned twice.
_INERT = re.compile(
    r"""\"{3}.*?(?:"{3,5}|\Z)|'{3}.*?(?:'{3,5}|\Z)|"[^"\n]*"?|'[^'\n]*'?|#[^\n]*""", re.DOTALL
)
_BRACKETS = bytes.maketrans(b"[{]}", b"(())")


def _only(data: bytes, kept: bytes, table: bytes | None = None) -> bytes:
    return data.translate(table, bytes(byte for byte in range(256) if byte not in kept))


def too_deep(text: str) -> bool:
    """Whether a key has too many parts, or brackets nest too deeply.

    This runs before tomli, whose time and memory grow with the square of a key's length.
    """
    unescaped = text.replace("\\\\", "_").replace('\\"', "_")
    skeleton = _INERT.sub("", unescaped).encode("utf-8", "replace")
    if b"." * MAX_DEPTH in _only(skeleton, b".=,\n"):
        return True
    brackets = _only(skeleton, b"[]{}", _BRACKETS)
    for _ in range(MAX_DEPTH):
        if b"(" * (MAX_DEPTH + 1) in brackets:
            return True
        brackets = brackets.replace(b"()", b"")
    return b"()" in brackets
