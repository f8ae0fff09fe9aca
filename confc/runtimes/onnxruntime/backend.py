"""ONNX Runtime, whoever calls it."""

from confc.runtimes.base import Backend


class OrtBackend(Backend):
    name = "ort"
