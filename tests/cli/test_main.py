import json
import os
import shutil
import subprocess
import sys

import geopandas as gpd
import pyogrio
import pytest
from click.testing import CliRunner

import stgeo
from stgeo.cli.main import COMMANDS, main
from stgeo.options import Options


@pytest.fixture
def run(sample_data, tmp_path, monkeypatch):
    shutil.copy(sample_data / "icebergs.gpkg", tmp_path)
    shutil.copy(sample_data / "floes.gpkg", tmp_path)
    monkeypatch.chdir(tmp_path)
    return lambda line: CliRunner().invoke(main, line, catch_exceptions=False)


def layers_in(path):
    return {name for name, kind in pyogrio.list_layers(path) if kind}


def test_detect_needs_no_flag_and_says_what_it_chose(run):
    done = run("detect icebergs.gpkg -o events.gpkg")
    assert (done.exit_code, done.stderr) == (0, "")
    assert "5 objects" in done.stdout
    assert "date (dates)" in done.stdout
    assert layers_in("events.gpkg") == {"outlines", "steps", "events", "timeline", "tracks"}


def test_flags_amend_a_threshold_file(run, tmp_path):
    (tmp_path / "limits.toml").write_text('[translation]\ndirected = "9000 km"\n')
    line = "detect icebergs.gpkg -o e.gpkg --thresholds limits.toml --translation noise=200m --json"
    summary = json.loads(run(f"{line} --until 2024-02-01").stdout)
    assert summary["thresholds"] == {"translation": "directed 9,000 km, noise 200 m"}
    assert summary["events"] == {}
    assert "threshold 9,000 km" in summary["why_no_events"]
    assert gpd.read_file("e.gpkg", layer="events").empty


def test_events_rethresholds_a_saved_result_and_keeps_its_layers(run):
    run("detect icebergs.gpkg -o e.gpkg --layers all --until 2024-02-01")
    assert run("events e.gpkg -o e.gpkg --overwrite --rotation 60").exit_code == 0
    assert stgeo.load("e.gpkg").events[["object", "type"]].to_numpy().tolist() == [
        ["SIM-C", "rotation"]
    ]
    assert {"changes", "fronts"} <= layers_in("e.gpkg")


def test_tracked_outlines_give_the_events_of_tracking(run):
    assert run("track floes.gpkg -o tracked.gpkg").exit_code == 0
    runs = [run(f"detect {name}.gpkg -o {name}-e.gpkg --json") for name in ("tracked", "floes")]
    tracked, direct = (json.loads(each.stdout)["events"] for each in runs)
    assert tracked == direct
    assert {"split", "merge", "appearance", "disappearance"} <= direct.keys()


def test_tracked_outlines_beside_their_input_do_not_count_twice(run):
    run("track floes.gpkg -o floes-tracked.shp")
    assert "count twice" in run("detect floes* -o e.gpkg").stderr


def test_id_false_makes_one_object(run):
    done = run("detect icebergs.gpkg -o e.gpkg --id false --until 2024-01-15 --json")
    assert json.loads(done.stdout)["objects"] == 1


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("detect nothing.gpkg -o e.gpkg", "nothing.gpkg"),
        ("detect icebergs.gpkg -o e.gpkg --time dat", "Did you mean 'date'"),
        ("detect icebergs.gpkg -o e.gpkg --method cpd2", "Did you mean 'cpd'"),
        ("detect icebergs.gpkg -o e.gpkg --rotation direted=5", "Did you mean 'directed'"),
        ("detect icebergs.gpkg -o e.gpkg --layers event", "Did you mean 'events'"),
        ("detect icebergs.gpkg -o e.gpkg --anchor 0,0", "several"),
        ("detect icebergs.gpkg -o e.gpkg --report nowhere/r.html", "nowhere"),
        ("detect icebergs.gpkg -o e.gpkg --report input.csv --overwrite", ".html"),
        ("events icebergs.gpkg -o e.gpkg", "icebergs.gpkg"),
        ("detcet", "Did you mean 'detect'"),
    ],
)
def test_a_refusal_is_one_message_and_leaves_nothing(run, tmp_path, line, message):
    before = set(tmp_path.iterdir())
    done = run(line)
    assert (done.exit_code, done.stdout) == (2, "")
    assert message in done.stderr
    assert set(tmp_path.iterdir()) == before


