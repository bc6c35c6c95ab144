"""The ways to read who is who from a list of paths: the plainest, and its rivals.

A folder of photos is a person. Only where there are no folders, or where over half of their names are
usual words such as `masked` (see `names.NO_PERSON`), is the start of each file's name plainer. Every other
part of the paths is a rival. `matching.labels` lets the faces choose among them.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import median_low

from outlierviz.core.errors import UserError
from outlierviz.data.files import REMOVED, readable
from outlierviz.data.listing import Listing, root_of
from outlierviz.data.names import (
    CAMERA,
    NO_PERSON,
    NUMBERED_IMAGE,
    NUMBERED_PERSON,
    PathName,
    Reading,
    are_no_people,
    by_guess,
    by_pattern,
    folder_pattern,
    guessed_people,
    labelled,
    respelled,
    share_of_no_people,
    spelling,
)
from outlierviz.data.public_sets import known_set

_WORD_BEFORE_NUMBER = r"^(\D*[^\W\d_])\d"
"""The pattern by which `ann1.jpg` is ann."""
_SECOND_NUMBER = r"^\d+\D(\d+)\.\w+$"
_TOKEN = r"(?:\d++|[^\W\d_]++)"
"""A number or a word."""
_GAP = "[ _.()-]"
_MOST_TOKENS = 5
"""The person is not looked for further into a name than this."""
_TRIAL = 400
"""Paths that suffice to tell whether a pattern gives a new reading."""


def _folder_levels(names: Sequence[PathName]) -> list[set[str]]:
    """The folder names at each depth that most of the files in folders reach."""
    depth = median_low([len(name.folders) for name in names if name.folders] or [0])
    return [{folder for name in names if (folder := name.folder(level))} for level in range(depth)]


def _person_levels(names: Sequence[PathName]) -> list[int]:
    """The depths at which the folders are the plainest people, those with the most names first."""
    if 2 * sum(not name.folders for name in names) > len(names):
        return []
    levels = _folder_levels(names)
    named_files = {
        name.person for name in names if not (NUMBERED_IMAGE.fullmatch(name.stem) or CAMERA.match(name.stem))
    }
    possible = [level for level, folders in enumerate(levels) if not are_no_people(folders)]
    if not possible and not named_files:
        # The files name nobody, so one folder that is no usual word is enough.
        possible = [level for level, folders in enumerate(levels) if share_of_no_people(folders) < 1]
    varying = [level for level in possible if len(levels[level]) > 1]
    if not varying:
        # A lone folder is a person, unless it only wraps files that name several.
        in_files = {name.person for name in names if not (name.stem.isdigit() or CAMERA.match(name.stem))}
        is_wrapper = sum(not NO_PERSON.fullmatch(person) for person in in_files) > 1
        return [] if is_wrapper else possible[-1:]

    def unlikeliness(level: int) -> tuple[bool, bool]:
        numbered = all(NUMBERED_PERSON.fullmatch(folder) for folder in levels[level])
        return not numbered, share_of_no_people(levels[level]) >= 0.5

    least = min(map(unlikeliness, varying))
    best = [level for level in varying if unlikeliness(level) == least]
    best.sort(key=lambda level: (len(levels[level]), level), reverse=True)
    if len(best) > 1:
        many, few = len(levels[best[0]]), len(levels[best[1]])
        combinations = len({(name.folder(best[0]), name.folder(best[1])) for name in names})
        # Many names, half of which or more recur under a few others, are people in conditions.
        if many >= 4 * few and combinations >= 1.5 * many:
            return best[:1]
    return best


def _by_folders(paths: Sequence[str], level: int, known: Collection[str] = ()) -> Reading:
    """The folders at one depth as people. A loose file belongs to one of them if it bears their name.

    `day1/s01` and `day2/s1` are one person, but folders that lie side by side never are.
    """
    names = [PathName.of(path) for path in paths]
    siblings = defaultdict(set)
    for name in names:
        if folder := name.folder(level):
            siblings[*name.folders[:level], spelling(folder)].add(folder)
    everyone = set(known).union(*siblings.values())
    kept_apart = set(known).union(*(folders for folders in siblings.values() if len(folders) > 1))
    people = [name.folder(level) or (name.person if name.person in everyone else None) for name in names]
    return labelled(paths, respelled(people, dict.fromkeys(sorted(kept_apart))))


def _by_file_names(paths: Sequence[str], *, gallery: bool) -> Reading:
    """The people at the start of the file names. Unless this is a gallery, `ann1` and `ann2` are ann."""
    people = [PathName.of(path).person for path in paths]
    all_differ = len(set(people)) == len(people)
    if not gallery and all_differ and all(re.fullmatch(r"\D+\D\d+", person) for person in people):
        words = by_guess(paths, _WORD_BEFORE_NUMBER)
        counts_people = any(NUMBERED_PERSON.fullmatch(person) for person in people)
        counts_images = any(NUMBERED_IMAGE.fullmatch(person) or CAMERA.match(person) for person in people)
        if 0 < len(words.names) < len(people) and not (
            counts_people or counts_images or are_no_people(words.names)
        ):
            return words
    reading = labelled(paths, respelled(people), flat=True)
    # In 1_2.jpg either number may be the person, unless the second takes fewer values.
    second = guessed_people(paths, _SECOND_NUMBER)
    if all(second) and 1 < len(reading.names) <= len(set(second)) < len(paths):
        return replace(reading, equals=(_SECOND_NUMBER,))
    return reading


def of_data(paths: Sequence[str], *, folder: str | None = None) -> Reading:
    """The plainest reading of a data set in a folder of this name, or of a gallery if there is no name."""
    names = [PathName.of(path) for path in paths]
    if known := known_set([name.file for name in names]):
        reading = labelled(paths, respelled([name.person for name in names]))
        return replace(reading, origin=f"the file names of {known.title}")
    if folder and all(name.stem.isdigit() and not name.folders for name in names):
        return labelled(paths, [folder] * len(names))
    if levels := _person_levels(names):
        return replace(_by_folders(paths, levels[0]), equals=tuple(map(folder_pattern, levels[1:])))
    return _by_file_names(paths, gallery=folder is None)


def of_probes(paths: Sequence[str], known: Collection[str], *, folder: str) -> Reading:
    """The reading of test images in a folder of this name: whichever part names the gallery's people."""
    names = [PathName.of(path) for path in paths]
    levels = _folder_levels(names)
    hits = [sum(person in known for person in respelled(sorted(folders), known)) for folders in levels]
    if any(hits):
        return _by_folders(paths, hits.index(max(hits)), known)
    if (owner := respelled([folder], known)[0]) in known:
        return labelled(paths, [owner] * len(names))

    whole = respelled([name.person for name in names], known)
    unnumbered = respelled([name.person.rstrip("0123456789") for name in names], known)
    people: list[str | None] = []
    for person, word in zip(whole, unnumbered, strict=True):
        if person in known:
            people.append(person)
        elif word in known:
            people.append(word)
        else:
            people.append(None if CAMERA.match(person or "") else person)
    if any(person in known for person in people):
        return labelled(paths, people, flat=True)

    strangers = [level for level, folders in enumerate(levels) if not are_no_people(folders)]
    return labelled(paths, [name.folder(strangers[0]) if len(strangers) == 1 else None for name in names])


