"""Write confc/runtimes/paddle/tables/{flags,passes}.tsv from installed Paddle wheels.

usage: python tools/paddle_tables.py PYTHON...

Each PYTHON is the interpreter of a Linux environment with one `paddlepaddle` release, or with
`paddlepaddle-gpu` (no GPU is needed). Name every release that the tables are to cover. Needs `nm`.
"""

import ctypes
import json
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

TABLES = Path(__file__).resolve().parent.parent / "confc" / "runtimes" / "paddle" / "tables"

# The library's own lists of passes, by their C++ names.
LISTS = {
    "kTRTSubgraphPasses": "legacy\ttensorrt",
    "kGpuLowerPrecisionPasses": "legacy\tgpu-half",
    "kOVSubgraphPasses": "legacy\topenvino",
    "kLiteSubgraphPasses": "legacy\tlite",
    "kPirCpuPasses": "pir\tcpu",
    "kPirMkldnnPasses": "pir\tonednn",
    "kPirOnednnPasses": "pir\tonednn",
    "kPirMkldnnBf16Passes": "pir\tbf16",
    "kPirOnednnBf16Passes": "pir\tbf16",
    "kPirGpuPasses": "pir\tgpu",
    "kPirXpuPasses": "pir\tkunlunxin",
    "kPirCustomDevicePasses": "pir\tcustom",
}
STRATEGIES = {"Gpu": "legacy\tgpu", "Xpu": "legacy\tkunlunxin", "Ipu": "legacy\tipu"}


def strings_at(address):
    """Read a std::vector<std::string> of libstdc++, whose strings take 32 bytes."""
    begin, end = (ctypes.c_size_t * 2).from_address(address)
    return [ctypes.c_char_p.from_address(item).value.decode() for item in range(begin, end, 32)]


def flag_type(flags, name):
    """Python sees every integer as int; the values that a flag takes tell its C++ type."""
    value = flags[name]
    if type(value) is not int:
        return {bool: "bool", float: "double", str: "string"}[type(value)]

    def takes(candidate):
        try:
            flags[name] = candidate
            return flags[name] == candidate
        except (TypeError, ValueError, RuntimeError):
            return False
        finally:
            flags[name] = value

    return ("int" if takes(-1) else "uint") + ("64" if takes(2**40) else "32")


def read_flags(paddle):
    registry = paddle.base.core.globals()
    flags = {}
    read = re.compile(r"""(?:getenv|environ\.get|EnvironmentVariable)\(\s*["'](FLAGS_\w+)["']""")
    for file in Path(paddle.__file__).parent.rglob("*.py"):
        flags.update(dict.fromkeys(read.findall(file.read_text("utf-8")), "python"))
    for name in list(registry.keys()):
        if name.startswith("FLAGS_") and registry.is_public(name):
            flags[name] = flag_type(registry, name)
    return flags


def read_passes(paddle):
    file = paddle.base.libpaddle.__file__
    library = ctypes.CDLL(file)
    symbols = subprocess.check_output(["nm", "-DC", "--defined-only", file], text=True)
    passes = {
        "legacy\tregistered": sorted(re.findall(r" TouchPassRegistrar_(\w+)", symbols)),
        "pir\tregistered": sorted(re.findall(r" TouchPirPassRegistrar_(\w+)", symbols)),
    }
    for name, pipeline in LISTS.items():
        if f"paddle::{name}[" in symbols:
            vector = ctypes.c_char.in_dll(library, f"_ZN6paddle{len(name)}{name}B5cxx11E")
            passes[pipeline] = strings_at(ctypes.addressof(vector))
    all_passes = library["_ZNK6paddle17PaddlePassBuilder9AllPassesB5cxx11Ev"]
    all_passes.restype = ctypes.c_size_t
    all_passes.argtypes = [ctypes.c_void_p]
    for name, pipeline in STRATEGIES.items():
        strategy = ctypes.create_string_buffer(4096)
        library[f"_ZN6paddle15{name}PassStrategyC1Ev"](strategy)
        # The PaddlePassBuilder inside a strategy follows the pointer to its virtual table.
        passes[pipeline] = strings_at(all_passes(ctypes.addressof(strategy) + 8))
    for pipeline, setter in [
        ("cpu", "disable_mkldnn"),
        ("onednn", "enable_mkldnn"),
        ("int8", "enable_mkldnn_int8"),
    ]:
        config = paddle.inference.Config()
        getattr(config, setter)()
        passes[f"legacy\t{pipeline}"] = config.pass_builder().all_passes()
    return {pipeline: names for pipeline, names in passes.items() if names}


def probe():
    import paddle

    facts = {"version": paddle.__version__, "gpu": paddle.is_compiled_with_cuda()}
    print(json.dumps({**facts, "flags": read_flags(paddle), "passes": read_passes(paddle)}))


def series(wheel):
    return ".".join(wheel["version"].split(".")[:2])


def flag_rows(wheels):
    on_cpu = {(series(w), name) for w in wheels if not w["gpu"] for name in w["flags"]}
    rows = defaultdict(list)
    for wheel in wheels:
        for name, kind in wheel["flags"].items():
            if not wheel["gpu"] or (series(wheel), name) not in on_cpu:
                rows[name, kind, "gpu" if wheel["gpu"] else "any"].append(series(wheel))
    return ["\t".join([*key, " ".join(versions)]) for key, versions in sorted(rows.items())]


def pass_rows(wheels):
    lists = {}
    for wheel in wheels:
        for pipeline, names in wheel["passes"].items():
            key = pipeline, series(wheel)
            if pipeline.endswith("registered"):
                names = sorted({*names, *lists.get(key, ())})
            # Only a GPU build has the passes that depend on cuDNN and TensorRT; it comes last.
            lists[key] = names
    rows = defaultdict(list)
    for (pipeline, version), names in sorted(lists.items()):
        rows[pipeline, " ".join(names)].append(version)
    return [f"{key[0]}\t{' '.join(versions)}\t{key[1]}" for key, versions in rows.items()]


def main(pythons):
    outputs = [subprocess.check_output([python, __file__, "--probe"]) for python in pythons]
    wheels = [json.loads(output.splitlines()[-1]) for output in outputs]
    wheels.sort(key=lambda wheel: (wheel["gpu"], [int(n) for n in series(wheel).split(".")]))
    source = ", ".join(f"paddlepaddle{'-gpu' * w['gpu']} {w['version']}" for w in wheels)
    for name, columns, rows in [
        ("flags.tsv", "name, type (python: read by Python alone), build, versions", flag_rows),
        ("passes.tsv", "IR, pipeline, versions, passes in order", pass_rows),
    ]:
        head = [f"# Written by tools/paddle_tables.py from {source}.", f"# {columns}"]
        (TABLES / name).write_text("\n".join([*head, *rows(wheels)]) + "\n", "utf-8")


if __name__ == "__main__":
    if sys.argv[1:] == ["--probe"]:
        probe()
    elif len(sys.argv) > 1 and not sys.argv[1].startswith("-"):
        main(sys.argv[1:])
    else:
        sys.exit(__doc__)
