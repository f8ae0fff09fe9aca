"""Names the cause of a TOML syntax error, where tomli only says what it expected."""

import re
import unicodedata

_CURLY = "\u2018\u2019\u201c\u201d"
_IDEOGRAPHIC = {"\u3002": ".", "\u3001": ",", "\u3010": "[", "\u3011": "]"}
BACKSLASH_HELP = (
    "in double quotes a backslash starts an escape; write the path with forward slashes, "
    "or in single quotes, as a literal string"
)


def explain_syntax(complaint: str, line: str, column: int) -> tuple[str, str]:
    """The message and the help for tomli's complaint about this column of this line."""
    rest = line[column - 1 :]
    if rest and (odd := _odd_character(rest[0])):
        return odd
    if re.search("escape|hex value", complaint, re.IGNORECASE) and "\\" in line:
        return "a backslash in this string is not a valid escape", BACKSLASH_HELP
    if re.search("overwrite|twice|duplicate|redefine|mutate", complaint, re.IGNORECASE):
        header = line.lstrip().startswith("[")
        key = line.split("#" if header else "=")[0].strip()[:80]
        if not header and (named := re.search(r"'([^']*)',?\)?$", complaint)):
            key = named[1]
        help = "keep one definition, and move what the other holds into it"
        return f"duplicate key: {key} is defined twice", help
    if complaint == "Invalid value":
        return _bad_value(rest)
    if curly := next((char for char in line if char in _CURLY), None):
        return _odd_character(curly) or ("", "")
    if line.startswith(("<<<<<<<", "=======", ">>>>>>>")):
        return "the spec holds a merge conflict", "resolve the conflict and remove its markers"
    if line.startswith("```"):
        return "this line is a Markdown fence, not TOML", "remove it, and the one at the end"
    if complaint.startswith("Expected newline") and "=" in line:
        help = 'put text in double quotes, such as "1 GiB" or "paddle@3.2", and one key on a line'
        return "there is more text after the value", help
    if "'\\n'" in complaint or complaint.startswith(("Unterminated", 'Expected "\'"')):
        return "this string is not closed", "end it with the quote that it starts with"
    help = "a spec is TOML: [table] headers, and key = value lines with text in quotes"
    return complaint[:1].lower() + complaint[1:], help


def _odd_character(char: str) -> tuple[str, str] | None:
    if char in _CURLY:
        return f"{char} is a curly quote, which TOML does not read", 'use straight quotes: "text"'
    if char.isascii():
        return None
    name = f"U+{ord(char):04X} {unicodedata.name(char, '').lower()}".strip()
    if char.isspace() or unicodedata.category(char) == "Cf":
        return f"there is an invisible character here: {name}", "replace it with a plain space"
    plain = _IDEOGRAPHIC.get(char) or unicodedata.normalize("NFKC", char)
    if plain.isascii():
        return f"{char} is a full-width character ({name})", f"type the ASCII {plain} instead"
    return f"{char} ({name}) can stand only inside quotes", "put the text in double quotes"


def _bad_value(rest: str) -> tuple[str, str]:
    word = re.split(r"[,\]}#]", rest)[0].strip()[:60]
    if word.lower() in ("true", "false"):
        return f"{word} is not a TOML boolean", f"write it in lower case: {word.lower()}"
    if not word:
        return "a value is missing", "write one after the =, or remove the line"
    if word.lower() in ("none", "null"):
        return f"TOML has no {word}", "leave the key out"
    return f"{word} is not a TOML value", f'text needs quotes: "{word}"'
