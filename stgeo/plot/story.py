"""What happened to an object, in plain sentences."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from ..layers import ids_in
from ..units import Units
from .wording import Calendar, called, compass, typeset

# A path this many times its net shift, or spins this many times the net one, are told as well.
WINDING = 1.25
# No more splits and merges of one object than this are told one by one.
MOST_TOLD = 3
BOUNDARY = "boundary "
CENSUS = {
    "translation": ("drifted", "length"),
    "rotation": ("turned", "angle"),
    "growth": ("grew", "area"),
    "shrinkage": ("shrank", "area"),
    "split": ("split", ""),
    "merge": ("merged", ""),
    "appearance": ("appeared", ""),
    "disappearance": ("disappeared", ""),
    "stop": ("stopped", ""),
    "immutability": ("rested", ""),
}

Events = dict[str, list[Any]]


class Teller:
    """Tells stories. Each topic's method gives its sentences without their subject."""

    def __init__(self, units: Units, calendar: Calendar, ids: set[str]) -> None:
        self.units, self.calendar, self.ids = units, calendar, ids

    def story(self, name: Any, outlines: list[Any], rows: list[Any]) -> str:
        """From the rows of an object's first and last outlines, and of its events."""
        events: Events = {}
        for row in rows:
            events.setdefault(row.type, []).append(row)
        first, last = outlines[0], outlines[-1]
        sentences = [
            *self.arrival(events),
            *self.motion(events),
            *self.size(events, first.area, last.area),
            *self.boundary(events),
            *self.rest(events),
            *self.fate(events),
        ]
        if not sentences and len(outlines) == 1:
            sentences = [f"was seen once, {self.at(first.time)}"]
        sentences = sentences or [f"had no event {self.between(first.time, last.time)}"]
        subjects = [(called(name), f"{called(name)}'s"), *[("It", "Its")] * (len(sentences) - 1)]
        return " ".join(
            f"{subject[sentence.startswith(BOUNDARY)]} {sentence}."
            for subject, sentence in zip(subjects, sentences, strict=True)
        )

    def census(self, events: pd.DataFrame, objects: int) -> str:
        """How many objects each kind of thing happened to, and by how much."""
        clauses = []
        for name, (verb, kind) in CENSUS.items():
            sizes = events[events["type"] == name].groupby("object")["total"].sum()
            if len(sizes):
                typical, most = (self.show(size, kind) for size in (sizes.median(), sizes.max()))
                spread = f" (median {typical}, at most {most})" if kind and len(sizes) > 2 else ""
                clauses.append(f"{len(sizes):,} {verb}{spread}")
        return f"Of {objects:,} objects, {_listed(clauses) or 'none moved or changed size'}."

    def arrival(self, events: Events) -> list[str]:
        return [f"appeared {self.during([event])}" for event in events.get("appearance", [])]

    def motion(self, events: Events) -> list[str]:
        tellers: dict[str, Callable[[list[Any]], str]] = {
            "translation": self._drift,
            "rotation": self._spin,
            "turn": lambda turns: f"changed course {_times(len(turns))}",
            "scale": self._scaling,
            "stop": lambda stops: (
                f"stopped for {self.show(sum(e.duration for e in stops), 'duration')}"
            ),
        }
        return self._joined(events, tellers)

    def size(self, events: Events, first: float, last: float) -> list[str]:
        def area(changes: list[Any]) -> str:
            verb = "grew" if changes[0].type == "growth" else "shrank"
            return f"{verb} by {self._sum(changes, 'area')}"

        sentences = self._joined(events, {"growth": area, "shrinkage": area})
        if sentences:
            sizes = f"from {self.show(first, 'area')} to {self.show(last, 'area')}"
            sentences[0] += f"; overall it went {sizes}"
        return sentences

    def boundary(self, events: Events) -> list[str]:
        tellers: dict[str, Callable[[list[Any]], str]] = {
            "advance": lambda moves: f"advanced {self._front(moves)}",
            "retreat": lambda moves: f"retreated {self._front(moves)}",
            "deformation": lambda _: "changed shape",
        }
        sentences = [BOUNDARY + each for each in self._joined(events, tellers)]
        if resized := events.get("growth") or events.get("shrinkage"):
            return [each.replace(f" {self.during(resized)}", "") for each in sentences]
        return sentences

    def rest(self, events: Events) -> list[str]:
        if not (rests := events.get("immutability")):
            return []
        longest = self.during([max(rests, key=lambda event: event.duration)])
        if len(rests) == 1:
            return [f"did not change {longest}"]
        return [f"rested {_times(len(rests))}, longest {longest}"]

    def fate(self, events: Events) -> list[str]:
        kin = sorted(events.get("split", []) + events.get("merge", []), key=lambda e: e.t_start)
        sentences = [f"{self._kinship(event)} {self.during([event])}" for event in kin[:MOST_TOLD]]
        if kin[MOST_TOLD:]:
            sentences.append(f"split or merged {_times(len(kin) - MOST_TOLD)} more")
        return sentences + [
            f"disappeared {self.during([event])}" for event in events.get("disappearance", [])
        ]

    def at(self, time: Any) -> str:
        word = {"number": "at", "year": "in"}.get(self.calendar.grain, "on")
        return f"{word} {self.calendar.say(time)}"

    def between(self, start: Any, end: Any) -> str:
        return "between {} and {}".format(*self.calendar.span(start, end))

    def during(self, events: list[Any]) -> str:
        return self.between(min(e.t_start for e in events), max(e.t_end for e in events))

    def show(self, value: float, kind: str) -> str:
        return typeset(self.units.show(value, kind))

    def _joined(self, events: Events, tellers: dict[str, Callable[[list[Any]], str]]) -> list[str]:
        """One sentence. A clause has no dates of its own where the first one's cover it."""
        present = [name for name in tellers if name in events]
        clauses: list[str] = []
        for name in present:
            when = self.during(events[name])
            covered = self.during(events[name] + events[present[0]]) == self.during(
                events[present[0]]
            )
            clauses.append(
                tellers[name](events[name]) + ("" if clauses and covered else f" {when}")
            )
        return [_listed(clauses)] if clauses else []

    def _kinship(self, event: Any) -> str:
        if getattr(event, "role", None) == "piece":
            verb, whole = "merged into", event.children
            if event.type == "split":
                verb, whole = "split from", event.parents
            return f"{verb} {called(whole, 'object')}"
        pieces = ids_in(event.children if event.type == "split" else event.parents, self.ids)
        others = [piece for piece in pieces if piece != str(event.object)]
        goes_on = len(others) < len(pieces)
        verbs = {"split": ("split into", "shed"), "merge": ("formed from", "merged with")}
        return (
            f"{verbs[event.type][goes_on]} {_listed([called(each, 'object') for each in others])}"
        )

    def _drift(self, moves: list[Any]) -> str:
        net, path = sum(complex(e.dx, e.dy) for e in moves), sum(e.total for e in moves)
        if abs(net) * 100 < path:
            return f"travelled {self.show(path, 'length')} and came back"
        way = self._toward(90 - np.angle(net, deg=True))
        winding = f" by a path of {self.show(path, 'length')}" if path > WINDING * abs(net) else ""
        return f"drifted {self.show(abs(net), 'length')}{way}{winding}"

    def _spin(self, spins: list[Any]) -> str:
        net, total = sum(e.amount for e in spins), sum(e.total for e in spins)
        sense = "counter-clockwise" if net > 0 else "clockwise"
        if total > WINDING * abs(net):
            return f"turned to and fro through {_degrees(total)} (net {_degrees(net)} {sense})"
        return f"turned {_degrees(net)} {sense}"

    def _scaling(self, changes: list[Any]) -> str:
        return f"changed scale by a factor of {np.prod([e.amount for e in changes]):.3g}"

    def _front(self, moves: list[Any]) -> str:
        longest = max(moves, key=lambda event: event.amount)
        way = self._toward(longest.bearing)
        return self._sum(moves, "length") + (f" (mostly{way})" if way and len(moves) > 1 else way)

    def _sum(self, events: list[Any], kind: str) -> str:
        return self.show(abs(sum(event.amount for event in events)), kind)

    def _toward(self, bearing: float) -> str:
        return f" {compass(bearing)}" if self.units.metric and np.isfinite(bearing) else ""


def _listed(items: list[str]) -> str:
    return f"{', '.join(items[:-1])} and {items[-1]}" if items[1:] else "".join(items)


def _degrees(angle: float) -> str:
    size = f"{abs(angle):,.0f}" if abs(angle) >= 10 else f"{abs(angle):.2g}"
    return f"{size} degree{'' if size == '1' else 's'}"


def _times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count:,} times")
