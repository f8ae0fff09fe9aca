"""Seeded text that is hard on quoting."""

import random

PIECES = [
    *"\"'`\\$%#&;|<>()[]{}*?!~^=:,@ \t\n\r",
    *("\\n", "\\x41", "\\u0041", "\\\n", "\r\n", "${HOME}", "$(id)"),
    *("%PATH%", "@HOME@", "$env:HOME", "- ", ": "),
    *("??/", "??!", "*/", "/*", "//", ')"', '"""', "'''", "]]", "]=]", " #", "~/", ":~"),
    *("{{", "}}", "{%", "{#", "{0}", "%s", "coding: ascii", "no", "1e3", "0", "7f", "a", "Z"),
    *"\x01\x0b\x0c\x1a\x1b\x1f\x7f\x85\xa0\xad\xe9\u0301\u2013\u2018\u2019\u201b\u201c\u2028",
    *"\u202e\u3000\u6a21\ufb01\ufeff\ufdd0\uffff\U0001f600\U0010ffff",
]  # fmt: skip


def texts(seed: object, count: int, without: str = "") -> list[str]:
    rng = random.Random(str(seed))
    pieces = [piece for piece in PIECES if set(piece).isdisjoint(without)]
    return ["".join(rng.choices(pieces, k=rng.randint(1, 6))) for _ in range(count)]


def every_piece() -> list[str]:
    """Each piece alone, and at the start, in the middle and at the end of a word."""
    return ["", *(form.format(p) for p in PIECES for form in ("{}", "{}a", "a{}b", "a{}"))]


# What a spec refuses in every string but an environment value.
CONTROLS = "".join(map(chr, [*range(32), 127]))


def toml(text: str) -> str:
    return '"' + "".join(c if c.isalnum() else f"\\U{ord(c):08x}" for c in text) + '"'
