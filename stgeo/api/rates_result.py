"""What `rates` returns."""

from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import geopandas as gpd
import pandas as pd

from ..analysis.rate_outcome import RateOutcome
from ..config.layers import RATE_LAYERS
from ..core.runner import Runner
from ..errors import StgeoError, choose, require
from ..io.write.drivers import NEED_GEOMETRY
from ..io.write.writer import write_layers
from ..transects import tables
from .base import BaseResult

if TYPE_CHECKING:
    from ..findings.coast.summary import RatesSummary
    from ..plot.rates import RatePlots
    from ..updates.news import Intake


class Rates(BaseResult[RateOutcome]):
    """How fast a coast moved, where, and since when. Positive is outward.

    `rates` and `load` make one. `transects` has each transect's rates, `positions` has where each
    date's line lay on it, and `events` has the stretches that advanced, retreated or stood still.
    It prints as its summary, and a notebook adds its map.

    Examples
    --------
    >>> coast = stgeo.rates("sample_data/coast.gpkg", outward="east", spacing="400 m")
    >>> sorted(set(coast.events["type"]))
    ['advance', 'immutability', 'retreat']
    """

    @property
    def transects(self) -> gpd.GeoDataFrame:
        """Each transect with its rates."""
        return self._outcome.layer("transects")

    @property
    def positions(self) -> pd.DataFrame:
        """Where each date's line lies on each transect."""
        return self._outcome.layer("positions")

    @property
    def lines(self) -> gpd.GeoDataFrame:
        """The lines that were measured, which are the cleaned input."""
        return self._outcome.layer("lines")

    @property
    def boxes(self) -> gpd.GeoDataFrame | None:
        """The boxes that were given or laid along centrelines, if any."""
        return self._outcome.layer("boxes")

    @property
    def fastest(self) -> Any:
        """The transect that moves fastest, of those with a significant trend if any has one."""
        from ..findings.ranking import fastest_transect

        return fastest_transect(self.transects)

    def between(self, since: Any = None, until: Any = None) -> "Rates":
        """Give the rates and events of one period, on the same transects.

        The lines are not crossed again, so periods are quick to compare, transect by transect.

        Parameters
        ----------
        since, until
            The first and the last time, such as 2012 or "2016-06-05". An `until` that is a year, a
            month or a day includes all of it. One that is left out is that end of the record.

        Returns
        -------
        Rates
            A new result, with this one's thresholds. This one is left as it is.

        Examples
        --------
        >>> coast = stgeo.rates("sample_data/coast.gpkg", outward="east", spacing="400 m")
        >>> before, after = coast.between(until=2012), coast.between(since=2012)
        >>> [bool(each.transects["lrr"].min() < -5) for each in (before, after)]  # metres a year
        [False, True]
        """
        return Rates(self._outcome.between(since, until))

    def series(self, transect: Any) -> pd.DataFrame:
        """Give one transect's positions through time, with the line that is fitted to them.

        Parameters
        ----------
        transect
            Its id, as in the field `transect`.

        Returns
        -------
        DataFrame
            A row for each date with `time` and `position`, the `fit`, and that line's confidence
            band from `low` to `high`.

        Examples
        --------
        >>> coast = stgeo.rates("sample_data/coast.gpkg", outward="east", spacing="400 m")
        >>> bool(coast.series(coast.fastest)["fit"].is_monotonic_increasing)
        True
        """
        return self._outcome.series(transect)

    def events_on(self, transect: Any) -> gpd.GeoDataFrame:
        """Give the events whose stretch of coast holds a transect.

        Parameters
        ----------
        transect
            Its id, as in the field `transect`.

        Returns
        -------
        GeoDataFrame
            Those rows of `events`.

        Examples
        --------
        >>> coast = stgeo.rates("sample_data/coast.gpkg", outward="east", spacing="400 m")
        >>> coast.events_on(coast.fastest)["type"].tolist()
        ['advance']
        """
        return self._outcome.events_on(transect)

    def describe(self, transect: Any) -> str:
        """Say a transect's rate in words, or why it has none.

        Parameters
        ----------
        transect
            Its id, as in the field `transect`.

        Returns
        -------
        str
            The rate with its interval and its trend.

        Examples
        --------
        >>> coast = stgeo.rates("sample_data/coast.gpkg", outward="east", spacing="400 m")
        >>> "m/year" in coast.describe(coast.fastest)
        True
        """
        from ..findings.coast.found import CoastFindings, rate_in_words

        return rate_in_words(self._outcome.row_of(transect), CoastFindings(self._outcome).words)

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
            The names of the layers. All of them, if it is left out.
        overwrite
            Whether a file that is there already may be replaced.

        Returns
        -------
        list of Path
            The files that were written.

        Examples
        --------
        >>> coast = stgeo.rates("sample_data/coast.gpkg", outward="east", spacing="400 m")
        >>> [file.name for file in coast.write("coast.gpkg")]
        ['coast.gpkg']
        """
        contents = self._outcome.contents(choose("layer", layers or "all", RATE_LAYERS))
        if "positions" in contents["layers"] and Path(path).suffix.lower() in NEED_GEOMETRY:
            contents["layers"]["positions"] = tables.position_points(self._outcome.run.measures)
        if not contents["layers"]:
            raise StgeoError("These rates have no boxes. Name another layer.")
        return write_layers(path, **contents, overwrite=overwrite)

    def report(self, path: str | PathLike[str], *, overwrite: bool = False) -> Path:
        """Write one self-contained HTML page about these rates, with a map, charts and tables.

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
        >>> coast = stgeo.rates("sample_data/coast.gpkg", outward="east", spacing="400 m")
        >>> coast.report("coast.html").name
        'coast.html'
        """
        from ..report.coast.page import coast_page
        from ..report.document import write_report

        return write_report(lambda: coast_page(self._outcome), path, overwrite)

    @property
    def plot(self) -> "RatePlots":
        """The figures, which `RatePlots` lists. Calling it draws the map."""
        require("matplotlib", "Plotting")
        from ..plot.rates import RatePlots

        return RatePlots(self._outcome)

    def summary(self) -> "RatesSummary":
        """Sum the rates up in a few lines: the extremes, the trends, the events and the notices.

        Returns
        -------
        RatesSummary
            It prints as text, and has each of its figures as an attribute.

        Examples
        --------
        >>> coast = stgeo.rates("sample_data/coast.gpkg", outward="east", spacing="400 m")
        >>> coast.summary().dates
        25
        """
        from ..findings.coast.summary import summarise_rates

        return summarise_rates(self._outcome)

    def _updated(
        self, source: Any, reading: Mapping[str, Any], runner: Runner
    ) -> tuple[RateOutcome, "Intake"]:
        from ..updates.lines import updated_rates

        return updated_rates(self._outcome, source, reading, runner)
