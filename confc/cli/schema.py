"""`confc schema`."""

import json
from argparse import Namespace

from confc.pipeline import joined_schema
from confc.spec.editors import editor_schema


def run(args: Namespace) -> int:
    print(json.dumps(editor_schema(joined_schema()), indent=2))
    return 0
