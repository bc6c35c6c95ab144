"""What was understood of a data set: a few short lines, the same in the window and in the commands."""

from collections import Counter
from collections.abc import Iterator, Sequence

from outlierviz.core.text import plural, some
from outlierviz.data.dataset import DOUBT, FOUND, MODEL_LABELLED, NOMINAL, PLACED, Dataset, Entry
from outlierviz.data.files import natural

PROBLEM = "⚠ "
"""The mark at the start of a line that needs the user's attention."""
MOST_SKIPPED = 3
"""Skipped files that get a line each."""


def _skipped(entries: Sequence[Entry]) -> Iterator[str]:
    skipped = [entry for entry in entries if entry.problem]
    yield from (f"Skipped {entry.name}: {entry.problem}" for entry in skipped[:MOST_SKIPPED])
    if rest := skipped[MOST_SKIPPED:]:
        yield f"Also skipped: {some((entry.name for entry in rest), 7)}."


def _doubts(entries: Sequence[Entry]) -> Iterator[str]:
    usable = [entry for entry in entries if not entry.problem]
    guesses = sorted((e for e in usable if e.eyes and e.source == FOUND), key=lambda e: e.confidence)
    groups = {
        "No face was found in {}: click the eyes in the window.": [e for e in usable if not e.eyes],
        "The eyes are doubtful in {}: check them in the Eyes tab.": [
            e for e in guesses if e.confidence < DOUBT
        ],
        "There are several faces in {}: check which was taken.": [e for e in guesses if e.several_faces],
        "Of no known person: {}.": [e for e in entries if not e.person and e.role != "probe"],
    }
    for sentence, group in groups.items():
        if group:
            yield sentence.format(some((entry.name for entry in group), 3))


def _people(entries: Sequence[Entry], origin: str) -> str:
    people = Counter(entry.person for entry in entries if entry.person)
    least, most = min(people.values(), default=0), max(people.values(), default=0)
    line = f"{plural(people.total(), 'image')} of {plural(len(people), 'person', 'people')}"
    if len(people) > 1:
        line += f", {least} each" if least == most else f", {least} to {most} each"
    if origin:
        line += f", named by {origin}"
    line += f": {some(people, 3)}."
    if len(conditions := sorted({entry.condition for entry in entries} - {""}, key=natural)) > 1:
        line += f" {plural(len(conditions), 'condition')}: {some(conditions, 3)}."
    return line


def _alignment(entries: Sequence[Entry], remarks: Sequence[str]) -> str:
    kinds = (PLACED, "given", MODEL_LABELLED, FOUND)
    aligned = (e.source for e in entries if e.eyes and not e.problem and e.source != NOMINAL)
    counts = Counter(source if source in kinds else "given" for source in aligned)
    eyes = ", ".join(f"{counts[kind]:,} {kind}" for kind in kinds if counts[kind])
    sentences = [f"Eyes: {eyes}."] if eyes else []
    return " ".join([*sentences, *remarks])


def summary(dataset: Dataset, gallery: str = "", doubts: Sequence[str] = ()) -> tuple[str, ...]:
    """The problems, and then a line each on who is who, on the gallery and on the eyes.

    The line on the `gallery`, and any `doubts` about it, come from the protocol that is used.
    """
    # A test image that is also among the data counts once.
    own = {entry.path for entry in dataset.entries if entry.role != "probe"}
    entries = [entry for entry in dataset.entries if entry.role != "probe" or entry.path not in own]
    problems = (*doubts, *dataset.notes, *_skipped(entries), *_doubts(entries))
    facts = _people(entries, dataset.origin), gallery, _alignment(entries, dataset.remarks)
    return (*(PROBLEM + line for line in problems), *filter(None, facts))
