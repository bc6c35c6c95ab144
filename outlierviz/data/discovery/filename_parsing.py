"""Reading people and conditions from the names of folders and files. Nothing here touches the disk."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from statistics import median_low

from outlierviz.core.errors import UserError
from outlierviz.data.discovery.non_person_words import CAMERA, NO_PERSON, NUMBERED_IMAGE, NUMBERED_PERSON
from outlierviz.data.discovery.public_sets import known_set, recognise
from outlierviz.data.file_scanning import IMAGE_SUFFIXES

MOST_CONDITIONS = 100
"""If more file names than this recur across people, they are serial numbers and not conditions."""

_FERET = re.compile(r"(\d{5})([a-z]{2}\d{3}.*|_\d{6}_[a-z]{2}.*)", re.IGNORECASE)
WORD_BEFORE_NUMBER = r"^(\D*[^\W\d_])\d"
"""The pattern by which `ann1.jpg` is ann."""
# The person ends at the first separator that has a digit on either side, but `person_07` is one word.
_FLAT = re.compile(
    r"((?:(?:person|subject|student|user|face|id)[ _-](?=\d))?+.+?)(?:(?<=\d)[ _.-]+|[ _.-]+(?=\(?\d))(.+)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Reading:
    """One way to read the names: a person and a condition for each file."""

    people: list[str | None]
    conditions: list[str]
    origin: str = "the folders"
    """Where the people were read from, in words."""
    pattern: str | None = None
    """The pattern that found the people, if one did. It is tried on separate test images too."""
    unclear: str = ""
    """Why this is only one of several equally likely readings, if it is."""


@dataclass(frozen=True)
class PathName:
    """A relative path, as its folders and its file name."""

    folders: list[str]
    file: str

    @classmethod
    def of(cls, name: str) -> "PathName":
        *folders, file = name.split("/")
        return cls(folders, file)

    @property
    def stem(self) -> str:
        """The file name without an image format's suffix. `subject01.happy` stays whole."""
        stem, dot, suffix = self.file.rpartition(".")
        return stem if stem and (dot + suffix).lower() in IMAGE_SUFFIXES else self.file

    def flat(self) -> tuple[str, str]:
        """The person in the file's name, and the rest of it. A camera's name stays whole."""
        if known := recognise(self.file):
            return known[1:]
        match = None if CAMERA.match(self.stem) else _FERET.fullmatch(self.stem) or _FLAT.fullmatch(self.stem)
        return (match[1], match[2]) if match else (self.stem, "")

    def folder(self, level: int) -> str | None:
        return self.folders[level] if level < len(self.folders) else None


@lru_cache(maxsize=2**14)
def _spelling(name: str) -> str:
    """What is left of a name without the differences that arise by accident, as in `Ann_01` and `ann 1`."""
    return re.sub(r"[ _-]+", " ", re.sub(r"(?<!\d)0+(?=\d)", "", name.casefold())).strip()


def share_of(pattern: re.Pattern[str], values: Collection[str]) -> float:
    """The fraction of the values that the pattern matches."""
    return sum(bool(pattern.fullmatch(value)) for value in values) / len(values) if values else 1.0


def folder_levels(names: Sequence[PathName]) -> list[set[str]]:
    """The folder names at each depth that most of the files in folders reach."""
    depth = median_low([len(name.folders) for name in names if name.folders] or [0])
    return [{folder for name in names if (folder := name.folder(level))} for level in range(depth)]


def folder_pattern(level: int) -> str:
    """The pattern by which the folders at this depth are the people."""
    return f"^{'[^/]+/' * level}([^/]+)/"


