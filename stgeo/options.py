"""Every option, declared once. Python, the command line and QGIS all build on these tables."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import Field, dataclass, field, fields
from typing import Any, Literal, Self

from .errors import StgeoError, unknown
from .kinds import KINDS
from .kinds import Kind as ObjectKind
from .methods import METHODS, MODELS

Kind = Literal["text", "field", "fields", "flag", "choice", "crs", "file", "shapes"]

TIME_UNITS = ("second", "minute", "hour", "day", "week", "month", "year")
RASTER_OPTIONS = ("inside", "labels", "band", "min_area")


def _option(
    label: str, help: str, kind: Kind = "text", default: Any = None, choices: tuple[str, ...] = ()
) -> Any:
    kind = "choice" if choices else kind
    return field(
        default=default, metadata={"label": label, "help": help, "kind": kind, "choices": choices}
    )


@dataclass(frozen=True, kw_only=True)
class _Group:
    def __post_init__(self) -> None:
        for option in fields(self):
            value, choices = getattr(self, option.name), option.metadata["choices"]
            if choices and value not in choices:
                raise unknown(option.name, value, choices)
            if option.metadata["kind"] == "flag" and value not in (True, False, None):
                raise StgeoError(f"{option.name} is True or False, not {value!r}.")


@dataclass(frozen=True, kw_only=True)
class ReadOptions(_Group):
    time: str | tuple[str, str] | None = _option(
        "Time field",
        "The field that dates each outline; a date and a time field as 'day,clock'; or 'filename'. "
        "Found by itself where only one fits.",
        "field",
    )
    id: str | Literal[False] | None = _option(
        "Id field",
        "The field that names each object, or 'filename'. Found by itself where only one fits.",
        "field",
    )
    layer: str | None = _option(
        "Layer", "The layer to read, where a file holds several; or 'a,b', or 'ice_*'."
    )
    crs: Any = _option(
        "CRS of the input", "The CRS of input that has none, such as EPSG:3413, or 'planar'.", "crs"
    )
    encoding: str | None = _option(
        "Encoding", "The encoding of a CSV's or a shapefile's text, such as cp1252 or utf-8."
    )
    where: str | None = _option(
        "Only rows where", "A condition in SQL, such as: name = 'Pine' AND acres > 100."
    )
    time_format: str | None = _option(
        "Time format",
        "number, year, epoch_s, epoch_ms, spreadsheet, day_first, month_first, year_first, "
        "or a pattern such as %d/%m/%Y.",
    )
    timezone: str | None = _option(
        "Time zone", "The zone of times that name none, such as America/Denver. UTC if unset."
    )
    since: Any = _option("Since", "Leave out outlines before this time.")
    until: Any = _option("Until", "Leave out outlines after this time.")
    keep: tuple[str, ...] = _option(
        "Fields to keep", "Attributes to carry into the outputs.", "fields", default=()
    )
    skip_unreadable: bool = _option(
        "Skip unreadable files",
        "Go on, with a notice, past files and times that cannot be read.",
        "flag",
        default=False,
    )
    inside: Any = _option(
        "Inside",
        "Of rasters: the cells to outline, as a level such as '>20' or classes such as '3,4'. "
        "A mask of two values needs none.",
    )
    labels: bool = _option(
        "Labels",
        "Of rasters: each value but 0 is one outline. They are tracked, unless the id is 'label'.",
        "flag",
        default=False,
    )
    band: int | str | None = _option("Band", "Of rasters: a band's number, or a variable's name.")
    min_area: float | str | None = _option(
        "Smallest area", "Of rasters: drop smaller patches and holes, such as '10 km2'."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, example in {"time_format": "year", "where": "size > 5"}.items():
            if not isinstance(value := getattr(self, name), str | None):
                raise StgeoError(f"{name} is text, such as {example!r}, not {value!r}.")
        try:
            b"text".decode("utf-8" if self.encoding is None else self.encoding, "replace")
        except (LookupError, TypeError, ValueError):
            remedy = "Give one such as utf-8, cp1252 or latin-1."
            raise StgeoError(f"Unknown encoding {self.encoding!r}. {remedy}") from None


@dataclass(frozen=True, kw_only=True)
class TrackOptions(_Group):
    track: bool | None = _option(
        "Track objects",
        "Link outlines by shape and position, not by id. "
        "The default where there is no id and several outlines share a time.",
        "flag",
    )
    max_speed: float | str | None = _option(
        "Largest speed", "Link nothing faster than this, such as '20 km/d'. From the data if unset."
    )
    max_gap: Any = _option(
        "Largest gap",
        "Measure no step across a longer gap, such as '30 d'. "
        "Unlimited with ids, and from the data when tracking.",
    )


@dataclass(frozen=True, kw_only=True)
class FitOptions(_Group):
    method: str = _option(
        "Method", "The registration algorithm.", default="contour", choices=tuple(METHODS)
    )
    model: str = _option(
        "Model", "What the fit may do to an outline.", default="similarity", choices=MODELS
    )
    weights: str | None = _option(
        "Weights", "Your own weights for prnet or dcp, from 'stgeo train'.", "file"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.weights is not None and not METHODS[self.method].needs:
            learned = " or ".join(name for name, each in METHODS.items() if each.needs)
            raise StgeoError(f"{self.method} has no weights. They are for {learned}.")
        if self.model not in METHODS[self.method].models:
            able = ", ".join(name for name, each in METHODS.items() if self.model in each.models)
            raise StgeoError(f"{self.method} has no {self.model} model. Use one of: {able}.")


@dataclass(frozen=True, kw_only=True)
class MeasureOptions(_Group):
    kind: str = _option(
        "Kind",
        "What the objects are; auto learns how they behave from the outlines.",
        default="auto",
        choices=tuple(KINDS),
    )
    motion: str = _option(
        "Motion",
        "Whether objects drift or change in place; auto decides from each one's history.",
        default="auto",
        choices=("auto", "drifting", "in_place"),
    )
    cumulative: bool = _option(
        "Cumulative", "Take each outline as the union of all so far.", "flag", default=False
    )
    accuracy: float | str | None = _option(
        "Accuracy",
        "How far an outline may lie off, 19 times in 20: a distance ('30 m') or a field. "
        "Sets the noise floor.",
    )
    anchor: tuple[float, float] | str | None = _option(
        "Anchor", "The point whose travel is the translation: 'centroid', or 'x,y' for one object."
    )
    measure_crs: Any = _option(
        "Measuring CRS", "Measure in this projected CRS and not on the ground.", "crs"
    )
    time_unit: str = _option(
        "Time unit", "The unit of durations and rates.", default="day", choices=TIME_UNITS
    )
    area_unit: str = _option(
        "Area unit",
        "The unit of areas in summaries. Fields stay in square metres.",
        default="auto",
        choices=("auto", "ha", "acres", "km2"),
    )

    @property
    def assumed(self) -> ObjectKind:
        """The row of the table of kinds, which `motion` overrides."""
        kind = KINDS[self.kind]
        return kind if self.motion == "auto" else kind._replace(moves=self.motion == "drifting")


@dataclass(frozen=True)
class Groups:
    """A function's options, with a field for each group of them."""

    @classmethod
    def declared(cls) -> Iterator[tuple[str, Field[Any]]]:
        """Each option with the name of its group, for the front ends to build on."""
        blank = cls()
        for group in fields(cls):
            for option in fields(getattr(blank, group.name)):
                yield group.name, option

    @classmethod
    def from_keywords(cls, keywords: Mapping[str, Any]) -> Self:
        """Sort flat keywords into their groups. None leaves an option at its default."""
        group_of = {option.name: group for group, option in cls.declared()}
        grouped: dict[str, dict[str, Any]] = {group: {} for group in group_of.values()}
        for name, value in keywords.items():
            if name not in group_of:
                raise unknown("option", name, group_of)
            if value is not None:
                # An array or an Index cannot say whether it equals a default.
                grouped[group_of[name]][name] = (
                    value.tolist() if hasattr(value, "tolist") else value
                )
        blank = cls()
        return cls(**{name: type(getattr(blank, name))(**given) for name, given in grouped.items()})

    def keywords(self) -> dict[str, Any]:
        """The options that are not at their default, as keywords.

        >>> Options.from_keywords({"time": "date", "method": "contour"}).keywords()
        {'time': 'date'}
        """
        return {
            option.name: value
            for group, option in self.declared()
            if (value := getattr(getattr(self, group), option.name)) is not option.default
            and value != option.default
        }


