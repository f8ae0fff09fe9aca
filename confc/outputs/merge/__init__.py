"""Makes one source file of those of several platforms.

What they share stands once, and the rest stands under a test of the platform. So each platform
runs exactly the code that it would have alone, and no template or row knows of lists. A machine
that is none of the platforms gets the code of one with its system, or else of the first.
"""

from collections.abc import Callable, Mapping

from confc.outputs.merge import c, cmake, python

# By a file's suffix. Each takes the text for each platform.
MERGERS: dict[str, Callable[[Mapping[str, str]], str]] = {
    ".py": python.merged,
    ".hpp": c.merged,
    ".h": c.merged,
    ".cmake": cmake.merged,
}
