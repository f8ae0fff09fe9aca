"""A copy of confc's own source, for tests that change it as a contributor would."""

import shutil
import subprocess
import sys
from pathlib import Path

from tests.harness.processes import ROOT, clean_env


class Checkout:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        for name in "confc", "schemas", "templates":
            shutil.copytree(ROOT / name, folder / name)

    def write(self, path: str, text: str) -> None:
        (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / path).write_text(text, "utf-8")

    def edit(self, path: str, old: str, new: str) -> int:
        """Replaces the first `old`, and gives its line."""
        text = (self.folder / path).read_text("utf-8")
        self.write(path, text.replace(old, new, 1))
        return text.count("\n", 0, text.index(old)) + 1

    def confc(self, *args: object) -> subprocess.CompletedProcess[str]:
        command = [sys.executable, "-m", "confc", *map(str, args)]
        env = clean_env() | {"XDG_CACHE_HOME": str(self.folder / "cache")}
        return subprocess.run(command, cwd=self.folder, env=env, capture_output=True, text=True)
