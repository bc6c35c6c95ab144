"""How long the metrics of a large batch take, and a drag of the threshold along its ROC."""

import time
from dataclasses import replace

import numpy as np

from outlierviz.data.dataset import Source
from outlierviz.data.loading import load
from outlierviz.evaluation.groups import RunGroup
from outlierviz.evaluation.metrics import ErrorList
from outlierviz.evaluation.run import Run
from outlierviz.gui.app.closing import recovery_root
from outlierviz.gui.model.history import Batch
from outlierviz.gui.tabs.batch.errors import ErrorsPage
from outlierviz.matching.protocols import Split
from outlierviz.matching.settings import Settings
from outlierviz.reports.batch import BatchReport
from outlierviz.reports.rates import rate_lines


def invented_run(tests, people):
    """Random scores and chances, with the demo's faces for thumbnails. One test image in ten is a stranger's.

    What it costs to work out who is named is measured by `growth`.
    """
    demo, rng = load(Source()), np.random.default_rng(0)

    def entry(number, person):
        name = f"{person}/{number}.png"
        return replace(demo.entries[number % len(demo.entries)], name=name, person=str(person))

    truths = rng.integers(0, people + people // 9, tests)
    scores, members = rng.normal(1, 0.1, (tests, people)), np.flatnonzero(truths < people)
    scores[members, truths[members]] -= 0.4
    gallery = tuple(entry(person, person) for person in range(people))
    parts = Split("first:1", gallery, tuple(entry(people + n, truth) for n, truth in enumerate(truths)))
    chances = {probe.name: rng.random() for probe in parts.probes}
    return Run(demo, Settings(protocol="first:1"), parts, scores, {}, {}, known_chances=chances)


def drag_times(run, clock):
    from tests.gui.driver import Driver

    ui = Driver()
    page = ErrorsPage(ui.session.jobs)
    page.resize(960, 550)
    page.show()
    page.show_errors(ErrorList.of_run(run), run.template, run.settings)
    ui.settle()
    curve, times = page.curve, []
    x, y = curve.placed(curve.panel.series[0])
    for place in np.linspace(0, len(x) - 1, 60).astype(int):
        start = clock()
        ui.mouse("drag", curve.plot.viewport(), curve.position_of(x[place], y[place]))
        ui.app.processEvents()
        times.append(1000 * (clock() - start))
    ui.settle()
    page.close()
    ui.close()
    return times


def history_seconds(run, clock):
    """From adding the run to the window's history until it is on show and its recovery copy is written."""
    from tests.gui.driver import Driver

    ui = Driver().menu("Batch")
    start = clock()
    ui.session.run_history.add(Batch(RunGroup([run])))
    ui.until(lambda: any(recovery_root().glob("*/batch-1")))
    ui.settle()
    seconds = clock() - start
    ui.close()
    return seconds


def measure(tests=25_000, people=1000, clock=time.perf_counter):
    """(what, value, unit, target) for each figure."""
    run, start = invented_run(tests, people), clock()
    rate_lines([run])
    BatchReport.of([run]).side_by_side()
    seconds, what = clock() - start, f"{tests:,} test images against {people:,} people"
    return [
        (f"{what}, ranks, rates and curves", seconds, "s", "≤ 3"),
        (f"{what}, a step of the threshold, median", np.median(drag_times(run, clock)), "ms", "≤ 33"),
        (f"{what}, into the window, with the recovery copy", history_seconds(run, clock), "s", "≤ 15"),
    ]
