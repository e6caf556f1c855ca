"""Simulated histories of one object, each with what a reader should be told about it.

A story draws its own parameters. It keeps what it claims well over the default thresholds and the
drawing's grain, and turns down a shape that cannot show it.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
import shapely

from ..geometry.plane import as_complex, as_xy
from .shapes import calved, centred, largest_part, moved, radius_of

TOLERANCE, MELT_TOLERANCE = 0.1, 0.2
AREA_TYPES = ("growth", "shrinkage")
FRONT_TYPES = ("advance", "retreat")
# A shape shows its heading if every other heading misses it by this many radii, and by a grain.
LEAST_ASYMMETRY = 0.08
# Shapes are unrelated if they miss each other by this many radii at every heading.
LEAST_UNLIKENESS = 0.15
BEARINGS = np.radians(np.arange(-180, 180, 3))


class UnfairShape(Exception):
    """This shape, drawn this way, cannot show the story."""


@dataclass(frozen=True)
class Claim:
    """One happening, between two dates of a history, that must be told as one event."""

    type: str
    first: int
    last: int
    tolerance: float = TOLERANCE


@dataclass(frozen=True)
class Story:
    """What truly happened. Lengths are metres, and `days` start at 0.

    `bodies` are the true outlines before `places` (x + iy) and `headings` (degrees) carry them.
    `required` types must be told at least once. `allowed` gives the types that may be told, each
    with the dates between which it may. No pose relates the outlines of a step in `unposed`.
    """

    days: np.ndarray
    bodies: Sequence[shapely.Polygon]
    places: np.ndarray
    headings: np.ndarray
    claims: Sequence[Claim] = ()
    required: Sequence[str] = ()
    allowed: dict[str, tuple[int, int]] = field(default_factory=dict)
    unposed: Sequence[int] = ()
    republished: complex | None = None  # the last outline is the one before, this far aside
    events_a_step: float = np.inf

    def outlines(self) -> np.ndarray:
        xy, date = shapely.get_coordinates(self.bodies, return_index=True)
        points = as_complex(xy) * np.exp(1j * np.radians(self.headings))[date] + self.places[date]
        return shapely.polygons(shapely.linearrings(as_xy(points), indices=date))


@dataclass(frozen=True)
class Stage:
    """What a story is given: a shape about the origin, a stranger to it, and the pen's grain."""

    shape: shapely.Polygon
    stranger: shapely.Polygon
    grain: float
    rng: np.random.Generator

    @property
    def radius(self) -> float:
        return float(radius_of(self.shape))

    def days(self, fewest: int, most: int) -> np.ndarray:
        """So many steps of 6 hours to 16 days: even, or each up to a quarter longer or shorter."""
        jitter = self.rng.choice([0, 0.25])
        gaps = 1 + self.rng.uniform(-jitter, jitter, self.rng.integers(fewest, most + 1))
        return np.append(0, gaps.cumsum()) * self.rng.choice([0.25, 1, 1, 5, 16])

    def direction(self) -> complex:
        return complex(np.exp(2j * np.pi * self.rng.random()))


def still(stage: Stage) -> Story:
    days = stage.days(4, 16)
    return _story(days, stage.shape, claims=[Claim("immutability", 0, len(days) - 1)])


def slow_drift(stage: Stage) -> Story:
    """A quarter of a grain to 1.4 grains a step, and at least 5 grains and 0.3 radii in all."""
    days = stage.days(10, 20)
    steps = len(days) - 1
    way = max(steps * stage.rng.uniform(0.25, 1.4) * stage.grain, 5 * stage.grain)
    places = max(way, 0.3 * stage.radius) * stage.direction() * days / days[-1]
    return _story(days, stage.shape, places, claims=[Claim("translation", 0, steps)])


def slow_spin(stage: Stage) -> Story:
    """2 to 5 degrees a step on the spot, and at least 40 in all."""
    _require_heading(stage)
    days = stage.days(10, 20)
    steps = len(days) - 1
    spin = max(steps * stage.rng.uniform(2, 5), 40) * stage.rng.choice([-1, 1])
    claims = [Claim("rotation", 0, steps)]
    return _story(days, stage.shape, headings=spin * days / days[-1], claims=claims)


