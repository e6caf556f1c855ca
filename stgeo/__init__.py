"""What happened to an outline, when and by how much.

Start with :func:`detect`. Names load on first use, so that importing stgeo costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .errors import Cancelled, StgeoError

if TYPE_CHECKING:
    from .evaluation.metrics import m1, m2
    from .events.thresholds import Thresholds
    from .partitioned import detect_partitioned
    from .pipeline import detect, read, track
    from .registration.pairwise import register
    from .result import Result, load

__version__ = "0.1.0"

__all__ = [
    "Cancelled",
    "Result",
    "StgeoError",
    "Thresholds",
    "detect",
    "detect_partitioned",
    "load",
    "m1",
    "m2",
    "read",
    "register",
    "track",
]

_HOMES = {
    "Result": "result",
    "Thresholds": "events.thresholds",
    "detect": "pipeline",
    "detect_partitioned": "partitioned",
    "load": "result",
    "m1": "evaluation.metrics",
    "m2": "evaluation.metrics",
    "read": "pipeline",
    "register": "registration.pairwise",
    "track": "pipeline",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)


def __dir__() -> list[str]:
    return __all__
