import re
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from stgeo.cli.main import main

PAGE = Path(__file__).parents[2] / "docs" / "updates.md"


@pytest.mark.filterwarnings("ignore:Missing optional dependencies")
def test_the_page_runs_and_its_recipe_hands_movingpandas_the_tracks(
    sample_data, tmp_path, monkeypatch
):
    pytest.importorskip("movingpandas")
    shutil.copytree(sample_data, tmp_path / "sample_data")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    names, printed = {}, None
    for language, code in re.findall(r"^```(\w+)\n(.*?)^```", PAGE.read_text("utf-8"), re.M | re.S):
        if language == "python":
            exec(code, names)
        elif language == "sh":
            for line in code.splitlines():
                printed = CliRunner().invoke(main, line.removeprefix("stgeo ")).output
        else:
            assert printed == code
    tracks = names["tracks"].set_index("object")
    assert len(names["trajectories"]) == len(tracks)
    found = names["trajectories"].get_trajectory("SIM-C")
    assert found.get_length() == pytest.approx(tracks["path"]["SIM-C"], rel=0.01)
    assert found.get_duration().days == tracks["lifetime"]["SIM-C"]
