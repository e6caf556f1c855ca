"""Steps whose outlines allow two readings. Each gets a `doubt` and a notice, and no default event.

==========  ===========================================  =========================================
doubt       the two readings                             what is not told
==========  ===========================================  =========================================
hidden      It ends where the view does, or goes on.     anything
identity    It leapt, or this is another object.         anything
placement   It shifted, or its image was misplaced.      translation, turn and rest
spin        It turned so far, or a whole turn more.      rotation and rest
remapping   It lost ground, or was only mapped better.   shrinkage, retreat and rest
==========  ===========================================  =========================================

`motion/georeferencing.py` finds those of placement, and `motion/spin.py` those of spin.
"""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from ..core.groups import any_in_group, changes
from ..core.notices import Notice, counting

if TYPE_CHECKING:
    from ..motion.fits import Fits
    from ..motion.registered import Registered
    from .shape_trends import ShapeTrends

# An area that changes by this share has changed. It is half of what makes a default event.
CHANGED_AREA = 0.01
# The same for a front, in radii.
CHANGED_FRONT = 0.125
# An outline was edited from the last one if the part that stayed agrees to within this many radii,
# which two tracings never do.
EDITED_NOISE = 1e-4
# Objects spread if at least this share of their changes are edits (0.4 to 0.9 in feeds of fires and
# lava, and none in outlines from images), and they gained this many times what they lost (4 to 50
# in those feeds, and about 1 for what comes and goes).
EDITED_SHARE, SPREADING = 0.25, 3.0
# Gains show that only once they add up to this share, which is a doubling. A glacier's terminus is
# edited too, but it gains a few hundredths between two calvings.
DOUBLING = 0.5

# By doubt: the kind of its notice, what its steps did, and what the user can do.
_NOTICES = {
    "hidden": (
        "unsure_part",
        "ended on an outline that may go on out of sight, and gave no event",
        "look at the clipped outlines",
    ),
    "identity": ("uncertain", "jumped to an unlike outline and gave no event", ""),
    "placement": (
        "placement",
        "shifted no more than a misplaced image may, and gave no translation",
        "state the accuracy, or give motion='drifting' if the objects move",
    ),
    "spin": (
        "spin",
        "may have turned the other way or by whole turns more, and gave no rotation",
        "set a threshold of rotation to count the least turn",
    ),
    "remapping": (
        "remapping",
        "gave back ground, as a better map of a fire does, and gave no shrinkage or retreat",
        "give a kind such as 'lake' if the objects can shrink",
    ),
}


def area_changes(steps: "Registered") -> pd.DataFrame:
    """These steps' row for `do_spread`. Each change counts as a share of the larger outline."""
    from ..motion.odds import stays  # late, since `rates` needs `has_doubt` and no registration

    fits = steps.fits
    change = (fits.area - fits.area_from) / np.maximum(fits.area, fits.area_from)
    counts = (np.abs(change) > CHANGED_AREA) & ~steps.doubted
    is_edit = stays(fits) & (fits.noise < EDITED_NOISE * fits.radius)
    sums = {"steps": 1, "edits": is_edit, "gain": change.clip(0), "loss": (-change).clip(0)}
    return pd.DataFrame(
        {name: [np.sum(counts * each, where=counts)] for name, each in sums.items()}
    )


def do_spread(rows: pd.DataFrame) -> bool:
    """Whether the outlines are perimeters that are extended as their objects spread, as fires are.

    `rows` are the `area_changes` of all objects.
    """
    total = rows.sum()
    are_edited = total["edits"] >= EDITED_SHARE * total["steps"]
    return bool(are_edited and total["gain"] >= max(SPREADING * total["loss"], DOUBLING))


def gives_back(fits: "Fits", trends: "ShapeTrends") -> np.ndarray:
    """The steps that lose ground, of the objects that gain some too.

    One that only ever loses is not of the kind that spreads, whatever the others do.
    """
    gains = fits.area - fits.shared > CHANGED_AREA * fits.area_from
    loses = trends.area < -CHANGED_AREA * fits.area_from
    loses |= trends.retreat > CHANGED_FRONT * fits.radius
    return loses & any_in_group(gains, changes(fits.object))


def doubt_field(doubts: dict[str, np.ndarray]) -> ExtensionArray:
    """For each step, the name of the first of these doubts that marks it, or null."""
    marks = np.array(list(doubts.values()))
    first = np.where(marks.any(axis=0), marks.argmax(axis=0), -1)
    return pd.Series(list(doubts)).array.take(first, allow_fill=True)


def doubt_notices(doubt: ExtensionArray, features: ExtensionArray, on_ids: str) -> list[Notice]:
    """A notice for each kind of `doubt`, with the advice `on_ids` for that of identity.

    `features` name the outlines that the steps lead to.
    """
    notices = []
    names = doubt.to_numpy(object, na_value="")
    for name, (kind, what, advice) in _NOTICES.items():
        rows = names == name
        notices += counting(kind, f"{{count}} {what}: {advice or on_ids}", "step", features[rows])
    return notices


def has_doubt(steps: pd.DataFrame, *names: str) -> np.ndarray:
    """Which rows of a table of steps have one of these doubts, or any if none is named."""
    if "doubt" not in steps:
        return np.zeros(len(steps), bool)
    doubts = steps["doubt"].to_numpy(object, na_value="")
    return np.any([doubts == name for name in names or _NOTICES], axis=0)