def _person_levels(names: Sequence[PathName], levels: list[set[str]]) -> list[int]:
    """The depths at which the folders may be the people. There are none if the file names tell the people."""
    possible = [level for level, values in enumerate(levels) if share_of(NO_PERSON, values) < 0.5]
    several = [level for level in possible if len(levels[level]) > 1]
    if not several:
        # One folder is a person, or only a wrapper around files that name several.
        named = {name.flat()[0] for name in names if not (name.stem.isdigit() or CAMERA.match(name.stem))}
        named = {person for person in named if not NO_PERSON.fullmatch(person)}
        return possible[-1:] if len(named) < 2 else []
    numbered = [level for level in several if share_of(NUMBERED_PERSON, levels[level]) == 1]
    if len(choice := numbered or several) == 1:
        return choice
    most, other = sorted(choice, key=lambda level: -len(levels[level]))[:2]
    pairs = {(name.folder(most), name.folder(other)) for name in names}
    # Many names, most of them under each of a few others, are people in conditions.
    if len(levels[most]) >= 4 * len(levels[other]) and len(pairs) >= 1.5 * len(levels[most]):
        return [most]
    return choice


def _conditions(names: Sequence[PathName], people: Sequence[str | None], *, flat: bool) -> list[str]:
    """The folders that are not the person's, or else the file names, where these repeat across people."""
    wrappers = 0
    while len(outer := {name.folder(wrappers) for name in names if name.folders}) == 1 and None not in outer:
        wrappers += 1
    pairs = list(zip(names, people, strict=True))
    folders = [
        "/".join(each for each in name.folders[wrappers:] if _spelling(each) != _spelling(person or ""))
        for name, person in pairs
    ]
    files = [name.flat()[1] if flat else name.stem.removeprefix(f"{person}_") for name, person in pairs]
    files = ["" if NUMBERED_IMAGE.fullmatch(file) else file for file in files]
    alone = len(set(people)) == 1
    for labels, least in ((folders, 1 if alone else 2), (files, 2)):
        owners = Counter(label for label, _ in set(zip(labels, people, strict=True)) if label)
        shared = {label for label, count in owners.items() if count >= least or NO_PERSON.fullmatch(label)}
        kept = [label if label in shared else "" for label in labels]
        if len(shared) <= MOST_CONDITIONS and 2 * sum(map(bool, kept)) >= len(kept):
            return kept
    return [""] * len(names)


def labelled(paths: Sequence[str], people: list[str | None], *, flat: bool = False) -> Reading:
    """The reading of files whose people are settled. With `flat`, these came from the file names."""
    names = [PathName.of(path) for path in paths]
    conditions = _conditions(names, people, flat=flat)
    known = [recognise(name.file) for name in names]
    return Reading(
        people,
        [own[2] if own else other for own, other in zip(known, conditions, strict=True)],
        "the file names" if flat else "the folders",
    )


def by_pattern(paths: Sequence[str], pattern: str) -> Reading:
    """Search each file's name for the pattern, and failing that its relative path.

    The person is the group `person`, or the first group, or the whole match. A group `condition` is optional.
    """
    try:
        compiled = re.compile(pattern)
    except (re.error, OverflowError) as error:
        raise UserError(
            f"The pattern {pattern} is no regular expression: {error}.", setting="person_pattern"
        ) from error
    others = [
        group for group in range(1, compiled.groups + 1) if group != compiled.groupindex.get("condition")
    ]
    group = compiled.groupindex.get("person", others[0] if others else 0)
    # A pattern that speaks of slashes is about the path.
    matches = [
        ("/" not in pattern and compiled.search(PathName.of(p).file)) or compiled.search(p) for p in paths
    ]
    people = [(match and match[group]) or None for match in matches]
    if "condition" in compiled.groupindex:
        conditions = [(match and match["condition"]) or "" for match in matches]
    else:
        conditions = labelled(paths, people).conditions
    return Reading(people, conditions, f"the pattern {pattern}", pattern)


def guessed_people(paths: Sequence[str], pattern: str) -> list[str | None]:
    """The people that one of the program's own patterns finds, in its first group."""
    texts = paths if "/" in pattern else (path.rpartition("/")[2] for path in paths)
    return respelled([match and match[1] for match in map(re.compile(pattern).search, texts)])


def by_guess(paths: Sequence[str], pattern: str) -> Reading:
    """The reading by a pattern that is the program's own guess, and not the user's."""
    origin = "the folders" if "/" in pattern else "the file names"
    return replace(labelled(paths, guessed_people(paths, pattern)), origin=origin, pattern=pattern)


