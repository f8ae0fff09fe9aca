"""A Paddle program of either dialect, as nodes and the tensors between them."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from confc.models.info import Tensor

Slots = Mapping[str, Sequence[str]]
# More say nothing new, and each node that writes the tensor would go through them all.
_READERS_OF_A_KIND = 16


class Node(NamedTuple):
    op: str
    inputs: Slots
    outputs: Slots
    attribute: Callable[[str], Any]  # None for one that it lacks
    settings: str = ""  # all its attributes, where that is cheap to tell

    @property
    def sources(self) -> list[str]:
        return [name for names in self.inputs.values() for name in names]

    @property
    def operand(self) -> str:
        return self.input("X", "Input")

    @property
    def weight(self) -> str:
        return self.input("Y", "Filter")

    @property
    def result(self) -> str:
        return _first(self.outputs, "Out", "Output", "Y", *self.outputs)

    def input(self, *slots: str) -> str:
        return _first(self.inputs, *slots)


def _first(slots: Slots, *names: str) -> str:
    return next((slots[name][0] for name in names if slots.get(name)), "")


class Program:
    """The nodes of every block, in the file's order."""

    def __init__(
        self, nodes: Sequence[Node], tensor: Callable[[str], Tensor], weights: Collection[str]
    ) -> None:
        self.nodes, self.tensor, self.weights = nodes, tensor, weights
        self.readers: defaultdict[str, list[Node]] = defaultdict(list)
        self.makers = {name: n for n in nodes for names in n.outputs.values() for name in names}
        kept: Counter[tuple[str, str]] = Counter()
        for node in nodes:
            # A block's own ops read what it is handed.
            for name in () if node.op in ("conditional_block", "while") else node.sources:
                kept[name, node.op] += 1
                if kept[name, node.op] <= _READERS_OF_A_KIND:
                    self.readers[name].append(node)

    def of(self, *ops: str) -> Iterator[Node]:
        return (node for node in self.nodes if node.op in ops)

    def after(self, node: Node) -> list[str]:
        """The ops that read its result."""
        return [reader.op for reader in self.readers[node.result]]

    def before(self, node: Node) -> str:
        maker = self.makers.get(node.operand)
        return maker.op if maker else ""

    def shape(self, name: str) -> tuple[int, ...]:
        return self.tensor(name).shape or ()
