"""Learns the parameters of the motion model from the links that were found so far."""

from dataclasses import replace
from math import inf

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from ..config.kinds import Kind
from ..presence.detections import Detections, length_of, nearest
from ..presence.likelihoods import OUTLINE_SHIFT
from ..presence.views import Views, drift_of
from .assignment import chains
from .descriptors import RECOGNISED, Descriptors
from .motion_model import SURE_LINK, SURVIVAL, MotionModel
from .pairs import Pairings

# Survival is estimated from this many of a date's nearest outlines. A few more are assumed to have
# the usual share, so that one failure among a few says little.
SURVIVAL_SAMPLE, ASSUMED_OUTLINES = 32, 2
# No place has over this many times the survival of all. Among hundreds of outlines that are not
# found again, a few meet strangers, and would otherwise vouch for themselves.
LOCAL_EXCESS = 4.0
# The estimate of survival has about settled after this many iterations.
SURVIVAL_ROUNDS = 10
# This many of the nearest outlines give the local spacing and drift. Six surround each one in a
# close packing.
ADJACENT_OUTLINES = 6
# The weight of an assumed link that travels, so that travel is never ruled out.
ASSUMED_TRAVEL = 0.05
# The least usual change of area that is ever estimated, as a log ratio.
LEAST_SIZE_CHANGE = 0.04
# A link of up to this many usual steps is ordinary, so that two dates in a row may be missed.
GAP_MARGIN = 3.5


def first_model(
    seen: Detections, shapes: Descriptors, kind: Kind, views: Views | None = None
) -> MotionModel:
    """The model before any link is known, which has only the spacing of the outlines."""
    crowd = nearest(seen.centre, seen.date, seen.centre, seen.date, SURVIVAL_SAMPLE)
    around = crowd[:, : ADJACENT_OUTLINES + 1]
    count = (around[:, 1:] >= 0).sum(axis=1)
    rows = np.arange(len(seen))
    farthest = seen.distance(rows, around[rows, count])
    spacing = np.where(count > 0, farthest / np.sqrt(np.maximum(count, 1)), np.inf)
    spacing = np.maximum(spacing, seen.radius)
    cover = np.minimum(_median(seen.area[around[:, 1:]]) / (np.pi * spacing**2), 1)
    unknown = np.full((len(seen), 3), np.nan)
    return MotionModel(
        seen,
        shapes,
        crowd,
        spacing,
        cover=np.where(count == ADJACENT_OUTLINES, cover, 0),
        arriving=unknown,
        leaving=unknown,
        velocity_noise=np.nan,
        flow=unknown,
        scatter=unknown[:, 0],
        interval=np.full(len(seen), np.median(np.diff(np.unique(seen.time)))),
        views=views,
        hidden=_hidden(views, seen, rows[:0], rows[:0]),
        kind=kind,
        travelling=float(kind.moves is not False),
        survival=np.full((2, len(seen)), SURVIVAL),
    )


def fitted_model(model: MotionModel, links: Pairings) -> MotionModel:
    """The model with its parameters estimated from these scored links.

    A link's position is predicted by the links before, after and beside it, never by itself.
    """
    if not len(links):
        return model
    seen, (source, target) = model.seen, links.ends
    # Doubtful links count for less in the shares that follow.
    trust = np.clip(links.score / SURE_LINK, 0, 1) ** 2
    rigid_share = (trust[links.shape > 0].sum() + 0.5) / (trust.sum() + 1)
    travels = trust[seen.travel(source, target) > OUTLINE_SHIFT].sum() + ASSUMED_TRAVEL
    travelling = (model.kind.moves is not False) * travels / (trust.sum() + ASSUMED_TRAVEL)
    horizon = np.inf if model.kind.moves is False else _horizon(seen, links, travelling)
    # Chance links across a long pause all seem slow, and would vouch for each other.
    links = links[seen.time[target] - seen.time[source] <= horizon]
    source, target = links.ends
    duration = seen.time[target] - seen.time[source]
    velocity = (seen.centre[target] - seen.centre[source]) / duration[:, None]
    arriving, leaving = np.full((2, len(seen), 3), np.nan)
    arriving[target], leaving[source] = velocity, velocity

    near = nearest(
        seen.centre, seen.date, seen.centre[source], seen.date[source], ADJACENT_OUTLINES
    )
    is_other = (near >= 0) & (source[near] != np.arange(len(seen))[:, None])
    around = np.where(is_other[..., None], velocity[near], np.nan)
    flow = _median(around.swapaxes(1, 2))
    scatter = _median(length_of(around - flow[:, None]))
    interval = _median(np.where(is_other, duration[near], np.nan))

    changes = np.abs(np.log(seen.area[target] / seen.area[source]))
    specks = np.sum(seen.is_speck & (seen.date < seen.date.max()))
    again = np.sum(seen.is_speck[source])
    model = replace(
        model,
        travelling=travelling,
        arriving=arriving,
        leaving=leaving,
        velocity_noise=float(_median(length_of(leaving - arriving))),
        flow=flow,
        scatter=scatter,
        interval=np.where(np.isnan(interval), np.median(duration), interval),
        hidden=_hidden(model.views, seen, source, target),
        size_change=max(float(np.median(changes)), LEAST_SIZE_CHANGE),
        rigid_share=float(rigid_share),
        best_match=max(float(np.quantile(links.shape, 0.9)), RECOGNISED),
        horizon=horizon,
        speck_prior=float(np.log(again + 1) - np.log(max(specks - again, 0) + 1)),
    )
    return _with_survival(model, links[~seen.is_speck[source] & ~seen.is_speck[target]])


