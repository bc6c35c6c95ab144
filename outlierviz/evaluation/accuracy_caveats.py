"""What must stand beside every accuracy: the images that did not simply count, and what inflates it."""

from collections.abc import Mapping, Sequence

from outlierviz.core.text import plural, some
from outlierviz.data.dataset import Entry
from outlierviz.evaluation.outcomes import Status


def accounting(protocol: str | None, counts: Mapping[Status, int], skipped: int) -> str:
    """What stands beside every accuracy: the protocol, and the images that were not simply right or wrong."""
    faceless = counts[Status.NO_FACE]
    parts = [
        f"Protocol {protocol}",
        f"{plural(skipped, 'file')} skipped",
        f"{plural(faceless, 'face')} not found" + (" (wrong)" if faceless else ""),
    ]
    rarer = {
        Status.NO_GALLERY: "of people whose gallery images all failed (wrong)",
        Status.NO_SCORE: "with no score (wrong)",
        Status.UNENROLLED: "of people not in the gallery (left out)",
        Status.UNLABELLED: "unlabelled (left out)",
        Status.COPY: "that repeat another picture (left out)",
        Status.NO_RIVAL: "with only one person to choose from (left out)",
    }
    return "; ".join(
        parts + [f"{counts[status]:,} {words}" for status, words in rarer.items() if counts[status]]
    )


def enrolled_text(gallery: Sequence[Entry]) -> str:
    """Which images are the gallery, such as "40 images of 40 people: s1/1.png, s2/1.png and 38 more"."""
    people = plural(len({entry.person or entry.name for entry in gallery}), "person", "people")
    return f"{plural(len(gallery), 'image')} of {people}: {some((entry.name for entry in gallery), 2)}"


def warnings(duplicates: Sequence[tuple[str, str]], notes: Sequence[str]) -> tuple[str, ...]:
    """The method's notes, and a sentence on images that are copies."""
    if not duplicates:
        return tuple(notes)
    count = plural(len({test for _, test in duplicates}), "image is a copy", "images are copies")
    enrolled, test = duplicates[0]
    return (
        *notes,
        f"{count} of another image: {test} is the same picture as {enrolled}.",
    )
