"""Absences that the other outlines put in doubt. Each gets a notice in place of an event."""

import numpy as np
import pandas as pd
import shapely

from ..core.arrays import groups, ranges
from ..core.groups import changes
from ..core.memo import Values
from ..core.runner import Runner
from ..geometry.plane import as_complex
from ..geometry.scanlines import rough_overlap
from ..presence.detections import Detections, nearest
from ..presence.likelihoods import area_evidence
from .candidates import MOST_PIECES
from .population import LEAST_PIECE_SHARE, Population, flow_around

# Outlines that cover a place are sought at the empty look and the dates before it, up to this many.
COVERING_DATES = 16
# A place is not empty if another outline shares this much of the smaller of the two.
COVERED_SHARE = 0.05
# At these log odds, about 7 to 1, a neighbour's change of area matches an outline's own area.
MATCHING_AREA = 2.0


def beside_strays(objects: pd.Series, ignored: np.ndarray) -> np.ndarray:
    """Two rows: whether each outline's next one is `ignored`, and whether its last one was."""
    goes_on = ~changes(objects.array)
    return np.array([np.roll(goes_on & ignored, -1), goes_on & np.roll(ignored, 1)])


def next_to_ignored(gaps: pd.DataFrame, is_beside: np.ndarray) -> pd.DataFrame:
    """The gaps, with none sure that hold an ignored outline, which may be right after all."""
    return _doubted(gaps, is_beside[gaps["precedes"].to_numpy(int), gaps["outline"].to_numpy()])


def across_unrelated_dates(
    gaps: pd.DataFrame, seen: Detections, population: Population
) -> pd.DataFrame:
    """The gaps, with no absence between two dates that have hardly an object in common.

    Such dates most likely show different ground, though neither says so.
    """
    date = seen.date[np.searchsorted(seen.row, gaps["outline"])] + ~gaps["precedes"].to_numpy(bool)
    is_unrelated = np.isinf(np.append(population.related, 0)[date])
    if not is_unrelated.any():
        return gaps
    return _doubted(gaps, is_unrelated).assign(is_absent=gaps["is_absent"] & ~is_unrelated)


def beside_matching_changes(
    gaps: pd.DataFrame, seen: Detections, population: Population
) -> pd.DataFrame:
    """The gaps, with none sure where a neighbour lost the area that appeared, or gained what went.

    That is most likely a split or merge of rigid pieces, drawn too roughly to be fitted together.
    """
    if not (population.rigidity > 0).any():
        return gaps
    asked, rows, way = _claims(gaps, seen)
    steps, dates = np.flatnonzero(~seen.is_first), seen.date[rows] + (way > 0)
    near = nearest(seen.centre[rows], dates, seen.centre[steps], seen.date[steps], MOST_PIECES)
    claim, step = np.nonzero(near >= 0)[0], steps[near[near >= 0]]
    piece, whole, kept = rows[claim], step - (way[claim] < 0), step - (way[claim] > 0)
    together, usual = seen.area[kept] + seen.area[piece], population.area_change[seen.date[step]]
    matches = area_evidence(seen.area[whole], seen.area[kept], together, usual) > MATCHING_AREA
    matches &= population.rigidity[seen.date[step]] > 0
    matches &= seen.area[piece] >= LEAST_PIECE_SHARE * together
    reach = 2 * seen.extent[whole] + population.stride[seen.date[step]]
    matches &= seen.distance(piece, kept) < reach
    return _doubted(gaps, np.isin(np.arange(len(gaps)), asked[claim[matches]]))


def under_other_outlines(
    gaps: pd.DataFrame, seen: Detections, population: Population, runner: Runner
) -> pd.DataFrame:
    """The gaps, with none sure where another outline lies at a deforming object's place.

    The object may have come out of that one, or become a part of it. Its place moves with the flow
    around it. The times of `seen` are in ticks, as those of `gaps` are.
    """
    asked, rows, way = _claims(gaps, seen)
    deforms = population.rigidity[seen.date[rows]] < 0
    if not deforms.any():
        return gaps
    asked, rows, way = asked[deforms], rows[deforms], way[deforms]
    flow = flow_around(seen, seen.middle, rows, seen.date[rows] + (way > 0))

    times, date = np.unique(seen.time, return_inverse=True)
    looks = gaps["look"].to_numpy(float)[asked]
    last = np.where(way > 0, np.searchsorted(times, looks, "right") - 1, times.searchsorted(looks))
    claim, lag = ranges(np.minimum(np.abs(last - date[rows]), COVERING_DATES))
    dates = last[claim] - way[claim] * lag
    shift = flow[claim] * (times[dates] - seen.time[rows[claim]])[:, None]
    places = shapely.box(*(seen.box[rows[claim]] + np.tile(shift, 2)).T)

    of_date, meetings = groups(date), [np.empty((2, 0), int)]
    for some in groups(dates):
        present = of_date[dates[some[0]]]
        place, other = shapely.STRtree(seen.geometry[present]).query(places[some])
        meetings.append(np.array([some[place], present[other]]))
    place, other = np.hstack(meetings)
    pairs = seen.geometry[rows[claim[place]]], seen.geometry[other], as_complex(shift[place])
    shares = runner.recall(
        "covered places", pairs, lambda new: Values(rough_overlap(*(each[new] for each in pairs)))
    )
    is_covered = shares.value > COVERED_SHARE
    return _doubted(gaps, np.isin(np.arange(len(gaps)), asked[claim[place[is_covered]]]))


def _claims(gaps: pd.DataFrame, seen: Detections) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The gaps that are still sure, the detection beside each, and 1 if it follows that, or -1."""
    asked = np.flatnonzero(gaps["is_absent"] & ~gaps["is_unsure"])
    rows = np.searchsorted(seen.row, gaps["outline"].to_numpy()[asked])
    return asked, rows, np.where(gaps["precedes"].to_numpy(bool)[asked], -1, 1)


def _doubted(gaps: pd.DataFrame, rows: np.ndarray) -> pd.DataFrame:
    if not rows.any():
        return gaps
    is_unsure, is_absent = (gaps[name].to_numpy() for name in ("is_unsure", "is_absent"))
    return gaps.assign(is_unsure=is_unsure | (is_absent & rows))
