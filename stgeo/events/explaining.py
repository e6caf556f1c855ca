"""What the rules saw: series for charts, thresholds in words, and why nothing fired."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..config.units import Dimension, Units
from ..errors import StgeoError, unknown
from .channels import Channel, series_starts
from .defaults import default_kind, default_thresholds
from .quantities import FIRING_RULES, QUANTITIES, RESTS, RULES
from .rules import Rulebook, Tally
from .thresholds import Limit, Thresholds

if TYPE_CHECKING:
    from ..measure.ends import Ends


@dataclass(frozen=True)
class RuleSeries:
    """One object's steps as the rules of one quantity see them.

    `table` has a row a step: t_start, t_end; `change`, signed and in units of `kind`, before
    `noise` is applied; `counted`; and for each of the five rules, the size that it compares with
    its threshold, which for `directed` and `absolute` is the sum so far. `limits` has the rules
    that are set. A rule's column is in the kind of its limit, or else in `kind`.
    """

    types: tuple[str, ...]
    kind: Dimension
    table: pd.DataFrame
    limits: dict[str, Limit]


def rule_series(
    steps: pd.DataFrame,
    thresholds: Thresholds | None,
    units: Units,
    object: Any,
    key: str,
    ends: "Ends | None" = None,
) -> list[RuleSeries]:
    """The series of one object and quantity: one, or for `front` advance and then retreat."""
    if key not in QUANTITIES:
        raise unknown("quantity", key, QUANTITIES)
    steps = steps[steps["object"] == object]
    if steps.empty:
        raise StgeoError(f"Object {object!r} has no steps. Choose one with two outlines or more.")
    book = Rulebook(steps, thresholds, units, ends)
    limits = {
        rule: limit._replace(value=float(np.median(limit.value)))
        for rule, limit in book.limits[key].items()
    }
    return [
        RuleSeries(channel.types, channel.own.kind, _table(steps, channel, tally), limits)
        for channel, tally in book.tallies(key)
    ]


def _table(steps: pd.DataFrame, channel: Channel, tally: Tally) -> pd.DataFrame:
    own, noise = channel.own, channel.gauges["noise"]
    table = pd.DataFrame({name: steps[name].array for name in ("t_start", "t_end")})
    sign = 1.0 if np.iscomplexobj(own.change) else np.sign(own.change)
    table["change"] = sign * own.size(own.change)
    table["counted"] = table.index.isin(tally.rows)
    table["noise"] = noise.size(noise.change)
    series = np.cumsum(series_starts(steps))
    spent = table.index.isin(tally.events()[1].last)
    for rule in FIRING_RULES:
        table[rule] = pd.Series(tally.sizes[rule], index=tally.rows)
        if rule in ("directed", "absolute"):
            # A sum holds through a pause, unless an event has spent it.
            held = table[rule].mask(spent, 0.0).groupby(series).ffill()
            table[rule] = table[rule].fillna(held)
        table[rule] = table[rule].fillna(0.0)
    return table


def why_no_events(
    steps: pd.DataFrame, thresholds: Thresholds | None, units: Units, ends: "Ends | None" = None
) -> str:
    """How near each threshold came to firing: "largest shift 38 m, threshold 100 m; ..."."""
    if steps.empty:
        return "there are no steps, since no object has two outlines to compare"
    book = Rulebook(steps, thresholds, units, ends)
    reasons = [_nearest_miss(book, key, units) for key in filter(book.can_fire, QUANTITIES)]
    # By default, a stop is worth a word only where something travels.
    for key in RESTS.keys() - {"stop"} if book.by_default else RESTS:
        reasons += (
            [_longest_rest(book, key, units)] if np.isfinite(book.shortest[key]).any() else []
        )
    return "; ".join(reasons) or "only noise is set, which never fires"


def _nearest_miss(book: Rulebook, key: str, units: Units) -> str:
    noun = QUANTITIES[key].noun
    if misses := list(_misses(book, key)):
        _, rule, size, limit = max(misses)
        reached, needed = (
            _shown(each, rule, units) for each in (limit._replace(value=size), limit)
        )
        return f"largest {noun} {reached}, threshold {needed} ({rule})"
    gauges = [channel.gauges["noise"] for channel in book.channels[key]]
    largest = max(np.nan_to_num(gauge.size(gauge.change)).max() for gauge in gauges)
    if largest == 0:
        return f"no {noun} was measured"
    noise = book.limits[key]["noise"]
    reached, needed = (
        _shown(each, "noise", units) for each in (noise._replace(value=largest), noise)
    )
    return f"largest {noun} {reached}, noise {needed}"


def _misses(book: Rulebook, key: str) -> Iterator[tuple[float, str, float, Limit]]:
    """Each rule's nearest approach: the share of its threshold, its name, the size, the limit."""
    for _, tally in book.tallies(key):
        for rule in book.limits[key].keys() - {"noise"} if len(tally.rows) else ():
            gauge, sizes = tally.gauges[rule], tally.sizes[rule]
            shares = sizes / np.maximum(gauge.limit, np.finfo(float).eps)
            row = shares.argmax()
            yield shares[row], rule, sizes[row], Limit(gauge.limit[row], gauge.kind)


def _longest_rest(book: Rulebook, key: str, units: Units) -> str:
    rests, noun = book.rests[key], "stop" if key == "stop" else "rest"
    if not len(rests.rows):
        return "nothing stopped" if key == "stop" else "nothing was at rest"
    row = rests.lasted.argmax()
    longest, needed = (units.show(each[row], "duration") for each in (rests.lasted, rests.needed))
    return f"longest {noun} {longest}, threshold {needed}"


def _shown(limit: Limit, rule: str, units: Units) -> str:
    text = units.show(limit.value + (limit.kind == "factor"), limit.kind)
    return f"{text}/{units.symbol('duration')}" if rule == "rate" else text


def describe_thresholds(
    steps: pd.DataFrame, thresholds: Thresholds | None, units: Units
) -> dict[str, str]:
    """The thresholds in force, in words. Defaults are given as their range over the objects."""
    thresholds = thresholds or Thresholds()
    if thresholds.uses_defaults:
        table = default_thresholds(steps)
        return {key: _range(table[key], key, units) for key in table if len(table)}
    words = {
        key: ", ".join(
            f"{rule} {_shown(limits[rule], rule, units)}" for rule in RULES if rule in limits
        )
        for key in QUANTITIES
        if (limits := thresholds.limits(key, units))
    }
    rests = thresholds.shortest_rests(units)
    return words | {key: units.show(value, "duration") for key, value in rests.items()}


def _range(values: pd.Series, key: str, units: Units) -> str:
    kind = default_kind(QUANTITIES[key]) if key in QUANTITIES else "duration"
    ends = dict.fromkeys(units.show(value, kind) for value in (values.min(), values.max()))
    return ("directed " if key in QUANTITIES else "") + " to ".join(ends)


def suggested_thresholds(steps: pd.DataFrame, object: Any = None) -> Thresholds:
    """The defaults of one object, or of the typical one, as round numbers to start editing from."""
    table = default_thresholds(steps if object is None else steps[steps["object"] == object])
    suggested: dict[str, Any] = {}
    for key, value in table.median().dropna().items():
        is_share = key in QUANTITIES and default_kind(QUANTITIES[key]) == "share"
        suggested[key] = f"{100 * value:.2g}%" if is_share else float(f"{value:.2g}")
    return Thresholds.of(suggested)
