"""PEM's speed, on 100 people × 5 images made from the demo by mirroring and inverting its faces."""

import time
import warnings
from collections.abc import Callable, Iterable
from dataclasses import replace
from statistics import median
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture

from outlierviz.core.cache import clear_cache
from outlierviz.core.threads import task
from outlierviz.data.dataset import Source
from outlierviz.data.faces import sample
from outlierviz.data.loading import load
from outlierviz.imaging.geometry import CropTemplate
from outlierviz.imaging.samples import Face, Gallery
from outlierviz.matching.gallery import Enrolment, enrol, rank
from outlierviz.matching.protocols import split
from outlierviz.methods.pem import Pem
from outlierviz.methods.pem.person import ROUNDS, PersonModel, padded, start

PEOPLE = 100
PIXELS = 200
"""The pixels on which scikit-learn is timed."""


def _seconds(function: Callable[[Any], object], items: Iterable[Any]) -> list[float]:
    times = []
    for item in items:
        began = time.perf_counter()
        function(item)
        times.append(time.perf_counter() - began)
    return times


def _hundred(demo: Gallery) -> Gallery:
    faces = [
        Face((face.key, kind), f"{face.person} {kind}", np.ascontiguousarray(change(face.crop)))
        for kind, change in enumerate((np.asarray, np.fliplr, lambda crop: 1 - crop))
        for face in demo.faces
    ]
    return Gallery(tuple(faces[: 5 * PEOPLE]))


def _scikit_learn(person: PersonModel) -> float:
    """Seconds for one GaussianMixture at each of a person's pixels, from our start and in no more rounds."""
    height, width = person.split.size
    planes = padded(person.split.errors.reshape(-1, height, width), (3, 3)).astype(float)
    weights, means, deviations = start(2, person.method.sigma_floor).astype(float)

    def fit(place: tuple[int, int]) -> None:
        y, x = place
        GaussianMixture(
            2,
            covariance_type="spherical",
            max_iter=ROUNDS,
            init_params="random",
            weights_init=weights,
            means_init=means[:, None],
            precisions_init=deviations**-2,
        ).fit(planes[:, y : y + 3, x : x + 3].reshape(-1, 1))

    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        places = np.random.default_rng(0).integers((height, width), size=(PIXELS, 2))
        return median(_seconds(fit, places)) * height * width


def measure() -> list[tuple[str, float, str, str]]:
    """Each row is what was measured, its value, its unit and its target."""
    method, template, parts = Pem(), CropTemplate.standard(), split(load(Source()), "first:5", 0)
    gallery = _hundred(enrol(parts.gallery, template).gallery)
    tests = [sample(entry, template, (), 0) for entry in parts.probes[:100]]
    people = [gallery.of(name) for name in gallery.people]
    method.fit(people[0]).explain(tests[0], 0)  # Compiles the kernels.

    def refit(faces: Gallery) -> None:
        clear_cache()
        method.fit(faces)

    with task(jobs=1):
        one = median(_seconds(refit, people[:20]))
    with task(jobs=2):
        everyone = median(_seconds(refit, [gallery] * 3))
    model, enrolment = method.fit(gallery), Enrolment(gallery, (), ())
    ranking = median(_seconds(lambda test: rank(model.scores(test), enrolment, method), tests))
    dragged = [replace(test, key=(test.key, "dragged")) for test in tests]
    preview = median(_seconds(lambda test: method.fit(gallery.of("s1 0")).explain(test, 0), dragged))
    hover = median(_seconds(lambda x: model.inspect(tests[0], (0,), (x, 0.5)), np.arange(100) / 100))
    return [
        ("PEM: fitting 100 people × 5 images on two threads", everyone, "s", "≤ 5"),
        (
            "PEM: fitting one person, against scikit-learn",
            _scikit_learn(model.models[0]) / one,
            "times",
            "≥ 200",
        ),
        ("PEM: ranking a test image against 100 people", 1000 * ranking, "ms", "≤ 10"),
        ("PEM: one person's similarity image during a drag", 1000 * preview, "ms", "≤ 1"),
        ("PEM: the model view after a mouse move", 1000 * hover, "ms", "≤ 1"),
    ]
