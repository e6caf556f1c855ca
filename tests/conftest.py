"""Fixtures that the tests of tracking and of lineage share."""

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from shapely import Polygon, affinity

import stgeo
from stgeo.evaluation.histories import cracked
from stgeo.evaluation.shapes import random_shape
from stgeo.geometry.projection import ground_of
from stgeo.kinds import KINDS
from stgeo.lineage.finding import find_lineage
from stgeo.options import TrackOptions
from stgeo.runner import Runner
from stgeo.tracking.linking import link
from stgeo.units import Units


def as_frame(rows, crs=None):
    """From a frame, or from rows of (time, shape) or (object, time, shape)."""
    if isinstance(rows, gpd.GeoDataFrame):
        return rows
    return gpd.GeoDataFrame(rows, columns=["object", "time", "geometry"][-len(rows[0]) :], crs=crs)


@pytest.fixture(scope="session")
def track():
    """`link` on bare rows, with the options as keywords."""

    def tracked(rows, crs=None, runner=None, kind="auto", **options):
        outlines = as_frame(rows, crs).reset_index(drop=True)
        outlines = outlines.assign(object=outlines.get("object"), source=outlines.index.astype(str))
        ground, units = ground_of(outlines.geometry), Units.of(outlines)
        return link(
            outlines, ground, units, TrackOptions(**options), runner or Runner(1), KINDS[kind]
        )

    return tracked


@pytest.fixture(scope="session")
def lineage():
    """`find_lineage` on bare rows, in any order."""

    def found(rows, crs=None, ignored=None, kind="auto", **options):
        outlines = as_frame(rows, crs).sort_values(["object", "time"], ignore_index=True)
        ground, units = ground_of(outlines.geometry), Units.of(outlines)
        return find_lineage(
            outlines, ground, units, TrackOptions(**options), Runner(1), ignored, KINDS[kind]
        )

    return found


@pytest.fixture(scope="session")
def floes():
    """Distinct shapes of radius 100 about the origin."""
    rng = np.random.default_rng(1)
    return [random_shape(rng, 100) for _ in range(40)]


@pytest.fixture(scope="session")
def halves(floes):
    """The first of the floes in two, of about 65% and 35%."""
    return cracked(floes[0], np.random.default_rng(2), 0.35)


@pytest.fixture(scope="session")
def holds_to_its_outlines():
    """Checks a result's events against their end outlines, measured anew as single steps."""

    def check(result, **options):
        import stgeo

        events, outlines = result.events, result.outlines.set_index(["object", "time"])
        family = events[events["type"].isin(["split", "merge"])]

        def overlapping(others, event):
            same = others[others["object"] == event.object]
            return same[(same["t_start"] < event.t_end) & (same["t_end"] > event.t_start)]

        changes = events[events["type"].isin(["growth", "shrinkage", "advance", "retreat"])]
        pairs, fronts = [], []
        for event in changes.itertuples():
            assert overlapping(events[events["type"] == "immutability"], event).empty
            if len(overlapping(family, event)):
                continue
            ends = outlines.loc[[(event.object, event.t_start), (event.object, event.t_end)]]
            if event.type in ("growth", "shrinkage"):
                assert event.amount == pytest.approx(ends["area"].diff().iloc[1], rel=0.01)
            elif len(overlapping(result.steps, event)) > 1:
                pairs += list(ends.geometry)
                fronts.append(event)
        for event, pair in zip(fronts, zip(pairs[::2], pairs[1::2], strict=True), strict=True):
            frame = gpd.GeoDataFrame({"frame": [0, 1]}, geometry=list(pair), crs=outlines.crs)
            step = stgeo.detect(frame, **options).steps.iloc[0]
            # A pair that no pose explains cannot show the turn that the steps between it did.
            if step["motion"] == "in_place" or pd.notna(step["rotation"]):
                assert event.amount == pytest.approx(step[event.type], rel=0.1), event

    return check


@pytest.fixture(scope="session")
def icebergs(sample_data):
    return stgeo.detect(sample_data / "icebergs.gpkg")


@pytest.fixture(scope="session")
def wildfire(sample_data):
    return stgeo.detect(sample_data / "wildfire.shp")


@pytest.fixture(scope="session")
def drifters():
    """Floes in UTM that each go 3 km east, 3 km north and 20 degrees clockwise a day."""
    floe = Polygon([(0, 0), (900, -100), (1200, 400), (600, 500), (200, 900)])

    def make(names, days=4, speed=3000):
        rows = [
            {
                "name": name,
                "date": pd.Timestamp("2021-03-03") + pd.Timedelta(days=day),
                "geometry": affinity.translate(
                    affinity.rotate(floe, -day * speed / 150, "centroid"),
                    495_000 + day * speed,
                    7_000_000 + day * speed + row * 2000,
                ),
            }
            for row, name in enumerate(names)
            for day in range(days)
        ]
        return gpd.GeoDataFrame(rows, crs=32622)

    return make
