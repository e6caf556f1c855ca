"""Which side of each stretch of coast the water is on."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely
from scipy.spatial import KDTree

from ..core.notices import counted
from ..geometry.plane import as_complex, as_xy, bearing_of, unit
from ..geometry.polylines import Polylines
from ..io.log import Undecided
from ..options import COMPASS_POINTS, compass_point
from .chaining import chained
from .crossings import TOUCH, find_crossings
from .plane import Plane
from .positions import Surveys
from .probes import LEAST_AGREEMENT, Probes
from .stretches import Stretches

# From this many stations of a stretch, or a few more, the way to the water is looked along.
LOOKOUTS = 100
# Each looks for so many of its nearest points in the water.
POINTS_TRIED = 2
# A stretch must face the water by this cosine, 75 degrees off, for its side to be sure.
LEAST_FACING = 0.25


def compass_bearing(outward: Any) -> float | None:
    """The bearing that a compass word or a number names.

    >>> [compass_bearing(each) for each in ("North-West", "SE", "110°", -90, "sea.shp")]
    [315.0, 135.0, 110.0, 270.0, None]
    """
    text = str(outward).strip().lower()
    if degrees := re.fullmatch(r"([-+]?\d{1,3}(?:\.\d*)?) *(?:°|deg|degrees)?", text):
        return float(degrees[1]) % 360
    word = re.sub(r"[-_ ]", "", text)
    for number, point in enumerate(COMPASS_POINTS):
        if word in (point, re.sub(r"orth|outh|ast|est", "", point)):
            return 45.0 * number
    return None


def compass_word(vector: complex) -> str:
    """The nearest of the eight points to a vector of east + i north."""
    return compass_point(float(np.nan_to_num(bearing_of(np.array(vector)))))


@dataclass(frozen=True)
class Outward:
    """Where the user says that the water is: by one of three means, or not at all."""

    word: str | None = None  # of SIDE_WORDS
    bearing: float | None = None
    water: np.ndarray | None = None  # points, in the input's CRS
    times: np.ndarray | None = None  # when each of those was in the water, in the run's time unit
    # Whether it was found to lie between two banks. That holds for any period of the record.
    is_between: bool = False

    def __bool__(self) -> bool:
        return any(each is not None for each in (self.word, self.bearing, self.water))

    def __str__(self) -> str:
        if self.is_between:
            return "towards the water between two banks"
        if self.water is not None:
            return f"towards {counted(len(self.water), 'point')} in the water"
        if self.bearing is None:
            return self.word or "as the input shows it"
        return (
            f"bearing {self.bearing:g}"
            if self.bearing % 45
            else COMPASS_POINTS[int(self.bearing // 45)]
        )

    @property
    def names_an_end(self) -> bool:
        """Whether it says which end of each given transect is at sea."""
        return self.word in ("start", "end")

    def points_in(self, plane: Plane, surveys: Surveys) -> tuple[np.ndarray, np.ndarray | None]:
        """The points in the water, and if they are dated, the number of each one's nearest date."""
        xy, rows = shapely.get_coordinates(plane.flatten(np.asarray(self.water)), return_index=True)
        if self.times is None:
            return as_complex(xy), None
        return as_complex(xy), np.abs(self.times[rows, None] - np.unique(surveys.time)).argmin(
            axis=1
        )

    def side_of(
        self, stretches: Stretches, plane: Plane, probes: Probes | None = None
    ) -> np.ndarray:
        """For each stretch, 1 or -1 as its normals point to the water or away, and 0 in doubt.

        With `probes`, the lines of every date are consulted. Without, the stretches are the shore.
        """
        if not self:
            raise SideUnknown(_two_sides(stretches, plane))
        if self.word:
            on_right = np.ones(len(stretches.counts)) if probes is None else probes.drawn_sides()
            return -on_right if self.word == "left" else on_right
        sides = self._by_sight(stretches, plane)
        chains, chain, turn = chained(stretches)
        if len(chains.counts) < len(sides):
            # From afar, a point at sea may seem to lie behind a beach, so only the nearest shore
            # keeps a side against its chain's.
            carried = turn * self._by_sight(chains, plane)[chain]
            sides = np.where(
                (sides != 0) & self._is_told(stretches, plane) | (carried == 0), sides, carried
            )
        if probes is None:
            return sides
        if self.water is not None:
            dated = probes.sides_of_points(*self.points_in(plane, probes.surveys))
            dated = probes.carried_along_lines(dated)
            sides = np.where(dated, dated, sides)
        return probes.carried_along_lines(sides)

    def _by_sight(self, stretches: Stretches, plane: Plane) -> np.ndarray:
        lookouts = stretches.every(np.maximum(stretches.counts // LOOKOUTS, 1))
        place = stretches.place[lookouts]
        if self.water is not None:
            water = shapely.get_coordinates(plane.flatten(self.water))
            sides = np.zeros(len(stretches.counts))
            # Another shore may hide a stretch's nearest points, as on a narrow island.
            for rank in range(1, min(POINTS_TRIED, len(water)) + 1):
                distance, nearest = (
                    each[:, 0] for each in KDTree(water).query(as_xy(place), [rank])
                )
                weight = 1 / (distance + TOUCH) ** 2
                found = _vote(stretches, lookouts, as_complex(water)[nearest], weight)
                sides = np.where(sides, sides, found)
            return sides
        # The water lies that way beyond all the lines. So it is the outside of every island, and
        # any other shore that is hidden behind another stays in doubt.
        heading = 1j * np.exp(-1j * np.radians(self.bearing or 0)) / plane.to_true_north(place)
        beyond = np.ptp(stretches.place.real) + np.ptp(stretches.place.imag) + 1
        seen = _vote(stretches, lookouts, place + beyond * heading, np.ones(len(place)))
        return np.where(_are_islands(stretches), _outsides(stretches), seen)

    def _is_told(self, stretches: Stretches, plane: Plane) -> np.ndarray:
        """Which stretches the user spoke of: all by a bearing, and by a point the nearest one."""
        every = np.arange(len(stretches.counts))
        if self.water is None:
            return every >= 0
        water = shapely.get_coordinates(plane.flatten(self.water))
        return np.isin(every, stretches.stretch[KDTree(as_xy(stretches.place)).query(water)[1]])


class SideUnknown(Undecided):
    """Nothing says where the water is."""


def _two_sides(stretches: Stretches, plane: Plane) -> str:
    longest = stretches.stretch == stretches.counts.argmax()
    facing = np.mean(stretches.normal[longest] * plane.to_true_north(stretches.place[longest]))
    if abs(facing) < LEAST_FACING:
        return (
            "Is the water outside or inside of these lines? Set outward to any compass word for an "
            "island, or to a point in the water for a lake or a river."
        )
    one, other = sorted(map(compass_word, (facing, -facing)))
    return (
        f"Is the water to the {one} or to the {other}? Lines alone cannot tell: "
        f"set outward to {one!r} or {other!r}."
    )


def _are_islands(stretches: Stretches) -> np.ndarray:
    """The rings that lie in no other. Beside an open shore, a ring may be a lake and is none."""
    is_ring = stretches.is_ring & (stretches.counts > 2)
    if not is_ring.all():
        return np.zeros(len(is_ring), bool)
    xy = as_xy(stretches.place)
    rings = shapely.polygons(shapely.linearrings(xy, indices=stretches.stretch))
    inner, outer = shapely.STRtree(rings).query(shapely.points(xy[stretches.first]), "within")
    return ~np.isin(np.arange(len(rings)), inner[inner != outer])


def _outsides(stretches: Stretches) -> np.ndarray:
    """For each ring, 1 or -1 as its normals point away from its middle or towards it."""
    middle = stretches.summed(stretches.place) / stretches.counts
    away = stretches.place - middle[stretches.stretch]
    return np.sign(stretches.summed((stretches.normal * away.conj()).real))


def _vote(
    stretches: Stretches, lookouts: np.ndarray, water: np.ndarray, weight: np.ndarray
) -> np.ndarray:
    """The `lookouts` with a clear sight of their `water` vote, by how squarely they face it."""
    stretch, place = stretches.stretch, stretches.place[lookouts]
    sights = Polylines.between(place, water)
    found = find_crossings(sights, stretches.lines())
    # Every sight starts on its own stretch.
    blocked = found.transect[found.distance > 1e-6 * sights.lengths[found.transect]]
    normals, votes = np.zeros(len(stretch), complex), np.zeros(len(stretch))
    normals[lookouts] = weight * stretches.normal[lookouts]
    votes[lookouts] = (normals[lookouts] * unit(water - place).conj()).real
    votes[lookouts[blocked]] = 0
    net, cast = stretches.summed(votes), stretches.summed(np.abs(votes))
    is_sure = np.abs(net) >= LEAST_FACING * np.abs(stretches.summed(normals))
    return np.sign(net) * (is_sure & (np.abs(net) >= LEAST_AGREEMENT * cast))
