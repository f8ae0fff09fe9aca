"""Make the tables of ONNX ops: `.venv/bin/python -m tools.kernel_tables TABLE [--source CLONE]`.

ops          confc/models/onnx_ops.tsv, from the schemas of onnx and of ONNX Runtime
onnxruntime  its CPU, CUDA and DirectML kernels; needs --source, a git clone of ONNX Runtime
openvino     its reader of ONNX, in each release
fastdeploy   the copy of that reader inside FastDeploy

Each release's wheel is installed into the tests' cache. A table takes a few minutes.
"""

import argparse
from pathlib import Path

from tools.kernel_tables import converters, registry, results


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("table", choices=["ops", "onnxruntime", "openvino", "fastdeploy"])
    parser.add_argument("--source", type=Path)
    args = parser.parse_args()
    if args.table == "ops":
        results.write()
    elif args.table != "onnxruntime":
        converters.write(args.table)
    elif args.source:
        registry.write(args.source)
    else:
        parser.error("onnxruntime needs --source")


if __name__ == "__main__":
    main()
