"""The elastic method's speed and memory, on galleries made from the demo."""

import time
import tracemalloc
from dataclasses import replace
from statistics import median

from outlierviz.core.cache import clear_cache
from outlierviz.core.threads import task
from outlierviz.data.dataset import Source
from outlierviz.data.faces import face, sample
from outlierviz.data.loading import load
from outlierviz.imaging.samples import Face, Gallery
from outlierviz.matching.gallery import Enrolment, rank
from outlierviz.methods.elastic import Elastic


def _milliseconds(function, items):
    times = []
    for item in items:
        began = time.perf_counter()
        function(item)
        times.append(time.perf_counter() - began)
    return 1000 * median(times)


def _gallery(crops, count):
    """One image a person. Crops may repeat, since the work does not depend on what they show."""
    return Gallery(tuple(Face(i, f"p{i}", crops[i % len(crops)]) for i in range(count)))


def measure() -> list[tuple[str, float, str, str]]:
    """Each row is what was measured, its value, its unit and its target."""
    demo, method = load(Source()), Elastic()
    crops = [face(entry, demo.template).crop for entry in demo.entries[:100]]
    tests = [sample(entry, demo.template, (), 0) for entry in demo.entries[100:200]]
    gallery, huge = _gallery(crops, 100), _gallery(crops, 2200)
    enrolment, person = Enrolment(gallery, (), ()), gallery.of("p0")
    model = method.fit(gallery)
    last = model.explain(tests[0], 0)  # Compiles the kernels.
    with task(jobs=2):
        clear_cache()
        ranking = _milliseconds(lambda test: rank(model.scores(test), enrolment, method), tests)
        shares = [Elastic(keep=share / 100) for share in range(1, 101)]
        keeping = _milliseconds(lambda each: each.fit(gallery).scores(tests[-1]), shares)
        dragged = [replace(test, key=(test.key, "dragged")) for test in tests]
        preview = _milliseconds(lambda test: method.preview(test, person, 0, last), dragged)
        tracemalloc.start()
        method.fit(huge).scores(tests[0])
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    return [
        ("Elastic: ranking a test image against 100 gallery images on two threads", ranking, "ms", "≤ 8"),
        ("Elastic: the scores after a change of the share kept", keeping, "ms", "≤ 1"),
        ("Elastic: one candidate's pictures during a drag", preview, "ms", "≤ 2"),
        (
            "Elastic: memory to fit and score 2,200 gallery images, beyond their crops",
            peak / 1e6,
            "MB",
            "≤ 100",
        ),
    ]
