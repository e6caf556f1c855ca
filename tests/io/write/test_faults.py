"""Whatever goes wrong while writing, what was there before stays whole."""

import multiprocessing
import os
import re
import signal
import sqlite3
import sys
import tempfile
from contextlib import closing, contextmanager, nullcontext
from functools import partial
from pathlib import Path

import pandas as pd
import pytest

from stgeo import StgeoError
from stgeo.io.write import destinations, drivers, geopackage
from stgeo.io.write.drivers import FORMATS
from stgeo.io.write.result_file import read_saved
from stgeo.io.write.writer import (
    check_destination,
    check_file,
    write_file,
    write_layers,
    write_or_keep,
)

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs file size limits and fork")


@pytest.fixture(autouse=True)
def quick_and_tidy(monkeypatch, tmp_path_factory):
    monkeypatch.setattr(geopackage, "LOCK_WAIT_SECONDS", 0.01)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path_factory.mktemp("temporary")))


@pytest.fixture
def earlier(users_package, layers):
    return write_layers(users_package, layers, {"run": "earlier"})[0]


@pytest.fixture
def large(layers):
    return {"events": pd.concat([layers["events"]] * 1000, ignore_index=True)}


def dump(path):
    with closing(sqlite3.connect(path)) as database:
        return list(database.iterdump())


def kept_in(refusal):
    return Path(re.search(r"kept in (.*)\.$", str(refusal.value))[1])


@contextmanager
def disk_full_at(size):
    import resource

    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def raising(fault):
    def fail(*args, **kwargs):
        raise fault

    return fail


@pytest.mark.parametrize("lock", ["BEGIN EXCLUSIVE", "BEGIN IMMEDIATE"])
def test_a_lock_is_refused_beforehand_and_later_keeps_the_result(earlier, layers, lock):
    before = dump(earlier)
    with closing(sqlite3.connect(earlier, isolation_level=None)) as other:
        other.execute(lock)
        with pytest.raises(StgeoError, match="locked by another program"):
            check_destination(earlier, layers, overwrite=True)
        with pytest.raises(StgeoError, match="locked") as refusal:
            write_layers(earlier, layers, {"run": "later"}, overwrite=True)
    assert dump(earlier) == before
    assert read_saved(kept_in(refusal) / earlier.name)[1]["run"] == "later"


@posix
@pytest.mark.parametrize("suffix", FORMATS)
@pytest.mark.parametrize("room", [0.5, 0.9999])
def test_a_disk_that_fills_is_noticed(tmp_path, large, suffix, room, snapshot):
    write_layers(tmp_path / f"out{suffix}", large, {})
    before = snapshot(tmp_path)
    with (
        disk_full_at(int(room * max(map(len, before.values())))),
        pytest.raises(StgeoError, match=r"Could not write.*(disk is full|too large)"),
    ):
        write_layers(tmp_path / f"out{suffix}", large, {}, overwrite=True)
    assert snapshot(tmp_path) == before
    for kept in filter(Path.is_dir, tmp_path.iterdir()):
        assert len(read_saved(kept / "out.gpkg")[0]["events"]) == 3000


@posix
def test_a_disk_that_fills_in_the_last_step_keeps_both_results(earlier, large, sql):
    sql(earlier, "CREATE TABLE bulk AS SELECT zeroblob(2000000)")
    before = dump(earlier)
    with disk_full_at(earlier.stat().st_size + 50_000), pytest.raises(StgeoError) as refusal:
        write_layers(earlier, large, {}, overwrite=True)
    assert dump(earlier) == before
    assert len(read_saved(kept_in(refusal) / earlier.name)[0]["events"]) == 3000


def test_a_result_that_one_disk_will_not_take_is_kept_on_another(tmp_path, layers, monkeypatch):
    write_table = destinations.write_table

    def full_here(path, *args, **options):
        if tmp_path in path.parents:
            raise OSError(28, "No space left on device")
        write_table(path, *args, **options)

    monkeypatch.setattr(destinations, "write_table", full_here)
    with pytest.raises(StgeoError, match="No space left") as refusal:
        write_layers(tmp_path / "out.gpkg", layers, {})
    assert list(read_saved(kept_in(refusal) / "out.gpkg")[0]) == list(layers)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("step", [(destinations, "_style_table"), (geopackage, "_copy_styles")])
def test_ctrl_c_leaves_the_old_file_and_no_litter(earlier, layers, monkeypatch, step):
    before = dump(earlier)
    monkeypatch.setattr(*step, raising(KeyboardInterrupt))
    with pytest.raises(KeyboardInterrupt):
        write_layers(earlier, layers, {}, overwrite=True)
    assert dump(earlier) == before
    assert list(earlier.parent.iterdir()) == [earlier]


