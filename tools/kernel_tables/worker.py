"""Runs in a runtime's own Python, and prints JSON.

worker.py registry          ONNX Runtime's schemas and CPU kernels
worker.py RUNTIME FOLDER    how each of the folder's models fares; see `attempt`
"""

import json
import os
import signal
import sys

import numpy as np


def registry():
    from onnxruntime.capi import onnxruntime_pybind11_state as state

    def formal(parameter):
        return [parameter.typeStr, parameter.option.name.lower()]

    schemas = [
        {
            "domain": schema.domain,
            "op": schema.name,
            "since": schema.since_version,
            "inputs": list(map(formal, schema.inputs)),
            "outputs": list(map(formal, schema.outputs)),
            "types": {t.type_param_str: t.allowed_type_strs for t in schema.type_constraints},
            "required": {n: a.type.name for n, a in schema.attributes.items() if a.required},
        }
        for schema in state.get_all_operator_schema()
    ]
    kernels = [
        [kernel.domain, kernel.op_name, *kernel.version_range, kernel.type_constraints]
        for kernel in state.get_all_opkernel_def()
        if kernel.provider == "CPUExecutionProvider"
    ]
    return {"schemas": schemas, "kernels": kernels}


def onnxruntime():
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4

    def run(path, feed):
        session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
        return None if feed is None else session.run(None, feed)

    return run


def openvino():
    import openvino

    core, config = openvino.Core(), {"INFERENCE_PRECISION_HINT": "f32", "INFERENCE_NUM_THREADS": 1}

    def run(path, feed):
        model = core.read_model(path)
        if feed is None:
            return None
        request = core.compile_model(model, "CPU", config).create_infer_request()
        kept = {name for port in model.inputs for name in port.names}  # it drops what it ignores
        request.start_async({name: feed[name] for name in kept})
        request.wait()
        return [tensor.data for tensor in request.output_tensors]

    return run


def fastdeploy():
    os.environ["ONEDNN_MAX_CPU_ISA"] = "AVX2"  # or it computes in bf16
    import fastdeploy

    def run(path, feed):
        option = fastdeploy.RuntimeOption()
        option.set_model_path(path, "", fastdeploy.ModelFormat.ONNX)
        option.set_cpu_thread_num(1)
        option.use_openvino_backend()
        runtime = fastdeploy.Runtime(option)
        return None if feed is None else runtime.infer(feed)

    return run


def attempt(run, stem):
    """ "right" or the error. A model with an .npz is run as well, and may be "wrong"."""
    feed = dict(np.load(stem + ".npz")) if os.path.exists(stem + ".npz") else None
    expected = feed and feed.pop("expected")
    try:
        outputs = run(stem + ".onnx", feed)
    except Exception as error:
        return "raised: " + " ".join(str(error).split())
    if outputs is None:
        return "right"
    same = len(outputs) > 0 and np.shape(outputs[0]) == expected.shape
    return "right" if same and np.allclose(outputs[0], expected, atol=1e-4) else "wrong"


def attempt_all(run, folder):
    """In a child, which is replaced whenever a model kills it."""
    count, found = sum(name.endswith(".onnx") for name in os.listdir(folder)), []
    while len(found) < count:
        reading, writing = os.pipe()
        if not os.fork():
            for stream in 1, 2:
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
            for number in range(len(found), count):
                signal.alarm(60)
                outcome = attempt(run, os.path.join(folder, str(number)))
                os.write(writing, json.dumps(outcome).encode() + b"\n")
            os._exit(0)
        os.close(writing)
        with open(reading) as lines:
            found += map(json.loads, lines)
        if os.wait()[1]:
            found.append("died")
    return found


if __name__ == "__main__":
    job = globals()[sys.argv[1]]()
    print(json.dumps(attempt_all(job, sys.argv[2]) if sys.argv[2:] else job), flush=True)
    os._exit(0)
