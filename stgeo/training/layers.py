"""The shapes of a user's own layer. Training needs neither their times nor their ids."""

from typing import Any

import geopandas as gpd
import shapely

from ..geometry.antimeridian import Cylinder
from ..geometry.projection import ground_of
from ..io.ledger import Ledger
from ..io.read.concat import gather
from ..io.read.repair import repair
from ..notices import Notice
from ..options import ReadOptions


def read_shapes(source: Any, options: ReadOptions) -> tuple[list[shapely.Geometry], list[Notice]]:
    """Each outline of anything that `stgeo.read` takes, in its true shape on the ground."""
    ledger = Ledger(skip_unreadable=bool(options.skip_unreadable))
    rows = gather(source, options, lambda _: [], ledger)
    repaired = repair(rows.geometry, rows.fields.index, Cylinder.of(rows.crs), ledger)
    outlines = repaired[shapely.area(repaired) > 0]
    if not len(outlines):
        raise ledger.refusal("there is no outline to train on", (), "Give polygons.")
    ground = ground_of(gpd.GeoSeries(outlines, crs=rows.crs))
    return list(ground.flatten(outlines, ground.centres(outlines))), ledger.notices
