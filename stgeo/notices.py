"""What a run repaired, merged, skipped or doubted."""

from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import dataclass

# Enough ids to find the fault by; the notice itself keeps them all.
IDS_SHOWN = 5


@dataclass(frozen=True)
class Notice:
    """One kind of thing that the user should know, with every feature it concerns.

    >>> print(Notice("repaired", "2 invalid outlines were repaired", ("4", "9")))
    2 invalid outlines were repaired (features 4, 9)
    """

    kind: str
    message: str
    features: tuple[str, ...] = ()
    # The message before its count was filled in, and what it counts. No field, so never saved.
    _wording = ("", "")

    def __str__(self) -> str:
        if not self.features:
            return self.message
        noun = "feature" if len(self.features) == 1 else "features"
        return f"{self.message} ({noun} {listed(self.features)})"

    def prefixed(self, prefix: str) -> "Notice":
        """With `prefix`, such as a file's name, before each feature's id."""
        notice = copy(self)
        object.__setattr__(notice, "features", tuple(prefix + each for each in self.features))
        return notice


def counted(count: int, noun: str) -> str:
    """A count with its noun, for messages.

    >>> counted(1, "outline"), counted(1200, "outline")
    ('1 outline', '1,200 outlines')
    """
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: Sequence[object], most: int = IDS_SHOWN) -> str:
    """The first few names, for messages.

    >>> listed("abcd", most=2)
    'a, b and 2 more'
    """
    hidden = len(names) - most
    return ", ".join(map(str, names[:most])) + (f" and {hidden} more" if hidden > 0 else "")


def counting(kind: str, wording: str, noun: str, features: Iterable[str]) -> list[Notice]:
    """A notice of these features, if there are any. `{count}` becomes their number and `noun`."""
    ids = tuple(features)
    notice = Notice(kind, wording.replace("{count}", counted(len(ids), noun), 1), ids)
    object.__setattr__(notice, "_wording", (wording, noun))
    return [notice] if ids else []


def combined(notices: Iterable[Notice]) -> list[Notice]:
    """Notices about parts of an input, as notices about the whole.

    >>> print(*combined(counting("empty", "Skipped {count}", "row", [id])[0] for id in "ab"))
    Skipped 2 rows (features a, b)
    """
    alike: dict[tuple[str, str, str], list[str]] = {}
    for notice in notices:
        wording, noun = notice._wording
        alike.setdefault((notice.kind, wording or notice.message, noun), []).extend(notice.features)
    return [
        counting(kind, wording, noun, ids)[0] if noun else Notice(kind, wording, tuple(ids))
        for (kind, wording, noun), ids in alike.items()
    ]
