"""Where each row's time comes from: a field, several together, or the name of its file."""

import re
from dataclasses import replace
from functools import partial, reduce

import numpy as np
import pandas as pd

from ...errors import StgeoError
from ...notices import listed
from ...options import ReadOptions
from ..log import NothingLeft, ReadLog, Undecided
from ..rows import FILE_NAME, Rows, as_text, folded, map_text, split_names
from .columns import TITLES, could_be_time, fits_pattern, joined, time_candidates
from .filenames import holds_time, times_in_names, without_time
from .formats import NO_DATE
from .instants import SPREADSHEET_1970
from .moments import PARTIAL, read_any_moment
from .parse import TimeReader

# How far a field's time may lie from the day, month or year in a file's name, and agree with it.
_NAME_SPANS = {"Y": "367D", "M": "32D", "D": "2D", "ms": "1D"}
# What a spreadsheet makes of the dates from 1970 to 2050 when their format is lost.
_SPREADSHEET_DAYS = (SPREADSHEET_1970, 54_789)
# The days from which programs count, and which they show for an empty date. The first is sure to
# be one; a 1 January may stand for its year, unless all other times are far later.
_DAY_ZERO = "1899-12-30"
_FIRST_DAYS = ("1601-01-01", "1753-01-01", "1900-01-01", "1904-01-01", "1970-01-01")
# Earth Engine's time of an image, whole or as a shapefile cuts it.
_EARTH_ENGINE = re.compile(r"(?i)system[:_.]tim(?:e_start)?")
_DATE_IN = "date in {}"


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
    values = joined(parts)
    if not (could_be_time(values) or fits_pattern(values, options.time_format)):
        values = next(iter(_dates_within(values, options.time_format, True)), values)
    return _filled(values, from_names, rows)


def without_dates(rows: Rows, times: pd.Series) -> Rows:
    """For telling objects apart: a field that gave the `times` keeps only its other words."""
    dating = [name for name in rows.fields if _DATE_IN.format(name) in str(times.name)]
    plain = {name: map_text(rows.fields[name], without_time) for name in dating}
    return replace(rows, fields=rows.fields.assign(**plain)) if plain else rows


def decide_reader(values: pd.Series, options: ReadOptions, log: ReadLog) -> TimeReader:
    try:
        return TimeReader.decide(values, options.time_format, options.timezone)
    except StgeoError as error:
        raise type(error)(f"{log.input}: {error}") from None


def read_times(values: pd.Series, reader: TimeReader, rows: Rows, log: ReadLog) -> pd.Series:
    """The times, which are null in the rows that are skipped."""
    times, field = reader.read(values), values.name
    unset = _is_day_zero(times) & (reader.format != "year")
    times = times.mask(unset) if unset.any() else times
    if times.hasnans:
        _report_missing(values, times.isna().to_numpy(), unset, reader, rows, log)
    if not reader.dated and times.dropna().between(*_SPREADSHEET_DAYS).all():
        message = f"{field} was read as plain numbers. If they are a spreadsheet's dates, "
        log.note("time", message + "give --time-format spreadsheet")
    if reader.format is None and values.dtype.kind != "M":
        is_partial = map_text(values, PARTIAL.fullmatch, None).notna().to_numpy()
        message = (
            f"Dated {{count}} to the start of the year or month, as {field} has 99 or 00 in it"
        )
        log.note_rows("partial_date", message, values.index[is_partial])
    log.choices["time"] = f"{field} ({reader})"
    nameable = {FILE_NAME, *rows.all_fields}
    is_nameable = field in nameable or set(str(field).split(",")) <= nameable
    log.provenance.time_field = str(field) if is_nameable else None
    log.provenance.time_format = reader.format
    return times


def in_period(
    times: pd.Series, reader: TimeReader, options: ReadOptions, log: ReadLog
) -> np.ndarray:
    """Which times lie between `since` and `until`. Some must."""
    inside = reader.within(times, options.since, options.until)
    if not inside.any():
        fault = f"since and until leave out all the times, {times.min()} to {times.max()}"
        raise NothingLeft(f"{log.input}: {fault}. Widen the period.")
    return inside


