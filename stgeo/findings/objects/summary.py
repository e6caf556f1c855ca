"""A result of `detect` in a few lines, for a terminal, a notebook or a script."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ...analysis.object_outcome import ObjectOutcome
from ...config.kinds import MOTION, Kind
from ...config.units import Units, rounded
from ...core.groups import bounds, changes
from ...core.notices import Notice, counted, fitting, listed
from ...core.timestamps import format_period, format_time
from ...events.channels import changes_in
from ...events.defaults import looked_for
from ...events.explaining import describe_thresholds, why_no_events
from ...events.quantities import EVENT_TYPES, FIRING_RULES, QUANTITIES, RESTS
from ...events.thresholds import Thresholds
from ...measure.doubts import has_doubt
from ..ranking import MAGNITUDE_FIELDS, largest_first
from ..summary import Printed, counts_of
from ..words.amounts import AS_FACTOR, PlainAmounts, called, plus_sign
from ..words.events import MOTION_WORDS, VERBS, deed

# A printed summary has so many characters for what was left out, and for what was not checked.
ROOM_FOR_OMISSIONS = 130
# The types of event whose largest gets a sentence, in their order.
SUMMARISED_TYPES = ("translation", "rotation", "stop", "growth", "shrinkage", "advance", "retreat")


@dataclass(frozen=True)
class Summary(Printed):
    """What a run of `detect` read, chose and found. It prints as a few lines.

    Attributes
    ----------
    objects, outlines, steps : int
        How many of each the result has.
    start, end : Timestamp or number
        The times of the first outline and of the last.
    choices : dict of str
        What was read and what was decided from the data, such as the time field, in words.
    motion : dict of int
        How many steps were judged "moved", "in_place" and "uncertain".
    thresholds : dict of str
        Each quantity's thresholds, in words.
    default_thresholds : bool
        Whether each object had thresholds of its own, because none were given.
    events : dict of int
        How many events there are of each type that occurred.
    why_no_events : str or None
        If there are no events, how near each threshold came to being reached.
    notices : list of Notice
        What was repaired, skipped or doubted.
    noun : str
        What the objects are called, such as "iceberg".
    net_change : str
        What changed from the objects' first outlines to their last, whatever the events are.
    largest : list of str
        A sentence on the largest event of each of the main types.
    left_out : list of str
        The suspect outlines, and the steps that could not be measured.
    not_looked_for : list of str
        The quantities that could give no event, anywhere or for one object over a period.

    Examples
    --------
    >>> summary = stgeo.detect("sample_data/wildfire.shp").summary()
    >>> summary.objects, summary.events["growth"]
    (1, 1)
    """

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
    noun: str
    net_change: str
    largest: list[str]
    left_out: list[str]
    not_looked_for: list[str]

    @property
    def headline(self) -> str:
        sizes = (
            counted(self.objects, self.noun),
            counted(self.outlines, "outline"),
            counted(self.steps, "step"),
        )
        found = counted(sum(self.events.values()), "event") if self.events else "No events"
        return f"{found} in {', '.join(sizes)}, {format_period(self.start, self.end)}"

    def rows(self) -> list[tuple[str, str]]:
        rows = list(self.choices.items())
        if self.motion:
            counts = (f"{count:,} {MOTION_WORDS[name]}" for name, count in self.motion.items())
            rows.append(("steps", ", ".join(counts)))
        limits = "; ".join(f"{name} {words}" for name, words in self.thresholds.items())
        if self.default_thresholds:  # these are all directed, which is not worth repeating
            limits = f"each object's own: {limits.replace('directed ', '')}".removesuffix(": ")
        rows.append(("thresholds", limits))
        found = ", ".join(f"{count:,} {name}" for name, count in self.events.items())
        rows.append(("events", found or f"none: {self.why_no_events}"))
        rows += [("net change", self.net_change)] if self.net_change else []
        rows += [("largest", sentence) for sentence in self.largest]
        for label, items in (("left out", self.left_out), ("not checked", self.not_looked_for)):
            if items:
                rows.append((label, listed(items, fitting(items, ROOM_FOR_OMISSIONS))))
        return rows + [("notice", str(notice)) for notice in self.notices]


def summarise(result: ObjectOutcome) -> Summary:
    run = result.overview  # so that a file of another version is not measured to be printed
    outlines, steps, thresholds, units = run.outlines, run.steps, result.thresholds, result.units
    fit, times, kind = result.options.fit, outlines["time"], result.kind
    limits = describe_thresholds(steps, thresholds, units)
    unchecked = not_looked_for(steps, thresholds, kind, result.options.measure.motion)
    return Summary(
        objects=outlines["object"].nunique(),
        outlines=len(outlines),
        steps=len(steps),
        start=times.min() if units.dated else times.min().item(),
        end=times.max() if units.dated else times.max().item(),
        choices={**result.choices, "method": f"{fit.method}, {fit.model}"},
        motion=counts_of(steps["motion"], MOTION_WORDS),
        thresholds={
            key: words
            for key, words in limits.items()
            if not (thresholds.uses_defaults and key in unchecked)
        },
        default_thresholds=thresholds.uses_defaults,
        events=counts_of(result.events["type"], EVENT_TYPES),
        why_no_events=why_no_events(result.steps, thresholds, units, result.analysis.ends)
        if result.events.empty
        else None,
        notices=result.notices,
        noun=kind.noun,
        net_change=net_change(outlines, steps, result.events, units, kind.noun),
        largest=largest_events(result.events, units, VERBS | result.verbs, kind.noun),
        left_out=left_out(outlines, steps, kind.noun),
        not_looked_for=unchecked,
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
        net_change=first.net_change if len(parts) == 1 else "",
        largest=first.largest if len(parts) == 1 else [],
        left_out=[each for part in parts for each in part.left_out],
        not_looked_for=list(dict.fromkeys(each for part in parts for each in part.not_looked_for)),
    )


def net_change(
    outlines: pd.DataFrame, steps: pd.DataFrame, events: pd.DataFrame, units: Units, noun: str
) -> str:
    """The change of area from each object's first outline to its last, and how far they got."""
    followed = outlines["object"].isin(steps["object"][~has_doubt(steps, "identity")])
    followed |= outlines["object"].isin(events["object"])
    followed &= ~_are_suspect(outlines)
    count, first, last = area_balance(outlines[followed], events) if followed.any() else (0, 0, 0)
    if not count:
        return ""
    words = (
        f"area {plus_sign(last - first)}{units.show(last - first, 'area')},"
        f" from {units.show(first, 'area')} to {units.show(last, 'area')}"
    )
    (shifts,) = changes_in(steps, QUANTITIES["translation"], QUANTITIES["translation"].trends)
    is_sure = ~has_doubt(steps, "placement")
    ways = pd.Series(shifts[is_sure]).groupby(pd.factorize(steps["object"])[0][is_sure]).sum()
    farthest = np.abs(ways.to_numpy()).max(initial=0)
    if count > 1:
        words += f" in {counted(count, noun)}, each from its first outline to its last"
    if farthest > 0:
        who = "the farthest" if count > 1 else "it"
        words += f"; {who} ended {units.show(farthest, 'length')} from its start"
    return words


