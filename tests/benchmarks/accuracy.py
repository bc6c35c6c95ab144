"""Every method on the same protocols, as a Markdown table. Run: python -m tests.benchmarks.accuracy

The public sets are those in the folder that OUTLIERVIZ_DATASETS names; without it, only the demo is measured.
The network is the ONNX file that OUTLIERVIZ_NETWORK names; without it, the network is left out.
"""

import os
import time
from pathlib import Path

import cv2
from threadpoolctl import threadpool_limits

from outlierviz.core.errors import UserError
from outlierviz.core.threads import task
from outlierviz.data.dataset import Source
from outlierviz.data.loading import load
from outlierviz.evaluation.run import evaluate
from outlierviz.matching.settings import Settings
from outlierviz.methods.registry import METHODS, method
from outlierviz.reports.text import run_caveats

NEUTRAL = "condition:neutral_front,neutral_left_3quarter,neutral_right_3quarter"
COLUMNS = {
    "Demo 1": (None, "first:1", None),
    "Demo 5": (None, "first:5", None),
    "Demo scarf": (None, "first:5", "scarf:1"),
    "Yale B": ("yaleb", "yaleb", None),
    "Caltech 1": ("caltech", "first:1", None),
    "Caltech 10": ("caltech", "random:10", None),
    "London 1": ("london", "condition:neutral_front", None),
    "London 3": ("london", NEUTRAL, None),
}


def settings_of(name, protocol, degrade=None):
    return Settings(method(name), protocol, degrade=degrade).changed(
        {"model": os.environ.get("OUTLIERVIZ_NETWORK")}
    )


def milliseconds(demo, name):
    """CPU time per test image on one thread, from its file to its scores: the least of three runs."""
    settings, times = settings_of(name, "first:5"), []
    probes = evaluate(demo, settings).tally.probes  # The fit is now cached, and the kernels compiled.
    with task(jobs=1), threadpool_limits(1):
        for _ in range(3):
            start = time.process_time()
            evaluate(demo, settings)
            times.append(time.process_time() - start)
    return 1000 * min(times) / probes


def main():
    cv2.setNumThreads(0)
    root = os.environ.get("OUTLIERVIZ_DATASETS")
    names = [
        name
        for name in (*METHODS, "elastic+network")
        if "network" not in name or os.environ.get("OUTLIERVIZ_NETWORK")
    ]
    cells, accounts = {name: {} for name in names}, {}
    for column, (folder, protocol, degrade) in COLUMNS.items():
        if folder and not root:
            continue
        dataset = load(Source(folder and Path(root) / folder))
        for name, row in cells.items():
            try:
                run = evaluate(dataset, settings_of(name, protocol, degrade))
            except UserError:
                row[column] = "–"
            else:
                row[column] = f"{100 * run.accuracy:.1f}"
                sizes = f"{len(run.enrolled)} gallery and {run.tally.probes} test images"
                accounts.setdefault(column, f"{sizes}. {run_caveats(run)}")
    demo = load(Source())
    print("| Method |", " | ".join(accounts), "| CPU ms |\n|---|" + "--:|" * (len(accounts) + 1))
    for name, row in cells.items():
        # A network's repeated runs come from its cache of embeddings. tests.benchmarks.network times it.
        cost = "–" if "network" in name else f"{milliseconds(demo, name):.1f}"
        print(f"| `{name}` |", " | ".join(row.values()), f"| {cost} |", flush=True)
    print(*(f"\n{column}: {account}" for column, account in accounts.items()), sep="")


if __name__ == "__main__":
    main()
