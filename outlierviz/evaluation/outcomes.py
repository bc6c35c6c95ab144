"""What became of each test image, which of them count, and what must be said beside the accuracy."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from outlierviz.core.text import plural, some
from outlierviz.data.dataset import Dataset, Entry
from outlierviz.data.summary import summary
from outlierviz.evaluation.uncertainty import Interval, share_interval
from outlierviz.matching.protocols import Split


class Status(StrEnum):
    RIGHT = "right"
    WRONG = "wrong"
    NO_FACE = "no face"
    NO_GALLERY = "gallery failed"
    """All of the person's gallery images failed."""
    NO_SCORE = "no score"
    """The best score is not finite."""
    UNENROLLED = "not enrolled"
    UNLABELLED = "unlabelled"
    SKIPPED = "skipped"
    """The file cannot be used."""
    COPY = "copy"
    """It is the same picture as a gallery image or an earlier test image."""
    NO_RIVAL = "no rival"
    """The gallery has only one person, who cannot but win."""

    @property
    def counted(self) -> bool:
        """Whether it enters the accuracy."""
        return self in (Status.RIGHT, Status.WRONG, Status.NO_FACE, Status.NO_GALLERY, Status.NO_SCORE)

    @property
    def failed(self) -> bool:
        return self.counted and self is not Status.RIGHT


def faceless(entry: Entry) -> bool:
    """Whether the image can be read, but shows no face."""
    return entry.eyes is None and not entry.problem


def trivial_tests(
    probes: Iterable[Entry], people: int, duplicates: Iterable[tuple[str, str]]
) -> dict[str, Status]:
    """The test images whose result proves nothing: the copies, or all of them if one person is enrolled."""
    if people < 2:
        return {entry.name: Status.NO_RIVAL for entry in probes}
    return {copy: Status.COPY for _, copy in duplicates}


def judge(
    entry: Entry,
    winner: str | None,
    *,
    scored: bool,
    listed: Collection[str | None],
    enrolled: Collection[str | None],
    left_out: Mapping[str, Status],
) -> Status:
    """Decide what became of a test image.

    `listed` are the people in the protocol's gallery, and `enrolled` are those with a usable image there.
    `left_out` holds the test images that prove nothing, as `trivial_tests` gives them.
    """
    if not scored and not faceless(entry):
        return Status.SKIPPED
    if entry.person is None:
        return Status.UNLABELLED
    if entry.person not in listed:
        return Status.UNENROLLED
    if entry.name in left_out:
        return left_out[entry.name]
    if not scored:
        return Status.NO_FACE
    if entry.person not in enrolled:
        return Status.NO_GALLERY
    if winner is None:
        return Status.NO_SCORE
    return Status.RIGHT if winner == entry.person else Status.WRONG


@dataclass(frozen=True)
class BestImage:
    """A person's best gallery image for one test image."""

    person: str
    entry: Entry
    score: float
    share: float = math.nan
    """The fraction of pixels that are outliers, if the method has any."""


@dataclass(frozen=True)
class Outcome:
    entry: Entry
    status: Status
    reason: str = ""
    """Why the image has no scores."""
    winner: BestImage | None = None
    truth: BestImage | None = None
    """None unless the true person has a finite score."""
    rank: int | None = None
    """The true person's, from 1."""
    margin: float = math.nan
    """By what fraction the true person leads the best other one: negative if behind. Where the truth is
    unknown, the winner's lead over the second."""

    def __repr__(self) -> str:
        won = f", {self.winner.person} wins" if self.winner else ""
        return f"<Outcome of {self.entry.name}: {self.status.value}{won}>"


@dataclass(frozen=True)
class Tally:
    """How many test images count, and how many of them are right, for each person. `Tally()` is empty."""

    tested: Counter[str | None] = field(default_factory=Counter)
    right: Counter[str | None] = field(default_factory=Counter)

    def __repr__(self) -> str:
        return f"Tally(correct={self.correct}, probes={self.probes})"

    @classmethod
    def of(cls, outcomes: Iterable[Outcome]) -> "Tally":
        counted = [outcome for outcome in outcomes if outcome.status.counted]
        right = [outcome for outcome in counted if outcome.status is Status.RIGHT]
        return cls(Counter(o.entry.person for o in counted), Counter(o.entry.person for o in right))

    @property
    def correct(self) -> int:
        return self.right.total()

    @property
    def probes(self) -> int:
        return self.tested.total()

    @property
    def accuracy(self) -> float:
        """A fraction; NaN if no test image counts."""
        return self.correct / self.probes if self.probes else math.nan

    @property
    def interval(self) -> Interval:
        """The accuracy's 95% interval, which counts people and not images."""
        return share_interval([self.right[person] for person in self.tested], list(self.tested.values()))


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