def fast_spin(stage: Stage) -> Story:
    """20 to 60 degrees in a usual step, and 190 to 420 in one or two long gaps. Most also drift."""
    _require_heading(stage)
    rng = stage.rng
    steps = int(rng.integers(7, 14))
    turns = rng.uniform(25, 45) * rng.uniform(0.75, 1.35, steps)
    gaps = rng.choice(steps, rng.integers(1, 3), replace=False)
    turns[gaps] = rng.uniform(190, 420, len(gaps))
    headings = np.append(0, turns.cumsum())
    days = headings / np.median(turns) * rng.choice([0.25, 1, 5])
    claims, way = [Claim("rotation", 0, steps)], 0.0
    if rng.random() < 0.7:
        claims.append(Claim("translation", 0, steps))
        way = rng.uniform(2, 14) * stage.radius
    places = way * stage.direction() * days / days[-1]
    return _story(days, stage.shape, places, headings * rng.choice([-1, 1]), claims=claims)


def even_melt(stage: Stage) -> Story:
    """Every side wears back alike, by 0.08 to 0.2 radii in all."""
    days = stage.days(6, 16)
    whole = (0, len(days) - 1)
    bodies, _ = _melting(stage, days)
    claims = [Claim("shrinkage", *whole, MELT_TOLERANCE)]
    return _story(days, bodies, claims=claims, allowed={"retreat": whole})


def drift_with_melt(stage: Stage) -> Story:
    """It drifts 1.5 to 5 times as fast as it melts, and at least 3 grains and 0.2 radii in all."""
    days = stage.days(6, 16)
    whole = (0, len(days) - 1)
    bodies, depth = _melting(stage, days)
    way = max(depth * stage.rng.uniform(1.5, 5), 3 * stage.grain, 0.2 * stage.radius)
    claims = [Claim(name, *whole, MELT_TOLERANCE) for name in ("translation", "shrinkage")]
    places = way * stage.direction() * days / days[-1]
    return _story(days, bodies, places, claims=claims, allowed={"retreat": whole})


def fire_runs(stage: Stage) -> Story:
    """A run at each step, as the wind veers; then the last outline again, 2 to 8 m aside."""
    rng = stage.rng
    days = stage.days(3, 7)
    steps = len(days) - 1
    bodies, wind, creep = [stage.shape], stage.direction(), rng.choice([0, 0.04]) * stage.radius
    sizes = np.ones(steps - 1)
    sizes[rng.integers(steps - 1)] = rng.choice([1, 2, 3])  # a blow-up can outgrow the whole fire
    for size in sizes:
        wind *= np.exp(1j * rng.normal(scale=0.8))
        flanks = bodies[-1].buffer(creep * rng.random(), quad_segs=2)
        bodies.append(_after_run(flanks, stage.stranger, wind, size, rng))
    return _story(
        days,
        [*bodies, bodies[-1]],
        claims=[Claim("growth", 0, steps - 1)],
        required=["advance"],
        allowed={"advance": (0, steps)},
        unposed=range(steps),
        republished=rng.uniform(2, 8) * stage.direction(),
    )


def first_sketch(stage: Stage) -> Story:
    """Another shape in about the same place, with 0.4 to 1.4 of the area; then nothing changes."""
    rng = stage.rng
    sketch = stage.stranger.simplify(rng.uniform(0, 0.08) * stage.radius)
    if _misses(sketch, stage.shape).min() < LEAST_UNLIKENESS:
        raise UnfairShape
    sketch = centred(sketch, stage.radius * rng.uniform(0.4, 1.4) ** 0.5)
    sketch = moved(sketch, rng.uniform(0, 0.25) * stage.radius * stage.direction())
    days = stage.days(2, 8)
    bodies = [sketch] + [stage.shape] * (len(days) - 1)
    allowed = dict.fromkeys(AREA_TYPES + FRONT_TYPES, (0, 1))
    # A sketch that is left out as suspect leaves a history in which nothing changed.
    allowed["immutability"] = (0, len(days) - 1)
    return _story(days, bodies, allowed=allowed, unposed=[0])


