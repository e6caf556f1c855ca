"""How pieces lie in their whole, and the outlines that a step through them is measured from."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import shapely

from ..geometry.repair import simple_parts, valid
from ..geometry.scanlines import rough_overlap
from ..registration.partial_matching import Pose

# The rim that a whole lost as it split is at most this many times as deep as it is on average.
RIM_UNEVENNESS = 2.0


@dataclass(frozen=True)
class Arrangement:
    """`poses[i]` lays the outline `pieces[i]` in the whole."""

    whole: shapely.Geometry
    pieces: np.ndarray
    poses: dict[int, Pose] = field(default_factory=dict)
    odds: float = 0.0
    crack: float = 0.0  # the tolerance of rigid pieces; others are never laid edge to edge

    @cached_property
    def laid(self) -> np.ndarray:
        return valid(np.array([pose.apply(self.pieces[i]) for i, pose in self.poses.items()]))

    @property
    def filled(self) -> float:
        return float(shapely.area(self.laid).sum() / self.whole.area)

    def of_outlines(self, whole: shapely.Geometry, pieces: np.ndarray) -> "Arrangement":
        """The same poses for the outlines in all their detail, made fit for overlays."""
        pieces, members = pieces.copy(), list(self.poses)
        # GEOS simplifies and buffers a ring from its first vertex on, so all get a standard start.
        whole, *pieces[members] = shapely.normalize(valid(np.append(whole, pieces[members])))
        return replace(self, whole=whole, pieces=pieces)

    def joined(self, index: int) -> shapely.Geometry:
        """One piece where it was, with the others laid beside it as they lie in the whole."""
        if not self.crack:
            return shapely.union_all(self.pieces[list(self.poses)])
        union = shapely.union_all(self.laid)
        return valid(self.poses[index].undo(offset_and_back(union, self.crack)))

    def remainder(self, index: int) -> shapely.Geometry:
        """The whole less every piece but one, and less the rim that those lost as they left."""
        is_kept = np.array(list(self.poses)) == index
        others = shapely.union_all(self.laid[~is_kept])
        if not self.crack and self.filled < 1:
            rim = RIM_UNEVENNESS * (1 - self.filled) * self.whole.area / self.whole.length
            widened = others.simplify(rim / 8, preserve_topology=False).buffer(rim, quad_segs=2)
            others |= widened - self.laid[is_kept][0]
        rest = self.whole.difference(others)
        parts = simple_parts(offset_and_back(rest, -self.crack) if self.crack else rest)
        if len(parts) > 1 and self.poses[index] != Pose():
            # A piece that changed shape as it left may cover only slivers by half, so it also takes
            # the part with which it shares the most ground.
            covered = rough_overlap(parts, self.laid[is_kept].repeat(len(parts)))
            shared = covered * np.minimum(shapely.area(parts), self.laid[is_kept][0].area)
            parts = parts[(covered > 0.5) | (shared == shared.max(initial=0))]
        return parts[0] if len(parts) == 1 else shapely.MultiPolygon(list(parts))


def offset_and_back(shape: shapely.Geometry, distance: float) -> shapely.Geometry:
    """Closes cracks, or with a negative distance removes slivers, and keeps corners sharp."""
    return shape.buffer(distance, join_style="mitre").buffer(-distance, join_style="mitre")
