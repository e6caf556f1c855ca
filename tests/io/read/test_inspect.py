import json

from click.testing import CliRunner

from stgeo.cli.main import main

DAYS = ["2024-03-05", "2024-03-18"]


def info(*arguments):
    return CliRunner().invoke(main, ["info", *map(str, arguments)])


def test_info_shows_what_would_be_read(layer, tmp_path):
    layer(date=DAYS * 2, name=["a", "A", "b", "b"]).to_file(tmp_path / "ice.gpkg")
    found = json.loads(info(tmp_path, "--json").output)
    assert found["layers"] == ["ice"]
    assert (found["time_candidates"], found["id_candidates"]) == (["date"], ["name"])
    assert found["objects"] == {"a": 2, "b": 2}
    assert [time[:10] for time in found["times"]] == DAYS
    assert found["notices"][0]["features"] == ["2"]
    assert "2 times, 2024-03-05" in info(tmp_path).output


def test_info_shows_a_choice_that_is_open_and_does_not_fail(layer, tmp_path):
    for name in ("north", "south"):
        layer(start=DAYS, end=DAYS[::-1]).to_file(tmp_path / "ice.gpkg", layer=name)
    first, second = info(tmp_path), info(tmp_path, "--layer", "north")
    assert (first.exit_code, second.exit_code) == (0, 0)
    assert "north, south" in first.output and "--layer" in first.output
    assert "start, end" in second.output and "--time" in second.output


def test_info_refuses_what_it_cannot_read(tmp_path):
    (tmp_path / "ice.gpkg").write_text("no database")
    outcome = info(tmp_path)
    assert outcome.exit_code == 2 and "ice.gpkg" in outcome.output