def _report_missing(
    values: pd.Series,
    missing: np.ndarray,
    unset: np.ndarray,
    reader: TimeReader,
    rows: Rows,
    log: ReadLog,
) -> None:
    """Refuse or note the rows with no time: those that are unreadable, blank, or say "no date"."""
    texts, field = map_text(values[missing], str), values.name
    means_none = unset[missing] | [bool(NO_DATE.fullmatch(str(text))) for text in texts]
    bad = texts[~means_none].dropna()
    hint = " (the clocks may have skipped or repeated it)" * bool(reader.timezone)
    fault = f"{field} holds {listed([*map(repr, bad.unique())])}, which is no time"
    fault += f" when read as {reader}{hint}"
    log.unreadable(fault, bad.index, "Correct that, give --time-format")
    if missing.all():
        raise log.refusal(f"{field} holds no time", (), "Choose another with --time.")
    lacking = np.isin(rows.origin[missing], _lacking_time(rows, values))
    fault = "a file has a time neither in a field nor in its name"
    log.unreadable(fault, texts.index[lacking], "Add one, give --time-format")
    log.note_rows("no_time", "Skipped {count} with no time", texts.index[texts.isna() & ~lacking])
    marks = listed([*map(repr, texts[means_none].unique())])
    message = f"Skipped {{count}} whose {field} is {marks}, which stands for no date"
    log.note_rows("empty_date", message, texts.index[means_none & ~lacking])


def check_names_agree(table: pd.DataFrame, rows: Rows, options: ReadOptions, log: ReadLog) -> None:
    """Files of different names may be of different times, though the dates in them are one."""
    if len(rows.origins) < 2 or FILE_NAME not in log.choices["time"]:
        return
    table = table[table.duplicated(["object", "time"], keep=False)]
    if table.empty:
        return
    stems = {origin.name: origin.stem for origin in rows.origins}
    names = table["source"].str.rpartition(":")[0].map(stems)
    found = table[["object", "time"]].assign(name=names).dropna().drop_duplicates()
    shared = found[found.duplicated(["object", "time"], keep=False)]
    if shared.empty:
        return
    alike = next(iter(shared.groupby(["object", "time"])))[1]["name"].tolist()
    stated = dict(zip(stems.values(), times_in_names([*stems.values()]), strict=True))[alike[0]]
    moment = read_any_moment(stated or "")
    fault = f"{listed(alike)} differ in name, but have one time and object"
    if options.time is None and options.time_format is None and moment and moment.unit in "YM":
        raise Undecided(
            f"{log.input}: {fault}, as only {stated} was read from the names. Give their date as a "
            "pattern with --time-format, or merge them with --time filename."
        )
    log.note("same_time", f"{fault}, and were merged")


def _is_day_zero(times: pd.Series) -> np.ndarray:
    """Which times are a program's first or last day, and lie apart from the rest."""
    if times.dtype.kind != "M":
        return np.zeros(len(times), bool)
    instants = times.array.to_numpy(dtype="M8[ms]")
    days, year = (instants - np.datetime64(0, "ms")) / np.timedelta64(1, "D"), 365.25
    zero, *firsts = np.array([_DAY_ZERO, *_FIRST_DAYS], "M8[D]").astype(int)
    # A time zone shifts them by hours, and some programs count from a day later.
    sure, doubtful = abs(days - zero - 0.4) < 1.1, (abs(days[:, None] - firsts) < 0.6).any(axis=1)
    last = instants >= np.datetime64("9999-12-31")
    real = ~(sure | doubtful | last | np.isnan(days))
    if not real.any():
        return sure | last
    are_years = (instants[real] == instants[real].astype("M8[Y]")).all()
    gap, far = days[real].min() - days, max(10 * year, 3 * np.ptp(days[real]))
    sure &= abs(days[real] - zero).min() > year
    return last | sure | (doubtful & (gap > far) & ~are_years)


