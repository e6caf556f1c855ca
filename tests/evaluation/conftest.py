import json

import pytest


@pytest.fixture
def stfx_experiment(tmp_path):
    """A folder in which a wedge slides for three steps, while it is expected to for four."""
    wedge = [(-2, -1), (7, -1), (3, 1), (-2, 2), (-2, -1)]
    rings = [[(x + shift, y) for x, y in wedge] for shift in (0, 1, 2, 3, 3)]
    files = {
        "dataset": {"dataset": rings, "metadata": {"startTime": 0, "timePeriod": 1}},
        "thresholds": {"parameters": {"translation": {"directedAcc": 3}}},
        "expected_result": [{"events": [{"type": "TRANSLATION"}], "temporalRange": [0, 4]}],
    }
    folder = tmp_path / "experiments" / "=slide"
    folder.mkdir(parents=True)
    for name, content in files.items():
        (folder / f"{name}.json").write_text(json.dumps(content))
    return folder
