"""A result's outlines or lines with their ledger, and how new input changes both."""

from dataclasses import dataclass, replace
from typing import Any, Self

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from ..analysis.ledger import NO_ROW, Ledger, entries_of, fresh_numbers, state_of
from ..core.timestamps import ticks_of
from ..io.read.outlines import Reading
from .matching import Matches, matched
from .news import Intake

# The rows' lasting numbers travel in this column, which no kept field can be mistaken for.
NUMBER = "stgeo row number"
# This one is true where the user gave a tracked outline its id, which tracking must not change.
IS_NAMED = "stgeo row is named"
NO_NUMBERS = np.empty(0, np.int64)


@dataclass(frozen=True)
class Holdings:
    """`rows` have their `NUMBER`. They are in no order, and may be parts of one outline."""

    rows: gpd.GeoDataFrame
    entries: pd.DataFrame
    drawn: frozenset[int]

    @classmethod
    def of(cls, rows: gpd.GeoDataFrame, ledger: Ledger) -> Self:
        """The holdings of a result's own rows, which are in order of object and time."""
        marks = {NUMBER: ledger.numbers, IS_NAMED: were_named(rows, ~rows["object"].duplicated())}
        return cls(rows.assign(**marks), ledger.entries, ledger.drawn)

    def given(
        self,
        new: Reading,
        is_whole: bool,
        overdrawn: np.ndarray = NO_NUMBERS,
        noun: str = "outline",
    ) -> tuple[Self, Intake]:
        """These holdings once they have taken in `new`, and what it brought, counted by `noun`.

        See `matched` for the other arguments.
        """
        rows = new.outlines.reset_index(drop=True)
        given = entries_of(rows, new.provenance)
        found = matched(
            given.assign(geometry=rows.geometry.to_numpy()),
            self.entries.assign(geometry=self._shapes_of_entries()),
            is_whole,
            overdrawn,
        )
        unit = ["id", "time"] if noun == "survey" else None
        is_replaced = given.index.isin(found.corrections["row"])
        held = self.entries[self.entries["number"] != NO_ROW]
        intake = Intake(
            added=_count(given[~found.is_repeat & ~is_replaced], unit),
            replaced=_count(given[is_replaced], unit),
            unchanged=_count(given, unit) - _count(given[~found.is_repeat], unit),
            removed=_count(held[held.index.isin(found.gone)], unit),
            missing=_count(held[held.index.isin(found.missing)], unit),
            noun=noun,
        )
        return (self._changed(rows, given, found) if intake.changes_anything else self), intake

    def settled(self, final: gpd.GeoDataFrame) -> tuple[gpd.GeoDataFrame, Ledger]:
        """The `final` rows without their numbers, and their ledger.

        `final` are these rows once sorted, tracked and united, which leaves some numbers out.
        """
        entries, drawn = self.entries.copy(), set(self.drawn)
        pieces = self.rows.set_index(NUMBER)
        for number in pieces.index.difference(final[NUMBER]):
            host = _host_of(pieces.loc[number], final)
            for each in (number, host):
                is_whole = (entries["number"] == each) & (entries["part"] == "")
                entries.loc[is_whole, "part"] = pieces.geometry[each].wkb_hex
            entries.loc[entries["number"] == number, "number"] = host
            drawn |= {host} if number in drawn else set()
        numbers = final[NUMBER].to_numpy(np.int64, copy=True)

        # Tracking may also part patches that it once joined. Each is then an entry of its own.
        if (is_parted := final[NUMBER].duplicated(keep=False).to_numpy()).any():
            was = entries.drop_duplicates("number").set_index("number").loc[numbers[is_parted]]
            entries = entries[~entries["number"].isin(was.index)]
            is_again = final[NUMBER].duplicated().to_numpy()
            numbers[is_again] = fresh_numbers(is_again.sum())
            state = state_of(final[is_parted].drop(columns=[NUMBER, IS_NAMED]))
            parted = was.reset_index().assign(**state, number=numbers[is_parted], part="")
            entries = pd.concat([entries, parted], ignore_index=True)
        ledger = Ledger(numbers, entries, frozenset(drawn.intersection(numbers)))
        return final.drop(columns=[NUMBER, IS_NAMED]).reset_index(drop=True), ledger

    def _shapes_of_entries(self) -> np.ndarray:
        held = pd.Index(self.rows[NUMBER]).get_indexer(self.entries["number"])
        shapes = np.append(self.rows.geometry.to_numpy(), np.array([None]))[held]
        is_part = (self.entries["part"] != "").to_numpy() & (held >= 0)
        shapes[is_part] = shapely.from_wkb(self.entries["part"][is_part].to_numpy(object))
        return shapes

    def _changed(self, rows: gpd.GeoDataFrame, given: pd.DataFrame, found: Matches) -> Self:
        """These holdings with the given `rows`, and without what those replace or show is gone."""
        rows = pd.DataFrame(rows).assign(**{NUMBER: fresh_numbers(len(rows)), IS_NAMED: False})
        kept, drawn = self, frozenset[int]()
        if len(found.corrections) or len(found.gone):
            rows, drawn = self._corrected(rows, given, found.corrections)
            kept = self._without_retired(given, found)
        given = given.assign(number=rows[NUMBER], series=found.series)
        return replace(
            self,
            rows=_stacked(kept.rows, rows[~found.is_repeat & (rows[NUMBER] != NO_ROW)]),
            entries=pd.concat([kept.entries, given[~found.is_repeat]], ignore_index=True),
            drawn=kept.drawn | drawn,
        )

    def _without_retired(self, given: pd.DataFrame, found: Matches) -> Self:
        """These holdings without the entries that are gone, or that `given` ones correct."""
        entries, held, pairs = self.entries.copy(), self.rows.set_index(NUMBER), found.corrections
        retired = found.gone.union(pairs["entry"].unique())
        touched = held.index.intersection(entries["number"][retired].unique())

        # An outline that loses one of its parts is united again from the others.
        others = entries.index[entries["number"].isin(touched)].difference(retired)
        parts = held.loc[entries["number"][others]].reset_index(drop=True)
        entries.loc[others, "number"] = parts[NUMBER] = fresh_numbers(len(others))
        parts = parts.set_geometry(self._shapes_of_entries()[others], crs=self.rows.crs)

        # What another file corrected is remembered, so that its own file cannot bring it back.
        files = entries["file"][pairs["entry"]].to_numpy()
        is_outranked = (files != "") & (files != given["file"][pairs["row"]].to_numpy())
        is_outranked &= entries["shape"][pairs["entry"]].to_numpy() != ""
        entries.loc[retired, "number"] = NO_ROW
        entries = entries.drop(retired.difference(pairs["entry"][is_outranked]))
        rows = _stacked(self.rows[~self.rows[NUMBER].isin(touched)], parts)
        return replace(self, rows=rows, entries=entries, drawn=self.drawn.difference(touched))

    def _corrected(
        self, rows: pd.DataFrame, given: pd.DataFrame, pairs: pd.DataFrame
    ) -> tuple[pd.DataFrame, frozenset[int]]:
        """The given rows as corrections, and the numbers of those that keep a shape drawn by hand.

        A correction takes the number of the row that it corrects. It also keeps that row's id, time
        and shape, which the user or the tracker may have set, unless the input has changed them.
        """
        pairs = pairs.assign(number=self.entries["number"][pairs["entry"]].to_numpy())
        # A row that the user deleted comes back only if the input draws it anew.
        stays_deleted = rows.index.isin(
            pairs["row"][~pairs["is_redrawn"] & (pairs["number"] == NO_ROW)]
        )
        rows = rows.assign(**{NUMBER: rows[NUMBER].mask(stays_deleted, NO_ROW)})
        pairs = pairs[pairs["number"] != NO_ROW].drop_duplicates("row").drop_duplicates("number")
        if pairs.empty:
            return rows, frozenset()
        old = self.rows.set_index(NUMBER, drop=False).loc[pairs["number"]].set_axis(pairs["row"])
        was, now = self.entries.loc[pairs["entry"]].set_axis(old.index), given.loc[old.index]
        stays = {
            NUMBER: ~stays_deleted[old.index],
            IS_NAMED: np.ones(len(old), bool),
            "link": np.ones(len(old), bool),
            "object": (now["id"] == was["id"]) | (now["id"] == ""),
            "time": now["time"] == was["time"],
            "geometry": ~pairs["is_redrawn"].to_numpy(bool) & (was["part"] == ""),
        }
        # Tracking must place a re-dated outline anew if its object has one of that time already.
        taken = pd.MultiIndex.from_arrays([self.rows["object"], ticks_of(self.rows["time"])])
        is_taken = pd.MultiIndex.from_arrays([old["object"], now["time"]]).isin(taken)
        stays["object"] &= stays["time"] | ~is_taken
        rows = rows.astype({"object": object})
        for name in old.columns.intersection(list(stays)):
            if (kept := np.asarray(stays[name])).any():
                rows.loc[old.index[kept], name] = old[name].array[kept]
        return rows, self.drawn.intersection(old[NUMBER][stays["geometry"]])