def test_an_existing_result_is_refused_before_the_input_is_read(run):
    run("detect icebergs.gpkg -o e.gpkg --until 2024-01-15")
    assert "--overwrite" in run("detect nothing.gpkg -o e.gpkg").stderr


@pytest.mark.parametrize(
    ("line", "remedy"),
    [
        ("detect old.gpkg floes.gpkg -o old.gpkg", "stgeo update old.gpkg"),
        ("detect old.gpkg --layer outlines --since 2024-01-10 -o ./old.gpkg", "another file"),
        ("events old.gpkg --layers events -o old.gpkg", "another file"),
    ],
)
def test_an_output_that_is_also_input_keeps_its_history(run, tmp_path, line, remedy):
    run("detect icebergs.gpkg -o old.gpkg --until 2024-01-15")
    before = (tmp_path / "old.gpkg").read_bytes()
    done = run(f"{line} --overwrite")
    assert done.exit_code == 2
    assert remedy in done.stderr
    assert (tmp_path / "old.gpkg").read_bytes() == before


def test_a_result_beside_its_input_is_replaced_by_a_rerun_but_not_by_other_input(run, tmp_path):
    bergs = gpd.read_file("icebergs.gpkg")
    for day in (1, 2, 3, 4):
        bergs[bergs["date"] == sorted(set(bergs["date"]))[day]].to_file(f"{day}.gpkg")
    codes = [
        run(f"detect {inputs} -o 1.gpkg --overwrite --id name").exit_code
        for inputs in ("1.gpkg 2.gpkg", "1.gpkg 2.gpkg 3.gpkg", "1.gpkg 4.gpkg")
    ]
    assert codes == [0, 0, 2]
    with pytest.raises(stgeo.StgeoError, match=r"outlines from 2\.gpkg, 3\.gpkg that"):
        stgeo.detect(["1.gpkg", "4.gpkg"], id="name").write("1.gpkg", overwrite=True)
    assert stgeo.load("1.gpkg").outlines["time"].nunique() == 3


@pytest.mark.parametrize(
    ("inputs", "output"), [("days", "out.gpkg"), ("days/*", "out.gpkg"), ("days", "out.shp")]
)
def test_a_result_in_an_input_folder_is_replaced_only_by_a_run_on_all_its_files(
    run, tmp_path, inputs, output
):
    bergs = gpd.read_file("icebergs.gpkg").query("name == 'SIM-A'")
    (tmp_path / "days").mkdir()
    line, codes = f"detect {inputs} -o days/{output} --overwrite", []
    for day in (1, 2):
        bergs[day : day + 1].to_file(f"days/{day}.geojson")
        codes.append(run(line).exit_code)
    (tmp_path / "days" / "1.geojson").unlink()
    assert codes == [0, 0]
    assert "outlines from 1.geojson that this run lacks" in run(line).stderr


def test_piped_output_is_utf_8_whatever_the_code_page(tmp_path):
    shapes = gpd.GeoSeries.from_wkt(["POLYGON ((0 0, 9 0, 0 7, 0 0))"] * 2)
    outlines = gpd.GeoDataFrame({"year": [2001, 2002], "name": "Łódź"}, geometry=shapes, crs=3413)
    outlines.to_file(tmp_path / "a.gpkg")
    command = [sys.executable, "-m", "stgeo", "info", tmp_path / "a.gpkg", "--id", "name"]
    done = subprocess.run(
        command, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "cp1252"}
    )
    assert "Łódź" in done.stdout.decode()


def test_every_option_has_a_flag(run):
    help_text = run("detect --help").stdout
    for _, option in Options.declared():
        assert f"--{option.name.replace('_', '-')}" in help_text


def test_help_loads_no_numerical_library():
    script = (
        "import sys; from stgeo.cli.main import main\n"
        f"for words in ([], *zip({COMMANDS})): main([*words, '--help'], standalone_mode=False)\n"
        "sys.exit(' '.join({'numpy', 'pandas', 'torch', 'rich'} & set(sys.modules)) or None)"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
