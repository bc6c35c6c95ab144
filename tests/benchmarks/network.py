"""A face network on the colour demo: the brush and the evidence map.

It needs the ONNX file that OUTLIERVIZ_NETWORK names.
"""

import os
import time
from dataclasses import replace

import numpy as np

import outlierviz as ov
from outlierviz.core.files import LONDON
from outlierviz.explain.compare import compare
from outlierviz.explain.contest import COARSE, SHARP
from outlierviz.matching.settings import Settings
from outlierviz.matching.workspace import Workspace
from tests.benchmarks.drags import on_face
from tests.gui.driver import Driver


def seconds(clock, work):
    start = clock()
    work()
    return clock() - start


def evidence(workspace, clock=time.perf_counter):
    times = []
    for step in range(6):
        case = workspace.stepped(step).case()
        shown = compare(case)
        first, final = (
            seconds(clock, lambda n=n, shown=shown: shown.estimated_evidence(n)) for n in (COARSE, SHARP)
        )
        other = replace(case, pinned=(None, shown.ranking[-1].person))
        times.append((first, first + final, seconds(clock, lambda other=other: compare(other).evidence)))
    first, final, another = np.median(times, axis=0)
    yield "The network's first evidence map", first, "s", "≤ 0.2"
    yield "The network's final evidence map", final, "s", "≤ 1"
    yield "The network's map for another candidate", another, "s", ""


def painting(ui, clock=time.perf_counter):
    """The milliseconds from each move of the brush until the new ranking is painted."""
    (face, points), times = on_face("brush")(ui), []
    ui.mouse("press", face, points[0])
    ui.settle()
    for point in points[1:]:
        before, start = ui.workspace, clock()
        ui.mouse("drag", face, point)
        if ui.workspace is not before:
            ui.until(lambda: ui.session.up_to_date)
            ui.app.processEvents()
            times.append(1000 * (clock() - start))
    ui.mouse("release", face, points[-1])
    ui.settle()
    return times


def measure():
    if not (path := os.environ.get("OUTLIERVIZ_NETWORK")):
        return
    method = ov.method("network", model=path)
    workspace = Workspace.of(ov.load(LONDON), Settings(method))
    yield from evidence(workspace)
    ui = Driver(lambda: workspace)
    brush = painting(ui)
    yield "The network's ranking under the brush, median", np.median(brush), "ms", "≤ 50"
    ui.close()
