"""Each outline laid back on its object's first, so that only its change of shape is left.

The steps' poses, end to end, give a first answer whose errors add up. So loops are closed, as in a
pose graph: each 2nd outline is fitted to the one 2 before it, each 4th to the one 4 before, and so
on. No outline is then more fits from the first than its place has binary digits, and no later
outline moves an earlier one.
"""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from ..geometry.local import Local, Rigid
from ..geometry.plane import as_xy, centroids, linear_part
from ..registration import residuals
from ..registration.boundaries import Pairs
from ..runner import chunks
from .fits import Fits, Fitter
from .intervals import Intervals
from .odds import is_body
from .spin import CLEAR
from .steps import body_poses

SAMPLES, ITERATIONS = 256, 8
# Two outlines still show one boundary where this share of it coincides, within so many sigmas.
SHARED, WITHIN = 0.5, 1.5


class BodyFrame(NamedTuple):
    """For each outline."""

    local: Local
    poses: Rigid  # from its own coordinates to those of its object's first
    first: np.ndarray  # the row of that
    moved: np.ndarray  # whether any motion was taken out
    turned: np.ndarray  # degrees counter-clockwise since then; NaN once a turn was unknown

    @property
    def shapes(self) -> np.ndarray:
        """In ground metres east and north of the first outline's centroid."""
        return self.poses.apply(self.local.shapes)


def body_frame(
    outlines: gpd.GeoDataFrame, steps: pd.DataFrame, pairs: Intervals, fits: Fits, fitter: Fitter
) -> BodyFrame:
    """`steps`, their `pairs` of outlines and their `fits` match row for row."""
    ground, count = fitter.ground, len(outlines)
    local = Local.of(outlines.geometry.to_numpy(), ground)
    objects = pd.factorize(outlines["object"])[0]
    first = np.searchsorted(objects, objects)
    place = np.arange(count) - first

    def by_row(values: object, fill: object) -> np.ndarray:
        result = np.full(count, fill)
        result[pairs.last] = values
        return result

    moved = by_row(steps["motion"] == "moved", False)
    roams = np.isin(objects, objects[moved])
    # What never moved stays where it was drawn, also across a gap or a row that seems mislabelled.
    told = by_row(steps["trend_area"].notna(), False) | (roams & by_row(True, False))
    links = _links(local, steps, pairs, fits, told, roams, fitter)

    turn = by_row(np.where(steps["motion"] == "in_place", 0, steps["rotation"]), np.nan)
    is_rigid = np.isin(objects, objects[moved & np.isfinite(turn)])
    turn[(place == 0) | ~roams] = 0
    for lag in (1, 2):  # across a gap, and past an outline that fits neither neighbour
        lost = np.isnan(turn) & is_rigid & (place >= lag)
        lost &= ~by_row(True, False) if lag == 1 else np.roll(np.isnan(turn), 1)
        rows, found = _bridges(outlines, np.flatnonzero(lost), lag, fitter)
        links = _closed(links, first, rows, rows - lag, found)
        turn[rows] = -np.angle(links.turn[rows], deg=True)
        turn[rows - lag + 1] = np.nan_to_num(turn[rows - lag + 1])

    sigma = np.maximum(by_row(steps["sigma"], 0.0), 1e-6 * shapely.length(local.shapes))
    moves, stride = np.cumsum(moved), 2
    while stride <= place.max(initial=0):
        rows = np.flatnonzero(is_rigid & (place > 0) & (place % stride == 0))
        rows = rows[moves[rows] > moves[rows - stride]]
        poses, back = _composed(links, first), rows - stride
        guess = poses[back].inverse.after(poses[rows])
        noise = np.maximum(sigma[rows], sigma[back + 1])
        found = _refitted(local.shapes[rows], local.shapes[back], guess, noise, fitter)
        links, stride = _closed(links, first, rows, back, found), 2 * stride

    poses = _composed(links, first)
    # The steps count the whole turns, and the poses give the rest.
    counted = pd.Series(turn).groupby(objects).cumsum(skipna=False).to_numpy()
    turned = counted - np.angle(poses.turn * linear_part(counted), deg=True)
    body = body_poses(steps)
    shifted = np.cumsum(by_row((body.travel != 0) | (body.linear != 1), True) & (told | roams))
    has_moved = shifted > shifted[first]
    return BodyFrame(local, poses, first, has_moved, np.where(has_moved, turned, 0))


