"""How time and memory grow with ten times the photos or the people. Each size has its own process."""

import csv
import random
import resource
import time

import outlierviz as ov
from outlierviz.evaluation.findings.suspects import suspects
from tests.benchmarks.inputs import faces
from tests.revision import HERE, result_in

PEOPLE, TESTS = 30, 4


def costs(folder):
    """The seconds of each stage, and the peak memory of all."""
    figures = {}

    def timed(stage, work):
        start = time.perf_counter()
        result = work()
        figures[stage] = time.perf_counter() - start
        return result

    ov.match(ov.load(), "s1/6.png").stands_out  # noqa: B018 (it loads the kernels, and measures the crowd)
    data = timed("opening", lambda: ov.load(folder))
    run = timed("the batch", lambda: ov.evaluate(data, protocol="first:1"))
    timed("naming the winners", lambda: run.named)
    timed("suspect labels", lambda: suspects(run))
    timed("the findings", lambda: ov.diagnose(run))
    write_pairs(run, pairs := folder.parent / "pairs.csv")
    timed("a list of pairs", lambda: ov.verify_pairs(pairs, folder).accuracy)
    figures["peak memory"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return figures


def write_pairs(run, path):
    """Each test image with its own person's gallery image, and with a stranger's."""
    chooser, rows = random.Random(0), [("first", "second", "same")]
    for probe in run.split.probes:
        [own] = [entry for entry in run.enrolled if entry.person == probe.person]
        other = chooser.choice([entry for entry in run.enrolled if entry is not own])
        rows += [(probe.name, own.name, 1), (probe.name, other.name, 0)]
    with path.open("w", newline="") as file:
        csv.writer(file).writerows(rows)


def in_new_process(people, tests):
    with faces(people=people, images=1 + tests) as folder:
        code = "import sys, pathlib; from tests.benchmarks.growth import costs"
        return result_in(HERE, f"{code}; result = costs(pathlib.Path(sys.argv[1]))", folder)


def measure():
    usual = in_new_process(PEOPLE, TESTS)
    for stage, seconds in usual.items():
        if stage != "peak memory":
            yield f"{PEOPLE} people and {PEOPLE * TESTS} test images: {stage}", seconds, "s", ""
    # Ten times the people bring ten times the tests too, so there are a hundred times the scores.
    for what, larger, target in (
        ("photos", in_new_process(PEOPLE, 10 * TESTS), "≤ 12"),
        ("people", in_new_process(10 * PEOPLE, TESTS), "≤ 120"),
    ):
        for stage, figure in larger.items():
            yield f"Ten times the {what}: {stage}", figure / usual[stage], "times", target
