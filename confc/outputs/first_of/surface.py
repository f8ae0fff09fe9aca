"""What a runtime adds to the API that all share. Read off the members' code, it can't drift."""

import ast
import re
from collections.abc import Sequence
from typing import NamedTuple


class PythonSurface(NamedTuple):
    keywords: dict[str, str]  # of load, each with its declaration
    methods: list[str]  # of a loader


class CppSurface(NamedTuple):
    types: str  # the declarations of Config, Native and their like
    options: str  # the body of Options
    fields: list[str]  # of Options
    accessors: list[tuple[str, str]]  # of Model, each with the type that it returns


def python_surface(sources: Sequence[str]) -> PythonSurface:
    keywords: dict[str, str] = {}
    methods: dict[str, None] = {}
    for source in sources:
        classes = (node for node in ast.parse(source).body if isinstance(node, ast.ClassDef))
        loader = next(node for node in classes if node.name == "_Loader")
        for method in (node for node in loader.body if isinstance(node, ast.FunctionDef)):
            if method.name == "load":
                for one, default in zip(
                    method.args.kwonlyargs, method.args.kw_defaults, strict=True
                ):
                    assert default, "every keyword of load has a default"
                    keywords[one.arg] = f"{ast.unparse(one)} = {ast.unparse(default)}"
            elif method.name != "config" and method.name[0] != "_":
                methods[method.name] = None
    return PythonSurface(keywords, list(methods))


def cpp_surface(sources: Sequence[str]) -> CppSurface:
    """The members share a runtime, so the first speaks for all."""

    def between(start: str, end: str) -> str:
        return sources[0].partition(start)[2].partition(end)[0].strip("\n")

    options = between("\nstruct Options {", "\n};")
    return CppSurface(
        types=between(" = DeploymentError::Input;", "\nstruct Options;"),
        options=options,
        fields=re.findall(r"^  [^/\n]*? (\w+)(?: = [^;]*)?;", options, re.MULTILINE),
        accessors=re.findall(r"\n  (\S+&) (\w+)\(\);", between("\nclass Model {", "\n private:")),
    )