def area_balance(outlines: pd.DataFrame, events: pd.DataFrame) -> tuple[int, float, float]:
    """How many objects were followed, and the sums of their first areas and of their last.

    Ground counts once: not as the first area of an object that came out of a split or merge, nor
    as the last of one that went into it. Where both ids of a merge go on, the larger stands.
    """
    ids, times, areas = (outlines[name].array for name in ("object", "time", "area"))
    first, last = bounds(changes(ids))
    objects = pd.DataFrame(
        {"born": times[first], "ended": times[last], "first": areas[first], "last": areas[last]},
        ids[first],
    )
    fields = ["object", "type", "t_start", "t_end", "children"]
    links = events.loc[events["type"].isin(("split", "merge")), fields]
    links = links.sort_values("t_end", kind="stable").join(objects, on="object")
    latest = links.drop_duplicates("object", keep="last")
    heirs = links["object"][links["born"] >= links["t_end"]]
    has_ended = latest["ended"] <= latest["t_start"]
    merged = latest[(latest["type"] == "merge") & ~has_ended].sort_values("last", kind="stable")
    donors = [
        *latest["object"][has_ended],
        *merged["object"][merged.duplicated("children", "last")],
    ]
    objects = objects[(last > first) | objects.index.isin(links["object"])]
    before = objects["first"][~objects.index.isin(heirs)].sum()
    return len(objects), before, objects["last"][~objects.index.isin(donors)].sum()