def _stacked(rows: gpd.GeoDataFrame, more: pd.DataFrame) -> gpd.GeoDataFrame:
    # An empty table may have other types of column than the other.
    frames = [pd.DataFrame(each) for each in (rows, more) if len(each)] or [rows]
    return gpd.GeoDataFrame(pd.concat(frames, ignore_index=True), crs=rows.crs)


def _count(entries: pd.DataFrame, unit: list[str] | None) -> int:
    return len(entries.drop_duplicates(unit) if unit else entries)


def were_named(rows: pd.DataFrame, is_first: Any) -> Any:
    """Which tracked rows show the user's hand: tracking leaves `link` null just on a first one."""
    return rows["link"].isna().to_numpy() != np.asarray(is_first) if "link" in rows else False


def _host_of(piece: pd.Series, final: gpd.GeoDataFrame) -> int:
    """The number of the row that `piece` was made a part of."""
    is_own = final["object"].isin([piece["object"]])
    is_then = final["time"] == piece["time"]
    # A repeat from a moment later has taken the time of its object's nearest row.
    rows = final[is_then if (is_then & is_own).any() or not is_own.any() else is_own | is_then]
    distance = shapely.distance(shapely.point_on_surface(piece["geometry"]), rows.geometry.array)
    apart = (rows["time"] - piece["time"]).abs().rank()
    order = np.lexsort((distance, ~is_own[rows.index].to_numpy(), apart, distance > 0))
    return int(rows[NUMBER].iloc[order[0]])
