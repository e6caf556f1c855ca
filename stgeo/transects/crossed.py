"""From dated lines to positions: the outward side, the transects, and where lines cross them."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from ..config.units import Units
from ..core.notices import Notice, counting
from ..core.runner import Runner
from ..errors import StgeoError
from ..geometry.corners import corners_only
from ..geometry.polylines import Polylines
from ..geometry.projection import Globe, MapGrid, globe_of, ground_of
from ..io.read.guides import Guide
from ..io.read.lines import TABLED
from ..motion.precision import CIRCLE_OF_95, stated_error
from ..options import TransectOptions
from .banks import Banks
from .boxes import Boxes
from .coast import Coast
from .filling import uncovered
from .gaps import find_gaps
from .lasting import filled, grown, kept_layout
from .layout import Distances, Layout, cast_layout, given_layout, most_crossed_coast
from .outward import Outward, SideUnknown
from .plane import Plane, true_lengths
from .positions import Positions, Surveys, find_positions
from .ticks import tabled_positions
from .tide import Tide

_GAP = "Left out a long straight edge of {count}, where other dates show a bend: it spans a gap"


@dataclass(frozen=True)
class Crossed:
    """Transects, and the position of each date on them, of which no rate has been taken yet.

    `surveys` are the `lines` in the `plane`, row for row, and `flat` the transects.
    """

    lines: gpd.GeoDataFrame
    surveys: Surveys
    objects: pd.Index  # of each coast
    layout: Layout
    observed: Positions
    slanted: Positions  # those of them at which the transect meets its line at a slant
    boxes: Boxes | None
    plane: Plane
    flat: Polylines
    scale: np.ndarray  # metres in a unit of the plane, along each transect
    coast: Coast
    tide: Tide | None  # if it has been taken out of the positions
    outward: Outward  # as it was given, and whether that has proved to be between two banks
    units: Units
    notices: list[Notice]
    choices: dict[str, str]

    def of_period(self, start: object, end: object) -> Self:
        """The same transects, with only the lines and the positions of this period."""
        rows = np.flatnonzero(self.lines["time"].between(start, end))
        first, positions, boxes = rows[0], self.observed.of_lines(rows[0], rows[-1]), self.boxes
        if not positions.counts.any():
            raise StgeoError("No line of that period crosses the transects. Choose another.")
        if boxes is not None:
            missed = boxes.missed[boxes.missed["line"].isin(rows)]
            boxes = replace(boxes, missed=missed.assign(line=missed["line"] - first))
        return replace(
            self,
            lines=self.lines.iloc[rows].reset_index(drop=True),
            surveys=self.surveys[rows],
            observed=positions,
            slanted=self.slanted.of_lines(first, rows[-1]),
            boxes=boxes,
            coast=_coast(self.flat, self.scale, positions, self.layout, boxes),
        )


@dataclass(frozen=True)
class _Shores:
    """The lines as they are measured. A row of the input that holds two banks is two rows here."""

    rows: np.ndarray  # of the input
    drawn: Surveys  # in the input's CRS
    flat: Surveys
    plane: Plane
    objects: pd.Index  # of each coast
    outward: Outward  # which says nothing once the lines have their sides
    notices: list[Notice]
    # If they are a pair of shores: for each coast, 1 or -1 as the water is between them or
    # outside, and 0 in doubt.
    sides: np.ndarray | None = None

    @classmethod
    def of(
        cls, lines: gpd.GeoDataFrame, outward: Outward, options: TransectOptions, units: Units
    ) -> Self:
        """The lines by their corners, and without the edges that span gaps."""
        ground = ground_of(lines.geometry, options.measure_crs)
        coast, objects = pd.factorize(lines["object"], sort=True)
        accuracy = CIRCLE_OF_95 * stated_error(lines, units, options.accuracy)
        # On a grid, positions lie exactly on the lines, so no allowance is made for another map.
        chart = ground if isinstance(ground, Globe) else MapGrid(None, None)
        drawn = Surveys(
            shapes=_as_measured(corners_only(lines.geometry.to_numpy(), chart), outward),
            time=elapsed(lines["time"], units),
            accuracy=np.where(accuracy > 0, accuracy, np.nan),
            coast=coast,
            are_sided="clipped" in lines and not outward,
        )
        plane, shapes = Plane.holding(drawn.shapes, ground)
        flat, gapped = replace(drawn, shapes=shapes), np.empty(0, int)
        if not options.has_boxes:  # A box needs a front that spans it.
            gapped, cut = find_gaps(flat)
            drawn.shapes[gapped], flat.shapes[gapped] = plane.lift(cut), cut
        notices = counting("gap", _GAP, "line", lines["source"].iloc[gapped])
        return cls(np.arange(len(lines)), drawn, flat, plane, objects, outward, notices)


def cross(
    lines: gpd.GeoDataFrame,
    guide: Guide | None,
    outward: Outward,
    options: TransectOptions,
    runner: Runner,
    laid: gpd.GeoDataFrame | None = None,
    is_new: np.ndarray | None = None,
) -> Crossed:
    """Find the positions of `lines`, which are sorted by time. With no `guide`, transects are cast.

    Transects that were `laid` before stay, and more are cast only for the lines that are new.
    """
    units = Units.of(lines, options.time_unit)
    shores, distances = _Shores.of(lines, outward, options, units), Distances.of(options, units)
    if TABLED not in lines:
        shores = _as_banks(shores, guide, options.kind)
    lines, surveys = lines.iloc[shores.rows].reset_index(drop=True), shores.flat
    plane = shores.plane
    ground, boxes, spacing = plane.ground, None, distances.spacing
    # A grid's small error of scale adds up along a coast, and would shift every cast station.
    globe = ground if options.measure_crs or not ground.crs else globe_of(lines.crs)
    cast = partial(cast_layout, shores.drawn, guide, shores.outward, distances, globe, runner)

    is_cast = guide is None or guide.kind == "baseline"
    if is_cast and laid is not None and (kept := _kept(laid, shores)):
        layout, how = kept, None
        if is_new is not None and is_new.any():
            fresh, spacings = cast()
            layout = grown(layout, fresh, min(spacings), surveys, is_new[shores.rows], plane)
            if guide is None:
                layout = filled(layout, surveys, max(spacings), distances.reach, plane)
    elif guide is None or guide.kind == "baseline":
        layout, spacings = cast()
        apart = " to ".join(units.show(each, "length") for each in sorted({*spacings}))
        spacing = max(spacings)
        how = f"cast from {'the lines' if guide is None else guide.name}, {apart} apart"
    else:
        if options.has_boxes:
            boxes = Boxes.of(guide, distances.width, surveys, plane)
            guide = replace(guide, shapes=boxes.axes)
        layout = given_layout(guide, surveys, shores.outward, plane)
        how = f"the {guide.kind} in {guide.name}"
    if shores.sides is not None:
        layout = layout._replace(is_sure=layout.is_sure & (shores.sides != 0)[layout.coast])

    flat = Polylines.of(plane.flatten(layout.shapes))
    scale = true_lengths(layout.shapes, ground) / flat.lengths
    slanted = Positions(np.zeros(len(scale), int), np.empty(0, int), np.empty(0))
    if boxes is not None:
        positions, boxes = boxes.positions(layout, shores.drawn, surveys, plane, runner)
    elif TABLED in lines:
        positions = tabled_positions(flat, scale, surveys)
    else:
        positions, slanted = find_positions(
            flat, layout.coast, scale, surveys, options.crossing, runner
        )
    if not positions.counts.any():
        verb = "crosses" if boxes is None else "spans"
        how = how or "the result's transects"
        raise StgeoError(f"No line {verb} {how}. Check where that lies, and its CRS.")

    coast = _coast(flat, scale, positions, layout, boxes)
    if is_cast and how:
        # Only now is their order along the coast known, from where the lines cross them.
        order, coast = coast.transect, coast._replace(transect=np.arange(len(coast.transect)))
        layout, positions, scale = layout.renumbered(order), positions[order], scale[order]
        slanted = slanted[order]
        flat = Polylines.of(plane.flatten(layout.shapes))
    notices = [*shores.notices, *layout.notices]
    if guide is None:
        notices += uncovered(lines, surveys, flat, spacing or np.median(coast.width), units)
    tide = None if options.tide is None else Tide.of(options, guide, len(scale))
    if tide is not None:
        positions = replace(positions, position=positions.position + tide.shifts(positions, lines))
    outward = replace(outward, is_between=shores.sides is not None and bool(min(shores.sides) > 0))
    choices = {"measured": str(ground).replace("each step", "each transect")}
    choices |= {"transects": how} if how else {}
    return Crossed(
        lines=lines,
        surveys=surveys,
        objects=shores.objects,
        layout=layout,
        observed=positions,
        slanted=slanted,
        boxes=boxes,
        plane=plane,
        flat=flat,
        scale=scale,
        coast=coast,
        tide=tide,
        outward=outward,
        units=units,
        notices=notices,
        choices=choices | _decided(outward, options),
    )


def elapsed(times: pd.Series, units: Units) -> np.ndarray:
    """Times as numbers of the run's unit. Years are the calendar's, as in DSAS.

    >>> dates = pd.Series(pd.to_datetime(["2000-01-01", "2000-07-02", "2003-01-01"], utc=True))
    >>> elapsed(dates, Units(metric=True, dated=True, time_unit="year"))
    array([2000. , 2000.5, 2003. ])
    """
    if not (units.dated and units.time_unit == "year"):
        return units.elapsed(pd.Timestamp(0, tz="UTC").as_unit("ms") if units.dated else 0, times)
    moments = times.to_numpy("datetime64[ms]")
    year = moments.astype("datetime64[Y]")
    start, end = (each.astype(moments.dtype) for each in (year, year + np.timedelta64(1, "Y")))
    return 1970 + year.astype(int) + (moments - start) / (end - start)


def _as_measured(shapes: np.ndarray, outward: Outward) -> np.ndarray:
    """A polygon's outside is outward, unless the user says otherwise. Then it is a line."""
    if not outward:
        return shapes.copy()
    return np.where(shapely.get_dimensions(shapes) == 2, shapely.boundary(shapes), shapes)


