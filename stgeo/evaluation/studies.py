"""The table of studies: the ways in which the protocol's experiments can be run."""

from typing import NamedTuple


class Variant(NamedTuple):
    title: str
    about_centroid: bool = False
    extent: str = "movement"
    margin: float = 0.0  # the share by which each threshold that fires is lowered
    removed: int = 0  # vertices missing from the earlier outline of each pair


STUDIES = {
    "protocol": [Variant("protocol")],
    "centroid": [Variant("centroid", about_centroid=True)],
    "crossing": [Variant("crossing", extent="crossing")],
    # The thesis's example of a small adjustment (section 5.3) is from 50 to 49.5.
    "adjusted": [Variant("adjusted", margin=0.01)],
    "removal": [Variant(f"removal-{count}", removed=count) for count in (1, 2, 3)],
}
# It runs on shapes of its own, and has another score.
IMMUTABILITY_STUDY = "immutability"
ALL_STUDIES = (*STUDIES, IMMUTABILITY_STUDY)
