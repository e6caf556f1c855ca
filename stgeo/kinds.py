"""The table of kinds: all that is assumed of a domain. Where it has `None`, the data decide."""

from typing import NamedTuple


class Kind(NamedTuple):
    moves: bool | None = None  # it can leave its ground
    rigid: bool | None = None  # its pieces keep their shapes, so they can be fitted together again
    spreads: bool | None = None  # it gives no ground back, and is still there when mapping stops


KINDS = {
    "auto": Kind(),
    "iceberg": Kind(moves=True, rigid=True, spreads=False),
    "floe": Kind(moves=True, rigid=True, spreads=False),
    "storm": Kind(moves=True, rigid=False, spreads=False),
    "fire": Kind(moves=False, rigid=False, spreads=True),
    "lava": Kind(moves=False, rigid=False, spreads=True),
    "glacier": Kind(moves=False, rigid=False, spreads=False),
    "lake": Kind(moves=False, rigid=False, spreads=False),
}
