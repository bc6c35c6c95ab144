"""What the exact evidence map adds to each drag, at AR's size."""

from unittest.mock import patch

import numpy as np

import outlierviz as ov
from outlierviz.gui.model import pipeline
from outlierviz.matching.settings import Settings
from outlierviz.matching.workspace import Workspace
from tests.benchmarks.drags import GESTURES, timed
from tests.benchmarks.inputs import faces
from tests.gui.driver import Driver


def without_the_map(ui, path):
    """The card keeps its room, so that the rows are as large, but no map is made or drawn."""
    with patch.object(pipeline, "_with_evidence", lambda scene, find: scene):
        return timed(ui, path)


def measure():
    with faces() as folder:
        ui = Driver(lambda: Workspace.of(ov.load(folder), Settings()))
        for name, (path, _) in GESTURES.items():
            if "lasso" not in name:  # A lasso changes no score, so the map is not made again.
                plain, mapped = np.median(without_the_map(ui, path)), np.median(timed(ui, path))
                yield (
                    f"Dragging {name}: with the evidence map, against without",
                    mapped / plain,
                    "times",
                    "≤ 1.15",
                )
        ui.close()
