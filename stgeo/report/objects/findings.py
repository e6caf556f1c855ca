"""What a result found, object by object, and which kind of change is its theme."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ...highlights import VERBS
from ...kinds import map_of
from ...measure.tracks import track_lines
from ...plot.selection import travels
from ...plot.wording import Calendar
from ..words import Words

if TYPE_CHECKING:
    from ...result import Result

# The field of `objects` by which each theme ranks them, and its sign.
RANKED_BY = {"drift": ("path", 1), "progression": ("change", 1), "retreat": ("share", -1)}


class Findings:
    """`objects` has a row for each object, the most telling first. `theme` is one of `MAPS`."""

    def __init__(self, result: "Result") -> None:
        current, self.result, self.kind = result.analysis.current, result, result.analysis.kind
        self.outlines, self.steps = current.outlines, current.steps
        # Files of format 1 lack these fields.
        blank = {"share": np.nan, "peak_rate": np.nan, "ongoing": False, "role": None}
        blank |= {"t_peak": result.events["t_start"]}
        self.events = result.events.assign(
            **{name: value for name, value in blank.items() if name not in result.events}
        )
        self.words = Words(current.units, Calendar.of(self.outlines["time"]), self.kind.noun)
        self.verbs = VERBS | dict(self.kind.verbs)
        objects = self._objects()
        self.theme = map_of(self.kind, self.steps)
        field, sign = RANKED_BY[self.theme]
        eventful = objects.index.isin(self.events["object"][self.events["type"] != "immutability"])
        order = np.lexsort((-objects["area_last"], -sign * objects[field].fillna(0), ~eventful))
        self.objects = objects.iloc[order]

    def of_type(self, *types: str) -> pd.DataFrame:
        return self.events[self.events["type"].isin(types)]

    def peak_steps(self, type: str) -> pd.DataFrame:
        """The fastest step of each event of a type, with the event's `peak_rate`."""
        peaks = self.of_type(type)[["object", "t_peak", "peak_rate"]].dropna()
        return self.steps.merge(peaks.rename(columns={"t_peak": "t_start"}))

    def _objects(self) -> pd.DataFrame:
        ground, units = self.result.ground, self.words.units
        tracks = track_lines(self.outlines, self.steps, self.events, ground, units)
        table = pd.DataFrame(tracks).set_index("object")
        # These are the dates of `area_first` and `area_last`.
        times = self.outlines[~self.outlines["suspect"]].groupby("object")["time"]
        table["first"], table["last"] = times.first(), times.last()
        table["change"] = (table["area_last"] - table["area_first"]).where(table["outlines"] > 1)
        table["share"] = table["area_share"].where(table["outlines"] > 1)
        # One that shifted a little has moved, but only one that went some way has a track to draw.
        table["travels"] = table.index.isin(travels(self.steps)["object"])
        table["moved"] = table["travels"] | table.index.isin(self.of_type("translation")["object"])
        table["stopped"] = self.of_type("stop").groupby("object")["duration"].sum()
        for name in ("advance", "retreat"):
            fronts = self.of_type(name).groupby("object")
            table[name], table[f"{name}_rate"] = fronts["amount"].max(), fronts["peak_rate"].max()
        return table
