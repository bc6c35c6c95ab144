"""How far each image's eyes can be trusted, and so in what order to check them. No Qt here."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from outlierviz.core.text import plural
from outlierviz.core.types import Eyes
from outlierviz.data.dataset import DOUBT, FOUND, NOMINAL, PLACED, Dataset, Entry
from outlierviz.data.eyes.detect import with_guess
from outlierviz.imaging.eyes import DetectedFace

NO_FACE, DOUBTFUL, GUESSED, GIVEN, SKIPPED = "no face", "doubtful", "guessed", "given", "skipped"
KINDS = NO_FACE, DOUBTFUL, GUESSED, NOMINAL, GIVEN, PLACED, SKIPPED
TO_CHECK = NO_FACE, DOUBTFUL


def kind_of(entry: Entry) -> str:
    if entry.problem:
        return SKIPPED
    if entry.eyes is None:
        return NO_FACE
    if entry.source == FOUND:
        return DOUBTFUL if entry.confidence < DOUBT else GUESSED
    return entry.source if entry.source in (NOMINAL, PLACED) else GIVEN


def worst_first(entries: Sequence[Entry]) -> list[Entry]:
    """Photos with no face, doubtful guesses, guesses among several faces, other guesses, and the rest."""

    def trust(entry: Entry) -> float:
        ends = {NO_FACE: -1, SKIPPED: 3}
        guess = min(entry.confidence, DOUBT) if entry.several_faces else entry.confidence
        return ends.get(kind_of(entry), guess if entry.source == FOUND else 2)

    return sorted(entries, key=trust)


def sureness(entry: Entry) -> str:
    """Rounded down, so that no doubtful guess reads as 50%."""
    return f"{math.floor(100 * entry.confidence + 1e-9)}%"


def described(entry: Entry) -> str:
    several = "; the photo has other faces" * entry.several_faces
    return {
        NO_FACE: "No face found: click both eyes",
        DOUBTFUL: f"A doubtful guess, {sureness(entry)} sure{several}",
        GUESSED: f"A guess, {sureness(entry)} sure{several}",
        NOMINAL: "Taken as an aligned crop",
        GIVEN: f"Given with the data ({entry.source})",
        PLACED: "Placed or accepted",
        SKIPPED: f"Skipped: {entry.problem}",
    }[kind_of(entry)]


def headline(counts: Counter[str]) -> tuple[str, str]:
    """What is left, and the colour to say it in."""
    if left := counts[NO_FACE] + counts[DOUBTFUL]:
        parts = {"with no face": counts[NO_FACE], DOUBTFUL: counts[DOUBTFUL]}
        detail = ", ".join(f"{count:,} {what}" for what, count in parts.items() if count)
        return f"{plural(left, 'photo')} left to check: {detail}", "warning"
    if counts[GUESSED]:
        guesses = plural(counts[GUESSED], "guess", "guesses")
        return f"✓  Nothing doubtful; {guesses} unchecked", "good"
    return "✓  Nothing left to check", "good"


def present_face(entry: Entry, faces: Sequence[DetectedFace]) -> int | None:
    """Which of the faces the entry's eyes are on."""
    if entry.eyes is None:
        return None
    eyes: Eyes = entry.eyes
    gaps = [sum(map(math.dist, eyes, face.eyes)) / math.dist(*face.eyes) for face in faces]
    return gaps.index(min(gaps)) if gaps and min(gaps) < 2 else None


def unplaced(entry: Entry, opened: Dataset, faces: Sequence[DetectedFace] | None) -> Entry | None:
    """The entry as it would be had nobody placed its eyes. None until its `faces` are known."""
    first = opened.named.get(entry.name, entry)
    if first.source != PLACED and first.path == entry.path:
        return first
    crop = next((each for each in opened.entries if each.source == NOMINAL and each.size == entry.size), None)
    if crop:
        return replace(entry, eyes=crop.eyes, source=NOMINAL, anchor=None)
    return None if faces is None else replace(with_guess(entry, faces), anchor=None)
