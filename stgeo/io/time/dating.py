"""Where each row's time comes from: a field, several together, or the name of its file."""

import re
from functools import partial, reduce

import numpy as np
import pandas as pd

from ...errors import StgeoError
from ...notices import listed
from ...options import ReadOptions
from ..log import ReadLog, Undecided
from ..rows import FILE_NAME, Rows, as_text, folded, map_text, split_names
from .columns import fits_pattern, joined, time_candidates
from .filenames import holds_time, times_in_names
from .parse import TimeReader, read_any_moment

# How far a field's time may lie from the day, month or year in a file's name, and agree with it.
_NAME_SPANS = {"Y": "367D", "M": "32D", "D": "2D", "ms": "1D"}
# What a spreadsheet makes of the dates from 1970 to 2050 when their format is lost.
_SPREADSHEET_DAYS = (25_569, 54_789)


def time_values(rows: Rows, options: ReadOptions, log: ReadLog) -> pd.Series:
    """The values, as found, of the time that the user named, or else of the only one that fits."""
    stems = [origin.stem for origin in rows.origins]
    from_names = rows.by_origin(times_in_names(stems, options.time_format))
    if options.time is None:
        return _only_candidate(rows, from_names, options, log)
    if rows.means_file_name(options.time):
        return from_names
    names = [options.time] if options.time in rows.all_fields else split_names(options.time)
    parts = [rows.column(name, "time field") for name in names or [""]]
    return _filled(joined(parts), from_names, rows)


def decide_reader(values: pd.Series, options: ReadOptions, log: ReadLog) -> TimeReader:
    try:
        return TimeReader.decide(values, options.time_format, options.timezone)
    except StgeoError as error:
        raise type(error)(f"{log.input}: {error}") from None


def read_times(values: pd.Series, reader: TimeReader, rows: Rows, log: ReadLog) -> pd.Series:
    """The times, which are null in the rows that are skipped."""
    times, field = reader.read(values), values.name
    missing = times.isna().to_numpy()
    texts = map_text(values[missing], str)
    bad = texts.dropna()
    hint = " (the clocks may have skipped or repeated it)" * bool(reader.timezone)
    fault = f"{field} holds {listed([*map(repr, bad.unique())])}, which is no time"
    fault += f" when read as {reader}{hint}"
    log.unreadable(fault, bad.index, "Correct that, give --time-format")
    if missing.all():
        raise log.refusal(f"{field} holds no time", (), "Choose another with --time.")
    if not reader.dated and times.dropna().between(*_SPREADSHEET_DAYS).all():
        message = f"{field} was read as plain numbers. If they are a spreadsheet's dates, "
        log.note("time", message + "give --time-format spreadsheet")
    lacking = np.isin(rows.origin[missing], _lacking_time(rows, values))
    fault = "a file has a time neither in a field nor in its name"
    log.unreadable(fault, texts.index[lacking], "Add one, give --time-format")
    blank = texts.index[texts.isna() & ~lacking]
    log.note_rows("no_time", "Skipped {count} with no time", blank)
    log.choices["time"] = f"{field} ({reader})"
    return times


def _files_with(values: pd.Series, rows: Rows) -> np.ndarray:
    return np.bincount(rows.origin[values.notna()], minlength=len(rows.origins)) > 0


def _filled(values: pd.Series, others: pd.Series, rows: Rows) -> pd.Series:
    """`values`, and `others` for the files from which `values` is wholly absent."""
    absent = ~_files_with(values, rows)[rows.origin] & others.notna().to_numpy()
    if not absent.any() or absent.all():
        return others if absent.all() else values
    both = np.where(absent, others.to_numpy(dtype=object), values.to_numpy(dtype=object))
    return pd.Series(both, values.index, dtype=object, name=f"{values.name} or {others.name}")


def _lacking_time(rows: Rows, values: pd.Series) -> np.ndarray:
    """The undated files that belong to the series: those asked for, or named like dated ones."""
    dated = _files_with(values, rows)
    forms = np.array([re.sub(r"\d+", "0", origin.stem) for origin in rows.origins])
    asked = np.array([origin.asked for origin in rows.origins])
    return np.flatnonzero(~dated & (asked | np.isin(forms, forms[dated])))


def _only_candidate(
    rows: Rows, from_names: pd.Series, options: ReadOptions, log: ReadLog
) -> pd.Series:
    fields = rows.fields[[name for name in rows.fields if folded(name) != folded(options.id)]]
    named = [from_names] if from_names.notna().any() else []
    candidates = time_candidates(fields)
    if "%" in str(options.time_format):
        offered = {values.name: values for values in [*map(fields.get, fields), *candidates]}
        fitting = [v for v in offered.values() if fits_pattern(v, options.time_format)]
        candidates = fitting or ([] if named else candidates)
    if len(candidates) > 1 and np.sum([_files_with(v, rows) for v in candidates], 0).max() == 1:
        # Each file has one time field, under a name of its own.
        candidates = [reduce(partial(_filled, rows=rows), candidates)]
    candidates = [_filled(values, from_names, rows) for values in candidates]
    distinct = _distinct(
        candidates + ([] if candidates and options.time_format else named), options
    )
    if len(distinct) == 1:
        return distinct[0]
    if distinct:
        counts = ", ".join(f"{values.name} ({values.nunique():,} times)" for values in distinct)
        why = f"several fields could be the time, with different results: {counts}. "
        why += "Choose one with --time"
    elif any(holds_time(origin.stem) for origin in rows.origins):
        why = "the names hold several dates each. Say which with --time-format, as a pattern "
        why += "with the text beside it, such as _%Y%m%d_"
    else:
        why = "no field or file name holds a time. Name the field with --time, among: "
        why += listed(rows.all_fields, most=40) or "(there is none; is a .dbf missing?)"
    raise Undecided(f"{log.input}: {why}.")


def _distinct(candidates: list[pd.Series], options: ReadOptions) -> list[pd.Series]:
    """The candidates that would give different results. One that never changes is none."""
    if len(candidates) < 2:
        return candidates
    varying = [values for values in candidates if values.nunique() > 1] or candidates[:1]
    tried = [(values, _tried(values, options)) for values in varying]
    tried.sort(key=lambda each: (not _is_dated(each[1]), each[0].name == FILE_NAME))
    kept: list[tuple[pd.Series, pd.Series | None]] = []
    for values, times in tried:
        moment = values.name == FILE_NAME and read_any_moment(as_text(values.dropna().iloc[0]))
        span = pd.Timedelta(_NAME_SPANS[moment.unit] if moment else 0)
        if not any(_adds_nothing(times, other, span) for _, other in kept):
            kept.append((values, times))
    return sorted((values for values, _ in kept), key=lambda values: -values.nunique())


def _tried(values: pd.Series, options: ReadOptions) -> pd.Series | None:
    try:
        return TimeReader.decide(values, options.time_format).read(values).reset_index(drop=True)
    except StgeoError:
        return None


def _is_dated(times: pd.Series | None) -> bool:
    return times is None or times.dtype.kind == "M"


def _adds_nothing(times: pd.Series | None, to: pd.Series | None, span: pd.Timedelta) -> bool:
    """Whether `times` repeats `to`: the same instants, or frame numbers in the same order."""
    if times is None or to is None or (times.notna() & to.isna()).any():
        return False
    if not _is_dated(times) and _is_dated(to):
        return bool(times.astype(float).rank(method="dense").equals(to.rank(method="dense")))
    apart = (times - to).abs().dropna()
    return bool((apart <= (span if _is_dated(times) else 0)).all())
