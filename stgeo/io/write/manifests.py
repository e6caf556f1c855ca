"""Which loose files are stgeo's own.

A shapefile or a CSV cannot say who wrote it. So a small JSON file beside them lists their names
and sizes, and only files that still match it are ever replaced.
"""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

# The files that go with a layer's main one. Indexes that GIS add would be wrong for a new layer.
SIDECARS = {".shp": (".shx", ".dbf", ".prj", ".cpg"), ".csv": (".csvt", ".prj")}
INDEXES = {".shp": (".qix", ".sbn", ".sbx")}


def of_result(path: Path) -> Path:
    """
    >>> of_result(Path("ice.shp")).name, layer_file(Path("ice.shp"), "events").name
    ('ice_shp.stgeo', 'ice_events.shp')
    """
    return path.with_name(f"{path.stem}_{path.suffix[1:].lower()}.stgeo")


def of_outlines(path: Path) -> Path:
    return path.with_name(f"{path.name}.stgeo")


def layer_file(path: Path, layer: str) -> Path:
    return path.with_name(f"{path.stem}_{layer}{path.suffix.lower()}")


def family(file: Path) -> list[Path]:
    """A layer's file, and every sidecar that stgeo may write with it."""
    return [file, *map(file.with_suffix, (*SIDECARS.get(file.suffix, ()), ".qml"))]


def indexes(files: Iterable[Path]) -> set[Path]:
    return {file.with_suffix(suffix) for file in files for suffix in INDEXES.get(file.suffix, ())}


def write(manifest: Path, description: Mapping[str, Any]) -> None:
    """List the files of the manifest's folder in it."""
    files = {file.name: file.stat().st_size for file in sorted(manifest.parent.iterdir())}
    text = json.dumps({"files": files, **description}, indent=1)
    manifest.write_text(text, encoding="utf-8")


def owned(manifest: Path) -> set[Path]:
    """The listed files that are there, and are as stgeo left them."""
    try:
        sizes = json.loads(manifest.read_bytes())["files"]
        files = {manifest.with_name(name): size for name, size in sizes.items()}
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return set()
    return {
        file
        for file, size in files.items()
        # Two formats under one name share these two, so their sizes say nothing.
        if file.is_file() and (file.suffix in (".qml", ".prj") or file.stat().st_size == size)
    }


def owned_by_other_formats(path: Path) -> set[Path]:
    from .drivers import FORMATS  # late, since a run that only reads needs no drivers

    others = [path.with_suffix(suffix) for suffix in FORMATS if suffix != path.suffix.lower()]
    return {file for each in others for of in (of_result, of_outlines) for file in owned(of(each))}


def of_layer(file: Path) -> Path:
    """The manifest of the result whose layer this file would be."""
    return of_result(file.with_stem(file.stem.rpartition("_")[0] or file.stem))


def is_result_file(file: Path) -> bool:
    return file in owned(of_layer(file))
