"""A result in a few lines, for a terminal, a notebook or a script."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from textwrap import fill
from typing import TYPE_CHECKING, Any

import pandas as pd

from .events.explaining import describe_thresholds, why_no_events
from .events.quantities import EVENT_TYPES
from .notices import Notice, counted
from .templates import render

if TYPE_CHECKING:
    from .result import Result

WIDTH = 100
MOTION_WORDS = {"moved": "moved", "in_place": "in place", "uncertain": "uncertain"}


@dataclass(frozen=True)
class Summary:
    objects: int
    outlines: int
    steps: int
    start: Any
    end: Any
    choices: dict[str, str]
    motion: dict[str, int]
    thresholds: dict[str, str]
    default_thresholds: bool
    events: dict[str, int]
    why_no_events: str | None
    notices: list[Notice]

    @property
    def headline(self) -> str:
        sizes = (
            counted(self.objects, "object"),
            counted(self.outlines, "outline"),
            counted(self.steps, "step"),
        )
        found = counted(sum(self.events.values()), "event") if self.events else "No events"
        return f"{found} in {', '.join(sizes)}, from {_spelt(self.start)} to {_spelt(self.end)}"

    def rows(self) -> list[tuple[str, str]]:
        """Each line below the headline, with its label."""
        rows = list(self.choices.items())
        if self.motion:
            counts = (f"{count:,} {MOTION_WORDS[name]}" for name, count in self.motion.items())
            rows.append(("steps", ", ".join(counts)))
        limits = "; ".join(f"{name} {words}" for name, words in self.thresholds.items())
        whose = ["each object's own"] if self.default_thresholds else []
        rows.append(("thresholds", ": ".join(filter(None, [*whose, limits]))))
        found = ", ".join(f"{count:,} {name}" for name, count in self.events.items())
        rows.append(("events", found or f"none: {self.why_no_events}"))
        return rows + [("notice", str(notice)) for notice in self.notices]

    def __str__(self) -> str:
        lines = (
            fill(
                text,
                WIDTH,
                initial_indent=f"  {label:<12}",
                subsequent_indent=" " * 14,
                break_long_words=False,
                break_on_hyphens=False,
            )
            for label, text in self.rows()
        )
        return "\n".join([self.headline, *lines])

    def to_html(self) -> str:
        return render("summary.html", headline=self.headline, rows=self.rows())


def summarise(result: "Result") -> Summary:
    steps, thresholds, units = result.steps, result.thresholds, result.units
    fit, times = result.options.fit, result.outlines["time"]
    return Summary(
        objects=result.outlines["object"].nunique(),
        outlines=len(result.outlines),
        steps=len(steps),
        start=times.min() if units.dated else times.min().item(),
        end=times.max() if units.dated else times.max().item(),
        choices={**result.choices, "method": f"{fit.method}, {fit.model}"},
        motion=_counts(steps["motion"], MOTION_WORDS),
        thresholds=describe_thresholds(steps, thresholds, units),
        default_thresholds=thresholds.uses_defaults,
        events=_counts(result.events["type"], EVENT_TYPES),
        why_no_events=why_no_events(steps, thresholds, units) if result.events.empty else None,
        notices=result.notices,
    )


def overall(parts: Sequence[Summary], notices: list[Notice]) -> Summary:
    """The summary of a result that was made in parts, each of other objects."""
    first = parts[0]
    events = sum((Counter(part.events) for part in parts), Counter[str]())
    return replace(
        first,
        objects=sum(part.objects for part in parts),
        outlines=sum(part.outlines for part in parts),
        steps=sum(part.steps for part in parts),
        start=min(part.start for part in parts),
        end=max(part.end for part in parts),
        motion=dict(sum((Counter(part.motion) for part in parts), Counter[str]())),
        thresholds={} if first.default_thresholds else first.thresholds,
        events={name: events[name] for name in EVENT_TYPES if name in events},
        why_no_events=None if events else f"in the first part, {first.why_no_events}",
        notices=notices,
    )


def _counts(values: pd.Series, order: Iterable[str]) -> dict[str, int]:
    counts = values.value_counts()
    return {name: int(counts[name]) for name in order if name in counts}


def _spelt(time: Any) -> str:
    if not isinstance(time, pd.Timestamp):
        return f"{time:.12g}"
    text = time.tz_localize(None).isoformat(" ", "minutes")
    return text.removesuffix(" 00:00") if text.endswith(" 00:00") else f"{text} UTC"
