"""Rewrite the golden files: `python -m tests.golden`.

`confc build` would also leave its record here, whose hashes conflict in every merge.
"""

import shutil
import sys

from confc import compile_spec
from tests.golden import GENERATED, SPEC

result = compile_spec(SPEC)
if not result.ok:
    sys.exit(f"the spec does not build; run: confc check {SPEC}")
shutil.rmtree(GENERATED, ignore_errors=True)
for name, content in result.files.items():
    (GENERATED / name).parent.mkdir(parents=True, exist_ok=True)
    (GENERATED / name).write_bytes(content)
print(f"{GENERATED}: wrote {len(result.files)} files")