def stop_and_restart(stage: Stage) -> Story:
    days, places, claims = _two_journeys(stage)
    return _story(days, stage.shape, places, claims=claims)


def calving_aground(stage: Stage) -> Story:
    """Between two journeys, it loses 8 to 25% in one piece; more where the grain is coarse."""
    days, places, claims = _two_journeys(stage)
    stop = claims[1]
    date = int(stage.rng.integers(stop.first + 1, stop.last - 1))
    left = _less_a_piece(stage, 0.08, 0.25)
    bodies = [stage.shape if each <= date else left for each in range(len(days))]
    claims.append(Claim("shrinkage", date, date + 1))
    return _story(days, bodies, places, claims=claims, allowed={"retreat": (date, date + 1)})


def hidden_piece(stage: Stage) -> Story:
    """It keeps still, and a cloud hides 10 to 35% of it at one date."""
    days = stage.days(4, 12)
    date = int(stage.rng.integers(1, len(days) - 1))
    bodies = [stage.shape] * len(days)
    bodies[date] = _less_a_piece(stage, 0.1, 0.35)
    allowed = {
        **dict.fromkeys(("shrinkage", "retreat"), (date - 1, date)),
        **dict.fromkeys(("growth", "advance"), (date, date + 1)),
        "immutability": (0, len(days) - 1),
    }
    return _story(days, bodies, allowed=allowed)


def storm_cell(stage: Stage) -> Story:
    """Every two minutes it travels 0.15 to 0.5 radii, swells 5 to 10% and changes its shape."""
    rng = stage.rng
    steps = int(rng.integers(9, 15))
    dates, whole = np.arange(steps + 1), (0, steps)
    ring = as_complex(shapely.get_coordinates(stage.shape.segmentize(0.1 * stage.radius)))
    waves = np.arange(2, 8)
    # Lobes wax and wane at random, by 3 to 10% of the radius a step, and fade in five steps or so.
    change = rng.uniform(0.03, 0.1) / waves / np.linalg.norm(1 / waves)
    lobes, swelling, bodies = np.zeros(len(waves), complex), rng.uniform(1.05, 1.1), []
    for date in dates:
        reach = np.exp((np.exp(1j * np.angle(ring)[:, None] * waves) @ lobes).real)
        body = shapely.polygons(as_xy(ring * reach))
        bodies.append(centred(body, stage.radius * swelling ** (date / 2)))
        lobes = 0.8 * lobes + change * as_complex(rng.normal(size=(len(waves), 2)))
    if not shapely.is_valid(bodies).all():
        raise UnfairShape
    return _story(
        dates * 2 / 1440,
        bodies,
        dates * rng.uniform(0.15, 0.5) * stage.radius * stage.direction(),
        claims=[Claim("translation", *whole), Claim("growth", *whole)],
        allowed=dict.fromkeys((*FRONT_TYPES, "deformation"), whole),
        unposed=range(steps),
        events_a_step=0.5,
    )


STORIES: dict[str, Callable[[Stage], Story]] = {
    story.__name__: story
    for story in (
        still,
        slow_drift,
        slow_spin,
        fast_spin,
        even_melt,
        drift_with_melt,
        fire_runs,
        first_sketch,
        stop_and_restart,
        calving_aground,
        hidden_piece,
        storm_cell,
    )
}


def _story(
    days: np.ndarray,
    bodies: shapely.Polygon | Sequence[shapely.Polygon],
    places: np.ndarray | None = None,
    headings: np.ndarray | None = None,
    **told: object,
) -> Story:
    """A story in which whatever is not given stays as it is."""
    return Story(
        days,
        [bodies] * len(days) if isinstance(bodies, shapely.Polygon) else bodies,
        np.zeros(len(days), complex) if places is None else places,
        np.zeros(len(days)) if headings is None else headings,
        **told,  # type: ignore[arg-type]
    )


