"""How a host's programs are made and started."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from tests.conformance import native
from tests.harness import environment

if TYPE_CHECKING:
    from tests.conformance.hosts import Host


class Computer:
    """This one, as it is. A subclass sets another up, in the tests' cache, on first use."""

    compiler: str | None = None  # for C++; else the usual one
    suffix = ""  # of a program's file
    folder = "work"  # the name of the one in which all is built and run
    patience = 120  # seconds for one step

    def python(self, host: "Host") -> Path:
        return environment(host.environment).python

    def launcher(self, host: "Host") -> list[object]:
        """The words before a program."""
        return []

    def variables(self, host: "Host") -> Mapping[str, object]:
        """None unsets one."""
        return {}

    def settings(self, host: "Host") -> str:
        """Lines of the target that only the set-up can tell, such as a library's path."""
        return ""

    def flags(self, host: "Host", folder: Path) -> list[object]:
        """What C++ needs to find the runtime. The program is made in the folder."""
        return native.flags(host, folder)

    def checks(self) -> Mapping[str, Callable[[Path], None]]:
        """What is tried here beside the scenarios, by name. Each gets an empty folder."""
        return {}

    def close(self) -> None:
        """Stop whatever it has started."""
