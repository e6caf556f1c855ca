"""Gives ids to outlines that have none, by linking each to the one that continues it."""

from dataclasses import dataclass, replace
from math import inf
from typing import NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from scipy.special import expit

from ..config.kinds import KINDS, Kind
from ..config.units import Units
from ..core.arrays import highest
from ..core.chunks import chunks
from ..core.notices import Notice, counting
from ..core.runner import Runner
from ..geometry.corners import with_corners_only
from ..geometry.projection import Ground
from ..geometry.repair import NO_AREA
from ..io.read.classes import rows_by_class
from ..lineage.population import Population
from ..lineage.split_merge import branchings_in
from ..measure.outlines import raster_cells
from ..options import TrackOptions
from ..presence.completion import completed, with_shapes
from ..presence.detections import Detections, Limits
from ..presence.likelihoods import DOUBTFUL_LINK
from ..presence.parts import around, hosts_of, joined, neighbours
from ..presence.views import Views, drift_of
from .assignment import assign, chains, probabilities
from .association import associate
from .descriptors import Described, Descriptors, describe
from .duplicates import duplicate_notices, without_duplicates
from .ids import inherited_ids, with_distinct_ids, with_new_ids
from .pairs import Links, Pairings


class Linked(NamedTuple):
    outlines: gpd.GeoDataFrame
    notices: list[Notice]
    choices: dict[str, str]
    gap: float  # the longest step that a link could take, in time units, or 0 if none was derived


def link(
    outlines: gpd.GeoDataFrame,
    ground: Ground,
    units: Units,
    options: TrackOptions,
    runner: Runner,
    kind: Kind = KINDS["auto"],
    views: gpd.GeoDataFrame | None = None,
    by: str | None = None,
) -> Linked:
    """Give an `object` to each row that has none, and add `link`.

    `link` is the probability that the outline continues the one before it.
    New ids count up in order of first time and then of place. Duplicates, and clipped patches that
    prove to be one outline, become one row. Each class in the field `by` is tracked by itself.
    """
    given = Limits.of(options, units)
    rows = [outlines.iloc[each].reset_index(drop=True) for each in rows_by_class(outlines, by)]
    distinct = [without_duplicates(each, ground) for each in rows]
    classes, copies = [each for each, _ in distinct], pd.concat([each for _, each in distinct])
    found = [*map(_Tracker(ground, units, given, runner, kind, views), classes)]
    linked = with_distinct_ids(classes, [each for each, _ in found])
    used = np.array([each for _, each in found])
    widest = Limits(*np.where(np.isfinite(used), used, 0).max(axis=0))
    choices = _choices(given, widest, units)
    notices = duplicate_notices(copies) + _notices(linked)
    return Linked(linked, notices, choices, widest.gap)