def largest_events(
    events: pd.DataFrame, units: Units, verbs: dict[str, str], noun: str
) -> list[str]:
    """The largest event of each of the `SUMMARISED_TYPES`, in a sentence."""
    # Only the fields that rank are sorted, since there may be millions of events.
    told = events.loc[events["type"].isin(SUMMARISED_TYPES), MAGNITUDE_FIELDS]
    largest = events.loc[largest_first(told).drop_duplicates("type").index]
    sentences = []
    for event in sorted(largest.itertuples(), key=lambda each: SUMMARISED_TYPES.index(each.type)):
        what = deed(event, PlainAmounts(units), verbs)
        if event.share >= AS_FACTOR:
            what += f" (to {rounded(event.share + 1)} times its area)"
        elif pd.notna(event.share):
            what += f" ({units.show(abs(event.share), 'share')})"
        period = format_period(event.t_start, event.t_end)
        sentences.append(f"{called(event.object, noun.capitalize())} {what} {period}")
    return sentences


def left_out(outlines: pd.DataFrame, steps: pd.DataFrame, noun: str) -> list[str]:
    """Suspect rows, and other steps that were not measured, by object and date."""
    suspect = _are_suspect(outlines)
    ends = steps["outline"].to_numpy()
    unmeasured = steps[steps["trend_area"].isna().to_numpy() & ~suspect[ends] & ~suspect[ends - 1]]
    rows = outlines.loc[suspect, ["object", "time"]].itertuples(index=False)
    dated = [f"{called(object, noun)} on {format_time(time)}" for object, time in rows]
    return dated + _by_period(unmeasured, noun)


def not_looked_for(
    steps: pd.DataFrame, thresholds: Thresholds, kind: Kind, motion: str
) -> list[str]:
    """The quantities that could give no event: anywhere, or for an object over a period."""
    keys = [*looked_for(True, kind), *RESTS]
    if not thresholds.uses_defaults:
        keys = [key for key in QUANTITIES if thresholds.rules(key).keys() & set(FIRING_RULES)]
        keys += [key for key in RESTS if getattr(thresholds, key) is not None]
    if motion == "in_place" or (motion == "auto" and kind.moves is False):
        keys = [key for key in keys if key not in (*MOTION, "stop")]
    skipped = [key for key in (*QUANTITIES, *RESTS) if key not in keys] + list(kind.never)
    no_turn = (
        (steps["motion"] != "in_place") & steps["trend_rot"].isna() & steps["trend_area"].notna()
    )
    periods = (
        steps[no_turn]
        .groupby("object", sort=False, as_index=False)
        .agg({"t_start": "min", "t_end": "max"})
    )
    unturned = _by_period(periods, kind.noun) if "rotation" in keys else []
    return skipped + [f"rotation of {each}" for each in unturned]


def _by_period(rows: pd.DataFrame, noun: str) -> list[str]:
    periods = rows[["object", "t_start", "t_end"]].itertuples(index=False)
    return [f"{called(object, noun)} {format_period(start, end)}" for object, start, end in periods]


def _are_suspect(outlines: pd.DataFrame) -> np.ndarray:
    """A file of the first format has no such field."""
    return outlines.get("suspect", pd.Series(False, outlines.index)).to_numpy()
