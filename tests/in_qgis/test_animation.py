"""What the command line writes, as QGIS draws it with no help from the plugin."""

import time
from itertools import pairwise

import geopandas as gpd
import pandas as pd
import pytest
from qgis.core import (
    QgsVectorLayer,
)

LAYERS = ["outlines", "steps", "events", "timeline", "tracks", "changes", "fronts"]


def opened(source):
    layer = QgsVectorLayer(str(source))
    assert layer.loadDefaultStyle()[1]
    return layer


@pytest.mark.parametrize("name", LAYERS)
def test_each_frame_draws_exactly_its_own_rows(from_command_line, drawn, name):
    assert time.localtime().tm_gmtoff != 0
    rows = gpd.read_file(from_command_line, layer=name, fid_as_index=True)
    layer = opened(f"{from_command_line}|layername={name}")
    # An hour on either side of each boundary would show any slip of the zone.
    bounds, hour = pd.concat([rows["t_start"], rows["t_end"]]), pd.Timedelta(hours=1)
    for begin, end in pairwise(sorted({*bounds, *(bounds - hour), *(bounds + hour)})):
        expected = rows.index[(rows["t_start"] < end) & (rows["t_end"] > begin)]
        assert drawn(layer, (begin, end)) == set(expected)
    assert drawn(layer) == set(rows.index) != set()


def test_the_last_outline_shows(from_command_line, drawn):
    rows = gpd.read_file(from_command_line, layer="outlines", fid_as_index=True)
    last, layer = rows["time"].max(), opened(f"{from_command_line}|layername=outlines")
    frame = last, last + pd.Timedelta(hours=1)
    assert drawn(layer, frame) >= set(rows.index[rows["time"] == last])


@pytest.mark.parametrize("suffix", [".shp", ".geojson", ".fgb", ".csv"])
def test_sidecars_animate_the_other_formats(from_command_line, library, drawn, tmp_path, suffix):
    result = library.load(from_command_line)
    for file in result.write(tmp_path / f"out{suffix}", layers="all"):
        rows, layer = getattr(result, file.stem.removeprefix("out_")), opened(file)
        begin = rows["t_end"].min()
        active = (rows["t_start"] <= begin) & (rows["t_end"] > begin)
        assert len(drawn(layer, (begin, begin + pd.Timedelta(hours=1)))) == active.sum()
        assert len(drawn(layer)) == len(rows)
