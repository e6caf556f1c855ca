"""The log of one reading: what it chose, repaired and skipped, and where it must stop."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from ..errors import StgeoError
from ..notices import Notice, counting


class Undecided(StgeoError):
    """The input is sound, and can be read in several ways: the user must choose."""


class NothingLeft(StgeoError):
    """Every row was left out. That ends a run, but not one part of it."""


@dataclass
class ReadLog:
    """Collects notices about `input`, and decides whether a fault ends the reading."""

    input: str = "the input"
    skip_unreadable: bool = False
    notices: list[Notice] = field(default_factory=list)
    choices: dict[str, str] = field(default_factory=dict)
    paths: tuple[str, ...] = ()
    layers: list[str] = field(default_factory=list)  # all that were found, read or not
    bands: list[str] = field(default_factory=list)  # and of rasters

    def note(self, kind: str, message: str) -> None:
        self.notices.append(Notice(kind, message))

    def note_rows(self, kind: str, message: str, features: Iterable[str]) -> None:
        """Note these rows, if there are any. `{count}` in the message becomes their count."""
        self.notices += counting(kind, message, "row", features)

    def refusal(self, fault: str, features: Iterable[str], remedy: str) -> StgeoError:
        return StgeoError(f"{self.input}: {Notice('', fault, tuple(features))}. {remedy}")

    def unreadable(self, fault: str, features: Iterable[str], remedy: str) -> None:
        """Refuse these rows, if there are any, or note them where the user allows skipping."""
        ids = tuple(features)
        if ids and not self.skip_unreadable:
            raise self.refusal(fault, ids, f"{remedy}, or skip such rows with --skip-unreadable.")
        self.note_rows("unreadable", f"Skipped {{count}}: {fault}", ids)
