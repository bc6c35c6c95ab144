"""What was understood of the data under the protocol that is used, for the window and the commands."""

from collections.abc import Iterator

from outlierviz.core.text import plural, some
from outlierviz.data.dataset import Dataset
from outlierviz.data.summary import summary
from outlierviz.evaluation.accuracy_caveats import enrolled_text
from outlierviz.matching.protocols import Split


def _doubts(split: Split) -> Iterator[str]:
    people = {entry.person or entry.name for entry in split.gallery}
    if len(people) == 1:
        yield f"The gallery has only one person, {some(people)}, so there can be no accuracy."
    if strangers := dict.fromkeys(e.person for e in split.probes if e.person and e.person not in people):
        yield f"Not in the gallery, so left out of the accuracy: {some(strangers)}."
    if len(split.probes) > 1 and (unknown := [e.name for e in split.probes if e.role and not e.person]):
        yield f"Test images of no known person, so left out of the accuracy: {some(unknown, 3)}."


def understood(dataset: Dataset, split: Split) -> tuple[str, ...]:
    """A few short lines, problems first: who is who, which images are the gallery, and the alignment."""
    tests = plural(len(split.probes), "test image")
    gallery = f"Protocol {split.name} enrols {enrolled_text(split.gallery)}. It leaves {tests}."
    return summary(dataset, gallery, tuple(_doubts(split)))