@dataclass(frozen=True)
class _Tracker:
    """Tracks the outlines of one class at a time, within the limits that the user has `given`."""

    ground: Ground
    units: Units
    given: Limits
    runner: Runner
    kind: Kind
    views: gpd.GeoDataFrame | None

    def __call__(self, outlines: gpd.GeoDataFrame) -> tuple[gpd.GeoDataFrame, Limits]:
        """The outlines with their ids, in order, and the limits that were used."""
        scenes = None if self.views is None else Views.of(self.views, outlines, self.units)
        linked, limits = self._linked(outlines, scenes)
        if scenes is not None and (again := self._as_wholes(outlines, linked, scenes)):
            outlines, wholes = again
            linked, limits = self._linked(wholes, scenes)
            linked = linked.set_geometry(outlines.geometry.iloc[linked.index].array)
        return linked.reset_index(drop=True), limits

    def _linked(
        self, outlines: gpd.GeoDataFrame, views: Views | None
    ) -> tuple[gpd.GeoDataFrame, Limits]:
        """One pass of tracking: the outlines with ids and `link`, and the limits that were used.

        The rows are in order of object and time. Their index is their position in `outlines`.
        """
        seen, shapes = self._described(outlines)
        first, quality, limits = np.arange(len(seen)), np.full(len(seen), np.nan), self.given
        if seen.date.any():
            links, likely, limits = associate(
                seen, shapes, self.kind, self.ground, self.given, self.runner, views
            )
            # The pieces of a split may part faster than any link, so only the user's speed limit
            # applies.
            lenient = limits._replace(speed=self.given.speed)
            links = self._through_branchings(links, likely, seen, lenient)
            first, quality[links.target] = chains(*links.ends, len(seen)), links.quality

        by_row = np.argsort(seen.row)
        ids = inherited_ids(outlines["object"].iloc[seen.row], first, seen.date).iloc[by_row]
        nameless = np.flatnonzero(ids.isna())
        tracks = np.unique(first[by_row][nameless], return_inverse=True)[1]
        qualities = np.where(outlines["object"].isna(), quality[by_row], np.nan)
        linked = outlines.assign(object=with_new_ids(ids, nameless, tracks), link=qualities)
        return linked.reset_index(drop=True).sort_values(["object", "time"]), limits

    def _described(self, outlines: gpd.GeoDataFrame) -> tuple[Detections, Descriptors]:
        """Detections with exact centroids and areas, and the descriptors of their shapes.

        They are sorted by date and place, so that the order of the input's rows changes nothing.
        """
        outlines = with_corners_only(outlines, self.ground, self.runner)
        cells = raster_cells(outlines, self.ground, self.runner)
        seen = Detections.of(outlines.assign(cell=cells), self.ground, self.units, self.runner)
        seen = seen[np.lexsort((seen.area, *seen.centre.T[::-1], seen.date))]

        def work(rows: np.ndarray | slice) -> Described:
            new = seen.geometry[rows]
            tasks = [(new[each], self.ground) for each in chunks(shapely.get_num_coordinates(new))]
            return Described.concat(self.runner.map(describe, tasks, "Describing"))

        found = self.runner.recall("descriptions", [seen.geometry], work)
        # An outline's vertices can enclose no ground though its edges do, as when two lie at a
        # pole. The rough area stands in there.
        area = np.where(found.area > NO_AREA * seen.extent**2, found.area, seen.area)
        seen = replace(seen, centre=found.centre, area=area)
        return seen, Descriptors.of(seen, found.spectrum, found.corners)

    def _through_branchings(
        self, links: Links, likely: Pairings, seen: Detections, limits: Limits
    ) -> Links:
        """The links, mended so that the largest piece of each split and merge carries the id.

        Splits and merges are sought without the doubtful links, since a wrong one would hide that a
        piece begins or ends there.
        """
        firm = chains(*links[links.quality >= DOUBTFUL_LINK].ends, len(seen))
        tracks = replace(seen, row=np.arange(len(seen)), object=firm)
        tracks = tracks[np.argsort(tracks.object, kind="stable")]
        population = Population.of(tracks, self.kind)
        branchings = branchings_in(
            tracks, population, self.ground, limits, self.runner, with_starts=False
        )
        parties: dict[str, list[int]] = {"merge": [], "split": []}
        mended = []
        for name, whole, pieces, odds, _ in branchings:
            if pieces[1:]:
                parties[name] += pieces
                mended.append((*sorted([whole, pieces[0]]), expit(odds)))
        if not mended:
            return links
        source, target, quality = map(np.array, zip(*mended, strict=True))
        # A link that stands without its split or merge is no less sure for it.
        successor, alone = np.full(len(seen), -1), np.zeros(len(seen))
        successor[links.source], alone[links.source] = links.target, links.quality
        quality = np.maximum(quality, alone[source] * (successor[source] == target))
        through = Links(source, target, quality)
        through = through[highest(through.quality, through.source)]
        through = through[highest(through.quality, through.target)]
        is_mended = np.isin(links.source, [*parties["merge"], *through.source])
        is_mended |= np.isin(links.target, [*parties["split"], *through.target])
        # A piece that merges and then comes out again keeps its id.
        is_back = np.isin(likely.source, np.setdiff1d(parties["merge"], through.source))
        is_back &= np.isin(likely.target, np.setdiff1d(parties["split"], through.target))
        back = likely[is_back & (seen.date[likely.target] > seen.date[likely.source] + 1)]
        returns = Links(*back.ends, probabilities(*back.ends, back.score))
        return Links.concat([links[~is_mended], through, returns[assign(*back.ends, back.score)]])

    def _as_wholes(
        self, outlines: gpd.GeoDataFrame, linked: gpd.GeoDataFrame, scenes: Views
    ) -> tuple[gpd.GeoDataFrame, gpd.GeoDataFrame] | None:
        """The outlines to track a second time, or None if that could change no link.

        Patches that are parts of one outline are joined into one row. The first frame has the
        shapes as they were seen, and the second has them with their hidden parts restored. An
        object that went under a cloud, or shows in pieces, is recognised by the restored shape.
        """
        may_be_broken = self._any_hidden(linked, scenes)
        pairs, track = neighbours(outlines), pd.factorize(linked["object"].sort_index())[0]
        asked = linked[may_be_broken | np.isin(track[linked.index], track[pairs])]
        if asked.empty:
            return None
        settings = self.views, self.ground, self.units, self.kind, self.runner
        found = completed(asked.reset_index(drop=True), *settings, for_tracking=True).wholes
        lone = np.unique(pairs[0][np.bincount(track)[track[pairs[0]]] == 1])
        wholes = with_shapes(outlines, around(outlines, lone))
        wholes = with_shapes(wholes, found.set_axis(asked.index[found.index])).geometry
        hosts = hosts_of(outlines, pairs, wholes.to_numpy())
        if not (may_be_broken and len(found)) and (hosts == np.arange(len(hosts))).all():
            return None
        largest = pd.Series(shapely.area(wholes.to_numpy())).groupby(hosts).idxmax().to_numpy()
        outlines = joined(outlines, hosts)
        return outlines, outlines.set_geometry(wholes.array[largest])

    def _any_hidden(self, linked: gpd.GeoDataFrame, views: Views) -> bool:
        """Whether any track starts or ends at a gap in the view, which may be what broke it."""
        if not views.have_gaps:
            return False
        seen = Detections.of(linked, self.ground, self.units, self.runner)
        steps = np.flatnonzero(~seen.is_first)
        drift = drift_of(seen, steps - 1, steps)[seen.is_last]
        cut = seen[seen.clipped & (seen.is_first | seen.is_last)]
        is_inner = views.is_in_frame(cut.box[:, :2]) & views.is_in_frame(cut.box[:, 2:])
        return bool(is_inner.any() or views.hidden_for(seen[seen.is_last], drift).any())


def _notices(linked: gpd.GeoDataFrame) -> list[Notice]:
    doubtful = linked.loc[linked["link"] < DOUBTFUL_LINK, "source"]
    wording = f"{{count}} of probability under {DOUBTFUL_LINK} may be wrong, and gave no event"
    return counting("doubtful_link", wording, "link", doubtful)


def _choices(given: Limits, widest: Limits, units: Units) -> dict[str, str]:
    """The limits that were taken from the data, in words. Of classes, the widest stands for all."""
    return {
        name: f"{units.show(value, kind)} (from the data)"
        for name, kind, value, asked in zip(
            ("max_speed", "max_gap"), ("speed", "duration"), widest, given, strict=True
        )
        if asked == inf and value
    }
