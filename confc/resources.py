"""Where the data files are."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
TABLES = _PACKAGE / "tables"


def resource_folder(name: str) -> Path:
    """`schemas` or `templates`: inside the package, or beside it in a checkout."""
    inside = _PACKAGE / name
    return inside if inside.is_dir() else _PACKAGE.parent / name
