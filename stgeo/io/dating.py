"""Where each row's time comes from: a field, several together, or the name of its file."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..errors import StgeoError
from ..options import ReadOptions
from .fields import calendar_fields, could_be_clock, could_be_time, folded, match_field
from .gathering import Rows
from .ledger import Ledger, listed
from .names import holds_time, times_in_names
from .spellings import read_moment, spelt
from .times import TimeReader

# Stands for the names of files and layers, wherever a field's name is asked for.
FILE_NAME = "filename"
# How far a field's time may lie from the day, month or year in the file's name, and agree with it.
_NAME_SPANS = {"Y": "367D", "M": "32D", "D": "2D", "ms": "1D"}


@dataclass(frozen=True)
class Dating:
    """The values that date the rows, as found, and how they are read."""

    fields: tuple[str, ...]
    values: pd.Series
    reader: TimeReader

    def __str__(self) -> str:
        return f"{self.values.name} ({self.reader})"


def split_names(option: object) -> list[str]:
    """Field names from an option given as 'a,b' or as a sequence."""
    if option is None or option is False:
        return []
    names = option if isinstance(option, list | tuple | set) else str(option).split(",")
    return [text for name in names if (text := str(name).strip())]


def choose_time(rows: Rows, options: ReadOptions, ledger: Ledger) -> Dating:
    """The time that the user named, or else the only one that fits."""
    stems = [origin.stem for origin in rows.origins]
    in_names = np.array(times_in_names(stems, options.time_format), dtype=object)[rows.origin]
    from_names = pd.Series(in_names, rows.fields.index, name=FILE_NAME)
    if options.time is None:
        fields, values = _only_candidate(rows, from_names, options, ledger)
    elif folded(options.time) == FILE_NAME and FILE_NAME not in map(folded, rows.all_fields):
        fields, values = (), from_names
    else:
        names = [options.time] if options.time in rows.all_fields else split_names(options.time)
        fields = tuple(match_field(name, rows.all_fields, "time field") for name in names or [""])
        values = _filled(joined(rows.fields.reindex(columns=fields)), from_names, rows)
    try:
        return Dating(
            fields, values, TimeReader.decide(values, options.time_format, options.timezone)
        )
    except StgeoError as error:
        raise StgeoError(f"{ledger.input}: {error}") from None


def joined(parts: pd.DataFrame) -> pd.Series:
    """One time from a date and a clock field, or from year, month, day and so on.

    >>> joined(pd.DataFrame({"day": ["3 May 2024"], "at": [905]}))[0]
    '3 May 2024 09:05'
    """
    if parts.shape[1] == 1:
        return parts.iloc[:, 0]
    first, *others = (parts[name] for name in parts)
    text = _mapped(first, lambda text: text.removesuffix("+00:00").removesuffix("T00:00:00"))
    if text.dropna().astype(str).str.fullmatch(r"\d{4}").all():
        marks = ("-", "-", " ", ":", ":")
        for mark, part in zip(marks, others, strict=False):
            text = text + _mapped(part, lambda text, mark=mark: mark + text.zfill(2)).fillna("")  # type: ignore[misc]
        text = text + ":00" * (len(others) == 3)
    else:
        in_hours = folded(others[0].name) in ("hour", "hr")
        text = text + _mapped(others[0], lambda text: " " + _clock(text, in_hours)).fillna("")
    return text.rename(",".join(parts))


def _clock(text: str, in_hours: bool) -> str:
    if not text.isdecimal():
        return text.rpartition("T")[2] if text[:4].isdecimal() else text
    digits = text.zfill(2) + "00" if in_hours else text.zfill(4 if len(text) <= 4 else 6)
    return ":".join(digits[start : start + 2] for start in range(0, len(digits), 2))


def _mapped(values: pd.Series, change: Callable[[str], str]) -> pd.Series:
    codes, distinct = pd.factorize(values)
    texts = [change(text) if text else np.nan for text in map(spelt, distinct.astype(object))]
    return pd.Series(np.array([*texts, np.nan], dtype=object)[codes], values.index, dtype=object)


def _filled(values: pd.Series, others: pd.Series, rows: Rows) -> pd.Series:
    """`values`, and `others` for the files in which `values` is wholly absent."""
    absent = ~np.isin(rows.origin, rows.origin[values.notna()]) & others.notna().to_numpy()
    if not absent.any():
        return values
    if values.isna().all():
        return others
    both = np.where(absent, others.to_numpy(dtype=object), values.to_numpy(dtype=object))
    return pd.Series(both, values.index, dtype=object, name=f"{values.name} or {others.name}")


def time_candidates(fields: pd.DataFrame) -> dict[tuple[str, ...], pd.Series]:
    """The fields, and groups of fields, that could date the rows."""
    present = [name for name in fields if fields[name].notna().any()]
    groups = [(name,) for name in present if could_be_time(fields[name])]
    clocks = [name for name in present if could_be_clock(fields[name])]
    clocks = clocks or [name for name in present if folded(name) == "hour"]
    calendar = calendar_fields(present)
    if len(calendar) > 1:
        groups = [calendar, *(group for group in groups if group[0] not in calendar)]
    for clock in clocks:
        days = [g for g in groups if len(g) == 1 and g[0] not in clocks and _has_days(fields[g[0]])]
        if days:
            groups = [(*g, clock) if g in days else g for g in groups if g != (clock,)]
    return {group: joined(fields[list(group)]) for group in groups}


def _has_days(values: pd.Series) -> bool:
    """Whether a field holds whole days, which a clock field would refine."""
    texts = [spelt(value) for value in values.dropna().head(20).astype(object)]
    moments = [read_moment(t, "day_first") or read_moment(t, "month_first") for t in texts]
    return all(m and m.unit in ("D", "ms") and not (m.at.hour or m.at.minute) for m in moments)


def _only_candidate(
    rows: Rows, from_names: pd.Series, options: ReadOptions, ledger: Ledger
) -> tuple[tuple[str, ...], pd.Series]:
    named_id = split_names(options.id)
    fields = rows.fields[
        [name for name in rows.fields if folded(name) not in map(folded, named_id)]
    ]
    candidates = time_candidates(fields)
    if options.time_format and "%" in options.time_format:
        by_pattern = TimeReader(options.time_format)
        fitting = [
            name
            for name in fields
            if by_pattern.read(fields[name].dropna().head(20).astype(str)).notna().any()
        ]
        candidates = {(name,): fields[name] for name in fitting} or candidates
    held = np.array(
        [
            np.bincount(rows.origin[v.notna()], minlength=len(rows.origins)) > 0
            for v in candidates.values()
        ]
    )
    if len(candidates) > 1 and held.sum(axis=0).max() == 1:
        # Each file has one time field, under a name of its own.
        first, *others = candidates.values()
        for other in others:
            first = _filled(first, other, rows)
        candidates = {sum(candidates, ()): first}
    candidates = {group: _filled(values, from_names, rows) for group, values in candidates.items()}
    if from_names.notna().any():
        candidates[()] = from_names
    distinct = _distinct(candidates, options)
    if len(distinct) == 1:
        return distinct[0], candidates[distinct[0]]
    if distinct:
        counts = [
            f"{','.join(group) or FILE_NAME} ({candidates[group].nunique():,} times)"
            for group in distinct
        ]
        fault = f"several fields could be the time, with different results: {', '.join(counts)}"
        raise ledger.refusal(fault, (), "Choose one with --time.")
    if any(holds_time(origin.stem) for origin in rows.origins):
        remedy = "Say which with --time-format, as a pattern with the text beside it: _%Y%m%d_."
        raise ledger.refusal("the names hold several dates each, and no field has one", (), remedy)
    raise ledger.refusal(
        "no field or file name holds a time",
        (),
        f"Name the time field with --time; the fields are: {listed(rows.all_fields, most=40) or '(none)'}.",
    )


def _distinct(
    candidates: dict[tuple[str, ...], pd.Series], options: ReadOptions
) -> list[tuple[str, ...]]:
    """The candidates that would give different results, those with most times first."""
    if len(candidates) < 2:
        return list(candidates)
    counts = {group: values.nunique() for group, values in candidates.items()}
    groups = sorted(candidates, key=lambda group: -counts[group])
    groups = [group for group in groups if counts[group] > 1] or groups[:1]
    times = {group: _tried(candidates[group], options) for group in groups}
    kept: list[tuple[str, ...]] = []
    for group in sorted(groups, key=lambda group: (not _is_dated(times[group]), not group)):
        moment = None if group else read_moment(candidates[group].dropna().iloc[0], "day_first")
        span = pd.Timedelta(0 if group else _NAME_SPANS[moment.unit if moment else "D"])
        if not any(_adds_nothing(times[group], times[other], span) for other in kept):
            kept.append(group)
    return kept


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