def respelled(people: Sequence[str | None], known: Collection[str] = ()) -> list[str | None]:
    """The people, with the first spelling of each name in place of all its others."""
    spellings = {_spelling(person): person for person in known}
    return [p if p is None or p in known else spellings.setdefault(_spelling(p), p) for p in people]


def _by_file_names(paths: Sequence[str], flat: list[str], *, gallery: bool) -> Reading:
    """The people in the file names. Unless this is a gallery, `ann1`, `ann2` and `bob1` are ann and bob."""
    if not gallery and all(re.fullmatch(r"\D+\D\d+", person) for person in flat):
        words = by_guess(paths, WORD_BEFORE_NUMBER)
        people = {f"{person}1" for person in words.people}
        plain = not any(NUMBERED_PERSON.fullmatch(each) or CAMERA.match(each) for each in people)
        if plain and share_of(NO_PERSON, people) < 0.5 and 1 < len(people) < len(set(flat)) == len(flat):
            return words
    return labelled(paths, respelled(flat), flat=True)


def of_data(paths: Sequence[str], *, folder: str | None = None) -> Reading:
    """The likeliest reading of a data set in a folder of this name, or of a gallery if there is no name.

    If the files of a data set are only numbered, like 1.pgm and 2.pgm, its folder names the person.
    """
    names = [PathName.of(path) for path in paths]
    levels, flat = folder_levels(names), [name.flat()[0] for name in names]
    if known := known_set([name.file for name in names]):
        return replace(labelled(paths, respelled(flat)), origin=f"the file names of {known.title}")
    if folder and not levels and all(name.stem.isdigit() for name in names):
        return labelled(paths, [folder] * len(names))
    mostly_loose = 2 * sum(not name.folders for name in names) > len(names)
    if mostly_loose or not (choice := _person_levels(names, levels)):
        return _by_file_names(paths, flat, gallery=folder is None)
    level = choice[0]
    people = [
        name.folder(level) or (own if own in levels[level] else None)
        for name, own in zip(names, flat, strict=True)
    ]
    reading = labelled(paths, respelled(people))
    if len(choice) == 1:
        return reading
    ways = (f"'{folder_pattern(level)}' for {', '.join(sorted(levels[level])[:2])}" for level in choice)
    unclear = f"it is unclear which folders are the people. Use the pattern {' or '.join(ways)}."
    return replace(reading, unclear=unclear)


def of_probes(paths: Sequence[str], known: Collection[str], *, folder: str) -> Reading:
    """The reading of test images in a folder of this name, given the people in the gallery."""
    names = [PathName.of(path) for path in paths]
    levels, whole = folder_levels(names), respelled([name.flat()[0] for name in names], known)
    # `ann2` is ann, if the gallery has an ann and no ann2.
    bare = respelled([(person or "").rstrip("0123456789") for person in whole], known)
    flat = [
        word if own not in known and word in known else own for own, word in zip(whole, bare, strict=True)
    ]
    hits = [sum(each in known for each in respelled(sorted(values), known)) for values in levels]
    if any(hits):
        level = hits.index(max(hits))
        people = [
            name.folder(level) or (own if own in known else None)
            for name, own in zip(names, flat, strict=True)
        ]
        return labelled(paths, respelled(people, known))
    if (own := respelled([folder], known)[0]) in known:
        return labelled(paths, [own] * len(names))
    if any(person in known for person in flat):
        people = [p if p in known or not CAMERA.match(p or "") else None for p in flat]
        return labelled(paths, people, flat=True)
    strangers = [level for level, values in enumerate(levels) if share_of(NO_PERSON, values) < 0.5]
    return labelled(paths, [name.folder(strangers[0]) if len(strangers) == 1 else None for name in names])


def of_lone(path: str, known: Collection[str], pattern: str | None) -> str | None:
    """The gallery's person that one test image's folder or name tells."""
    name = PathName.of(path)
    told = by_pattern([path], pattern).people if pattern else []
    guesses = [
        *told,
        *name.folders[-1:],
        name.stem,
        name.flat()[0],
        *name.folders[-2:-1],
        name.stem.rstrip("0123456789"),
    ]
    return next((person for person in respelled(guesses, known) if person in known), None)
