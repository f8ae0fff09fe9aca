"""`confc schema`."""

import argparse
import json


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="the output is JSON either way")


def run(args: argparse.Namespace) -> int:
    from confc.spec.editors import editor_schema

    print(json.dumps(editor_schema(), indent=2))
    return 0
