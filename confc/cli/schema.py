"""`confc schema`."""

import json
from argparse import Namespace

from confc.spec.editors import editor_schema


def run(args: Namespace) -> int:
    print(json.dumps(editor_schema(), indent=2))
    return 0
