"""Other ways to read who is who, for the faces to choose among: each part of a name may be the person."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from outlierviz.data.discovery.filename_parsing import (
    WORD_BEFORE_NUMBER,
    PathName,
    folder_levels,
    folder_pattern,
    guessed_people,
    share_of,
)
from outlierviz.data.discovery.non_person_words import NO_PERSON

_TOKEN = r"(?:\d++|[^\W\d_]++)"
"""A number or a word."""
_GAP = "[ _.()-]"
_MOST_TOKENS = 5
_SAMPLE = 800
"""Names that suffice to tell whether a pattern is worth trying."""
_DATE = re.compile(r"\D*(19|20)\d\d(\D?[01]\d(\D?[0-3]\d)?)?")


def _parts(start: str, end: str) -> Iterator[str]:
    """Patterns for each run of tokens at the start of a name, for each single token, and for its ends."""
    for skipped in range(_MOST_TOKENS):
        before = f"(?:{_TOKEN}{_GAP}*){{{skipped}}}"
        yield f"{start}({before}{_TOKEN})"
        yield f"{start}{before}({_TOKEN})"
    anything = "[^/]" if "/" in start + end else "."
    yield f"{start}({anything}+){_GAP}{_TOKEN}+{end}"
    yield f"{start}{_TOKEN}+{_GAP}+({anything}+){end}"
    yield f"{start}{anything}*{_GAP}({_TOKEN}+){end}"


def _packed_numbers(stems: Sequence[str]) -> Iterator[str]:
    """Patterns for numbers like 0703, whose first digits are a person and whose last digits count images.

    A running count, such as 0001 to 0999, has no such parts, even though neighbours often show one person.
    """
    numbers = [match[0] for stem in stems if (match := re.search(r"\d{3,18}", stem))]
    values = set(map(int, numbers))
    if not values or max(values) - min(values) < 1.5 * len(values):
        return
    for digits in range(1, min(len(number) for number in numbers)):
        endings = Counter(number[-digits:] for number in set(numbers))
        if 2 * len(endings) <= len(values) and int(min(endings)) <= 1:
            yield rf"^(\D*\d+?)\d{{{digits}}}(?!\d)"


def _patterns(names: Sequence[PathName]) -> Iterator[str]:
    depth = len(folder_levels(names))
    yield from map(folder_pattern, range(depth))
    yield WORD_BEFORE_NUMBER
    yield from _parts("^", r"\)?\.\w+$")
    yield from _packed_numbers([name.stem for name in names])
    for level in range(depth):
        yield from _parts(f"^{'[^/]+/' * level}(?=[^/]+/)", "/")


def candidate_patterns(paths: Sequence[str]) -> list[str]:
    """Patterns that each group the files in another way, and that could all be finding people."""
    paths = paths if len(paths) <= _SAMPLE else [*paths[: _SAMPLE // 2], *paths[:: 2 * len(paths) // _SAMPLE]]
    names = [PathName.of(path) for path in paths]
    groupings: dict[tuple[int, ...], str] = {}
    for pattern in _patterns(names):
        search = re.compile(pattern).search
        texts = paths if "/" in pattern else [name.file for name in names]
        labels = [match[1].casefold() if (match := search(text)) else "" for text in texts]
        people = set(labels) - {""}
        if 10 * labels.count("") > len(labels) or not 1 < len(people) < len(set(paths)):
            continue
        if share_of(NO_PERSON, people) < 0.5 and share_of(_DATE, people) < 0.9:
            numbers = {label: number for number, label in enumerate(dict.fromkeys(labels))}
            groupings.setdefault(tuple(numbers[label] for label in labels), pattern)
    return list(groupings.values())


def plainest_pattern(paths: Sequence[str], pattern: str) -> str:
    """A pattern that finds the same people and is easier to read, if the names have fields to count."""
    people = guessed_people(paths, pattern)
    fields = (
        f"^{f'[^{gap}]+{gap}' * skipped}([^.{gap}]+)" for gap in "_- " for skipped in range(_MOST_TOKENS)
    )
    return next((each for each in fields if guessed_people(paths, each) == people), pattern)
