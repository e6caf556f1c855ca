"""The two kinds of place that layers go to. Each is checked, staged for and published to."""

import sqlite3
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import geopandas as gpd
import pandas as pd

from ...errors import StgeoError
from . import geopackage, manifests
from . import result_file as saved
from .atomic import check_place, exists_already, swap_in
from .drivers import free_name, write_table

Layers = Mapping[str, gpd.GeoDataFrame]


@dataclass(frozen=True)
class InGeoPackage:
    path: Path
    tables: list[str]
    find_earlier: Callable[[sqlite3.Connection], set[str]]
    overwrite: bool

    @property
    def files(self) -> list[Path]:
        return [self.path]

    def check(self, *, lock: bool) -> None:
        check_place(self.path)
        if self._is_new():
            return
        try:
            with geopackage.opened(self.path) as database:
                if lock:
                    database.execute("BEGIN IMMEDIATE")
                self._replaced(database)
        except sqlite3.Error as fault:
            if not fault.args[0].endswith("locked"):
                raise StgeoError(
                    f"{self.path} is not a sound GeoPackage ({fault}), and is left alone. "
                    "Choose another file."
                ) from fault
            if lock:
                raise StgeoError(
                    f"{self.path} is locked by another program. Close it there, or choose "
                    "another file."
                ) from fault

    def stage(
        self, folder: Path, layers: Layers, styles: Mapping[str, str], description: Mapping
    ) -> None:
        file, mark = folder / self.path.name, geopackage.MARK
        geometry = {name: free_name("geom", list(layer)) for name, layer in layers.items()}
        for name, layer in layers.items():
            key = free_name("fid", list(layer))
            write_table(file, name, layer, DESCRIPTION=mark, FID=key, GEOMETRY_NAME=geometry[name])
        if styles:
            write_table(file, "layer_styles", _style_table(styles, geometry), FID="id")
        if description:
            write_table(file, saved.RECORD_TABLE, saved.record_table(description), DESCRIPTION=mark)

    def publish(self, folder: Path) -> None:
        staged = folder / self.path.name
        if self._is_new():
            # The journal of a deleted file would be played into the new one.
            for journal in ("-wal", "-shm", "-journal"):
                Path(f"{self.path}{journal}").unlink(missing_ok=True)
            staged.replace(self.path)
            return
        with geopackage.opened(self.path) as database:
            database.execute("ATTACH ? AS staged", [str(staged)])
            database.execute("BEGIN IMMEDIATE")
            geopackage.merge(database, self._replaced(database), self.tables)
            database.execute("COMMIT")

    def _is_new(self) -> bool:
        return not self.path.exists() or self.path.stat().st_size == 0

    def _replaced(self, database: sqlite3.Connection) -> set[str]:
        earlier = self.find_earlier(database)
        if foreign := sorted(geopackage.table_names(database) & set(self.tables) - earlier):
            raise StgeoError(
                f"{self.path} has a layer {foreign[0]!r} that stgeo did not write, and will not "
                "replace. Choose another file, or rename that layer."
            )
        if earlier and not self.overwrite:
            raise exists_already(f"A result in {self.path}")
        return earlier


@dataclass(frozen=True)
class InFiles:
    path: Path
    files: list[Path]
    manifest: Path
    overwrite: bool

    def check(self, *, lock: bool) -> None:
        for file in [*self.files, self.manifest]:
            check_place(file)
        earlier = manifests.owned(self.manifest)
        ours = earlier | manifests.owned_by_other_formats(self.path)
        for file in (each for main in self.files for each in manifests.family(main)):
            if file.exists() and file not in ours:
                raise StgeoError(
                    f"{file} is in the way, and is not as stgeo wrote it, so it will not be "
                    "replaced. Choose another name, or move that file."
                )
        if not self.overwrite and (layers := [f for f in earlier if f.suffix == self._suffix]):
            raise exists_already(min(layers))

    def stage(
        self, folder: Path, layers: Layers, styles: Mapping[str, str], description: Mapping
    ) -> None:
        for file, (name, layer) in zip(self.files, layers.items(), strict=True):
            staged = folder / file.name
            write_table(staged, name, layer)
            if name in styles:
                staged.with_suffix(".qml").write_text(styles[name], encoding="utf-8")
            if self._suffix == ".csv" and file.with_suffix(".shp").exists():
                staged.with_suffix(".prj").unlink(missing_ok=True)  # it is the shapefile's
        manifests.write(folder / self.manifest.name, description)

    def publish(self, folder: Path) -> None:
        self.check(lock=True)
        earlier = manifests.owned(self.manifest)
        shared = manifests.owned_by_other_formats(self.path)
        swap_in(folder, self.path.parent, (earlier | manifests.indexes(earlier)) - shared)

    @property
    def _suffix(self) -> str:
        return self.path.suffix.lower()


Destination = InGeoPackage | InFiles


def _style_table(styles: Mapping[str, str], geometry: Mapping[str, str]) -> pd.DataFrame:
    """QGIS's own table of styles, whole, so that users can save theirs in it."""
    columns: dict[str, Any] = {
        "f_table_catalog": "",
        "f_table_schema": "",
        "f_table_name": list(styles),
        "f_geometry_column": [geometry[name] for name in styles],
        "styleName": geopackage.STYLE_NAME,
        "styleQML": list(styles.values()),
        "styleSLD": "",
        "useAsDefault": True,
        "description": "",
        "owner": "",
        "ui": "",
        "update_time": pd.Timestamp.now("UTC").floor("s"),
    }
    return pd.DataFrame(columns)
