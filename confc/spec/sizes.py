"""Sizes and times with units."""

import re

from confc.ir import Size

UNITS = {"B": 1, "KiB": 2**10, "MiB": 2**20, "GiB": 2**30, "TiB": 2**40}
_DECIMAL_UNITS = {"kB": 10**3, "MB": 10**6, "GB": 10**9, "TB": 10**12}
_FACTORS = {name.lower(): factor for name, factor in (UNITS | _DECIMAL_UNITS).items()}
_MICROSECONDS = {"us": 1, "ms": 10**3, "s": 10**6}


def parse_size(text: str) -> Size:
    """The bytes that a valid size stands for, rounded down."""
    return Size(_amount(text, _FACTORS))


def parse_time(text: str) -> int:
    """The microseconds that a valid time stands for."""
    return _amount(text, _MICROSECONDS)


def _amount(text: str, factors: dict[str, int]) -> int:
    match = re.fullmatch(r"([0-9]+)\.?([0-9]*) *([A-Za-z]+)", text)
    assert match, "the schema lets through only amounts of this form"
    whole, fraction, unit = match.groups()
    return int(int(whole + fraction) * factors[unit.lower()] // 10 ** len(fraction))


def show_size(size: int) -> str:
    unit = next(name for name in reversed(UNITS) if size % UNITS[name] == 0) if size else "B"
    return f"{size // UNITS[unit]}{unit}"