def of_lone(path: str, known: Collection[str], pattern: str | None) -> str | None:
    """The gallery's person that one test image's folder or name tells."""
    name = PathName.of(path)
    guesses = [
        *(by_pattern([path], pattern).people if pattern else []),
        *name.folders[-1:],
        name.stem,
        name.person,
        *name.folders[-2:-1],
        name.stem.rstrip("0123456789"),
    ]
    return next((person for person in respelled(guesses, known) if person in known), None)


def _part_patterns(start: str, end: str) -> Iterator[str]:
    """Patterns for a name's first few tokens, for each single token, and for all but one at either end."""
    for skipped in range(_MOST_TOKENS):
        before = f"(?:{_TOKEN}{_GAP}*){{{skipped}}}" if skipped else ""
        yield f"{start}({before}{_TOKEN})"
        yield f"{start}{before}({_TOKEN})"
    anything = "[^/]" if "/" in start + end else "."
    yield f"{start}({anything}+){_GAP}{_TOKEN}+{end}"
    yield f"{start}{_TOKEN}+{_GAP}+({anything}+){end}"


def _rival_patterns(paths: Sequence[str]) -> Iterator[str]:
    """A pattern for each part of the paths that could be the person. Those that read easily come first."""
    names = [PathName.of(path) for path in paths]
    depth = len(_folder_levels(names))
    yield from map(folder_pattern, range(depth))
    for gap in "_-":
        for skipped in range(_MOST_TOKENS):
            yield f"^{f'[^{gap}]+{gap}' * skipped}([^.{gap}]+)"
    yield from _part_patterns("^", r"\)?\.\w+$")
    # In 0703 the last digits may count a person's images. In a running number, they take every value.
    numbers = {match[0] for name in names if (match := re.search(r"\d{3,18}", name.stem))}
    if numbers and max(map(int, numbers)) - min(map(int, numbers)) >= 1.5 * len(numbers):
        for digits in (1, 2, 3):
            if 2 * len({number[-digits:] for number in numbers}) <= len(numbers):
                yield rf"^(\D*\d+?)\d{{{digits}}}(?!\d)"
    for level in range(depth):
        yield from _part_patterns(f"^{'[^/]+/' * level}(?=[^/]+/)", "/")


def _groups(people: Sequence[str | None]) -> tuple[int, ...]:
    """A key that is equal for readings that put the same files together, under whatever names."""
    numbers: dict[str | None, int] = {}
    return tuple(numbers.setdefault(person, len(numbers)) for person in people)


