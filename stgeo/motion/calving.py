"""The pose of a body that lost too much of its boundary for the usual fit, which needs half.

What is left is a piece of the earlier outline. So it is placed inside that outline, and the pair is
weighed the other way round, since most of the piece's own boundary is still the old one.
"""

import numpy as np
import shapely

from ..geometry.plane import centroids, linear_part
from ..options import FitOptions
from ..registration.partial_matching import place
from .evidence import weigh

# The least and the most of its area that such a body keeps. A smaller piece fits in many places,
# and with a larger one the usual fit holds.
KEPT_AREA = (0.1, 0.75)
# A piece with fewer vertices, or fewer raster cells in its area, is too coarse to be recognised.
FEWEST_VERTICES, FEWEST_CELLS = 40, 700
# A piece that lies this far within the earlier outline is where it was.
IN_PLACE = 0.97
# The log odds by which the piece's pose must beat chance and every other explanation. It is the
# best of very many that were tried.
PIECE_LEAD = 6.0


def with_pieces_placed(
    found: dict[str, np.ndarray],
    may_break: np.ndarray,
    sources: np.ndarray,
    targets: np.ndarray,
    cells: np.ndarray,
    options: FitOptions,
) -> dict[str, np.ndarray]:
    """What `weigh` has `found`, with a better pose where a target is a piece of its source."""
    area = shapely.area(targets)
    may_be = may_break & (np.digitize(area / shapely.area(sources), KEPT_AREA) == 1)
    may_be &= ~(found["body_odds"] > 2 * PIECE_LEAD)
    may_be &= (found["shared"] < IN_PLACE * area) & (area > FEWEST_CELLS * cells.max(axis=0) ** 2)
    rows = np.flatnonzero(may_be & (shapely.get_num_coordinates(targets) > FEWEST_VERTICES))
    if not len(rows) or options.method != "contour" or options.model == "translation":
        return found

    pieces, wholes = targets[rows], sources[rows]
    poses = np.array([pose for pose, _ in place(pieces, wholes)])
    back = weigh(pieces, wholes, cells[::-1, rows], options, poses.T)
    others = np.fmax(np.fmax(found["body_odds"][rows], found["stay_odds"][rows]), 0)
    wins = (back["body_odds"] > others + PIECE_LEAD) & np.isfinite(back["rotation"])

    lever, turn = centroids(wholes) - centroids(pieces), linear_part(back["rotation"])
    travel = (lever - back["dx"] - 1j * back["dy"]) / turn - lever
    error = np.hypot(
        np.maximum(back["se_dx"], back["se_dy"]), np.radians(back["se_rot"]) * abs(lever)
    )
    forth = back | {"dx": travel.real, "dy": travel.imag, "se_dx": error, "se_dy": error}
    forth |= {"rotation": -back["rotation"], "rival_rot": -back["rival_rot"]}
    mended = {name: values.copy() for name, values in found.items()}
    for name in forth.keys() - {"stay_odds"}:
        mended[name][rows[wins]] = forth[name][wins]
    return mended
