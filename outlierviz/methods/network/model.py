"""A network fitted to a gallery: the convention in which it takes a face, and the gallery's embeddings.

The known conventions are tried on the bundled faces. A network that is fed wrongly still answers, only worse,
so nothing else would show the mistake.
"""

import csv
import hashlib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
from PIL import Image
from pydantic import TypeAdapter

from outlierviz.core.cache import cached
from outlierviz.core.errors import UserError
from outlierviz.core.files import EMBEDDINGS, keep_named, mark_used, recall_named, resource
from outlierviz.core.threads import thread_map
from outlierviz.core.types import Eyes, Floats
from outlierviz.imaging.eyes.detector import detect_faces
from outlierviz.imaging.geometry import CropTemplate
from outlierviz.imaging.samples import Face, Gallery, Sample, cut
from outlierviz.methods.base import Model
from outlierviz.methods.network.conventions import (
    ARCFACE,
    AUTO,
    DLIB,
    FRAMINGS,
    OPTIONS,
    SFACE,
    Convention,
)
from outlierviz.methods.network.files import ModelFile
from outlierviz.methods.network.runtime import Embedder, NotFinite, distances, embedder


@dataclass(frozen=True, eq=False)
class _Pass:
    """One crop through one network. It is known by its very pixels, so a stale embedding is never found."""

    network: Embedder
    convention: Convention
    crop: Floats
    key: str
    on_disk: bool
    """Whether its embedding may be kept on disk."""


@cached(results=10_000, megabytes=32)  # Other galleries and pairs share a face.
def _embedding(wanted: _Pass) -> Floats:
    length = wanted.network.lengths[wanted.convention.output_name]
    if wanted.on_disk and len(kept := recall_named(EMBEDDINGS, wanted.key)) == 4 * length:
        mark_used(EMBEDDINGS, wanted.key)
        return np.frombuffer(kept, np.float32)
    vector = wanted.network(wanted.crop, wanted.convention)
    if wanted.on_disk:
        keep_named(EMBEDDINGS, wanted.key, vector.tobytes())
    return vector


class NetworkModel(Model):
    def __init__(self, file: ModelFile, convention: Convention, gallery: Gallery, notes: tuple[str, ...]):
        self._network, self._convention, self._notes = (
            embedder(file, convention.input_side),
            convention,
            notes,
        )
        self._recipe = repr(
            (self._network.identity, convention.levels, convention.channels, convention.output_name)
        )

        def of_face(face: Face) -> Floats:
            # Nothing is left behind of a camera's face, or on a cluster.
            return self._embedded(face.crop, on_disk=face.from_file and not file.carried)

        self.vectors = np.array(thread_map(of_face, gallery.faces, label="Embedding the gallery"))

    def _embedded(self, crop: Floats, *, on_disk: bool) -> Floats:
        (digest := hashlib.sha256(self._recipe.encode())).update(np.ascontiguousarray(crop).data)
        return _embedding(_Pass(self._network, self._convention, crop, digest.hexdigest(), on_disk))

    @property
    def notes(self) -> tuple[str, ...]:
        return self._notes

    def scores(self, sample: Sample) -> Floats:
        return distances(self.vectors, self._embedded(sample.crop, on_disk=False), self._convention.distance)


USELESS, POOR = 0.75, 0.97
"""Values of `Trial.auc` under which a network is refused, and under which the user is warned."""
CLEARLY = 1.1
"""A less usual convention, or a later output, must set the faces this many times further apart."""
SLIGHTLY = 1.02
"""The same for the order of the colours, which matters less to a network."""

_KIND = "conventions"


@dataclass(frozen=True)
class Trial:
    """How well a network tells the bundled faces apart under one convention."""

    convention: Convention
    auc: float
    """The chance that two images of one person are closer than two of different people."""
    separation: float
    """The d′ between those two kinds of distance."""


_FORM = TypeAdapter(Trial)


@dataclass(frozen=True, eq=False)
class _TrialFace:
    person: str
    image: Floats
    eyes: Eyes


def _read(path: Path) -> Floats:
    with Image.open(path) as file:
        return np.asarray(file.convert("RGB"), np.float32) / 255


def _grey_faces() -> list[_TrialFace]:
    folder, faces = resource("demo"), []
    wanted = {f"s{person}/{image}.png" for person in range(1, 11) for image in (1, 4, 7)}
    for row in csv.DictReader((folder / "eyes.csv").read_text("utf-8").splitlines()):
        if row["path"] in wanted:
            left, right = ((float(row[f"{eye}_x"]), float(row[f"{eye}_y"])) for eye in ("left", "right"))
            faces.append(
                _TrialFace(row["path"].partition("/")[0], _read(folder / row["path"]), (left, right))
            )
    return faces


