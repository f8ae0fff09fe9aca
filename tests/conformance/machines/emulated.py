"""A computer whose programs run under qemu, many times slower."""

from tests.conformance.computer import Computer


class Emulated(Computer):
    patience = 900

    def variables(self, host):
        return {"OPENBLAS_CORETYPE": None}  # which would name the real processor
