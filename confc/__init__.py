"""confc compiles a TOML spec of inference deployments into environment files and loaders."""

from typing import TYPE_CHECKING

from confc.version import __version__

if TYPE_CHECKING:
    from confc.api import Diagnostic, Result, compile_spec

__all__ = ["Diagnostic", "Result", "__version__", "compile_spec"]


def __getattr__(name: str) -> object:
    # Imported on first use, so that `confc --help` does not pay for the compiler.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from confc import api

    return getattr(api, name)