def _as_banks(shores: _Shores, guide: Guide | None, kind: str) -> _Shores:
    """The shores as two coasts whose lines have their sides, if they are such a pair.

    Baselines and boxes keep their own rule, of the outermost line. So do the transects of other
    programs, unless the water is said to lie at points or in a river.
    """
    outward, is_river = shores.outward, kind == "river" and not shores.outward
    plane = shores.plane
    is_by_water = outward.water is not None or is_river
    if guide is not None and not (
        guide.kind == "transects" and (is_by_water or guide.runs_outward is not None)
    ):
        return shores
    # Unless their direction shows where the water is, lines get a standard one to settle ties.
    flat = shores.flat
    flat = flat if outward.word else replace(flat, shapes=shapely.normalize(flat.shapes))
    if outward.names_an_end or (banks := Banks.of(flat)) is None:
        return shores
    first_rows = banks.rows[np.unique(banks.surveys.coast, return_index=True)[1]]
    owners = shores.flat.coast[first_rows]
    if outward or is_river:
        sides = banks.water_sides(
            replace(outward, is_between=outward.is_between or is_river), owners, plane
        )
    elif guide is not None:
        sides = banks.sides_shown(Polylines.of(plane.flatten(guide.shapes[guide.runs_outward])))
    else:
        raise SideUnknown(
            "These lines are two shores side by side. If the water is between them, set kind to "
            "'river'. Otherwise set outward to a point in the water beside each."
        )
    flat = banks.facing(sides)
    drawn = replace(flat, shapes=plane.lift(flat.shapes))
    objects = shores.objects.take(owners)
    return _Shores(banks.rows, drawn, flat, plane, objects, Outward(), shores.notices, sides)