def _with_survival(model: MotionModel, links: Pairings) -> MotionModel:
    """The model with each outline's local survival, by expectation-maximisation.

    Where the links are no better than chance, survival falls, and only strong matches link.
    """
    seen, (source, target) = model.seen, links.ends
    evidence = model.scored(links).score - model.survival_odds(source, target)
    is_counted = (model.crowd >= 0) & ~seen.is_speck[model.crowd]
    crowd, size = np.where(is_counted, model.crowd, -1), is_counted.sum(axis=1)
    survival, linked = np.full((2, len(seen)), SURVIVAL), np.zeros((2, len(seen) + 1))
    dates = seen.date[~seen.is_speck]
    chances = min(np.sum(dates > 0), np.sum(dates < seen.date.max()))
    for _ in range(SURVIVAL_ROUNDS):
        share = np.maximum(survival[0, source], survival[1, target])
        linked[0, source] = linked[1, target] = expit(evidence + np.log(share / (1 - share)))
        found = np.array([each[crowd].sum(axis=1) for each in linked])
        overall = _survival(linked[0].sum(), chances)
        survival = np.minimum(_survival(found, size), LOCAL_EXCESS * overall)
    return replace(
        model,
        survival=np.minimum(survival, SURVIVAL),
        overall_survival=min(float(overall), SURVIVAL),
    )


def _survival(found: ArrayLike, count: ArrayLike) -> np.ndarray:
    """The share that survives, where so many of `count` outlines were found again."""
    return np.add(found, ASSUMED_OUTLINES * SURVIVAL) / np.add(count, ASSUMED_OUTLINES)


def _horizon(seen: Detections, links: Pairings, travelling: float) -> float:
    """The time after which an outline in an object's old place may well be another object.

    An object leaves its ground either little by little, as the usual track shows, or in one of the
    share of steps that are `travelling`. Links across a long pause are what the horizon is to
    judge, so they have no say in it.
    """
    source, target = links.ends
    duration = seen.time[target] - seen.time[source]
    step = float(np.median(duration))
    drifting = _time_to_drift_away(seen, links[duration <= GAP_MARGIN * step])
    return max(GAP_MARGIN * step, min(drifting, step / travelling if travelling else inf))


def _time_to_drift_away(seen: Detections, links: Pairings) -> float:
    """How long the usual track takes to leave its ground, or infinity if it never does.

    The usual track is the median, with the tracks weighted by their durations.
    """
    source, target = links.ends
    last = np.setdiff1d(target, source)
    first = chains(source, target, len(seen))[last]
    duration, travel = seen.time[last] - seen.time[first], seen.travel(first, last)
    # Any less travel may be an error of drawing, which does not grow with time.
    speed = np.where(travel > OUTLINE_SHIFT, travel / duration, 0)
    order = np.argsort(speed)
    usual = speed[order[np.searchsorted(np.cumsum(duration[order]), duration.sum() / 2)]]
    return OUTLINE_SHIFT / usual if usual else inf


def _hidden(
    views: Views | None, seen: Detections, source: np.ndarray, target: np.ndarray
) -> np.ndarray:
    """For each outline, how long the following scenes do not show where it would be."""
    if views is None:
        return np.zeros(len(seen))
    return views.hidden_for(seen, drift_of(seen, source, target))


def _median(values: np.ndarray) -> np.ndarray:
    """`np.nanmedian` along the last axis, but faster and without its warning."""
    ordered, count = np.sort(values), (~np.isnan(values)).sum(axis=-1, keepdims=True)
    middle = np.concatenate([np.maximum(count - 1, 0) // 2, count // 2], axis=-1)
    return np.take_along_axis(ordered, middle, axis=-1).mean(axis=-1)