@pytest.fixture
def keyboard():
    """A process that a script started in the background ignores Ctrl-C."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.usefixtures("keyboard")
@pytest.mark.parametrize("step", [(drivers, "chunks"), (geopackage, "_with_srs")])
def test_ctrl_c_inside_a_librarys_callback_is_ctrl_c(earlier, make_layers, monkeypatch, step):
    """Without Arrow, GDAL calls nothing back, and SQLite's callback is the first to be met."""
    before = dump(earlier)

    def pressing(function):
        return lambda *args: signal.raise_signal(signal.SIGINT) or function(*args)

    for module, name in {step, (geopackage, "_with_srs")}:
        monkeypatch.setattr(module, name, pressing(getattr(module, name)))
    with pytest.raises(KeyboardInterrupt):
        write_layers(earlier, make_layers("+proj=laea +lat_0=-60"), {}, overwrite=True)
    assert dump(earlier) == before
    assert list(earlier.parent.iterdir()) == [earlier]
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_whatever_fails_in_a_format_the_result_is_kept_as_a_geopackage(
    tmp_path, layers, monkeypatch
):
    monkeypatch.setattr(drivers, "_with_wkt", raising(ValueError("unforeseen")))
    with pytest.raises(StgeoError, match="unforeseen") as refusal:
        write_layers(tmp_path / "out.csv", layers, {})
    assert list(read_saved(kept_in(refusal) / "out.gpkg")[0]) == list(layers)


def test_a_run_whose_folder_has_gone_is_kept(tmp_path, layers):
    with pytest.raises(StgeoError, match="does not exist") as refusal:
        write_or_keep(partial(write_layers, layers=layers, record={}), tmp_path / "gone" / "a.shp")
    assert list(read_saved(kept_in(refusal))[0]) == list(layers)


@pytest.mark.parametrize("name", ["out_events.csv", "out_steps.dbf", "report.html"])
def test_a_file_in_use_is_refused_beforehand_where_it_cannot_be_replaced(tmp_path, layers, name):
    paths = [tmp_path / "out.csv", tmp_path / "out.shp"]
    for path in paths:
        write_layers(path, layers, {})
    page = write_file(tmp_path / "report.html", b"earlier")
    refused = pytest.raises(StgeoError, match=f"{name} is locked by another program")
    with (tmp_path / name).open("rb"), refused if sys.platform == "win32" else nullcontext():
        check_file(page, overwrite=True)
        for path in paths:
            check_destination(path, layers, overwrite=True)


def write_until_killed(path, layers):
    def die(database):
        # More than the cache holds, so that the file itself is half rewritten.
        database.execute("CREATE TABLE bulk AS SELECT zeroblob(9000000)")
        os.kill(os.getpid(), signal.SIGKILL)

    geopackage._copy_styles = die
    write_layers(path, layers, {}, overwrite=True)


@posix
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_kill_in_mid_write_leaves_the_old_file(earlier, layers):
    before, size = dump(earlier), earlier.stat().st_size
    writer = multiprocessing.get_context("fork").Process(
        target=write_until_killed, args=(earlier, layers), daemon=True
    )
    writer.start()
    writer.join(60)
    assert (writer.exitcode, earlier.stat().st_size > size) == (-signal.SIGKILL, True)
    assert read_saved(earlier)[1]["run"] == "earlier"
    assert dump(earlier) == before


@pytest.mark.parametrize("fault", [PermissionError(13, "In use"), KeyboardInterrupt()])
@pytest.mark.parametrize("moves", [3, 10])
def test_loose_files_are_replaced_all_or_none(
    tmp_path, layers, large, monkeypatch, snapshot, fault, moves
):
    write_layers(tmp_path / "out.shp", {"events": layers["events"]}, {})
    before, replace, count = snapshot(tmp_path), Path.replace, iter(range(99))
    monkeypatch.setattr(
        Path,
        "replace",
        lambda *paths: (raising(fault) if next(count) == moves else replace)(*paths),
    )
    with pytest.raises(StgeoError if isinstance(fault, OSError) else KeyboardInterrupt):
        write_layers(tmp_path / "out.shp", large, {}, overwrite=True)
    assert snapshot(tmp_path) == before


@posix
def test_a_report_is_written_wholly_or_not_at_all(tmp_path):
    page = write_file(tmp_path / "report.html", b"earlier")
    with disk_full_at(90_000), pytest.raises(StgeoError, match="too large"):
        write_file(page, bytes(100_000), overwrite=True)
    assert page.read_bytes() == b"earlier"
