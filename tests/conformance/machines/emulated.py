"""A computer whose programs run under qemu, many times slower."""

from tests.conformance.computer import Computer


class Emulated(Computer):
    patience = 900