def _kept(laid: gpd.GeoDataFrame, shores: _Shores) -> Layout | None:
    """The transects of an earlier run that still have a coast, if there are any."""
    kept = kept_layout(laid, shores.objects.unique())
    if not len(kept.ids):
        return None
    if shores.objects.is_unique:
        return kept
    # Two banks share an object, so only the lines can tell which of them a transect is for.
    flat = Polylines.of(shores.plane.flatten(kept.shapes))
    return kept._replace(coast=most_crossed_coast(flat, shores.flat, run_outward=True)[0])


def _coast(
    flat: Polylines, scale: np.ndarray, positions: Positions, layout: Layout, boxes: Boxes | None
) -> Coast:
    coast = Coast.of(flat, positions.means() / scale, layout)
    return coast if boxes is None else coast._replace(width=(boxes.width / scale)[coast.transect])


def _decided(outward: Outward, options: TransectOptions) -> dict[str, str]:
    """The outward side, the kind and the tide, in words."""
    choices = {"outward": str(outward)}
    guessed = "glacier" if options.has_boxes else "river" if outward.is_between else "coast"
    if (kind := guessed if options.kind == "auto" else options.kind) != "coast":
        choices["kind"] = kind
    if options.tide is not None:
        slope = (
            f"the slopes in {options.slope}"
            if options.slope_field
            else f"a slope of {options.slope}"
        )
        choices["tide"] = f"corrected to a level of {options.datum:g} m, on {slope}"
    return choices
