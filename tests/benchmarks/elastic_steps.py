"""What each step of the elastic method is worth: the errors with that one step changed.

    OUTLIERVIZ_DATASETS=DIR python -m tests.benchmarks.elastic_steps [part of a row's name]

Each cell has the errors on the odd-numbered people, the even-numbered, and all. The gallery holds everyone.
"""

import os
import re
import sys
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np

from outlierviz.core.cache import clear_cache
from outlierviz.core.threads import thread_map
from outlierviz.data.dataset import Source
from outlierviz.data.faces import sample
from outlierviz.data.loading import load
from outlierviz.imaging.degrade.kinds import BLOCKS, Degradation
from outlierviz.matching.gallery import enrol
from outlierviz.matching.protocols import split
from outlierviz.methods.elastic import Elastic, scoring, tiles

RATIOS_TO = scoring.ratios_to


def combined(join, models):
    """A method that fits several models to a gallery, and joins their scores."""

    def fit(gallery):
        fitted = models(gallery)
        return SimpleNamespace(scores=lambda test: join([each.scores(test) for each in fitted]))

    return SimpleNamespace(fit=fit)


def capped_mean(ratios):
    """Every tile below a fixed ratio counts, in place of a fixed share of the tiles."""
    return np.minimum(ratios, 0.9).mean(axis=-1, keepdims=True)


TWO_SIZES = combined(sum, lambda gallery: [Elastic(tile=tile).fit(gallery) for tile in (8, 16)])
ALONE = combined(np.hstack, lambda gallery: [Elastic().fit(gallery.of(person)) for person in gallery.people])

ROWS = {
    "Defaults": (Elastic(), nullcontext()),
    "No band-pass": (Elastic(), patch.object(tiles, "band_pass", lambda image: image)),
    "No shifts": (Elastic(radius=0), nullcontext()),
    "No mean over shifts": (Elastic(), patch.object(tiles, "relative", lambda least, means: least + 1)),
    "No stiffness": (Elastic(), patch.object(tiles, "STIFFNESS", 0.0)),
    "No mean over people": (
        Elastic(),
        patch.object(scoring, "ratios_to", lambda usual, costs: RATIOS_TO(usual**0, costs)),
    ),
    "No outliers": (Elastic(keep=1), nullcontext()),
    "No mirror": (Elastic(), patch.object(scoring, "MIRROR", 1e6)),
    "Tiles of 4": (Elastic(tile=4), nullcontext()),
    "Tiles of 16": (Elastic(tile=16), nullcontext()),
    "Radius 8": (Elastic(radius=8), nullcontext()),
    "Tiles of 8 and 16": (TWO_SIZES, nullcontext()),
    "Kept below a ratio of 0.9": (Elastic(), patch.object(scoring, "running_means", capped_mean)),
    "Each image as a gallery of one": (ALONE, nullcontext()),
}

HALVES = [Degradation(kind, 0.5, place) for kind in BLOCKS for place in ("top", "bottom", "left", "right")]
QUARTERS = [Degradation(kind, 0.25) for kind in BLOCKS]
WORN = [Degradation("scarf", 1), Degradation("sunglasses", 1)]


def prepared(dataset, protocol, covers=()):
    """The gallery, and each test image with its person. The images take the covers in turn."""
    parts = split(dataset, protocol, 0)
    tests = [
        (entry.person, sample(entry, dataset.template, (covers[i % len(covers)],) if covers else (), 0))
        for i, entry in enumerate(parts.probes)
    ]
    return enrol(parts.gallery, dataset.template).gallery, tests


def trials(folder):
    demo, yale, caltech = (load(Source(path)) for path in (None, folder / "yaleb", folder / "caltech"))
    return {
        "Demo, first:1": prepared(demo, "first:1"),
        "Demo, half covered": prepared(demo, "first:1", HALVES),
        "Yale B": prepared(yale, "yaleb"),
        "Yale B, covered": prepared(yale, "yaleb", WORN),
        "Caltech, blocks": prepared(caltech, "first:1", QUARTERS),
    }


def errors(method, gallery, tests):
    fitted = method.fit(gallery)
    winners = thread_map(lambda test: gallery.faces[np.argmin(fitted.scores(test[1]))].person, tests)
    missed = [person for (person, _), winner in zip(tests, winners, strict=True) if winner != person]
    odd = sum(int(re.search(r"\d+", person)[0]) % 2 for person in missed)
    return f"{odd} / {len(missed) - odd} / {len(missed)}"


def main(wanted=""):
    columns = trials(Path(os.environ["OUTLIERVIZ_DATASETS"]))
    print("| |", " | ".join(f"{name} ({len(tests)})" for name, (_, tests) in columns.items()), "|")
    for name, (method, change) in ROWS.items():
        if wanted in name:
            clear_cache()
            with change:
                cells = [errors(method, *each) for each in columns.values()]
            print(f"| {name} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
