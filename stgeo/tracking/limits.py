"""The fastest and the longest step that a link may take, derived from the links found so far."""

from math import inf

import numpy as np

from ..presence.detections import Detections, Limits
from .learning import GAP_MARGIN
from .motion_model import SURE_LINK, MotionModel
from .pairs import Pairings

# The speed limit is this many times the fastest sure link, which leaves room for less sure ones.
SPEED_MARGIN = 3.0


def derived_limits(model: MotionModel, links: Pairings, given: Limits) -> Limits:
    """The `given` limits, with those that the user left open derived from the `links`."""
    if not len(links):
        return given
    return Limits(
        given.speed if given.speed < inf else _speed_limit(model, links),
        given.gap if given.gap < inf else _gap_limit(model, links),
    )


def leeway(seen: Detections, source: np.ndarray, target: np.ndarray) -> np.ndarray:
    """How far a centroid can shift without any travel, as its outline grows or breaks."""
    return np.maximum(seen.extent[source], seen.extent[target])


def _speed_limit(model: MotionModel, links: Pairings) -> float:
    seen, score = model.seen, model.scored(links).score
    source, target = links[score >= min(SURE_LINK, np.median(score))].ends
    travel = seen.distance(source, target) - leeway(seen, source, target)
    duration = seen.time[target] - seen.time[source]
    # Among things that keep still, one may yet shift by about a radius.
    least = np.median(seen.radius[target] / duration)
    return SPEED_MARGIN * np.max(travel / duration, initial=least)


def _gap_limit(model: MotionModel, links: Pairings) -> float:
    seen, (source, target) = model.seen, links.ends
    duration = seen.time[target] - seen.time[source]
    # However late it comes, a date at which most outlines of an earlier one are found again is a
    # revisit, and the limit must allow the gap before it.
    visits = seen.date[source] * len(seen) + seen.date[target]
    _, visit, found_again = np.unique(visits, return_inverse=True, return_counts=True)
    is_revisit = 2 * found_again[visit] > np.bincount(seen.date)[seen.date[source]]
    gap = duration[is_revisit].max(initial=GAP_MARGIN * np.median(duration))
    return max(gap, min(model.horizon, np.ptp(seen.time)))
