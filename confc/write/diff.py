"""What a build would change in a file, as a unified diff."""

import difflib
import io


def unified(path: str, old: bytes | None, new: bytes | None) -> str:
    """None stands for no file. Line endings are no difference, as they are no edit."""
    before, after = ("/dev/null" if content is None else path for content in (old, new))
    if any(b"\0" in (content or b"") for content in (old, new)):
        return f"Binary files {before} and {after} differ\n"
    lines = difflib.unified_diff(_lines(old), _lines(new), before, after)
    ended = (
        line if line[-1] == "\n" else f"{line}\n\\ No newline at end of file\n" for line in lines
    )
    return "".join(ended)


def _lines(content: bytes | None) -> list[str]:
    text = (content or b"").replace(b"\r\n", b"\n").decode(errors="backslashreplace")
    return io.StringIO(text, newline="\n").readlines()
