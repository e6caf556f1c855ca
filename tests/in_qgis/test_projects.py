"""A saved project keeps its results, as they were tuned and edited."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from qgis.core import QgsFillSymbol, QgsLayerTreeModel
from qgis.gui import QgsLayerTreeView


def in_the_desktop(visit, folder, temporary):
    """Start QGIS with a temporary folder of its own, which is gone afterwards."""
    temporary.mkdir()
    script = temporary / "script.py"
    script.write_text(
        "from tests.in_qgis import desktop, restart\n"
        f"desktop.drive(restart.{visit}({str(folder)!r}))"
    )
    profile = os.environ["STGEO_QGIS_CONFIG"]
    command = ["qgis", "--nologo", "--noversioncheck", "--profiles-path", profile, "--code", script]
    given = os.environ | {"TMPDIR": str(temporary), "QGIS_CUSTOM_CONFIG_PATH": profile}
    given.setdefault("DISPLAY", "")  # QGIS asks that it be set, even to draw off the screen
    done = subprocess.run(command, env=given, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    shutil.rmtree(temporary)


def test_a_project_reopens_in_a_new_qgis_with_every_layer_and_its_tuned_events(tmp_path):
    (first := tmp_path / "office").mkdir()
    in_the_desktop("work_and_save", first, tmp_path / "temporary")
    moved = first.rename(tmp_path / "field")
    in_the_desktop("reopen_and_tune", moved, tmp_path / "another")
    saved, reopened, retuned = (
        json.loads((moved / f"{name}.json").read_text())
        for name in ("saved", "reopened", "retuned")
    )
    assert len(saved["layers"]) == 13
    assert all(layer["rows"] and not layer["is_temporary"] for layer in saved["layers"].values())
    assert saved["typed"] == [{"rotation": {"directed": "100"}}, {"front": {"directed": "50 m"}}]
    assert {key.split("/")[1] for key in saved["events"][0]} == {"rotation", "split"}
    assert saved["drawn"] == saved["events"]
    assert not saved["shows_one_frame"]
    assert reopened == saved
    assert retuned["drawn"] == retuned["events"]
    assert "stop" in {key.split("/")[1] for key in retuned["events"][0]}


@pytest.fixture
def tune(dock, library, settle):
    def to(degrees):
        dock.events.use(library.Thresholds(rotation=degrees))
        settle()
        return len(dock.session.result.events)

    return to


@pytest.fixture
def reopen(project, settle):
    def read(path):
        project.clear()
        assert project.read(str(path))
        settle()
        assert all(layer.isValid() for layer in project.mapLayers().values())

    return read


def drawn_events(dock):
    return len(list(dock.session.group.layers["events"].getFeatures()))


@pytest.mark.parametrize("place", ["{}/a.qgs", "geopackage:{}/projects.gpkg?projectName=a"])
def test_other_forms_of_project_keep_it_too(
    dock, run, icebergs, tune, project, reopen, tmp_path, place
):
    shutil.copyfile(icebergs.source(), tmp_path / "projects.gpkg")
    run(icebergs)
    count = tune(100)
    assert project.write(place.format(tmp_path))
    reopen(place.format(tmp_path))
    assert len(dock.session.result.events) == drawn_events(dock) == count


def test_a_project_that_showed_all_times_reopens_on_them(
    run, icebergs, project, reopen, iface, tmp_path
):
    run(icebergs)
    assert project.write(str(tmp_path / "a.qgz"))
    # As the desktop's Temporal Controller does while it reads some periods.
    iface.controller.setCurrentFrameNumber(5)
    assert iface.mapCanvas().mapSettings().isTemporal()
    reopen(tmp_path / "a.qgz")
    assert not iface.mapCanvas().mapSettings().isTemporal()


def test_a_folder_that_cannot_be_made_loses_nothing(
    dock, run, icebergs, tune, project, reopen, tmp_path
):
    (tmp_path / "a_stgeo").write_text("a file of the user's")
    run(icebergs)
    count = tune(100)
    assert project.write(str(tmp_path / "a.qgz"))
    reopen(tmp_path / "a.qgz")
    assert len(dock.session.result.events) == drawn_events(dock) == count


def test_saves_leave_no_litter_and_spare_what_a_copy_needs(
    dock, run, icebergs, tune, project, reopen, tmp_path
):
    run(icebergs)
    counts = []
    for degrees in (50, 100, 150, 100, 200):
        counts.append(tune(degrees))
        assert project.write(str(tmp_path / "a.qgz"))
        if degrees == 50:
            shutil.copyfile(tmp_path / "a.qgz", tmp_path / "backup.qgz")
    # The result, and the events of the backup and of the last two saves.
    assert len(list((tmp_path / "a_stgeo").glob("*.gpkg"))) == 4
    assert counts[0] != counts[-1]

    assert project.write(str(tmp_path / "b.qgz"))
    reopen(tmp_path / "backup.qgz")
    assert drawn_events(dock) == counts[0]
    project.clear()
    shutil.rmtree(tmp_path / "a_stgeo")
    reopen(tmp_path / "b.qgz")
    assert drawn_events(dock) == counts[-1]


def test_tuning_after_a_save_changes_nothing_saved(
    dock, run, icebergs, tune, project, reopen, tmp_path
):
    run(icebergs)
    count = tune(100)
    assert project.write(str(tmp_path / "a.qgz"))
    assert tune(200) != count
    assert project.isDirty()
    run(icebergs)
    reopen(tmp_path / "a.qgz")
    assert len(dock.session.result.events) == drawn_events(dock) == count


def test_the_users_own_file_stays_where_and_as_it_is(
    dock, from_command_line, choose_file, tune, project, reopen, settle, tmp_path
):
    choose_file(mine := shutil.copyfile(from_command_line, tmp_path / "mine_stgeo.gpkg"))
    dock.open.click()
    settle()
    count = tune(100)
    assert project.write(str(tmp_path / "a.qgz"))
    reopen(tmp_path / "a.qgz")
    assert dock.session.group.file == mine
    assert len(dock.session.result.events) == drawn_events(dock) == count
    assert mine.read_bytes() == from_command_line.read_bytes()


def test_any_result_in_the_project_can_be_taken_up(
    dock,
    run,
    icebergs,
    add_layer,
    sample_data,
    project,
    reopen,
    settle,
    tmp_path,
    iface,
    monkeypatch,
):
    import processing

    legend, model = QgsLayerTreeView(), QgsLayerTreeModel(project.layerTreeRoot())
    legend.setModel(model)
    monkeypatch.setattr(iface, "layerTreeView", lambda: legend)
    given = {"INPUT": icebergs, "ROTATION": "100", "OUTPUT": "TEMPORARY_OUTPUT"}
    outputs = processing.runAndLoadResults("stgeo:detect", given)
    run(add_layer(sample_data / "wildfire.shp"))
    assert project.write(str(tmp_path / "a.qgz"))
    project.clear()
    Path(outputs["OUTPUT"]).unlink()
    reopen(tmp_path / "a.qgz")
    assert set(dock.session.result.outlines["object"]) == {"SIM-FIRE"}
    dock.open.menu().aboutToShow.emit()
    _, fire, bergs = dock.open.menu().actions()
    assert fire.text() == "stgeo: wildfire"
    bergs.trigger()
    settle()
    assert len(dock.session.result.events) == outputs["EVENT_COUNT"]
    assert dock.events.grid.cells["rotation", "directed"].text() == "100"


def test_the_users_symbols_filter_and_duplicates_outlast_tuning(
    dock, run, icebergs, tune, project, tmp_path
):
    run(icebergs)
    events = dock.session.group.layers["events"]
    duplicate = project.addMapLayer(events.clone())
    count = duplicate.featureCount()
    events.renderer().updateCategorySymbol(1, QgsFillSymbol.createSimple({"color": "1,2,3"}))
    events.setSubsetString("object = 'SIM-C'")
    tune(100)
    assert project.write(str(tmp_path / "a.qgz"))
    assert "1,2,3" in events.renderer().dump()
    assert [row["type"] for row in events.getFeatures()] == ["rotation"]
    run(icebergs)
    assert len(list(duplicate.getFeatures())) == count


@pytest.mark.parametrize("stops_editing", [True, False])
def test_saved_edits_to_transects_are_kept(
    panel, measured, project, reopen, tmp_path, stops_editing
):
    count = len(measured(panel.sample.click).transects)
    layer = panel.events.layer
    layer.startEditing()
    layer.deleteFeatures([1, 2])
    assert layer.commitChanges(stops_editing)
    assert project.write(str(tmp_path / "a.qgz"))
    reopen(tmp_path / "a.qgz")
    assert len(panel.session.result.transects) == count
    assert len(measured(panel.events.again.click).transects) == count - 2


def test_a_new_run_spares_transects_whose_edits_it_did_not_use(panel, measured, project):
    measured(panel.sample.click)
    layer = panel.events.layer
    layer.startEditing()
    layer.deleteFeature(1)
    measured(panel.run.click)
    assert layer.isModified()
    assert not project.layerTreeRoot().findLayer(layer).isVisible()
    layer.rollBack()


def test_edits_that_were_fed_back_outlast_a_run_that_casts_anew(panel, measured):
    count = len(measured(panel.sample.click).transects)
    panel.events.layer.startEditing()
    panel.events.layer.deleteFeature(1)
    measured(panel.events.again.click)
    edited = panel.events.layer
    panel.input.guide.set_value(None)
    assert len(measured(panel.run.click).transects) == count
    assert edited.featureCount() == count - 1
