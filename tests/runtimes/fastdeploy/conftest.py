from pathlib import Path

import pytest

from tests.harness import (
    build,
    compile_c,
)
from tests.runtimes.fastdeploy import specs


@pytest.fixture(scope="module")
def everything(tmp_path_factory):
    folder = tmp_path_factory.mktemp("everything")
    targets = specs.every_combination("1.0.7") | specs.every_option("1.0.7")
    build(folder, specs.with_targets("1.0.7", targets))
    for name in "absent.rknn", "absent.pt", "absent.bmodel":
        (folder / name).write_text("no backend here reads this")
    return folder


@pytest.fixture(scope="module")
def driver(tmp_path_factory):
    library = tmp_path_factory.mktemp("driver") / "libcuda.so.1"
    compile_c(Path(__file__).with_name("driver.c"), library, "-shared", "-fPIC")
    return {"LD_LIBRARY_PATH": str(library.parent)}
