"""What input a result was given, and which of its rows each piece of that input became.

The outlines or lines that a result holds are its input with the user's edits laid over it. The
ledger remembers the input itself, so that an update can tell a repeat from a correction.
"""

import operator
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd

from ..core.chunks import TEXT_ROWS, chunks
from ..core.timestamps import ticks_of
from ..io.provenance import INPUT_TABLE, ROWS_TABLE, Provenance, digest, shape_digests
from ..io.rows import as_texts
from ..measure.outlines import MEASURED_FIELDS

KEY = ["object", "time"]
# The number in an entry whose row was deleted by hand, or replaced from another file.
NO_ROW = 0
# The `source` and the file of a row that the user drew in the result itself.
BY_HAND = "by hand"
_NOT_FROM_INPUT = {*KEY, *MEASURED_FIELDS, "source", "link", "view", "geometry"}
_TEXTS = ["file", "series", "id", "shape", "fields", "part"]


@dataclass(frozen=True)
class Ledger:
    """`numbers` name the result's rows for good, in their present order.

    `entries` has a row for each outline or line of the input, as it was read:

    - `file` gave it, and is empty for a frame;
    - `series` is shared by the entries of one file in all its editions, since names recur;
    - `id` is its object; where the input names none, it is its class or else empty;
    - `time` is a number, and `shape` and `fields` are digests (an empty one is unknown);
    - `number` is the row that it became;
    - `part` is its own shape as WKB, where that row was united from several entries.

    `drawn` holds the numbers of the rows whose shape the user drew. In a ledger that `is_first`,
    the entries are the rows themselves, in their order.
    """

    numbers: np.ndarray
    entries: pd.DataFrame
    drawn: frozenset[int] = frozenset()
    is_first: bool = False

    @classmethod
    def first(cls, rows: pd.DataFrame, provenance: Provenance) -> Self:
        """The ledger of a run whose rows are just its input."""
        numbers = np.arange(len(rows)) + 1
        entries = _in_chunks(partial(entries_of, provenance=provenance), rows)
        return cls(numbers, entries.assign(number=numbers), is_first=True)

    @classmethod
    def restore(cls, tables: Mapping[str, Any]) -> Self:
        rows, entries = tables[ROWS_TABLE], tables[INPUT_TABLE]
        entries = entries.assign(**{name: as_texts(entries[name]) for name in _TEXTS})
        return cls(rows["number"].to_numpy(), entries, frozenset(rows["number"][rows["drawn"]]))

    def tables(self, rows: pd.DataFrame, layer: pd.DataFrame) -> dict[str, pd.DataFrame]:
        """The ledger of `rows` as a file holds it, with the state in which `layer` shows them."""
        written = pd.DataFrame(rows[KEY]).reset_index(drop=True)
        written = written.assign(number=self.numbers, drawn=np.isin(self.numbers, [*self.drawn]))
        is_known = self.is_first and _shows_as_read(layer, rows)
        state = self.entries[["shape", "fields"]] if is_known else _in_chunks(state_of, layer)
        state = state.assign(feature=np.arange(len(layer)) + 1)
        if len(layer) < len(rows):  # a sum over time leaves out stray outlines
            shown = pd.MultiIndex.from_frame(layer[KEY])
            state = state.reindex(shown.get_indexer(pd.MultiIndex.from_frame(written[KEY])))
            state = state.fillna({"feature": 0}).astype({"feature": np.int64})
        written = written.join(state.reset_index(drop=True))
        return {INPUT_TABLE: self.entries, ROWS_TABLE: written}


def entries_of(rows: pd.DataFrame, provenance: Provenance) -> pd.DataFrame:
    """The entries for rows that were just read, as yet with no row of the result."""
    field = "object" if provenance.id_field else provenance.class_field
    ids = [name.casefold() for name in as_texts(rows[field])] if field else ""
    files = _files_of(rows["source"], provenance.files)
    # A source such as "north/ice.nc/3:17" is a layer, perhaps a scene, and a feature.
    series = [re.sub(r"(/\d+)?:[^:]*$|^[^:]*$", "", each.split(",")[0]) for each in rows["source"]]
    return state_of(rows).assign(
        file=files, series=series, id=ids, time=ticks_of(rows["time"]), number=NO_ROW, part=""
    )


def state_of(rows: pd.DataFrame) -> pd.DataFrame:
    """For each row, digests of its `shape` and of the `fields` that came with it."""
    names = sorted(set(rows.columns) - _NOT_FROM_INPUT)
    texts = np.full(len(rows), "", object)
    for name in names:
        texts = texts + as_texts(rows[name]) + "\n"
    codes, distinct = pd.factorize(texts)
    fields = np.array([digest(text.encode(errors="replace")) for text in distinct], object)
    shapes = shape_digests(rows["geometry"].to_numpy())
    return pd.DataFrame({"shape": shapes, "fields": fields[codes]})


def fresh_numbers(count: int) -> np.ndarray:
    """Numbers for new rows. They are random, so that none is that of a row deleted earlier."""
    return np.random.default_rng().integers(2**32, 2**52, count)


def _shows_as_read(layer: pd.DataFrame, rows: pd.DataFrame) -> bool:
    """Whether a layer has the very shapes of the rows, and no other fields from the input."""
    shapes = (each["geometry"].to_numpy() for each in (layer, rows))
    are_same = len(layer) == len(rows) and all(map(operator.is_, *shapes))
    return are_same and {*layer.columns} ^ {*rows.columns} <= _NOT_FROM_INPUT


def _in_chunks(
    table_of: Callable[[pd.DataFrame], pd.DataFrame], rows: pd.DataFrame
) -> pd.DataFrame:
    tables = [table_of(rows.iloc[each]) for each in chunks(len(rows), TEXT_ROWS)]
    return pd.concat(tables, ignore_index=True)


def _files_of(sources: pd.Series, files: list[str]) -> np.ndarray:
    """A row's source names its file only where several were read."""
    if len(files) < 2:
        return np.full(len(sources), "".join(files), object)
    known = set(files)
    parts = (re.split(r"[/\\:]", source) for source in sources)
    return np.array([next((p for p in each if p in known), "") for each in parts], object)