def _two_journeys(stage: Stage) -> tuple[np.ndarray, np.ndarray, list[Claim]]:
    """3 to 6 steps of travel, 5 to 9 of rest, and 3 to 6 more within 30 degrees of the course."""
    rng = stage.rng
    out, rest, on = (int(rng.integers(*steps)) for steps in ((3, 7), (5, 10), (3, 7)))
    days = stage.days(out + rest + on, out + rest + on)
    # A coarse grid misplaces a journey's ends by up to half a cell, which must be under a tenth.
    slowest = np.maximum(1.5, 7 / np.array([out, on])) * stage.grain
    speeds = np.maximum(rng.uniform(0.1, 0.8, 2) * stage.radius, slowest)
    veer = np.exp(1j * np.radians(rng.uniform(-30, 30)))
    velocities = np.repeat([speeds[0], 0, speeds[1] * veer], [out, rest, on]) * stage.direction()
    gaps = np.diff(days)
    claims = [
        Claim("translation", 0, out),
        Claim("stop", out, out + rest),
        Claim("translation", out + rest, len(gaps)),
    ]
    return days, np.append(0, np.cumsum(velocities * gaps / gaps.mean())), claims


def _melting(stage: Stage, days: np.ndarray) -> tuple[list[shapely.Polygon], float]:
    """The outlines of an even melt, and its depth. A shape that melts apart is another story."""
    depth = max(stage.rng.uniform(0.08, 0.2) * stage.radius, 0.75 * stage.grain)
    bodies = shapely.buffer(stage.shape, -depth * days / days[-1], quad_segs=4)
    if (shapely.get_num_geometries(bodies) > 1).any() or bodies[-1].area < 0.4 * bodies[0].area:
        raise UnfairShape
    return [largest_part(body) for body in bodies], depth


def _less_a_piece(stage: Stage, least: float, most: float) -> shapely.Polygon:
    """The shape less a share of its area, which is also at least 14 square grains."""
    least = max(least, 14 * stage.grain**2 / stage.shape.area)
    left = calved(stage.shape, stage.rng, stage.rng.uniform(least, most))
    if not least <= 1 - left.area / stage.shape.area <= most:
        raise UnfairShape
    return left


def _after_run(
    fire: shapely.Polygon,
    pattern: shapely.Polygon,
    wind: complex,
    size: float,
    rng: np.random.Generator,
) -> shapely.Polygon:
    """The fire with a tongue that reaches 0.6 to 1.4 radii, times `size`, beyond its head."""
    ring, radius = as_complex(shapely.get_coordinates(fire)), radius_of(fire)
    head = ring[np.argmax((ring / wind).real)]
    tongue = shapely.get_coordinates(moved(pattern, rotation=rng.uniform(0, 360)))
    tongue = (tongue - tongue.min(0)) / np.ptp(tongue, axis=0)
    run, width = rng.uniform([0.6, 0.7], [1.4, 1.8]) * size * radius
    tongue = (1.8 * tongue[:, 0] - 0.8) * run + 1j * (tongue[:, 1] - 0.5) * width
    burnt = shapely.union(fire, shapely.polygons(as_xy(head + tongue * wind)))
    if not isinstance(burnt, shapely.Polygon) or burnt.area < 1.1 * fire.area:
        raise UnfairShape
    return shapely.Polygon(burnt.exterior)


def _require_heading(stage: Stage) -> None:
    others = _misses(stage.shape, stage.shape)[10:-9]  # 30 degrees or more from its own
    if others.min() < max(LEAST_ASYMMETRY, stage.grain / stage.radius):
        raise UnfairShape


def _misses(shape: shapely.Polygon, other: shapely.Polygon) -> np.ndarray:
    """At each turn of `other`: the root mean square difference of their reach, in radii."""
    reach, others = _reach(shape), _reach(other)
    turned = np.add.outer(np.arange(len(BEARINGS)), np.arange(len(BEARINGS))) % len(BEARINGS)
    return np.sqrt(np.mean((others[turned] - reach) ** 2, axis=1))


def _reach(shape: shapely.Polygon) -> np.ndarray:
    """How far the boundary lies from the centroid at each of `BEARINGS`, in radii."""
    ring = as_complex(shapely.get_coordinates(centred(shape).segmentize(0.03)))
    return np.interp(BEARINGS, np.angle(ring), np.abs(ring), period=2 * np.pi)