@dataclass(frozen=True)
class Options(Groups):
    """All that decides a run's outlines and steps."""

    read: ReadOptions = field(default_factory=ReadOptions)
    track: TrackOptions = field(default_factory=TrackOptions)
    fit: FitOptions = field(default_factory=FitOptions)
    measure: MeasureOptions = field(default_factory=MeasureOptions)


# The options that say where the transects lie. One at most is given.
GUIDE_OPTIONS = ("transects", "baseline", "box", "centreline")
# The words of `outward`: those for a side of a guide, with the guides that have it, and the rest.
SIDE_WORDS = {
    "start": ("transects", "centreline"),
    "end": ("transects", "centreline"),
    "left": ("baseline",),
    "right": ("baseline",),
}
COMPASS_POINTS = (
    "north",
    "northeast",
    "east",
    "southeast",
    "south",
    "southwest",
    "west",
    "northwest",
)


def compass_point(bearing: float) -> str:
    """The nearest of the eight."""
    return COMPASS_POINTS[round(bearing / 45) % len(COMPASS_POINTS)]


@dataclass(frozen=True, kw_only=True)
class TransectOptions(_Group):
    outward: Any = _option(
        "Outward",
        "Where the water is: a compass word such as east, a bearing, a point 'x,y' or a layer of "
        "points in it; start or end of transects or a centreline; left or right of a baseline. "
        "Polygons need none.",
    )
    transects: Any = _option("Transects", "Your own transects, or edited ones.", "shapes")
    baseline: Any = _option("Baseline", "Lines to cast transects from.", "shapes")
    box: Any = _option("Box", "Polygons that the fronts cross, one for each glacier.", "shapes")
    centreline: Any = _option(
        "Centreline", "Lines to measure along, or with a width to lay boxes along.", "shapes"
    )
    width: float | str | None = _option("Width", "Of the box along a centreline, such as '3 km'.")
    spacing: float | str | None = _option(
        "Spacing", "Between transects, such as '50 m'. From the coast's length if unset."
    )
    reach: float | str | None = _option(
        "Reach", "The farthest that a transect runs to either side. To the next shore if unset."
    )
    smoothing: float | str | None = _option(
        "Smoothing",
        "The length of coast that a transect is square to. From how far the shore moved if unset.",
    )
    crossing: str = _option(
        "Crossing",
        "Which counts where a transect meets one date's line several times.",
        default="outermost",
        choices=("outermost", "innermost"),
    )
    confidence: float = _option("Confidence", "Of the intervals: 0.9 or '90%'.", default=0.95)
    accuracy: float | str | None = _option(
        "Accuracy",
        "How far a line may lie off: a distance ('5 m') or a field, in which 0 is unknown. "
        "It weights wlr, and sets the noise floor of events.",
    )
    measure_crs: Any = _option(
        "Measuring CRS", "Measure in this grid, and not on the ground.", "crs"
    )
    time_unit: str = _option("Time unit", "The unit of rates.", default="year", choices=TIME_UNITS)

    def __post_init__(self) -> None:
        super().__post_init__()
        given = [name for name in GUIDE_OPTIONS if getattr(self, name) is not None]
        if len(given) > 1:
            raise StgeoError(f"Give one of {' and '.join(given)}, since each places the transects.")
        if self.width is not None and self.guide != "centreline":
            raise StgeoError("width is that of a box along a centreline. Give one, or no width.")
        for name in ("spacing", "reach", "smoothing"):
            if getattr(self, name) is not None and self.guide not in (None, "baseline"):
                raise StgeoError(f"{name} is for casting transects. Leave it or {self.guide} out.")
        level = re.fullmatch(
            r"\s*(?:0?[.,](\d+)|(\d\d)(?:[.,](\d+))?\s*%?)\s*", str(self.confidence)
        )
        share = float("0." + "".join(level.groups(""))) if level else 0
        if share < 0.5:
            raise StgeoError(
                f"confidence is a share such as 0.9 or '90%', not {self.confidence!r}."
            )
        object.__setattr__(self, "confidence", share)

    @property
    def guide(self) -> str | None:
        """The one of `GUIDE_OPTIONS` that is given."""
        return next((name for name in GUIDE_OPTIONS if getattr(self, name) is not None), None)

    @property
    def has_boxes(self) -> bool:
        return self.box is not None or self.width is not None


@dataclass(frozen=True)
class RateOptions(Groups):
    """All that decides a run's transects and positions."""

    read: ReadOptions = field(default_factory=ReadOptions)
    transects: TransectOptions = field(default_factory=TransectOptions)
