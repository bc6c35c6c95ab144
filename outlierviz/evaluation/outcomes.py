"""What became of each test image, and which of them count towards the accuracy."""

import math
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum

from outlierviz.data.dataset import Entry

_Z = 1.959963984540054  # The normal distribution's 97.5th percentile.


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
    correct: int
    probes: int

    @classmethod
    def of(cls, outcomes: Iterable[Outcome]) -> "Tally":
        counted = [each.status for each in outcomes if each.status.counted]
        return cls(counted.count(Status.RIGHT), len(counted))

    @property
    def accuracy(self) -> float:
        """A fraction; NaN if no test image counts."""
        return self.correct / self.probes if self.probes else math.nan

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval, which takes the test images to be independent."""
        if not self.probes:
            return math.nan, math.nan
        middle = self.correct + _Z**2 / 2
        half = _Z * math.sqrt(self.correct * (1 - self.accuracy) + _Z**2 / 4)
        low, high = ((middle + side * half) / (self.probes + _Z**2) for side in (-1, 1))
        return (low if self.correct else 0.0), (high if self.correct < self.probes else 1.0)