def _dates_within(values: pd.Series, time_format: str | None, years: bool) -> list[pd.Series]:
    """The dates among a field's words, if most rows have one. `years` says that those count."""
    if values.dtype.kind != "O":
        return []
    texts = map_text(values, str).dropna().unique()
    found = dict(zip(texts, times_in_names(texts, time_format), strict=True))
    if not time_format:
        is_date = re.compile(r"\d*\D|(?:1[6-9]|20)\d\d$" if years else r"\d*\D").match
        found = {text: date for text, date in found.items() if date and is_date(date)}
    dates = map_text(values, found.get).rename(_DATE_IN.format(values.name))
    return [dates] if 2 * dates.count() > len(dates) else []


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
    stated = [v for v in candidates if v.name == rows.time_field or _EARTH_ENGINE.fullmatch(v.name)]
    if stated and stated[0].nunique() > 1:
        return _filled(stated[0], from_names, rows)
    if not any(values.nunique() > 1 for values in candidates) and "%" not in str(
        options.time_format
    ):
        for name in filter(lambda name: folded(name) in TITLES, rows.fields):
            # Beside a file's full date, four digits in a name are more likely its number.
            is_finer = candidates or any(len(text) > 4 for text in from_names.dropna().unique())
            years = not (is_finer or from_names.nunique() > 1) and folded(name) != "description"
            if not could_be_time(rows.fields[name]):
                candidates += _dates_within(rows.fields[name], None, years)
    if "%" in str(options.time_format):
        offered = {values.name: values for values in [*map(fields.get, fields), *candidates]}
        fitting = [v for v in offered.values() if fits_pattern(v, options.time_format)]
        candidates = fitting or ([] if named else candidates)
    if len(candidates) > 1 and np.sum([_files_with(v, rows) for v in candidates], 0).max() == 1:
        # Each file has one time field, under a name of its own.
        candidates = [reduce(partial(_filled, rows=rows), candidates)]
    candidates = [_filled(values, from_names, rows) for values in candidates]
    distinct = distinct_times(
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


def distinct_times(candidates: list[pd.Series], options: ReadOptions) -> list[pd.Series]:
    """The candidates that would give different results. One that never changes is none."""
    if len(candidates) < 2:
        return candidates
    varying = [values for values in candidates if values.nunique() > 1] or candidates[:1]
    tried = [(values, tried_times(values, options)) for values in varying]
    tried.sort(key=lambda each: (not _is_dated(each[1]), each[0].name == FILE_NAME))
    kept: list[tuple[pd.Series, pd.Series | None]] = []
    for values, times in tried:
        moment = values.name == FILE_NAME and read_any_moment(as_text(values.dropna().iloc[0]))
        span = pd.Timedelta(_NAME_SPANS[moment.unit] if moment else 0)
        if not any(_adds_nothing(times, other, span) for _, other in kept):
            kept.append((values, times))
    kept = [each for each in kept if not any(_abridges(each[1], other) for _, other in kept)]
    return sorted((values for values, _ in kept), key=lambda values: -values.nunique())


def tried_times(values: pd.Series, options: ReadOptions) -> pd.Series | None:
    try:
        return TimeReader.decide(values, options.time_format).read(values).reset_index(drop=True)
    except StgeoError:
        return None


def _is_dated(times: pd.Series | None) -> bool:
    return times is None or times.dtype.kind == "M"


def _abridges(times: pd.Series | None, full: pd.Series | None) -> bool:
    """Whether `times` are only the years, or only the days, of `full`."""
    if times is None or full is None or not (_is_dated(times) and _is_dated(full)):
        return False
    short, long = (each.to_numpy("datetime64[ms]") for each in (times, full))
    return any(
        (short == long.astype(f"datetime64[{unit}]")).all() for unit in "YD"
    ) and not times.equals(full)


def _adds_nothing(times: pd.Series | None, to: pd.Series | None, span: pd.Timedelta) -> bool:
    """Whether `times` repeats `to`: the same instants, or frame numbers in the same order."""
    if times is None or to is None or (times.notna() & to.isna()).any():
        return False
    if not _is_dated(times) and _is_dated(to):
        return bool(times.astype(float).rank(method="dense").equals(to.rank(method="dense")))
    apart = (times - to).abs().dropna()
    return bool((apart <= (span if _is_dated(times) else 0)).all())
