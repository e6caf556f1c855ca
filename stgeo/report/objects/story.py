"""What happened to an object, in plain sentences that use each type of event's own word."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ...layers import ids_in
from ...notices import counted
from ...plot.wording import called
from ..words import joined
from .findings import Findings

# A path this many times its net shift, or spins this many times the net one, are told as well.
WINDING = 1.25
# No more splits and merges of one object than this are told one by one.
MOST_TOLD = 3
# Events that come within this share of an object's whole travel or growth are told as that.
ALL_BUT = 0.02
FRONT = "front "
# What each theme counts, in its order.
CENSUS = {
    "drift": ("translation", "rotation", "stop", "growth", "shrinkage"),
    "progression": ("growth", "shrinkage", "translation", "rotation", "stop"),
    "retreat": ("shrinkage", "growth", "translation", "rotation", "stop"),
}
PAST = {
    "growth": "grew",
    "shrinkage": "shrank",
    "stop": "stopped",
    "split": "took part in a split",
    "merge": "took part in a merge",
    "appearance": "appeared",
    "disappearance": "disappeared",
}

Events = dict[str, list[Any]]
Tellers = dict[str, Callable[[list[Any]], str]]


class Teller:
    """Tells stories. Each topic's method gives its sentences without their subject."""

    def __init__(self, found: Findings) -> None:
        self.found, self.words, self.verbs = found, found.words, found.verbs
        self.show, self.ids = found.words.show, set(map(str, found.objects.index))

    def story(self, life: Any, rows: list[Any]) -> str:
        """From an object's row of `Findings.objects`, and the rows of its events."""
        events: Events = {}
        for row in rows:
            events.setdefault(row.type, []).append(row)
        sentences = [
            *self.arrival(events),
            *self.motion(events, life),
            *self.stops(events),
            *self.size(events, life),
            *self.front(events),
            *self.rest(events),
            *self.fate(events),
        ]
        if not sentences and life.outlines == 1:
            sentences = [f"was seen once, {self.words.at(life.t_start)}"]
        sentences = sentences or [f"had no event {self.words.between(life.t_start, life.t_last)}"]
        name = self.words.name(life.Index)
        subjects = [(name, f"{name}'s"), *[("It", "Its")] * (len(sentences) - 1)]
        return " ".join(
            f"{subject[sentence.startswith(FRONT)]} {sentence}."
            for subject, sentence in zip(subjects, sentences, strict=True)
        )

    def census(self) -> str:
        """How many objects each kind of thing happened to."""
        found, verbs = self.found, self.verbs | PAST
        counts = found.events.groupby("type")["object"].nunique()
        types = dict.fromkeys([*CENSUS[found.theme], *PAST])
        everyone = {len(found.objects): "all" if len(found.objects) > 2 else "both"}
        clauses = [
            f"{everyone.get(counts[name], f'{counts[name]:,}')} {verbs[name]}"
            for name in types
            if name in counts
        ]
        whole = counted(len(found.objects), self.words.noun)
        if not clauses:
            return f"Of {whole}, none had an event of travel, rotation or size."
        # "All shrank and 1 grew" would seem to contradict itself.
        overlap = len(clauses) == 2 and counts.get("growth", 0) + counts.get("shrinkage", 0) > len(
            found.objects
        )
        return f"Of {whole}, {joined(clauses)}{', at one time or another' * int(overlap)}."

    def arrival(self, events: Events) -> list[str]:
        return [f"appeared {self.during([event])}" for event in events.get("appearance", [])]

    def motion(self, events: Events, life: Any) -> list[str]:
        tellers: Tellers = {
            "translation": lambda moves: self._drift(moves, life),
            "rotation": self._spin,
            "turn": lambda turns: f"turned {_times(len(turns))} to a new course",
            "scale": self._scaling,
            "deformation": lambda _: "deformed",
        }
        return self._joined(events, tellers)

    def stops(self, events: Events) -> list[str]:
        return self._longest(events.get("stop", []), "stopped")

    def size(self, events: Events, life: Any) -> list[str]:
        def area(changes: list[Any]) -> str:
            size = self.show(abs(sum(each.amount for each in changes)), "area")
            return f"{self.verbs[changes[0].type]} {size}"

        if not (changes := events.get("growth", []) + events.get("shrinkage", [])):
            return []
        only = changes[0]
        is_all = len(changes) == 1 and np.isclose(only.amount, life.change, rtol=ALL_BUT, atol=0)
        if is_all and only.share > -1:
            areas = self._areas(only.amount / only.share, only.share)
            return [f"{PAST[only.type]} {areas} {self.during(changes)}"]
        (sentence,) = self._joined(events, {"growth": area, "shrinkage": area})
        return [f"{sentence}; in all it went {self._areas(life.area_first, life.share)}"]

    def front(self, events: Events) -> list[str]:
        """The longest move each way: moves in different places do not add up."""
        sentences = []
        for moves in filter(None, (events.get("advance"), events.get("retreat"))):
            longest = max(moves, key=lambda event: event.amount)
            way = self.show(longest.amount, "length") + self.words.toward(longest.bearing)
            often = f" {_times(len(moves))}, at most" * (len(moves) > 1)
            sentences.append(f"{self.verbs[longest.type]}{often} {way} {self.during([longest])}")
        return [FRONT + ", and ".join(sentences)] if sentences else []

    def rest(self, events: Events) -> list[str]:
        """A stop already tells the immutability within it."""
        rests = [
            rest
            for rest in events.get("immutability", [])
            if not any(s.t_start <= rest.t_start < s.t_end for s in events.get("stop", []))
        ]
        return self._longest(rests, "showed no change (immutability)")

    def fate(self, events: Events) -> list[str]:
        kin = sorted(events.get("split", []) + events.get("merge", []), key=lambda e: e.t_start)
        sentences = [f"{self.kinship(event)} {self.during([event])}" for event in kin[:MOST_TOLD]]
        if kin[MOST_TOLD:]:
            sentences.append(f"split or merged {_times(len(kin) - MOST_TOLD)} more")
        return sentences + [
            f"disappeared {self.during([event])}" for event in events.get("disappearance", [])
        ]

    def during(self, events: list[Any]) -> str:
        return self.words.between(min(e.t_start for e in events), max(e.t_end for e in events))

    def _areas(self, first: float, share: float) -> str:
        start, end = (self.show(each, "area") for each in (first, first * (1 + share)))
        return f"from {start} to {end} ({self.words.change(share)})"

    def _longest(self, rests: list[Any], verb: str) -> list[str]:
        if not rests:
            return []
        longest = max(rests, key=lambda event: event.duration)
        often = f" {_times(len(rests))}, longest" * (len(rests) > 1)
        return [
            f"{verb}{often} for {self.words.lasting(longest.duration)}, {self.during([longest])}"
        ]

    def _joined(self, events: Events, tellers: Tellers) -> list[str]:
        """One sentence. A clause has no dates of its own where they are the first one's."""
        present = [name for name in tellers if name in events]
        clauses: list[str] = []
        for name in present:
            when = self.during(events[name])
            is_told = clauses and when == self.during(events[present[0]])
            clauses.append(tellers[name](events[name]) + ("" if is_told else f" {when}"))
        return [joined(clauses)] if clauses else []

    def kinship(self, event: Any) -> str:
        if event.role == "piece":
            verb, whole = "merged into", event.children
            if event.type == "split":
                verb, whole = "split from", event.parents
            return f"{verb} {called(whole, self.words.noun)}"
        pieces = ids_in(event.children if event.type == "split" else event.parents, self.ids)
        others = [called(each, self.words.noun) for each in pieces if each != str(event.object)]
        goes_on = len(others) < len(pieces)
        verbs = {"split": ("split into", "split off"), "merge": ("merged from", "merged with")}
        return f"{verbs[event.type][goes_on]} {joined(others)}"

    def _drift(self, moves: list[Any], life: Any) -> str:
        shift, path = sum(complex(e.dx, e.dy) for e in moves), sum(e.total for e in moves)
        net, bearing = abs(shift), 90 - np.angle(shift, deg=True)
        if np.isclose(path, life.path, rtol=ALL_BUT, atol=0):
            net, bearing = life.net_dist, life.net_bear  # these allow for north, which turns
        verb, length = self.verbs["translation"], self.show(path, "length")
        if net * 100 < path:
            return f"{verb} {length} and came back"
        way = self.show(net, "length") + self.words.toward(bearing)
        return f"{verb} {way}" + f" by a path of {length}" * bool(path > WINDING * net)

    def _spin(self, spins: list[Any]) -> str:
        net, total = sum(e.amount for e in spins), sum(e.total for e in spins)
        turn = f"{self.show(abs(net), 'angle')} {'counter-clockwise' if net > 0 else 'clockwise'}"
        if total > WINDING * abs(net):
            turn = f"to and fro through {self.show(total, 'angle')} (net {turn})"
        return f"{self.verbs['rotation']} {turn}"

    def _scaling(self, changes: list[Any]) -> str:
        return f"changed scale by a factor of {np.prod([e.amount for e in changes]):.3g}"


def _times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count:,} times")
