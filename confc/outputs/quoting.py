"""How the formats other than Python, C++, C and sh spell a piece of text."""

import re

# PowerShell takes the curly single quotes for the straight one.
_POWERSHELL_QUOTES = re.compile("['\u2018-\u201b]")
_CMAKE_ESCAPES = str.maketrans(
    {"\\": "\\\\", '"': '\\"', "$": "\\$", "@": "\\@", "\n": "\\n", "\r": "\\r"}
)


def powershell(text: object) -> str:
    return "'" + _POWERSHELL_QUOTES.sub(r"\g<0>\g<0>", str(text)) + "'"


def systemd(text: object) -> str:
    """A value in an `EnvironmentFile=`. Unit files themselves follow other rules."""
    return '"' + re.sub(r'[\\"$`]', r"\\\g<0>", str(text)) + '"'


def yaml(text: object) -> str:
    """Always quoted, so that `no` and `1e3` stay strings."""
    return '"' + "".join(map(_yaml_character, str(text))) + '"'


def _yaml_character(char: str) -> str:
    if char in '\\"':
        return "\\" + char
    if char.isascii() and char.isprintable():
        return char
    # Which other characters are printable changes with Python's version; the output must not.
    return f"\\u{ord(char):04x}" if char <= "\uffff" else f"\\U{ord(char):08x}"


def cmake(text: object) -> str:
    """One quoted argument."""
    return f'"{str(text).translate(_CMAKE_ESCAPES)}"'
