"""What the deforming objects of a date share, as storm cells share the wind that steers them."""

from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from ..core.arrays import medians

# So many deforming travellers show a date's flow, and others keep to it within this share.
FLOW_OBJECTS, FLOW_SPREAD = 3, 0.5
# The share of free steps is counted as if the data began with this many anchored ones.
ANCHORED_HEAD_START = 10
# Unrelated velocities point anywhere, and their speeds are spread over this many powers of e.
SPEED_RANGE = 6.0


class Flows(NamedTuple):
    """Arrays by date, whose first entries stand for any time before the first deforming step."""

    ticks: np.ndarray
    velocity: np.ndarray  # of the flow, as east + i north, or 0 where none shows
    share: np.ndarray  # of the deforming steps up to then that were free

    @classmethod
    def of(cls, steps: pd.DataFrame) -> Self:
        """From the `history.deforming_steps` of all objects."""
        ticks, date = np.unique(np.append(-np.inf, steps["ticks"]), return_inverse=True)
        date, count = date[1:], len(ticks)
        velocity, free = steps["velocity"].to_numpy(), steps["free"].to_numpy()
        carried = (free > 0.5) & ~np.isnan(velocity)
        east, north = (
            medians(each[carried], date[carried], count) for each in (velocity.real, velocity.imag)
        )
        shows = np.bincount(date, carried, count) >= FLOW_OBJECTS
        were_free, so_far = (np.bincount(date, each, count).cumsum() for each in (free, None))
        share = were_free / (so_far + ANCHORED_HEAD_START)
        return cls(ticks, np.where(shows, east + 1j * north, 0), share)

    def odds(self, velocity: np.ndarray, ticks: np.ndarray) -> np.ndarray:
        """The log odds that each velocity is its date's flow. Going another way is no evidence."""
        date = self._latest(ticks)
        flow = self.velocity[date] * (self.ticks[date] == ticks)
        rows, odds = np.abs(velocity * flow) > 0, np.zeros(len(velocity))
        odds[rows] = np.log(velocity_likelihood(velocity[rows] / flow[rows], FLOW_SPREAD**2))
        return np.maximum(odds, 0)

    def share_free(self, ticks: np.ndarray) -> np.ndarray:
        """The share of the deforming steps up to each of these dates that were free."""
        return self.share[self._latest(ticks)]

    def _latest(self, ticks: np.ndarray) -> np.ndarray:
        return self.ticks.searchsorted(ticks, "right") - 1


def velocity_likelihood(ratio: np.ndarray, variance: np.ndarray | float) -> np.ndarray:
    """The likelihood of two velocities if they are alike, over that if they are unrelated.

    `ratio` is the one over the other, as complex numbers, so its log holds the difference in both
    speed and heading. That has Student's distribution in the plane, with this squared scale.
    """
    return 2 * SPEED_RANGE / variance / (1 + np.abs(np.log(ratio)) ** 2 / variance) ** 2
