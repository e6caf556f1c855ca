"""All that a run measured, which no threshold changes, and its record in a saved result."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any, Self

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from .errors import StgeoError
from .geometry.projection import Ground, ground_of
from .lineage.finding import Lineage
from .measure.change_layers import change_layer
from .notices import Notice
from .options import Options
from .runner import Runner
from .units import Units

# The fields of the outlines layer that are not the user's.
OWN_FIELDS = {
    "object",
    "time",
    "t_start",
    "t_end",
    "area",
    "perimeter",
    "source",
    "accuracy",
    "link",
    "geometry",
}
_TIMES = ("t_start", "t_end")


@dataclass(frozen=True)
class Analysis:
    outlines: gpd.GeoDataFrame
    steps: gpd.GeoDataFrame
    lineage: Lineage
    options: Options
    notices: list[Notice]
    choices: dict[str, str]
    paths: tuple[str, ...] = ()
    # The layers `changes` and `fronts`, once someone has asked for them.
    drawn: dict[str, gpd.GeoDataFrame] = field(default_factory=dict)

    @property
    def units(self) -> Units:
        return Units.of(self.outlines, self.options.measure.time_unit)

    @cached_property
    def ground(self) -> Ground:
        return ground_of(self.outlines.geometry, self.options.measure.measure_crs)

    @property
    def kept_fields(self) -> list[str]:
        return [name for name in self.outlines if name not in OWN_FIELDS]

    def draw(self, name: str, runner: Runner) -> gpd.GeoDataFrame:
        if name not in self.drawn:
            self.drawn[name] = change_layer(
                name, self.steps, self.outlines, self.lineage.starts, self.ground, runner
            )
        return self.drawn[name]

    def record(self) -> dict[str, Any]:
        """What the layers do not hold, as JSON's types."""
        events, starts = self.lineage
        if self.units.dated:
            events = events.assign(**{name: events[name].astype("int64") for name in _TIMES})
        return {
            "options": plain_options(self.options),
            "notices": [asdict(notice) for notice in self.notices],
            "choices": self.choices,
            "paths": self.paths,
            "lineage": events.astype(object).where(events.notna(), None).to_dict("list"),
            "starts": {str(row): shape.wkb_hex for row, shape in starts.items()},
        }

    @classmethod
    def restore(cls, layers: Mapping[str, gpd.GeoDataFrame], record: Mapping[str, Any]) -> Self:
        if missing := {"outlines", "steps"} - layers.keys():
            raise StgeoError(f"It lacks the layer {' and '.join(sorted(missing))}")
        outlines, steps = layers["outlines"], layers["steps"]
        ends = outlines.reindex(steps["outline"])[["object", "time"]].to_numpy()
        if not np.array_equal(ends, steps[["object", "t_end"]].to_numpy()):
            raise StgeoError("Its outlines or steps have been edited, and no longer match")

        events = pd.DataFrame(record["lineage"])
        for name in _TIMES:
            is_dated = Units.of(outlines).dated
            times = events[name].to_numpy("datetime64[ms]" if is_dated else outlines["time"].dtype)
            events[name] = pd.Series(times).dt.tz_localize("UTC") if is_dated else times
        starts = record["starts"]
        shapes = shapely.from_wkb(np.array(list(starts.values()), object))
        return cls(
            outlines,
            steps,
            Lineage(events, pd.Series(shapes, index=list(map(int, starts)))),
            Options.from_keywords(record["options"]),
            [Notice(**{**each, "features": tuple(each["features"])}) for each in record["notices"]],
            record["choices"],
            tuple(record["paths"]),
            {name: layers[name] for name in ("changes", "fronts") if name in layers},
        )


def plain_options(options: Options) -> dict[str, Any]:
    """The options that are set, in a form that JSON holds and that they read back."""
    return {name: _plain(value) for name, value in options.keywords().items()}


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic):
        return _plain(value.item())
    if isinstance(value, shapely.Point):
        return [value.x, value.y]
    if isinstance(value, list | tuple | np.ndarray):
        return [_plain(each) for each in value]
    if hasattr(value, "total_seconds"):
        return f"{value.total_seconds()} s"
    return value if isinstance(value, str | int | float) else str(value)
