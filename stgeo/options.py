"""Every option, declared once. Python, the command line and QGIS all build on these tables."""

from collections.abc import Iterator, Mapping
from dataclasses import Field, dataclass, field, fields
from typing import Any, Literal, Self

from .errors import StgeoError, unknown
from .kinds import KINDS
from .methods import METHODS, MODELS

Kind = Literal["text", "field", "fields", "flag", "choice", "crs", "file"]

TIME_UNITS = ("second", "minute", "hour", "day", "week", "month", "year")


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


@dataclass(frozen=True)
class Options:
    """All that decides a run's outlines and steps."""

    read: ReadOptions = field(default_factory=ReadOptions)
    track: TrackOptions = field(default_factory=TrackOptions)
    fit: FitOptions = field(default_factory=FitOptions)
    measure: MeasureOptions = field(default_factory=MeasureOptions)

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
