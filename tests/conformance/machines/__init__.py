"""Other machines, each a file NAME.toml here. `tools/machine.py NAME` plays the scenarios on one.

    about = "one line"
    computer = "arm.Arm"        # a module here and its subclass of Computer, which sets it up
    packages = ["qemu-user"]    # Debian's

    [every]                     # keys that each of its hosts gets
    [hosts.NAME]
    like = "onnxruntime"        # a host of hosts.toml, whose keys it starts from
    ci = { python = "all", cpp = ["names"] }   # the scenarios that the tests play; else none

A host's other keys are the fields of Host, in hosts.py. `settings`, `lacks` and `variables` add
to those that it starts from, and the rest replace them.
"""

import importlib
from pathlib import Path
from typing import NamedTuple

import tomli

from tests.conformance.computer import Computer
from tests.conformance.hosts import HOSTS, Host


class Machine(NamedTuple):
    about: str
    computer: Computer
    hosts: dict[str, Host]
    packages: list[str]


def _host(name: str, computer: Computer, *layers: dict) -> Host:
    fields = HOSTS[layers[-1]["like"]]._asdict() if "like" in layers[-1] else {}
    for layer in layers:
        for key, value in layer.items():
            if key == "settings":
                fields[key] = f"{fields.get(key, '')}\n{value}"
            elif key in ("lacks", "variables"):
                fields[key] = {**fields.get(key, {}), **value}
            elif key != "like":
                fields[key] = value
    return Host(**fields | {"name": name, "computer": computer})


def _machine(about, hosts, computer="", packages=(), every=None) -> Machine:
    module, _, kind = computer.rpartition(".")
    made = getattr(importlib.import_module(f"{__name__}.{module}"), kind)() if kind else Computer()
    found = {name: _host(name, made, every or {}, fields) for name, fields in hosts.items()}
    return Machine(about, made, found, list(packages))


MACHINES = {
    path.stem: _machine(**tomli.loads(path.read_text("utf-8")))
    for path in sorted(Path(__file__).parent.glob("*.toml"))
}
