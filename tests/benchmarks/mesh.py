"""The mesh against two eyes, on the colour demo: a first batch, with faces to find, and the drags."""

import os
import tempfile
import time
from unittest.mock import patch

import numpy as np

import outlierviz as ov
from outlierviz.core.cache import clear_cache
from outlierviz.core.files import LONDON
from outlierviz.matching.settings import EYES, MESH, Settings
from outlierviz.matching.workspace import Workspace
from tests.benchmarks.drags import GESTURES, timed
from tests.gui.driver import Driver

DRAGS = ("θ", "a test eye", "a gallery eye", "the scarf's size", "the brush")
TARGET = "≤ 1.5"


def first_batch(method, warp, clock=time.perf_counter):
    """Seconds for photos that the program has never seen."""
    with tempfile.TemporaryDirectory() as home, patch.dict(os.environ, OUTLIERVIZ_HOME=home):
        clear_cache()
        start = clock()
        ov.evaluate(ov.load(LONDON), method, warp=warp)
        return clock() - start


def measure():
    data = ov.load(LONDON)
    for method in ("outlier", "elastic"):
        ov.evaluate(data, method, warp=MESH)  # Compiles the kernels and loads the networks.
        ratio = first_batch(method, MESH) / first_batch(method, EYES)
        yield f"A first batch of {method}: the mesh against two eyes", ratio, "times", TARGET
    ui = Driver(lambda: Workspace.of(data, Settings()))
    for name in DRAGS:
        medians = {}
        for warp in (EYES, MESH):
            ui.session.change({"warp": warp})
            medians[warp] = np.median(timed(ui.settle(), GESTURES[name][0]))
        yield f"Dragging {name}: the mesh against two eyes", medians[MESH] / medians[EYES], "times", TARGET
    ui.close()
