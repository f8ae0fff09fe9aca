"""What the readers return, and what they raise."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Tensor:
    name: str
    dtype: str  # numpy's name, or "" if unknown
    shape: tuple[int, ...] | None  # -1 for a dynamic dimension; None if the rank is unknown


@dataclass(frozen=True)
class ModelInfo:
    format: str
    version: str = ""  # for people; programs read `facts`
    inputs: tuple[Tensor, ...] = ()  # empty where the format does not tell
    outputs: tuple[str, ...] = ()
    ops: frozenset[str] = frozenset()  # of every block and subgraph
    quantized: bool = False
    facts: Mapping[str, object] = field(default_factory=dict, hash=False)


class ModelError(Exception):
    """A file that no runtime could load: the cause, and the fix."""

    def __init__(self, message: str, help: str) -> None:
        super().__init__(message, help)
        self.message = message
        self.help = help

    def __str__(self) -> str:
        return self.message


class Damaged(Exception):
    """The bytes break their format's rules. `read_model` adds which file, and what to do."""


class CutShort(Damaged):
    """The file ends before its contents do."""


class OtherFile(Exception):
    """A sound file that is no model. The argument is its kind, a key of `detect.OTHER_FILES`."""


_FLOAT_TYPES = {"float32": "fp32", "float16": "fp16", "bfloat16": "bf16"}


def element_count(dims: Iterable[int]) -> int:
    count = 1
    for dim in dims:
        # The cap keeps a damaged list of dimensions from growing a huge integer.
        count = min(count * max(dim, 0), 1 << 63)
    return count


def float_type(elements_by_dtype: Mapping[str, int]) -> str:
    """The precision that most weights are stored in; fp32 for a model that has none."""
    return _FLOAT_TYPES[max(_FLOAT_TYPES, key=lambda dtype: elements_by_dtype.get(dtype, 0))]
