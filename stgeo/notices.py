"""What a run repaired, merged, skipped or doubted."""

import re
from collections.abc import Iterable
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

    def __str__(self) -> str:
        if not self.features:
            return self.message
        hidden = len(self.features) - IDS_SHOWN
        more = f" and {hidden} more" if hidden > 0 else ""
        noun = "feature" if len(self.features) == 1 else "features"
        return f"{self.message} ({noun} {', '.join(self.features[:IDS_SHOWN])}{more})"


def counted(count: int, noun: str) -> str:
    """A count with its noun, for messages.

    >>> counted(1, "outline"), counted(1200, "outline")
    ('1 outline', '1,200 outlines')
    """
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def combined(notices: Iterable[Notice]) -> list[Notice]:
    """Notices about parts of an input, as notices about the whole.

    >>> print(*combined(Notice("empty", "Skipped 1 row", (feature,)) for feature in "ab"))
    Skipped 2 rows (features a, b)
    """
    features: dict[tuple[str, ...], list[str]] = {}
    for notice in notices:
        parts = re.split(r"\b[\d,]+ (row|outline|step)s?\b", notice.message, maxsplit=1)
        key = (notice.kind, *(parts if notice.features else [notice.message]))
        features.setdefault(key, []).extend(notice.features)
    return [
        Notice(kind, f"{head}{counted(len(ids), rest[0])}{rest[1]}" if rest else head, tuple(ids))
        for (kind, head, *rest), ids in features.items()
    ]
