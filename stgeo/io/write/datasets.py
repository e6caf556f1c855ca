"""Layers as folders of GeoParquet parts, which many workers write and which appear all at once."""

import json
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import geopandas as gpd

from ...errors import StgeoError
from ...layers import LAYERS
from .atomic import exists_already, new_folder, swap_in
from .drivers import write_table
from .manifests import layer_file

# Marks a folder as stgeo's. Parquet readers pass over names that begin with an underscore.
RECORD = "_stgeo.json"


@contextmanager
def staged_dataset(path: Path, names: tuple[str, ...], overwrite: bool) -> Iterator[Path]:
    """A scratch folder beside `path`, whose `layers` take the place of the old ones on success."""
    _earlier(path, names, overwrite)
    try:
        scratch = new_folder(path.parent, path.name)
    except OSError as fault:
        raise StgeoError(f"Cannot write {path}: {fault.strerror}. Choose another place.") from fault
    try:
        for name in names:
            layer_file(scratch / "layers" / path.name, name).mkdir(parents=True)
        yield scratch
    except BaseException:
        shutil.rmtree(scratch, ignore_errors=True)
        raise
    try:
        swap_in(scratch / "layers", path.parent, _earlier(path, names, overwrite))
    except (OSError, StgeoError) as fault:
        kept = f"The result is kept in {scratch / 'layers'}."
        raise StgeoError(f"Could not put {path} in place: {fault} {kept}") from fault
    shutil.rmtree(scratch, ignore_errors=True)


def write_part(scratch: Path, path: Path, name: str, part: int, layer: gpd.GeoDataFrame) -> None:
    """Whole or not at all, since its worker may die."""
    partial = scratch / f"{name}-{part}.parquet"
    write_table(partial, name, layer)
    partial.replace(layer_file(scratch / "layers" / path.name, name) / f"part-{part:05}.parquet")


def write_record(scratch: Path, record: Mapping[str, Any]) -> None:
    for folder in (scratch / "layers").iterdir():
        (folder / RECORD).write_text(json.dumps(record, ensure_ascii=False), encoding="utf-8")


def _earlier(path: Path, names: tuple[str, ...], overwrite: bool) -> list[Path]:
    """The folders of an earlier result. Refuses what may not be replaced."""
    if path.suffix.lower() != ".parquet":
        raise StgeoError(f"A run by partitions writes GeoParquet: name {path} NAME.parquet.")
    places = {name: layer_file(path, name) for name in LAYERS}
    earlier = [place for place in places.values() if (place / RECORD).is_file()]
    for name in names:
        if places[name].exists() and places[name] not in earlier:
            raise StgeoError(f"{places[name]} is in the way. Choose another name, or move it.")
    if earlier and not overwrite:
        raise exists_already(earlier[0])
    return earlier
