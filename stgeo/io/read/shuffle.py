"""GeoParquet partitions, dealt by way of shared storage into hands that hold whole objects."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import geopandas as gpd
import numpy as np
import pandas as pd
import pyarrow as pa
import shapely
from pyproj import CRS

from ...notices import Notice
from ...options import ReadOptions
from ..ledger import Ledger, NothingLeft, listed
from ..time.columns import Dating, decide_reader, time_values
from ..time.parse import TimeReader
from .concat import Origin, Rows, gather
from .discovery import File
from .fields import propose_fields
from .ids import read_ids
from .outlines import Reading, read_rows, wanted_columns

# Columns of a dealt file, under names that no user's field has.
_FEATURE, _SHAPE = "stgeo:feature", "stgeo:shape"


@dataclass(frozen=True)
class Glimpse:
    """The little that the whole run must know of one partition."""

    times: pd.Series  # the distinct values, as found
    id_field: str
    has_text_ids: bool
    crs: str | None
    bounds: np.ndarray
    choices: dict[str, str]
    notices: list[Notice]


def deal(
    file: File, prefix: str, into: Path, hands: int, options: ReadOptions, accuracy: str | None
) -> Glimpse:
    """Write a partition's rows to `into`, a batch for each hand. `prefix` marks its feature ids."""
    ledger = Ledger(skip_unreadable=options.skip_unreadable)
    rows = gather(file.path, options, wanted_columns(options, False, accuracy), ledger)
    times = time_values(rows, options, ledger)
    ids = read_ids(rows.column(options.id or _only_id(rows, ledger), "id field"), Ledger())
    keys = ids.astype(str).str.casefold().to_numpy(object, na_value="")
    hand = pd.util.hash_array(keys) % np.uint64(hands)

    fields = rows.fields.assign(**{str(times.name): times, _FEATURE: prefix + rows.fields.index})
    table = pa.Table.from_pandas(fields, preserve_index=False).append_column(
        _SHAPE, pa.array(shapely.to_wkb(rows.geometry), pa.large_binary())
    )
    (batch,) = table.take(np.argsort(hand, kind="stable")).combine_chunks().to_batches()
    sizes = np.bincount(hand.astype(int), minlength=hands)
    # A worker may die here, or deal again what another is reading.
    partial = into.with_suffix(".partial")
    with pa.ipc.new_file(str(partial), batch.schema) as writer:
        for end, size in zip(np.cumsum(sizes), sizes, strict=True):
            writer.write_batch(batch.slice(end - size, size))
    partial.replace(into)

    notices = [notice.prefixed(prefix) for notice in ledger.notices]
    crs = None if rows.crs is None else rows.crs.to_wkt()
    bounds = shapely.total_bounds(rows.geometry)
    distinct = times.drop_duplicates().reset_index(drop=True)
    return Glimpse(distinct, str(ids.name), ids.dtype == object, crs, bounds, rows.choices, notices)


def _only_id(rows: Rows, ledger: Ledger) -> str:
    candidates = propose_fields(rows.fields).id
    if len(candidates) != 1:
        fault = f"the id could be any of {listed(candidates)}" if candidates else "there is no id"
        raise ledger.refusal(fault, (), "A run by partitions cannot track: name the id with --id.")
    return candidates[0]


@dataclass(frozen=True)
class Agreement:
    """How every hand is read, so that each reads as it would within the whole."""

    options: ReadOptions
    reader: TimeReader
    has_text_ids: bool
    crs: str | None
    choices: dict[str, str]

    @classmethod
    def among(cls, glimpses: Sequence[Glimpse], options: ReadOptions, ledger: Ledger) -> Self:
        first = glimpses[0]
        for what, found in {
            "CRS": {each.crs and CRS(each.crs).name for each in glimpses if each.crs != first.crs},
            "time field": {each.times.name for each in glimpses} - {first.times.name},
            "id field": {each.id_field for each in glimpses} - {first.id_field},
        }.items():
            if found:
                fault = f"the partitions differ in their {what} ({listed(list(found))})"
                raise ledger.refusal(fault, (), "Save them alike.")
        times = pd.concat([each.times for each in glimpses], ignore_index=True)
        return cls(
            replace(options, time=str(first.times.name), id=first.id_field),
            decide_reader(times, options, ledger),
            any(each.has_text_ids for each in glimpses),
            first.crs,
            first.choices | {"input": ledger.input},
        )

    def extent(self, glimpses: Sequence[Glimpse]) -> gpd.GeoSeries:
        """Boxes that span what the outlines span."""
        boxes = [shapely.box(*each.bounds) for each in glimpses]
        return gpd.GeoSeries(boxes, crs=self.crs)

    def read_hand(
        self, dealt: Sequence[Path], hand: int, accuracy: str | None, ledger: Ledger
    ) -> Reading:
        batches = [pa.ipc.open_file(pa.memory_map(str(file))).get_batch(hand) for file in dealt]
        frames = [batch.to_pandas() for batch in batches if len(batch)]
        if not frames:
            raise NothingLeft("No object fell to this hand.")
        fields = pd.concat(frames).set_index(_FEATURE).rename_axis(None)
        rows = Rows(
            geometry=shapely.from_wkb(fields.pop(_SHAPE).to_numpy()),
            fields=fields,
            origin=np.zeros(len(fields), int),
            origins=[Origin(ledger.input, "", asked=False)],
            all_fields=list(fields),
            crs=None if self.crs is None else CRS(self.crs),
            choices=self.choices,
            is_stfx=False,
        )
        dating = Dating(fields[self.options.time], self.reader)
        reading = read_rows(
            rows, self.options, ledger, track=False, accuracy_field=accuracy, dating=dating
        )
        outlines = reading.outlines
        if self.has_text_ids and outlines["object"].dtype.kind == "i":
            outlines = outlines.astype({"object": str}).sort_values(["object", "time"])
        return replace(reading, outlines=outlines.reset_index(drop=True))
