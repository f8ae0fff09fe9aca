"""The bytes of a spec, a template or a side file, as text."""

import json


def decode(data: bytes, errors: str = "strict") -> str:
    """UTF-8, UTF-16 or UTF-32, told apart as JSON's standard does. Raises UnicodeDecodeError."""
    return data.decode(json.detect_encoding(data), errors)


def encode_like(text: str, original: bytes) -> bytes:
    """`text` in the encoding of `original`, with the same byte-order mark."""
    encoding = json.detect_encoding(original)
    if original.startswith((b"\xfe\xff", b"\0\0\xfe\xff")):  # Python would take its own order
        return f"\ufeff{text}".encode(f"{encoding}-be")
    return text.encode(encoding)
