"""How much happened in each event: its amount, the error of that, and its fastest step."""

import numpy as np
import pandas as pd

from ..core.arrays import summed
from ..core.groups import EventRows
from ..geometry.plane import bearing_of
from ..measure.doubts import has_doubt
from ..series.steps import CANCELLING
from .channels import Channel, area_before, changes_in, column, compass, standard_error
from .quantities import EVENT_TYPES, FIRING_RULES, QUANTITIES, Quantity
from .rules import Rulebook

# A step's own change shows its pace if it is this many standard errors.
PLAIN_ERRORS = 2.0

# Events: their steps, the numbers of their types and of their rules, and their measures by name.
Amounts = tuple[EventRows, np.ndarray, np.ndarray, dict[str, np.ndarray]]


def amounts_of(book: Rulebook, key: str) -> list[Amounts]:
    """The events of each channel of a quantity."""
    found = [(channel, tally.events()) for channel, tally in book.tallies(key)]
    shown = book.shown(key, [(spans.first, spans.last) for _, (_, spans, _) in found])
    return [
        _amounts(book, QUANTITIES[key], channel, *events, ends)
        for (channel, events), ends in zip(found, shown, strict=True)
    ]


def _amounts(
    book: Rulebook,
    quantity: Quantity,
    channel: Channel,
    rows: np.ndarray,
    spans: EventRows,
    rules: np.ndarray,
    shown: dict[str, np.ndarray],
) -> Amounts:
    """Measure what `Tally.events` gave, of which the first and last outlines have `shown` this.

    An event is dropped if its sum fired, but its first and last outline show less. So is a soft
    object's translation that its change of size explains.
    """
    steps, first = book.steps, np.searchsorted(rows, spans.first)
    change = channel.own.change[rows]
    sizes, net = channel.own.size(change), np.add.reduceat(change, first)
    event = np.repeat(np.arange(len(first)), np.diff(first, append=len(rows)))
    seen = changes_in(steps, quantity, quantity.observed)
    observed = seen[quantity.types.index(channel.types[0])]
    heading = np.where(rules[event] == FIRING_RULES.index("absolute"), change, net[event])
    rates, as_measured = _rates(book, channel, quantity, rows, observed[rows], heading)
    # The steps of an even trend differ only by rounding, which must not choose among them.
    fastest = np.lexsort((-as_measured, -rates.astype(np.float32), event))[first]
    peak = rows[fastest]
    measures = {
        "amount": net,
        "total": np.add.reduceat(sizes, first),
        "peak_rate": rates[fastest],
        "peak": peak,
    }
    if quantity.errors:
        measures["se"] = _error(standard_error(steps, quantity), rows, first, spans)

    if quantity.form == "factor":
        measures["amount"] = np.exp(net)
    elif quantity.form == "vector":
        north = compass(steps)
        way = net * north[spans.first]
        measures |= {"amount": np.abs(way), "dx": way.real, "dy": way.imag}
        measures["bearing"], measures["se"] = bearing_of(way), measures["se"] / np.sqrt(2)
        measures["peak_bear"] = bearing_of(observed[peak] * north[peak])
    elif channel.bearing is not None:
        measures["peak_bear"] = measures["bearing"] = column(steps, channel.bearing)[peak]

    holds = np.ones(len(first), bool)
    if shown:
        net = measures["amount"] = shown[str(channel.measure)]
        one_way = rules != FIRING_RULES.index("absolute")
        measures["total"] = np.where(one_way, np.abs(net), measures["total"])
        if channel.bearing is not None:
            measures["bearing"] = shown[channel.bearing]
        gauge = channel.gauges["directed"][spans.trigger]
        reached = gauge.reached_by(gauge.size(book.gauged(channel, net, spans.first)))
        holds = reached | (rules != FIRING_RULES.index("directed"))
    if quantity.form == "vector":
        # A soft object that grows or shrinks on one side moves its centre by this much.
        radii = np.sqrt(np.array([area_before(steps), column(steps, "area")]) / np.pi)
        swell = np.abs(summed(radii[1] - radii[0], spans.first, spans.last))
        holds = ~book.softness.wanders[spans.last] | (measures["amount"] > swell)
    if book.by_default and quantity.measures:
        # Where an object may only have been mapped better, nothing but a net gain is told.
        is_remapped = summed(has_doubt(steps, "remapping"), spans.first, spans.last) > 0
        gains = summed(column(steps, "d_area"), spans.first, spans.last) > 0
        holds &= ~is_remapped | (gains & (channel.types != ("retreat",)))
    if quantity.kind == "area":
        measures["share"] = _share(steps, net, spans)

    rise, fall = (EVENT_TYPES.index(channel.types[end]) for end in (0, -1))
    types = np.where(net.real < 0, fall, rise)
    kept = {name: values[holds] for name, values in measures.items()}
    return EventRows(*(each[holds] for each in spans)), types[holds], rules[holds], kept


def _rates(
    book: Rulebook,
    channel: Channel,
    quantity: Quantity,
    rows: np.ndarray,
    observed: np.ndarray,
    heading: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """How fast these steps went their event's way: as far as that can be told, and as measured.

    A trend is spread evenly over its steps, so the fastest is sought among the `observed` changes.
    One that noise could have made counts for no more than its share of the trend, since the noise
    of a very short step would otherwise be the fastest of all.
    """
    size = np.where((observed * heading.conj()).real > 0, channel.own.size(observed), 0)
    is_plain = size > PLAIN_ERRORS * standard_error(book.steps, quantity)[rows]
    told = np.where(is_plain, size, np.minimum(size, channel.own.size(channel.own.change[rows])))
    return told / book.duration[rows], size / book.duration[rows]


def _share(steps: pd.DataFrame, net: np.ndarray, spans: EventRows) -> np.ndarray:
    """Each event's change as a share of the area that it started with.

    A loss that goes on after a merge also takes from what joined, and so could exceed 100%. It is
    therefore never given as more than its steps' own shares multiply to.
    """
    before = area_before(steps)
    share = net / before[spans.first]
    kept = np.exp(summed(np.log(column(steps, "area") / before), spans.first, spans.last))
    return np.where(net < 0, np.fmax(share, kept - 1), share)


def _error(errors: np.ndarray, rows: np.ndarray, first: np.ndarray, spans: EventRows) -> np.ndarray:
    """The standard error of each event's amount, from the `errors` of all steps.

    Those of the outlines in between mostly cancel, since each enters two steps with opposite signs.
    """
    ends = (errors[spans.first] ** 2 + errors[spans.last] ** 2) / 2
    return np.sqrt(CANCELLING * ends + (1 - CANCELLING) * np.add.reduceat(errors[rows] ** 2, first))
