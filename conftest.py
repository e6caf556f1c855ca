import gc
import os
import shutil
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, settings

ROOT = Path(__file__).parent
# No test opens a window, on any platform.
os.environ["MPLBACKEND"] = "agg"
# Tests run side by side, and would only fight over the cores with BLAS's own threads.
os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    phases=[Phase.explicit, Phase.generate],  # shrinking a whole run takes minutes
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# These run inside QGIS's own Python: see .ci/run.
collect_ignore = [] if find_spec("qgis") else ["tests/in_qgis"]
# Doctests import every module, and these import torch.
if not find_spec("torch"):
    sources = ROOT.glob("stgeo/**/*.py")
    collect_ignore += [path for path in sources if "\nimport torch" in path.read_text("utf-8")]


def pytest_collection_finish():
    """The tests and all that they import stay to the end, so no collection need visit them."""
    gc.freeze()


@pytest.fixture(scope="session")
def reference_data():
    folder = Path(os.environ.get("STGEO_REFERENCE_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("set STGEO_REFERENCE_DATA to the reference data")
    return folder


@pytest.fixture(scope="session")
def sample_data():
    return ROOT / "sample_data"


@pytest.fixture(autouse=True)
def _doctests_run_beside_the_samples(request):
    """Examples in docstrings read sample_data/ and write files, as a user's script would."""
    if isinstance(request.node, pytest.DoctestItem):
        folder = request.getfixturevalue("tmp_path")
        shutil.copytree(ROOT / "sample_data", folder / "sample_data")
        request.getfixturevalue("monkeypatch").chdir(folder)
        request.getfixturevalue("doctest_namespace")["stgeo"] = import_module("stgeo")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _failed_if_skipped((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _failed_if_skipped((yield))


def _failed_if_skipped(report):
    if report.skipped and os.environ.get("STGEO_FORBID_SKIPS"):
        report.outcome = "failed"
        report.longrepr = f"skipped where every test must run: {report.longrepr}"
    return report
