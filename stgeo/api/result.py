"""What `detect` returns."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import geopandas as gpd

from ..analysis.object_outcome import ObjectOutcome
from ..config.layers import FRAMES_LAYER, STACK_LAYER, layer_names
from ..core.runner import Progress, Runner
from ..errors import require
from ..geometry.projection import Ground
from ..measure.steps import make_editable
from .base import BaseResult

if TYPE_CHECKING:
    from ..findings.objects.summary import Summary
    from ..plot.accessor import Plots
    from ..updates.news import Intake


class Result(BaseResult[ObjectOutcome]):
    """What happened to the outlines, as GeoDataFrames in the input's CRS.

    `detect` and `load` make one. `outlines` and `steps` hold the measures, and `events` and
    `timeline` follow from those and the thresholds. `tracks`, `changes` and `fronts` are drawn
    when they are first read. A result prints as its summary, and a notebook adds its map.

    Examples
    --------
    >>> bergs = stgeo.detect("sample_data/icebergs.gpkg")
    >>> bergs.tracks["object"].tolist()
    ['SIM-A', 'SIM-A2', 'SIM-B', 'SIM-C', 'SIM-D']
    """

    @property
    def outlines(self) -> gpd.GeoDataFrame:
        """Each object at each time, with its area and the time for which it holds."""
        return self._outcome.layer("outlines")

    @cached_property
    def steps(self) -> gpd.GeoDataFrame:
        """The measures from each outline to the next."""
        make_editable(steps := self._outcome.layer("steps"))
        return steps

    @property
    def timeline(self) -> gpd.GeoDataFrame:
        """Each object's time, cut wherever its set of active event types changes."""
        return self._outcome.layer("timeline")

    @property
    def tracks(self) -> gpd.GeoDataFrame:
        """The path of each object, with what its life adds up to."""
        return self._outcome.layer("tracks")

    @property
    def changes(self) -> gpd.GeoDataFrame:
        """The ground gained and lost in each step."""
        return self._outcome.layer("changes")

    @property
    def fronts(self) -> gpd.GeoDataFrame:
        """Arrows from each old boundary to the new."""
        return self._outcome.layer("fronts")

    @property
    def ground(self) -> Ground:
        """Where lengths and areas were measured."""
        return self._outcome.ground

    def at(
        self,
        times: Any = None,
        *,
        every: Any = None,
        object: Any = None,
        progress: Progress | None = None,
    ) -> gpd.GeoDataFrame:
        """Give each object's outline at any time between its observations.

        An observed outline is returned exactly. Between two, a body is carried along the ground at
        a steady spin, and a front moves through the ground that it gained or lost. Nothing is drawn
        before an object's first outline, after its last, or across `max_gap`.

        Parameters
        ----------
        times
            One time or several. A time with no zone is in the result's `timezone`, or else in UTC.
        every
            An interval such as "6 h", in place of `times`. It gives the frames of an animation: all
            round times at that interval, and the observed outlines. With neither `times` nor
            `every`, the interval suits the data.
        object
            One id or several. All objects, if it is left out.
        progress
            A function of (fraction, stage), as for `detect`.

        Returns
        -------
        GeoDataFrame
            A row for each object and time, with `object`, `time`, `observed`, `area`, and a
            `t_start` and `t_end` for animation.

        Examples
        --------
        >>> bergs = stgeo.detect("sample_data/icebergs.gpkg")
        >>> bergs.at("2024-03-01T12:00", object="SIM-B")[["object", "observed"]]
          object  observed
        0  SIM-B     False
        """
        # Imported late, since the SciPy and the transects that they load would slow every start.
        from ..findings.objects.selection import chosen_objects
        from ..interpolation.frames import frames_of

        objects = None if object is None else chosen_objects(self.outlines, object)
        runner = replace(self._outcome.runner, progress=progress)
        return frames_of(self._outcome.analysis, times, every, objects, runner)

    def visits(
        self, zones: Any, within: Any = 0, ahead: Any = None, *, zone_id: str | None = None
    ) -> gpd.GeoDataFrame:
        """Find from when to when each object was in each zone.

        Times come from the motion between observations, as `at` draws it. So an object that
        crossed a zone between two of them is found too.

        Parameters
        ----------
        zones
            A file or GeoDataFrame of polygons, lines or points, in any CRS.
        within
            A distance such as "2 km", by which each zone is widened.
        ahead
            A duration. The visits that the `forecast` expects within it are added.
        zone_id
            The field that names the zones. By default it is their only text field.

        Returns
        -------
        GeoDataFrame
            A row for each visit, with `object`, `zone`, `t_start`, `t_end`, `ongoing`, `expected`,
            the largest `area` and `share` of the zone that it covered, and the observations
            `t_before` and `t_seen` around its entry. It is drawn as the part that was covered.

        Examples
        --------
        >>> fire = stgeo.detect("sample_data/wildfire.shp")
        >>> town = fire.outlines.geometry[-1:].centroid
        >>> fire.visits(town, within="500 m")[["object", "ongoing"]]
             object  ongoing
        0  SIM-FIRE     True
        """
        asked = {"zone_id": zone_id, "within": within, "ahead": ahead}
        return self.including("visits", zones, **asked).included["visits"]

    def body_frame(self, object: Any = None) -> gpd.GeoDataFrame:
        """Lay each outline back on its object's first, so that only its change of shape is left.

        Drift and spin are taken out. Across a step whose turn is unknown, only the shift is.

        Parameters
        ----------
        object
            One id or several. All objects, if it is left out.

        Returns
        -------
        GeoDataFrame
            A row for each of those objects' rows in `outlines`. `turned` is the turn since the
            first outline, in degrees counter-clockwise, and is null after a turn that is unknown.

        Examples
        --------
        >>> bergs = stgeo.detect("sample_data/icebergs.gpkg")
        >>> bergs.body_frame("SIM-D")["turned"].abs().max().item()
        0.0
        """
        from ..findings.objects.selection import chosen_objects

        outlines = self._outcome.analysis.measured
        outlines = outlines[outlines["object"].isin(chosen_objects(outlines, object))]
        frame = self._outcome.analysis.body_frame(outlines.index)
        shapes, rows = outlines.geometry.to_numpy().copy(), frame.moved
        shapes[rows] = frame.origin[rows].lift(frame.shapes[rows], self.ground)
        table = outlines[["object", "time", "t_start", "t_end", "area", "suspect"]]
        table = table.assign(turned=frame.turned)
        return gpd.GeoDataFrame(table, geometry=shapes, crs=outlines.crs)

    def write(
        self,
        path: str | PathLike[str],
        *,
        layers: str | Iterable[str] | None = None,
        overwrite: bool = False,
    ) -> list[Path]:
        """Write the layers, styled for QGIS.

        Parameters
        ----------
        path
            A .gpkg holds all the layers, and can be opened again with `load`. The suffixes .shp,
            .geojson, .fgb, .parquet and .csv give a file for each layer.
        layers
            The names of the layers, or "all". By default `changes` and `fronts` are left out,
            unless the kind of object calls for them or the result was loaded with them.
        overwrite
            Whether a file that is there already may be replaced.

        Returns
        -------
        list of Path
            The files that were written.

        Examples
        --------
        >>> bergs = stgeo.detect("sample_data/icebergs.gpkg")
        >>> [file.name for file in bergs.write("bergs.gpkg", layers="all")]
        ['bergs.gpkg']
        """
        from ..io.write.writer import write_layers

        names = self._outcome.written if layers is None else layer_names(layers)
        return write_layers(path, **self._outcome.contents(names), overwrite=overwrite)

    def write_frames(
        self, path: str | PathLike[str], frames: gpd.GeoDataFrame, *, overwrite: bool = False
    ) -> Path:
        """Write what `at` or `body_frame` gave, as the styled layer `frames` or `stack`.

        Parameters
        ----------
        path
            The file, in any format that `write` takes. It may be the result's own GeoPackage, where
            the layer is no part of the result.
        frames
            The rows from `at` or `body_frame`.
        overwrite
            Whether a file that is there already may be replaced.

        Returns
        -------
        Path
            The file that was written.

        Examples
        --------
        >>> fire = stgeo.detect("sample_data/wildfire.shp")
        >>> fire.write_frames("frames.gpkg", fire.at(every="1 d")).name
        'frames.gpkg'
        """
        from ..io.write.writer import write_layers

        name = FRAMES_LAYER if "observed" in frames else STACK_LAYER
        return write_layers(path, {name: frames}, {}, overwrite=overwrite)[0]

    def report(self, path: str | PathLike[str], *, overwrite: bool = False) -> Path:
        """Write one self-contained HTML page about this result, with a map, charts and tables.

        Parameters
        ----------
        path
            Where to write the page.
        overwrite
            Whether a file that is there already may be replaced.

        Returns
        -------
        Path
            The file that was written.

        Examples
        --------
        >>> bergs = stgeo.detect("sample_data/icebergs.gpkg")
        >>> bergs.report("bergs.html").name
        'bergs.html'
        """
        from ..report.document import write_report
        from ..report.objects.page import object_page

        return write_report(lambda: object_page(self._outcome), path, overwrite)

    @property
    def plot(self) -> "Plots":
        """The figures, which `Plots` lists. Calling it draws the map."""
        require("matplotlib", "Plotting")
        from ..plot.accessor import Plots

        return Plots(self._outcome)

    def summary(self) -> "Summary":
        """Sum the result up in a few lines: its size, what was decided, its events and its notices.

        Returns
        -------
        Summary
            It prints as text, and has each of its figures as an attribute.

        Examples
        --------
        >>> bergs = stgeo.detect("sample_data/icebergs.gpkg")
        >>> bergs.summary().objects
        5
        """
        from ..findings.objects.summary import summarise

        return summarise(self._outcome)

    def _updated(
        self, source: Any, reading: Mapping[str, Any], runner: Runner
    ) -> tuple[ObjectOutcome, "Intake"]:
        from ..updates.outlines import updated_objects

        return updated_objects(self._outcome, source, reading, runner)
