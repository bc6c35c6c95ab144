"""What a sweep over θ costs, and how fast its results are looked up."""

import time
from functools import partial

from outlierviz.evaluation.sweep.run import sweep
from tests.benchmarks.batch import from_files
from tests.benchmarks.inputs import faces

OVER_THETA = partial(sweep, vary={"threshold": "0.125:4:0.125"})


def slowest_lookup(result):
    """The seconds that the accuracy and the list of failures take, at the θ where they take longest."""

    def seconds(threshold):
        start = time.perf_counter()
        point = result.at(threshold=threshold)
        assert len(point.failures) == point.tally.probes - point.tally.correct
        return time.perf_counter() - start

    return max(map(seconds, result.axes[0].values))


def measure():
    """(what, value, unit, target) for each figure."""
    with faces() as folder, faces(people=5, images=2) as tiny:
        from_files(tiny)
        from_files(tiny, OVER_THETA)
        single, run = from_files(folder)
        swept, result = from_files(folder, OVER_THETA)
    assert len(result.points) == 32
    assert result.at(threshold=2).accuracy == run.accuracy
    return [
        ("Sweep of 32 θ over 100 × 2,500", swept / single, "single runs", "≤ 8"),
        ("Accuracy and failures of 2,500 test images at one θ", 1000 * slowest_lookup(result), "ms", "≤ 2"),
    ]