def _links(
    local: Local,
    steps: pd.DataFrame,
    pairs: Intervals,
    fits: Fits,
    told: np.ndarray,
    roams: np.ndarray,
    fitter: Fitter,
) -> Rigid:
    """From each outline's coordinates to those of the row before."""
    ground, rows = fitter.ground, np.arange(len(local))
    before = local[np.maximum(rows - 1, 0)]
    # With no step between them, what roams is laid centroid on centroid.
    links = Rigid(np.ones(len(rows), complex), np.zeros(len(rows), complex))
    still = rows[~told & ~roams]
    there = ground.lift(shapely.points(as_xy(local.centroid[still])), local.origins[still])
    here = centroids(ground.flatten(there, before.origins[still]))
    turn = before.north[still] / ground.to_true_north(here, before.origins[still])
    links = links.with_rows(
        still, Rigid(turn, ((here - before.centroid[still]) * before.north[still]))
    )

    known = told[pairs.last]
    pairs, body, start = pairs[known], body_poses(steps)[known], local[pairs.first[known]]
    # A split or merge is measured from a part or a sum of outlines, and turns about its centroid.
    pivot = (centroids(ground.flatten(pairs.before, start.origins)) - start.centroid) * start.north
    return links.with_rows(pairs.last, _backwards(fits[known], body.travel, body.linear, pivot))


def _backwards(fits: Fits, travel: np.ndarray, linear: np.ndarray, pivot: np.ndarray) -> Rigid:
    turn = linear * fits.transport
    return Rigid(turn, (travel - fits.shift) * fits.transport - turn * pivot).inverse


def _bridges(
    outlines: gpd.GeoDataFrame, rows: np.ndarray, lag: int, fitter: Fitter
) -> tuple[np.ndarray, Rigid]:
    """Those of `rows` that are plainly the outline `lag` rows before, and their poses on it."""
    fits = fitter(Intervals.between(outlines, rows - lag, rows), "Stacking")
    sure = is_body(fits) & np.isfinite(fits.rotation) & (fits.body_odds - fits.rival_odds > CLEAR)
    sure[sure] = np.diff(rows[sure], prepend=-lag) >= lag  # two bridges share no step
    fits = fits[sure]
    return rows[sure], _backwards(
        fits, fits.travel, linear_part(fits.rotation), np.zeros(len(fits))
    )


def _composed(links: Rigid, first: np.ndarray) -> Rigid:
    """The links end to end, from each row back to its `first`."""

    def since_first(values: np.ndarray) -> np.ndarray:
        is_first = first == np.arange(len(first))
        return pd.Series(np.where(is_first, 0, values)).groupby(first).cumsum().to_numpy()

    turn = np.exp(1j * since_first(np.angle(links.turn)))
    shift = np.roll(turn, 1) * links.shift
    return Rigid(turn, since_first(shift.real) + 1j * since_first(shift.imag))


def _closed(
    links: Rigid, first: np.ndarray, rows: np.ndarray, back: np.ndarray, found: Rigid
) -> Rigid:
    """The links, with that of each of `rows` changed so that it lies on `back` as was `found`."""
    poses = _composed(links, first)
    return links.with_rows(rows, poses[rows - 1].inverse.after(poses[back]).after(found))


def _refitted(
    later: np.ndarray, earlier: np.ndarray, guess: Rigid, sigma: np.ndarray, fitter: Fitter
) -> Rigid:
    if not len(later):
        return guess
    vertices = shapely.get_num_coordinates([later, earlier]).sum(axis=0)
    tasks = [(later[r], earlier[r], guess[r], sigma[r]) for r in chunks(vertices)]
    refit = partial(_refit, fitter.options.model)
    return Rigid.concat(fitter.runner.map(refit, tasks, "Stacking"))


def _refit(
    model: str, later: np.ndarray, earlier: np.ndarray, guess: Rigid, sigma: np.ndarray
) -> Rigid:
    """The nearest pose that lays on `earlier` what `later` has kept of it, after an even melt."""
    pairs, rows = Pairs.of(later, earlier), np.arange(len(later))
    unit, samples = pairs.sources.unit, pairs.sources.sample(SAMPLES)
    normals, noise = 1j * pairs.sources.tangent[samples.segments], (sigma / unit)[:, None]
    slopes = residuals.jacobian(samples.points, normals, "rigid")
    slopes[..., 2] *= model != "translation"
    slopes = np.dstack([slopes, -np.ones(normals.shape)])

    pose, melt = replace(guess, shift=guess.shift / unit), np.zeros((len(later), 1))
    for _ in range(ITERATIONS):
        moved = pose.turn[:, None] * samples.points + pose.shift[:, None]
        across = pairs.targets.depth(moved, rows) - melt
        weights = residuals.closeness(across, residuals.TUKEY * noise) ** 2
        weighted = (slopes * weights[..., None]).swapaxes(1, 2)
        change = np.linalg.solve(weighted @ slopes + np.eye(4), -weighted @ across[..., None])
        x, y, turn, deeper = change[..., 0].T
        pose, melt = pose.after(Rigid(np.exp(1j * turn), x + 1j * y)), melt + deeper[:, None]

    fitted = np.flatnonzero(np.mean(np.abs(across) < WITHIN * noise, axis=1) > SHARED)
    return guess.with_rows(fitted, replace(pose, shift=pose.shift * unit)[fitted])
