"""The blocks of code in the docs, and a shell that runs them as a reader would."""

import os
import re
import sys
import textwrap
from pathlib import Path

from tests.harness.environments import Environment
from tests.harness.processes import ROOT, Variables, run

README, DOCS = ROOT / "README.md", ROOT / "docs"


def blocks(page: Path, language: str) -> list[str]:
    pattern = rf"^ *```{language}\n(.*?)^ *```"
    return [textwrap.dedent(b) for b in re.findall(pattern, page.read_text("utf-8"), re.M | re.S)]


def follow(
    steps: list[str], folder: Path, active: Environment | None = None, env: Variables | None = None
) -> str:
    """Runs the steps in one shell, with confc on its PATH, and gives all that they print."""
    folders = [active.python.parent] if active else []
    folders += [Path(sys.executable).parent, *os.get_exec_path()]
    variables = {
        "PATH": os.pathsep.join(map(str, folders)),
        "VIRTUAL_ENV": active and active.python.parents[1],
        "CONDA_PREFIX": None,
        **(env or {}),
    }
    script = "\n".join(["exec 2>&1", *steps])
    return run(["bash", "-ec", script], cwd=folder, env=variables, timeout=900).stdout
