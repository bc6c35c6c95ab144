"""How long the remedies of one case, and the findings of a batch, take at AR's size."""

import time

import numpy as np

from outlierviz.core.cache import clear_cache
from outlierviz.data.dataset import Source
from outlierviz.data.loading import load
from outlierviz.evaluation.findings.diagnosis import diagnose
from outlierviz.evaluation.run import evaluate
from outlierviz.explain.compare import compare
from outlierviz.explain.search import remedies
from outlierviz.matching.settings import Settings
from tests.benchmarks.inputs import faces


def measure(clock=time.perf_counter, **size):
    """(what, value, unit, target) for each figure."""

    def seconds(work, *arguments):
        start = clock()
        result = work(*arguments)
        return clock() - start, result

    with faces(people=3, images=2, size=(64, 48)) as tiny, faces(**size) as folder:
        warm = evaluate(load(Source(tiny)), Settings(protocol="first:1"))  # It loads the compiled code.
        remedies(compare(warm.case(warm.split.probes[0].name)))
        data = load(Source(folder))
        batch, run = seconds(evaluate, data, Settings(protocol="first:1"))
        worst = sorted(run.outcomes, key=lambda each: each.margin)[:6]
        clear_cache()
        cases = [seconds(remedies, compare(run.case(each.entry.name)))[0] for each in worst]
        clear_cache()
        diagnosed, _ = seconds(diagnose, run)
    what = f"Gallery of {len(run.enrolled)}"
    return [
        (f"{what}, the first case's remedies, with every fit", cases[0], "s", "≤ 1"),
        (f"{what}, a later case's remedies", np.median(cases[1:]), "s", "≤ 1"),
        (f"{what}, the findings", diagnosed / batch, "batches", ""),
    ]
