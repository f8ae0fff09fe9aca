"""Providers that no machine of the tests has, in front of the real CPU wheel. Runs without confc.

Each does with its options what ONNX Runtime 1.29 does, in the file that its docstring names.
"""

import os

import onnxruntime as ort

started = {}  # the options that each provider was last given
cudnn = True
inner = []  # the dynamic tensors inside the model that enter a part of TensorRT's


def tensorrt(options, model):
    """tensorrt_execution_provider_utils.h, and CreateNodeComputeInfoFromGraph."""
    pairs = [pair.split(":") for pair in options.get("trt_profile_min_shapes", "").split(",")]
    ranged = {pair[0]: list(map(int, pair[1].split("x"))) for pair in pairs if pair[0]}
    free = [one.name for one in model.get_inputs() if str in map(type, one.shape)]
    missing = [name for name in free + inner if name not in ranged]
    if ranged and missing:
        said = "Following input(s) has no associated shape profiles provided: "
        raise RuntimeError("... dynamic shape input.\n" + said + ",".join(missing))


def directml(options, model):
    """CreateFromProviderOptions, in dml_provider_factory.cc."""
    if options.get("disable_metacommands", "true") not in ("True", "true", "False", "false"):
        raise RuntimeError("The value should be 'True' or 'False'")
    options["chose"] = options.get("device_id") or options.get("performance_preference")


def cann(options, model):
    """BuildONNXModel, in cann_graph.cc."""
    if "precision_mode" in options and options.get("dump_om_model", "1") == "1":
        open("CANNExecutionProvider_g_0_0_1.om", "w").close()


def coreml(options, model):
    """The constructor of ModelBuilder, in model_builder.cc."""
    if "ModelCacheDirectory" in options:
        package = os.path.join(options["ModelCacheDirectory"], "0_dynamic_mlprogram", "model")
        if not os.path.exists(package):
            os.makedirs(package)
            with open(os.path.join(package, "Manifest.json"), "w") as file:
                file.write("{}")
        open(os.path.join(package, "Manifest.json")).close()


def migraphx_run(options, feed):
    """Compile, in migraphx_execution_provider.cc: a first run's file is named for no shape."""
    if "migraphx_model_cache_dir" in options:
        path = os.path.join(options["migraphx_model_cache_dir"], "0.mxr")
        shapes = str([value.shape for value in feed.values()]).encode()
        if not os.path.exists(path):
            with open(path, "wb") as file:
                file.write(shapes)
        if _bytes(path) != shapes:
            raise RuntimeError("the program has read past its input")


PROVIDERS = {
    "TensorrtExecutionProvider": tensorrt,
    "DmlExecutionProvider": directml,
    "CANNExecutionProvider": cann,
    "CoreMLExecutionProvider": coreml,
    "CUDAExecutionProvider": None,
    "QNNExecutionProvider": None,
    "MIGraphXExecutionProvider": None,
}


class Session(ort.InferenceSession):
    get_provider_graph_assignment_info = None

    def __init__(self, model, config, providers, **more):
        super().__init__(model, config, ["CPUExecutionProvider"], **more)
        self.names, self.convolves = [name for name, _ in providers], b"Conv" in _bytes(model)
        for name, options in providers:
            started[name] = dict(options)
            if PROVIDERS[name]:
                PROVIDERS[name](started[name], self)

    def get_providers(self):
        return self.names

    def run(self, *arguments):
        """The words are those of the 1.32 wheel, which loads cuDNN when a kernel asks for it."""
        if self.convolves and not cudnn:
            raise RuntimeError("cuDNN is unavailable or disabled for CUDA Execution Provider")
        outputs = super().run(*arguments)
        if "MIGraphXExecutionProvider" in self.names:
            migraphx_run(started["MIGraphXExecutionProvider"], arguments[1])
        return outputs


def _bytes(model):
    if isinstance(model, bytes):
        return model
    with open(model, "rb") as file:
        return file.read()


ort.InferenceSession, ort.get_available_providers = Session, lambda: list(PROVIDERS)
