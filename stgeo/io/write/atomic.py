"""Files are made whole in a folder beside their destination, and only then put in place."""

import os
import secrets
import shutil
import sqlite3
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from tempfile import gettempdir

from pyogrio.errors import DataLayerError, DataSourceError

from ...errors import StgeoError

FAULTS = (OSError, sqlite3.Error, DataSourceError, DataLayerError, StgeoError)

# More than the slack in a file's last block.
SPARE_BYTES = 1 << 16

Step = Callable[[Path], object]


def write_safely(path: Path, stage: Step, publish: Step) -> None:
    """Have `stage` fill an empty folder, and `publish` carry its files to `path`.

    Where either fails, what was at `path` stays whole, and the refusal says where the new files
    were kept: beside it or, if that disk would not take them, in the temporary folder.
    """
    try:
        folder = _staged(path.parent, path.name, stage)
    except FAULTS as fault:
        kept = None
        with suppress(*FAULTS):
            kept = _staged(Path(gettempdir()), path.name, stage)
        raise _failure(path, fault, kept) from fault
    try:
        publish(folder)
    except FAULTS as fault:
        raise _failure(path, fault, folder) from fault
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    shutil.rmtree(folder, ignore_errors=True)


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
        new_folder(path.parent, path.name).rmdir()
    except OSError as fault:
        raise StgeoError(f"Cannot write {path}: {fault.strerror}. Choose another place.") from fault


def exists_already(what: object) -> StgeoError:
    return StgeoError(
        f"{what} exists already. Choose another name, or replace it with --overwrite "
        "(overwrite=True)."
    )


def _staged(parent: Path, name: str, stage: Step) -> Path:
    folder = new_folder(parent, name)
    try:
        stage(folder)
        for file in folder.iterdir():
            _settle(file)
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    return folder


def _settle(file: Path) -> None:
    """Put a file on the disk for good, and raise if it may have been cut short.

    Most of GDAL's drivers say nothing when the disk fills. A file that can still grow was not cut.
    """
    with file.open("r+b") as opened:
        size = opened.seek(0, os.SEEK_END)
        opened.write(bytes(SPARE_BYTES))
        opened.truncate(size)
        os.fsync(opened.fileno())


def new_folder(parent: Path, name: str) -> Path:
    # Not mkdtemp: on Windows, files made there stay private to their owner once moved.
    folder = parent / f"{name}.{secrets.token_hex(4)}.tmp"
    folder.mkdir()
    return folder


def _failure(path: Path, fault: Exception, kept: Path | None) -> StgeoError:
    # GDAL's messages begin with the whole statement that failed, and end with the reason.
    reason = getattr(fault, "strerror", None) or str(fault).rpartition("failed: ")[2]
    advice = f"The result is kept in {kept}." if kept else "Free some space, or write elsewhere."
    return StgeoError(f"Could not write {path}, which is as it was: {reason.rstrip('.')}. {advice}")
