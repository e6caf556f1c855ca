"""Files are made whole in a folder beside their destination, and only then put in place."""

import os
import secrets
import shutil
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import gettempdir

from pyogrio.errors import DataLayerError, DataSourceError

from ...errors import StgeoError

FAULTS = (OSError, sqlite3.Error, DataSourceError, DataLayerError, StgeoError)

# More than the slack in a file's last block.
SPARE_BYTES = 1 << 16


@dataclass(frozen=True)
class Destination:
    """A file to write. Other kinds of place have their own `check` and `move_in`.

    Whatever fails, what was at `path` stays whole, and the refusal says where the new files are.
    """

    path: Path
    overwrite: bool

    def check(self, *, lock: bool = True) -> None:
        """Refuse a place that cannot be written, or with `lock` one that is in use just now."""
        check_place(self.path)
        if self.path.exists() and not self.overwrite:
            raise exists_already(self.path)

    def move_in(self, folder: Path) -> None:
        (folder / self.path.name).replace(self.path)

    def write(self, stage: Callable[[Path], object]) -> None:
        """Have `stage` fill a folder beside the path, or failing that a temporary one to keep."""
        self.check(lock=False)  # a lock is left for the last step to meet, so the files are kept
        try:
            with staging(self.path) as folder:
                stage(folder)
        except FAULTS as fault:
            kept = None
            with suppress(*FAULTS):
                with staging(Path(gettempdir(), self.path.name)) as folder:
                    stage(folder)
                kept = folder
            raise _failure(self.path, fault, kept) from fault
        self.publish(folder)

    def publish(self, folder: Path) -> None:
        try:
            self.move_in(folder)
        except FAULTS as fault:
            raise _failure(self.path, fault, folder) from fault
        except BaseException:
            shutil.rmtree(folder, ignore_errors=True)
            raise
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def staging(path: Path) -> Iterator[Path]:
    """A new folder beside `path`. Its files are then put on the disk, or on a failure removed."""
    # Not mkdtemp: on Windows, files made there stay private to their owner once moved.
    folder = path.with_name(f"{path.name}.{secrets.token_hex(4)}.tmp")
    folder.mkdir()
    try:
        yield folder
        for file in filter(Path.is_file, folder.iterdir()):
            _settle(file)
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise


def swap_in(folder: Path, destination: Path, stale: Iterable[Path]) -> None:
    """Move a folder's files to `destination` and take `stale` ones away: all of it, or none."""
    new = sorted(folder.iterdir())
    old = {*stale, *(destination / file.name for file in new)}
    moves = [(file, folder / f"{file.name}.old") for file in sorted(old) if file.exists()]
    moves += [(file, destination / file.name) for file in new]
    begun = []
    try:
        for source, target in moves:
            begun.append((source, target))
            source.replace(target)
    except BaseException:
        for source, target in reversed(begun):
            if not source.exists():
                target.replace(source)
        raise


def check_place(path: Path) -> None:
    """Refuse a path at which no file can be written."""
    try:
        if path.exists() and not path.is_file():
            raise StgeoError(f"{path} is a folder or a device. Give the name of a file.")
        if not path.parent.is_dir():
            raise StgeoError(f"The folder {path.parent} does not exist. Create it first.")
        if path.exists() and not os.access(path, os.W_OK):
            raise StgeoError(f"{path} is read-only. Choose another file.")
        with staging(path) as trial:
            pass
        trial.rmdir()
    except OSError as fault:
        raise StgeoError(f"Cannot write {path}: {fault.strerror}. Choose another place.") from fault


def exists_already(what: object) -> StgeoError:
    return StgeoError(
        f"{what} exists already. Choose another name, or replace it with --overwrite "
        "(overwrite=True)."
    )


def _settle(file: Path) -> None:
    """Put a file on the disk for good, and raise if it may have been cut short.

    Most of GDAL's drivers say nothing when the disk fills. A file that can still grow was not cut.
    """
    with file.open("r+b") as opened:
        size = opened.seek(0, os.SEEK_END)
        opened.write(bytes(SPARE_BYTES))
        opened.truncate(size)
        os.fsync(opened.fileno())


def _failure(path: Path, fault: Exception, kept: Path | None) -> StgeoError:
    # GDAL's messages begin with the whole statement that failed, and end with the reason.
    reason = getattr(fault, "strerror", None) or str(fault).rpartition("failed: ")[2]
    advice = f"The result is kept in {kept}." if kept else "Free some space, or write elsewhere."
    return StgeoError(f"Could not write {path}, which is as it was: {reason.rstrip('.')}. {advice}")
