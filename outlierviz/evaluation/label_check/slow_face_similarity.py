"""A slower and surer likeness of faces, for the few images on which a doubt about the names turns.

A recognition method compares them, after the mesh has turned each head to the front.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from outlierviz.core.threads import thread_map
from outlierviz.core.types import Floats
from outlierviz.data.aligned_faces import sample
from outlierviz.data.dataset import Entry
from outlierviz.evaluation.alignment_method_choice import SLIGHT, of_meshes
from outlierviz.evaluation.enrol_and_rank import enrol
from outlierviz.evaluation.fitted_method import fitted
from outlierviz.imaging.geometry import CropTemplate, coarsest_reduction
from outlierviz.imaging.mesh.fitting import SURE_PRESENCE
from outlierviz.imaging.mesh.pose_views import turned
from outlierviz.methods.registry import FOR_PAIRS, method


def _sure_turns(entries: Sequence[Entry]) -> dict[Entry, float]:
    meshes = of_meshes(lambda each: each, entries, CropTemplate.standard())
    return {
        entry: each.turn for entry, each in meshes.items() if each.fitted and each.presence >= SURE_PRESENCE
    }


def differ_in_turn(entries: Sequence[Entry]) -> bool:
    """Whether the heads are turned so differently that the quick likeness may follow the pose."""
    turns = _sure_turns(entries).values()
    return bool(turns) and max(turns) - min(turns) > 2 * SLIGHT


def _mirrored(entry: Entry) -> Entry:
    assert entry.eyes
    photo = entry.pixels.read(coarsest_reduction(CropTemplate.standard(), entry.eyes))
    left, right = ((photo.pixels.shape[1] - 1 - x, y) for x, y in reversed(photo.inward(entry.eyes)))
    return replace(
        Entry.in_memory(photo.pixels[:, ::-1], entry.name), eyes=(left, right), source=entry.source
    )


def _scores(entries: Sequence[Entry], view: int | None) -> tuple[list[int], Floats]:
    """Which entries are usable, and a symmetric matrix for those in which higher is more alike."""
    chosen = method(FOR_PAIRS)
    template = turned(chosen.template(CropTemplate.standard()), view)
    enrolment = enrol(tuple(entries), template)
    model = fitted(chosen, enrolment.gallery)
    rows = thread_map(
        lambda entry: model.scores(sample(entry, template, (), 0)),
        enrolment.entries,
        label="Checking the names",
    )
    scores = np.array(rows) * (1 if chosen.higher_wins else -1)
    return [entries.index(entry) for entry in enrolment.entries], (scores + scores.T) / 2


def close_likeness(entries: Sequence[Entry]) -> Floats:
    """How much more alike each two faces are than those faces are to others. NaN marks an unusable image.

    A shared pose must make no likeness. So heads that are turned left are mirrored, and the trend of the
    scores with what remains of the difference in turn is taken away.
    """
    turns = _sure_turns(entries)
    shown = [_mirrored(entry) if turns.get(entry, 0) < -SLIGHT else entry for entry in entries]
    usable, scores = _scores(shown, 0 if 2 * len(turns) > len(entries) else None)
    angles = np.abs([turns.get(entries[at], 0) for at in usable])
    gaps, pairs = abs(angles[:, None] - angles), np.triu_indices(len(usable), 1)
    if len(usable) > 2 and np.ptp(gaps[pairs]) > SLIGHT:
        scores = scores - gaps * min(0, np.polyfit(gaps[pairs], scores[pairs], 1)[0])
    np.fill_diagonal(scores, 0)
    usual = scores.sum(axis=1) / max(1, len(scores) - 1)
    likeness = np.full((len(entries), len(entries)), np.nan)
    likeness[np.ix_(usable, usable)] = scores - usual - usual[:, None]
    return likeness
