"""The paths that a user names as input."""

import glob
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..errors import StgeoError


def paths_of(source: Any) -> list[Path]:
    items = source if isinstance(source, list | tuple | set | Iterator) else [source]
    try:
        paths = [Path(os.path.expanduser(item)) for item in items]  # noqa: PTH111 (never raises)
    except TypeError:
        raise StgeoError(
            "The input is a path, a folder, a glob, a list of those, or a GeoDataFrame or "
            f"DataArray, not this {type(source).__name__}."
        ) from None
    if not paths:
        raise StgeoError("The list of inputs is empty. Name at least one file or folder.")
    return paths


def matches_of(path: Path) -> list[Path]:
    """The path itself if it exists, or else all that it matches as a glob."""
    if os.path.lexists(path):
        return [path]
    return sorted(map(Path, glob.glob(str(path), recursive=True)))  # noqa: PTH207
