"""How each language and format spells a value. Text from a spec passes here, and so stays text."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache

from confc.ir import FilePath, Size, Symbol, Variable, as_text

_PYTHON_ESCAPED = re.compile(r"[^ -~]|\\")
# "?" could start a trigraph, and MSVC reads other bytes in the machine's code page.
_C_ESCAPED = re.compile(rb'[^ -~]|[\\"?]')
_SHELL_SAFE = re.compile(r"[A-Za-z0-9_./:,=@+%-]+")
# PowerShell takes the curly single quotes for the straight one.
_POWERSHELL_QUOTES = re.compile("['\u2018-\u201b]")
_CMAKE_ESCAPES = str.maketrans(
    {"\\": "\\\\", '"': '\\"', "$": "\\$", "@": "\\@", "\n": "\\n", "\r": "\\r"}
)


@lru_cache(maxsize=1024)
def python_string(text: str) -> str:
    body = _PYTHON_ESCAPED.sub(_python_escape, text)
    # As formatters do, take the quotes that need fewer escapes.
    quote = "'" if text.count('"') > text.count("'") else '"'
    return quote + body.replace(quote, "\\" + quote) + quote


def _python_escape(match: re.Match[str]) -> str:
    return match[0] if match[0].isalnum() else match[0].encode("unicode_escape").decode()


@lru_cache(maxsize=1024)
def c_string(text: str) -> str:
    # Three-digit octal, since a hex escape would swallow the digits that follow it.
    escaped = _C_ESCAPED.sub(
        lambda match: b"\\" + (match[0] if match[0] in b'\\"?' else b"%03o" % match[0][0]),
        text.encode("utf-8", "surrogateescape"),
    )
    return f'"{escaped.decode()}"'


def sh(text: object) -> str:
    """One word for a POSIX shell."""
    word = as_text(text)
    return word if _SHELL_SAFE.fullmatch(word) else "'" + word.replace("'", "'\\''") + "'"


def powershell(text: object) -> str:
    return "'" + _POWERSHELL_QUOTES.sub(r"\g<0>\g<0>", str(text)) + "'"


def systemd(text: object) -> str:
    """A value in an `EnvironmentFile=`. Unit files themselves follow other rules."""
    return '"' + re.sub(r'[\\"$`]', r"\\\g<0>", str(text)) + '"'


def yaml(text: object) -> str:
    """Always quoted, so that `no` and `1e3` stay strings."""
    return '"' + "".join(map(_yaml_character, str(text))) + '"'


def _yaml_character(char: str) -> str:
    if char.isascii() and char.isprintable():
        return "\\" + char if char in '\\"' else char
    # Which other characters are printable changes with Python's version; the output must not.
    return f"\\u{ord(char):04x}" if char <= "\uffff" else f"\\U{ord(char):08x}"


def cmake(text: object) -> str:
    """One quoted argument."""
    return f'"{str(text).translate(_CMAKE_ESCAPES)}"'


def python(value: object) -> str:
    if isinstance(value, str):
        return python_string(value)
    if isinstance(value, Variable):
        name = f"setup.{value.name}"
        return f"str({name})" if value.text and value.name in ("threads", "device_id") else name
    if isinstance(value, FilePath):
        return f"setup.path({python_string(value.text)})"
    if isinstance(value, Symbol):
        return value.spellings["python"]
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{python(k)}: {python(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(python, value))}]"
    if isinstance(value, frozenset):
        return "{" + ", ".join(map(python, sorted(value))) + "}" if value else "set()"
    return _number(value).replace("e+", "e") if value is not None else "None"


def cpp(value: object) -> str:
    if isinstance(value, Variable):
        name = f"setup.{value.name}"
        number = value.name in ("threads", "device_id")
        return f"std::to_string({name})" if value.text and number else name
    if isinstance(value, FilePath):
        return f"setup.Path({c_string(value.text)})"
    if isinstance(value, Symbol):
        return value.spellings["cpp"]
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{{{cpp(k)}, {cpp(v)}}}" for k, v in value.items()) + "}"
    if isinstance(value, list | tuple | frozenset):
        items = sorted(value) if isinstance(value, frozenset) else value
        # Two bare literals in braces could be taken for a pair of iterators.
        pair = len(items) == 2 and all(isinstance(item, str) for item in items)
        return "{" + ", ".join(f"std::string({cpp(i)})" if pair else cpp(i) for i in items) + "}"
    return _c_scalar(value)


def c(value: object) -> str:
    """Lists become the arrays that a C API takes."""
    if isinstance(value, Variable):
        return f"setup->{value.name}"
    if isinstance(value, Symbol):
        return value.spellings["c"]
    if isinstance(value, bool):
        return "TRUE" if value else "FALSE"
    if isinstance(value, Mapping):  # shapes by name
        return _array("int32_t*", (_array("int32_t", map(c, shape)) for shape in value.values()))
    if isinstance(value, list | tuple | frozenset):
        items = sorted(value) if isinstance(value, frozenset) else value
        texts = all(isinstance(item, str) for item in items)
        return _array("const char*" if texts else "size_t", map(c, items))
    return _c_scalar(value)


def _array(element: str, items: Iterable[str]) -> str:
    text = ", ".join(items)
    return f"({element}[]){{{text}}}" if text else "NULL"


def _c_scalar(value: object) -> str:
    if isinstance(value, str):
        return c_string(value)
    if isinstance(value, bool):
        return "true" if value else "false"
    wide = isinstance(value, Size) or (isinstance(value, int) and abs(value) >= 2**31)
    return f"{_number(value)}LL" if wide else _number(value)


def _number(value: object) -> str:
    if not isinstance(value, int | float):
        raise TypeError(f"no literal for {value!r}")
    return repr(value)
