"""The layers of a result, for every front end to offer."""

from collections.abc import Iterable

from .errors import StgeoError, unknown

LAYERS = {
    "outlines": "Each object at each time.",
    "steps": "The measures from each outline to the next.",
    "events": "What happened, when and by how much.",
    "timeline": "Stretches with one set of active event types.",
    "tracks": "The path of each object.",
    "changes": "The ground gained and lost in each step.",
    "fronts": "Arrows from each old boundary to the new.",
}
# These two take time to draw, so they are made only when asked for.
DRAWN_LAYERS = ("changes", "fronts")
DEFAULT_LAYERS = tuple(name for name in LAYERS if name not in DRAWN_LAYERS)


def layer_names(given: str | Iterable[str]) -> tuple[str, ...]:
    """The layers meant by a list of names, by names with commas between, or by "all".

    >>> layer_names("events, Changes")
    ('events', 'changes')
    """
    parts = given.split(",") if isinstance(given, str) else given
    names = tuple(dict.fromkeys(str(part).strip().lower() for part in parts))
    if not names:
        raise StgeoError(f"Name at least one layer of: {', '.join(LAYERS)}.")
    for name in names:
        if name not in (*LAYERS, "all"):
            raise unknown("layer", name, [*LAYERS, "all"])
    return tuple(LAYERS) if "all" in names else names
