"""A few of the demo's people in a folder of their own, and a method whose scores a test dictates."""

import csv
import shutil
from dataclasses import dataclass, replace

import numpy as np
from PIL import Image

from outlierviz.core.files import resource
from outlierviz.core.parameters import Number, Parameter
from outlierviz.data.dataset import Source
from outlierviz.data.loading import load
from outlierviz.evaluation.groups import RunDifference
from outlierviz.evaluation.run import Run, evaluate
from outlierviz.matching.opening import refreshed
from outlierviz.matching.protocols import Split
from outlierviz.matching.settings import Settings
from outlierviz.methods.base import Method, Model

QUICK = Settings(size="48x36").changed({"shifts": 3})


def write_faces(folder, people=6, images=4, names=()):
    """`names` replace those of the first people."""
    with (resource("demo") / "eyes.csv").open(newline="") as file:
        header, *rows = csv.reader(file)
    eyes, kept = {row[0]: row[1:] for row in rows}, [header]
    for person in range(people):
        own = folder / (names[person] if person < len(names) else f"s{person + 1}")
        own.mkdir(parents=True)
        for number in range(1, images + 1):
            shutil.copyfile(resource("demo") / f"s{person + 1}/{number}.png", own / f"{number}.png")
            kept.append([f"{own.name}/{number}.png", *eyes[f"s{person + 1}/{number}.png"]])
    with (folder / "eyes.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(kept)
    return folder


def small(folder, **options):
    return load(Source(write_faces(folder / "faces", **options)))


def corrected(run, entries):
    """The run beside one that has these entries' eyes, and reuses its scores."""
    return RunDifference(run, evaluate(refreshed(run.dataset.updated(*entries)), run.settings, reuse=run))


def truncate(path):
    path.write_bytes(path.read_bytes()[:200])


def mirror(path):
    with Image.open(path) as image:
        image.transpose(Image.Transpose.FLIP_TOP_BOTTOM).save(path)


def with_scores(dataset, scores, method=None, shares=None):
    """A run of `first:1` that came to these scores. Each file's number is its condition."""
    dataset = dataset.updated(*(replace(entry, condition=entry.path.stem) for entry in dataset.entries))
    gallery = tuple(entry for entry in dataset.entries if entry.name.endswith("/1.png"))
    parts = Split("first:1", gallery, tuple(entry for entry in dataset.entries if entry not in gallery))
    settings = Settings(method or QUICK.method, "first:1")
    return Run(
        dataset, settings, parts, np.array(scores, float), {} if shares is None else {"outliers": shares}, {}
    )


POWER = Parameter("power", "Power", Number(0, 4, 0.5), 1.0, "The exponent of the pixels' differences.")


@dataclass(frozen=True)
class Likeness(Method):
    """A user's own method, in which the highest score wins. At a power of 0 it has no scores."""

    name = "likeness"
    higher_wins = True

    power: float = POWER.field()

    def fit(self, gallery):
        return _Likeness(np.array([face.crop for face in gallery.faces]), self.power)


@dataclass(frozen=True, eq=False)
class _Likeness(Model):
    crops: np.ndarray
    power: float

    notes = ("A note from the method.",)

    def scores(self, sample):
        scores = 1 - (abs(self.crops - sample.crop) ** self.power).mean(axis=(1, 2))
        return scores if self.power else scores * np.nan