def _paths(listing: Listing) -> list[str]:
    return [entry.name for entry in listing.entries]


def _stated(listing: Listing) -> Reading:
    """The reading of a manifest that names the people."""
    assert listing.manifest
    heading = listing.manifest.header[listing.manifest.columns["person"]].strip()
    origin = "the manifest" if heading.lower() == "person" else f"the manifest's column {heading}"
    return replace(labelled(_paths(listing), [entry.person for entry in listing.entries]), origin=origin)


def _conditions(listing: Listing, reading: Reading) -> list[str]:
    if listing.states("condition"):
        return [entry.condition for entry in listing.entries]
    return reading.conditions


@dataclass(frozen=True, eq=False)
class Readings:
    """The ways to read the names of some data. Each covers their images and then any separate test images."""

    data: Listing
    probes: Listing | None
    pattern: str | None
    """The user's own pattern."""

    @cached_property
    def _built_in_window(self) -> bool:
        """Whether this is a gallery that the window has added people to, which leaves its hidden folder."""
        one_folder_each = all(path.count("/") == 1 for path in _paths(self.data))
        return one_folder_each and (self.data.given / REMOVED).is_dir()

    @property
    def settled(self) -> bool:
        """Whether the user, or a public set's own names, say who is who, so that nothing is guessed."""
        files = [entry.path.name for entry in self.data.entries]
        return bool(self.pattern or self.data.states("person") or self._built_in_window or known_set(files))

    @cached_property
    def plainest(self) -> Reading:
        """The reading that the names alone suggest. Raises UserError if the user's pattern finds nobody."""
        data, paths = self.data, _paths(self.data)
        if data.states("person"):
            reading = _stated(data)
        elif self.pattern:
            reading = by_pattern(paths, self.pattern)
            if not reading.names:
                raise UserError(
                    f"The pattern {self.pattern} finds no person in {data.given}, "
                    f"whose names are like {paths[0]}.",
                    setting="person_pattern",
                )
        elif self._built_in_window:
            reading = _by_folders(paths, 0)
        else:
            reading = of_data(paths, folder=None if data.role else readable(root_of(data.given).name))
        return self._with_probes(reading)

    def by(self, pattern: str) -> Reading:
        """The reading by a guessed pattern."""
        return self._with_probes(by_guess(_paths(self.data), pattern))

    def rivals(self) -> list[Reading]:
        """Each different way in which a part of the names puts the files into several groups.

        These readings have no conditions yet. Those whose names are usual words come last.
        """
        paths = _paths(self.data)
        trial = paths[:_TRIAL] + paths[_TRIAL :: 1 + len(paths) // _TRIAL]
        file_types = {path.rpartition(".")[2] for path in trial}
        seen, rivals = set(), []
        for pattern in _rival_patterns(trial):
            people = guessed_people(trial, pattern)
            if not file_types.isdisjoint(people):
                continue
            names_most = people.count(None) <= len(trial) / 10
            if names_most and 1 < len(set(people) - {None}) < len(trial) and _groups(people) not in seen:
                seen.add(_groups(people))
                rival = Reading(guessed_people(paths, pattern), [""] * len(paths), pattern=pattern)
                rivals.append(self._with_probes(rival))
        return sorted(rivals, key=lambda rival: are_no_people(rival.names))

    def pattern_for(self, reading: Reading) -> str:
        """A pattern with which the user can ask for a reading."""
        if reading.pattern:
            return reading.pattern
        paths = _paths(self.data)
        wanted = _groups(reading.people[: len(paths)])
        for pattern in _rival_patterns(paths):
            if _groups(guessed_people(paths, pattern)) == wanted:
                return pattern
        return folder_pattern(0) if "/" in paths[0] else r"^(.+)\."

    def _with_probes(self, reading: Reading) -> Reading:
        """A reading of the data, extended over the test images."""
        people, conditions = reading.people, _conditions(self.data, reading)
        if self.probes:
            tests = self._of_probes(self.probes, dict.fromkeys(reading.names), reading.pattern)
            people = people + tests.people
            conditions = conditions + _conditions(self.probes, tests)
        return replace(reading, people=people, conditions=conditions)

    def _of_probes(self, probes: Listing, known: Collection[str], guess: str | None) -> Reading:
        """The reading of the test images. `guess` is the pattern by which the data were read, if any."""
        paths = _paths(probes)
        if probes.states("person"):
            return _stated(probes)
        if probes.lone:
            ending = readable("/".join(probes.entries[0].path.parts[1:][-3:]))
            return labelled(paths, [of_lone(ending, known, self.pattern or guess)])
        if self.pattern:
            reading = by_pattern(paths, self.pattern)
            if reading.names:
                return reading
        elif guess:
            reading = by_guess(paths, guess)
            people = respelled(reading.people, known)
            if any(person in known for person in people):
                return replace(reading, people=people)
        return of_probes(paths, known, folder=readable(root_of(probes.given).name))
