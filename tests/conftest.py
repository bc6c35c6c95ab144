import os
import sys
from fnmatch import fnmatch
from importlib.resources import files
from pathlib import Path

import pytest
from hypothesis import settings

from tests.plugin_files import SOURCE, unload

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
os.environ["ORT_DISABLE_TELEMETRY"] = os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")


SLOW = (
    *(
        "gui/*",
        "manual/*",
        "cli/*",
        "figures/*",
        "reports/test_report.py",
        "test_api.py",
        "test_importing.py",
    ),
    *("*_accuracy.py", "*_london.py", "*/test_cluster.py", "*/test_experiments.py", "*/test_findings.py"),
    *("*/test_decision.py", "*/test_opening.py", "*/test_turned_heads.py", "*/test_pairs.py", "explain/*"),
    *("*/test_paths.py", "*/test_archive.py", "*/test_crops.py", "*/test_uncertainty.py", "test_notebook.py"),
)
"""The files that `./run test --quick` leaves out: those that open the window, draw, or run whole batches."""


def pytest_configure(config):
    config.addinivalue_line("markers", "slow: left out by ./run test --quick")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        name = item.path.relative_to(Path(__file__).parent).as_posix()
        if any(fnmatch(name, pattern) for pattern in SLOW):
            item.add_marker(pytest.mark.slow)


@pytest.fixture(autouse=True)
def private_home(tmp_path_factory, monkeypatch):
    """Keep every test out of the user's own folders."""
    monkeypatch.setenv("OUTLIERVIZ_HOME", str(tmp_path_factory.mktemp("home")))


@pytest.fixture(scope="session")
def demo_folder():
    return Path(str(files("outlierviz.resources"))) / "demo"


@pytest.fixture(scope="session")
def datasets():
    """The folder that holds yaleb/, caltech/, london/ and london-eyes.csv."""
    if not os.environ.get("OUTLIERVIZ_DATASETS"):
        pytest.skip("OUTLIERVIZ_DATASETS does not name a folder of public face sets")
    return Path(os.environ["OUTLIERVIZ_DATASETS"]).resolve()


@pytest.fixture
def plugin(tmp_path, monkeypatch):
    """The path of a plug-in that adds the method `gap` and the degradation `grain`."""
    monkeypatch.setattr(sys, "path", list(sys.path))
    (path := tmp_path / "code/mine.py").parent.mkdir()
    path.write_text(SOURCE)
    yield path
    unload()


@pytest.fixture(scope="session")
def dlib_network():
    """The file of dlib's face ResNet in the ONNX format."""
    if not os.environ.get("OUTLIERVIZ_NETWORK"):
        pytest.skip("OUTLIERVIZ_NETWORK does not name dlib's face network")
    return Path(os.environ["OUTLIERVIZ_NETWORK"]).resolve()