def _colour_faces() -> list[_TrialFace]:
    def found(path: Path) -> _TrialFace:
        image = _read(path)
        return _TrialFace(path.parent.name, image, detect_faces(image)[0].eyes)

    views = "neutral_front", "smiling_front", "smiling_left_3quarter"
    return thread_map(
        found, [path for view in views for path in sorted(resource("london").glob(f"*/{view}.jpg"))]
    )


class _Trials:
    """Tries conventions on one network. Those that differ only in their distance share their passes."""

    def __init__(self, network: Embedder, faces: list[_TrialFace]) -> None:
        self._network, self._faces = network, faces
        self._vectors: dict[Convention, Floats] = {}
        self.failure: NotFinite | None = None

    def _embedded(self, convention: Convention) -> Floats:
        if (key := replace(convention, distance="")) not in self._vectors:
            wanted = FRAMINGS[convention.framing].input(self._network.size)
            assert wanted.eyes
            template = CropTemplate(self._network.size, wanted.eyes, colour=True)

            def vector(face: _TrialFace) -> Floats:
                return self._network(cut(face.image, face.eyes, template, key=None).crop, convention)

            self._vectors[key] = np.array(thread_map(vector, self._faces, label="Trying out the network"))
        return self._vectors[key]

    def __call__(self, convention: Convention) -> Trial:
        try:
            vectors = self._embedded(convention)
        except NotFinite as error:  # Levels that are too large can overflow.
            self.failure = error
            return Trial(convention, 0.0, -1.0)
        apart = np.array([distances(vectors, each, convention.distance) for each in vectors])
        people = np.array([face.person for face in self._faces])
        first, second = np.triu_indices(len(people), 1)
        pairs, same = apart[first, second].round(9), people[first] == people[second]
        auc = (1 + np.sign(pairs[~same] - pairs[same, None]).mean()) / 2
        spread = np.sqrt((pairs[same].var() + pairs[~same].var()) / 2)
        gap = max(pairs[~same].mean() - pairs[same].mean(), 0)
        return Trial(convention, float(auc), float(gap / spread) if spread else 0.0)


def _usual(file: ModelFile, network: Embedder) -> Convention:
    if file.is_sface:
        return SFACE
    return DLIB if min(network.size) == FRAMINGS[DLIB.framing].side else ARCFACE


def _better(first: Trial, rivals: Iterable[Trial]) -> Trial:
    """The first, unless a rival is clearly better."""
    rival = max(rivals, key=lambda trial: trial.separation)
    return rival if rival.separation > CLEARLY * first.separation else first


def _search(file: ModelFile, stated: Mapping[str, str]) -> Trial:
    """For each likely output, start from the usual convention and vary one field at a time."""
    network = embedder(file, stated.get("input_side", AUTO))
    if issubclass(network.type, np.integer):  # Whole numbers leave no choice of levels.
        stated = {"levels": "-128..127" if network.type is np.int8 else "0..255", **stated}
    open_fields = [] if file.is_sface else [name for name in OPTIONS if name not in stated]
    start, tried = replace(_usual(file, network), **stated), _Trials(network, _grey_faces())

    def best_for(output: str) -> Trial:
        best = tried(replace(start, output_name=output))
        for name in open_fields:
            if name != "channels":  # Grey faces cannot tell the two orders apart.
                rivals = (replace(best.convention, **{name: value}) for value in OPTIONS[name])
                best = _better(best, map(tried, rivals))
        return best

    by_output = [best_for(output) for output in network.outputs(start.output_name)]
    best = _better(by_output[0], by_output)
    if tried.failure and best.separation < 0:
        raise tried.failure
    if "channels" in open_fields and best.auc >= USELESS and not network.grey:
        in_colour, swapped = _Trials(network, _colour_faces()), replace(best.convention, channels="bgr")
        if in_colour(swapped).separation > SLIGHTLY * in_colour(best.convention).separation:
            return replace(best, convention=swapped)
    return best


@cache
def _own_code() -> bytes:
    return b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))


@lru_cache(maxsize=16)
def _trial(file: ModelFile, stated: tuple[tuple[str, str], ...]) -> Trial:
    name = hashlib.sha256(repr((file.sha256, stated)).encode() + _own_code()).hexdigest()
    with suppress(ValueError):
        return _FORM.validate_json(recall_named(_KIND, name))
    found = _search(file, dict(stated))
    keep_named(_KIND, name, _FORM.dump_json(found))
    return found


def best_trial(file: ModelFile, stated: Mapping[str, str]) -> Trial:
    """The convention that tells the bundled faces apart best, among those that have the stated fields.

    Raises UserError if none does, unless the user has stated the levels, and so taken the matter in hand.
    """
    found = _trial(file, tuple(stated.items()))
    if found.auc < USELESS and "levels" not in stated:
        raise UserError(
            f"{file.name} does not tell the bundled faces apart under any known convention (at best it "
            f"orders {found.auc:.0%} of their pairs rightly, where chance gives 50%). Choose a face network, "
            "or state the levels that this one takes.",
            setting="levels",
        )
    return found
