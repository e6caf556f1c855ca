"""Files that a release wrote must open whole in every later one. Never write them again."""

from pathlib import Path

import pytest

import stgeo

RELEASED = Path(__file__).with_name("released")


def test_a_result_of_format_1_opens_whole():
    """Of the simulated icebergs SIM-A and SIM-A2, on the three dates around their split."""
    result = stgeo.load(RELEASED / "result-1.gpkg")
    assert result.events[["object", "type"]].to_numpy().tolist() == [
        ["SIM-A", "translation"],
        ["SIM-A", "split"],
        ["SIM-A2", "translation"],
    ]
    assert result.thresholds == stgeo.Thresholds.of(RELEASED / "thresholds-1.toml")
    assert result.options.keywords() == {"id": "name", "keep": "origin"}
    assert set(result.events["origin"]) == {"simulated"}
    assert result.outlines["area"].tolist() == pytest.approx(
        result.outlines.to_crs(6932).area.tolist(), rel=1e-3
    )
    # The piece that left is no loss, which takes the lineage that the file recorded.
    assert result.changes["area"].sum() < 0.02 * result.outlines["area"].max()
    assert "rotation" in set(result.rethreshold({"rotation": 3}).events["type"])
