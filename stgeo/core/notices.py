"""What a run repaired, merged, skipped or doubted."""

from bisect import bisect
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from itertools import accumulate
from typing import Any

# Enough ids to find the fault by; the notice itself keeps them all.
IDS_SHOWN = 5
# Ids that hold a file's name are long, so a printed notice gives only as many as fit in this room.
ROOM_FOR_IDS = 60


@dataclass(frozen=True)
class Notice:
    """One kind of thing that the user should know, with every feature it concerns.

    >>> print(Notice("repaired", "2 invalid outlines were repaired", ("4", "9")))
    2 invalid outlines were repaired (features 4, 9)
    """

    kind: str
    message: str
    features: tuple[str, ...] = ()
    # The message before its count was filled in, and what it counts. It is no field, so that it
    # stays out of comparisons and of the JSON that users read.
    _template = ("", "")

    @classmethod
    def restore(cls, saved: Mapping[str, Any]) -> "Notice":
        wording, noun = saved.get("template", cls._template)
        return _notice(saved["kind"], wording or saved["message"], noun, saved["features"])

    def record(self) -> dict[str, Any]:
        """For a result file."""
        return asdict(self) | {"template": self._template}

    def __str__(self) -> str:
        if not self.features:
            return self.message
        noun = "feature" if len(self.features) == 1 else "features"
        shown = min(IDS_SHOWN, fitting(self.features, ROOM_FOR_IDS))
        return f"{self.message} ({noun} {listed(self.features, shown)})"

    def prefixed(self, prefix: str) -> "Notice":
        """With `prefix`, such as a file's name, before each feature's id."""
        return _notice(*self._key, (prefix + each for each in self.features))

    @property
    def _key(self) -> tuple[str, str, str]:
        """What notices share that differ only in their features."""
        wording, noun = self._template
        return self.kind, wording or self.message, noun


def counted(count: int, noun: str) -> str:
    """A count with its noun, for messages.

    >>> counted(1, "outline"), counted(1200, "outline")
    ('1 outline', '1,200 outlines')
    """
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: Sequence[object], most: int = IDS_SHOWN) -> str:
    """The first few names, for messages. Semicolons part those that have commas of their own.

    >>> listed("abcd", most=2), listed(["39,45", "11"])
    ('a, b and 2 more', '39,45; 11')
    """
    shown, hidden = [*map(str, names[:most])], len(names) - most
    between = "; " if any("," in name for name in shown) else ", "
    return between.join(shown) + (f" and {hidden:,} more" if hidden > 0 else "")


def fitting(names: Sequence[str], room: int) -> int:
    """How many of the first names fit in so many characters. The first always does.

    >>> fitting(["north", "south", "east"], 11), fitting(["north"], 2)
    (2, 1)
    """
    return max(1, bisect(list(accumulate(map(len, names[:room]))), room))


def counting(kind: str, wording: str, noun: str, features: Iterable[str]) -> list[Notice]:
    """A notice of these features, if there are any. `{count}` becomes their number and `noun`."""
    notice = _notice(kind, wording, noun, features)
    return [notice] if notice.features else []


def combined(notices: Iterable[Notice]) -> list[Notice]:
    """Notices about parts of an input, as notices about the whole, with no feature twice.

    >>> print(*combined(counting("empty", "Skipped {count}", "row", [id])[0] for id in "aba"))
    Skipped 2 rows (features a, b)
    """
    alike: dict[tuple[str, str, str], list[str]] = {}
    for notice in notices:
        alike.setdefault(notice._key, []).extend(notice.features)
    return [_notice(*key, dict.fromkeys(ids)) for key, ids in alike.items()]


def _notice(kind: str, wording: str, noun: str, features: Iterable[str]) -> Notice:
    ids = tuple(features)
    if not noun:
        return Notice(kind, wording, ids)
    notice = Notice(kind, wording.replace("{count}", counted(len(ids), noun), 1), ids)
    object.__setattr__(notice, "_template", (wording, noun))
    return notice
