"""Find which of Paddle's ops an OpenVINO converts, for its package's tables/paddle_ops.toml.

usage: python tools/openvino_ops.py [--fastdeploy] < NAMES

Run it with the Python that has the runtime. It reads a program of one op for each of the names,
and prints those that the runtime does not refuse as unknown. Paddle 2.6 lists its own with
`paddle.base.core.get_all_op_names()`.
"""

import os
import sys
import tempfile


def field(number, body):
    assert len(body) < 128, "a length must fit in one byte"
    return bytes([number << 3 | 2, len(body)]) + body


def program(op):
    """A ProgramDesc with one block, which holds this op and nothing else."""
    return field(1, b"\x08\x00\x10\x00" + field(4, field(3, op.encode())))


def openvino_reader():
    import openvino

    return openvino.Core().read_model


def fastdeploy_reader():
    import fastdeploy

    def read(path):
        option = fastdeploy.RuntimeOption()
        option.set_model_path(path, "")
        option.use_openvino_backend()
        fastdeploy.Runtime(option)

    return read


def is_known(op, read, path):
    """In a child, since a converter may crash on an op that has no inputs."""
    with open(path, "wb") as file:
        file.write(program(op))
    if os.fork() == 0:
        for stream in 1, 2:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
        try:
            read(path)
        except Exception as error:
            os._exit(9 if "No creator found" in str(error) else 0)
        os._exit(0)
    return os.wait()[1] >> 8 != 9


def main():
    read = fastdeploy_reader() if "--fastdeploy" in sys.argv else openvino_reader()
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "op.pdmodel")
        with open(path, "wb") as file:
            file.write(program("no_such_op"))
        try:
            read(path)  # which also loads the frontend once for all the children
        except RuntimeError as error:
            assert "No creator found" in str(error), error
        print(*(op for op in sorted(set(sys.stdin.read().split())) if is_known(op, read, path)))


if __name__ == "__main__":
    main()
