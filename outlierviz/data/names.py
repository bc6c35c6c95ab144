"""Finding people and conditions in the names of folders and files. Nothing here touches the disk.

The lists hold words that people use for folders, files and conditions when they do not mean a person. They
say which reading of the names is the plainest. Any of them may still be someone's name.
"""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

from outlierviz.core.errors import UserError
from outlierviz.data.files import IMAGE_SUFFIXES
from outlierviz.data.public_sets import recognise

_COVERS = r"(face ?)?mask(ed|s)?|occlu(ded|sions?)|cover(ed)?|(sun)?glasses|scar(f|ves)|disguised?"
_WITHOUT = r"(un|non?|not|without|w/?o)[ _-]?"
_ENROLLED = r"train(ing)?|gallery|enroll?(ed|ment)?|ref(erences?)?|known|registered|targets?|database|db"
_TESTED = r"test(s|ing)?|val(id(ation)?)?|eval(uation)?|dev|probes?|quer(y|ies)|unknown"
_PLAIN = r"bare|clean|clear|plain|normal|neutral|originals?|front(al)?"
_OTHERS = (
    r"smil(e|ing)|happy|sad|angry|expressions?|light(ing)?|dark|bright|illumination|(in|out)doors?|profile"
    r"|left|right|pose|session|day|cam(era)?|raw|aligned|crop(s|ped)|faces|images|photos|data|set|part|batch"
    r"|fold(er)?|dis[ck]|vol(ume)?|(fe)?males?|(wo)?men"
)
_WORD = rf"({_WITHOUT}|with[ _-]?)?({_COVERS}|{_ENROLLED}|{_TESTED}|{_PLAIN}|{_OTHERS})"
_ALSO_NAMES = frozenset(("bright", "cam", "day", "dev", "happy", "val"))
"""Those of the words that are people's names as well, and so say nothing either way."""

NO_PERSON = re.compile(rf"\.\.|\w:|{_WORD}([ _-]?({_WORD}|\d++))*", re.IGNORECASE)
"""A name that is made of such words, like `masked`, `session2` or `train_images`; or `..` or a drive."""
NUMBERED_PERSON = re.compile(r"(s|p|id|person|subject|user|student)[ _-]?\d+", re.IGNORECASE)
NUMBERED_IMAGE = re.compile(r"(img|image|photo|pic|frame|shot|face|dsc[fn]?)?[ _-]*\(?\d+\)?", re.IGNORECASE)
CAMERA = re.compile(
    r"_?(img|image|dsc[fn]?|pxl|photo|pic|screenshot|whatsapp image)[ _-]*\d|\d{8}|\d{4}-\d\d-", re.IGNORECASE
)
"""The start of a name that a camera or a phone gave."""


def share_of_no_people(names: Collection[str]) -> float:
    """The share of these names that are usual words, among those that say something either way."""
    telling = [name for name in names if name.casefold() not in _ALSO_NAMES]
    return sum(bool(NO_PERSON.fullmatch(name)) for name in telling) / max(1, len(telling))


def are_no_people(names: Collection[str]) -> bool:
    return share_of_no_people(names) > 0.5


def _has(words: str, label: str) -> bool:
    return bool(re.search(rf"(?<![a-z])({words})(set|data)?(?![a-z])", label, re.IGNORECASE))


def role_of(word: str) -> str | None:
    """The role that a word such as `train` or `query` stands for, if any."""
    if re.fullmatch(_ENROLLED, word, re.IGNORECASE):
        return "gallery"
    if re.fullmatch(_TESTED, word, re.IGNORECASE):
        return "probe"
    return None


def _is_uncovered(condition: str) -> bool:
    return _has(rf"{_WITHOUT}({_COVERS})", condition)


def _is_for_testing(condition: str) -> bool:
    """Whether a condition's name says that its images are tests, or are covered."""
    return _has(_TESTED, condition) or (_has(_COVERS, condition) and not _is_uncovered(condition))


def gallery_conditions(conditions: Collection[str]) -> list[str]:
    """The conditions whose names say that they are the gallery, such as `train` beside `test`."""
    untested = [name for name in conditions if not _is_for_testing(name)]
    enrolled = [name for name in conditions if _has(_ENROLLED, name) and not _has(_TESTED, name)]
    uncovered = [name for name in untested if _is_uncovered(name)]
    plain = [name for name in untested if re.fullmatch(_PLAIN, name, re.IGNORECASE)]
    only_one_left = untested if len(untested) == 1 else []
    for chosen in (enrolled, uncovered, plain, only_one_left):
        if 0 < len(chosen) < len(conditions):
            return chosen
    return []


MOST_CONDITIONS = 100
"""If more file names than this recur across people, they are serial numbers and not conditions."""

_FERET = re.compile(r"(\d{5})([a-z]{2}\d{3}.*|_\d{6}_[a-z]{2}.*)", re.IGNORECASE)
_PERSON_AND_REST = re.compile(
    r"((?:(?:person|subject|student|user|face|id)[ _.-](?=\d))?+.+?)(?:(?<=\d)[ _.-]+|[ _.-]+(?=\(?\d))(.+)",
    re.IGNORECASE,
)
"""The person ends at the first separator that has a digit on either side, but `person_07` is one word."""


@dataclass(frozen=True)
class Reading:
    """One way to read the names: a person and a condition for each file."""

    people: list[str | None]
    conditions: list[str]
    origin: str = "the folders"
    """Where the people were read from, in words."""
    pattern: str | None = None
    """The pattern that found the people, if one did. It is tried on separate test images too."""
    equals: tuple[str, ...] = ()
    """The patterns of other readings that are just as plain."""

    @cached_property
    def names(self) -> list[str]:
        """Each person once."""
        return list(dict.fromkeys(filter(None, self.people)))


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

    def person_and_rest(self) -> tuple[str, str]:
        """The start of the file's name, which may be a person, and the rest. A camera's name stays whole."""
        if known := recognise(self.file):
            return known[1:]
        match = _FERET.fullmatch(self.stem) or _PERSON_AND_REST.fullmatch(self.stem)
        if match and not CAMERA.match(self.stem):
            return match[1], match[2]
        return self.stem, ""

    @property
    def person(self) -> str:
        return self.person_and_rest()[0]

    def folder(self, level: int) -> str | None:
        return self.folders[level] if level < len(self.folders) else None


def folder_pattern(level: int) -> str:
    """The pattern by which the folders at this depth are the people."""
    return f"^{'[^/]+/' * level}([^/]+)/"


@lru_cache(maxsize=2**14)
def spelling(name: str) -> str:
    """What is left of a name without the differences that arise by accident, as in `Ann_01` and `ann 1`."""
    without_zeros = re.sub(r"(?<!\d)0+(?=\d)", "", name.casefold())
    return re.sub(r"[\s_-]+", " ", without_zeros).strip()


def respelled(people: Sequence[str | None], known: Collection[str] = ()) -> list[str | None]:
    """The people, with the first spelling of each name in place of its others. Known names stay."""
    spellings = {spelling(person): person for person in known}
    return [
        person if person is None or person in known else spellings.setdefault(spelling(person), person)
        for person in people
    ]


def _shared(labels: Sequence[str], people: Sequence[str | None], fewest_people: int) -> list[str] | None:
    """The labels as conditions, if most images have one that several people share or that is a usual word."""
    owners = Counter(label for label, _ in set(zip(labels, people, strict=True)) if label)
    shared = {
        label for label, count in owners.items() if count >= fewest_people or NO_PERSON.fullmatch(label)
    }
    conditions = [label if label in shared else "" for label in labels]
    if len(shared) <= MOST_CONDITIONS and 2 * sum(map(bool, conditions)) >= len(conditions):
        return conditions
    return None


def _conditions(names: Sequence[PathName], people: Sequence[str | None], *, flat: bool) -> list[str]:
    """The folders that are not the person's, or else the file names, where these repeat across people."""
    wrappers = 0
    while len(outer := {name.folder(wrappers) for name in names if name.folders}) == 1 and None not in outer:
        wrappers += 1
    folders, files = [], []
    for name, person in zip(names, people, strict=True):
        others = [folder for folder in name.folders[wrappers:] if spelling(folder) != spelling(person or "")]
        folders.append("/".join(others))
        rest = name.person_and_rest()[1] if flat else name.stem.removeprefix(f"{person}_")
        files.append("" if NUMBERED_IMAGE.fullmatch(rest) else rest)
    by_folder = _shared(folders, people, fewest_people=min(2, len(set(people))))
    return by_folder or _shared(files, people, fewest_people=2) or [""] * len(names)


def labelled(paths: Sequence[str], people: list[str | None], *, flat: bool = False) -> Reading:
    """The reading of files whose people are settled. With `flat`, these came from the file names."""
    names = [PathName.of(path) for path in paths]
    conditions = _conditions(names, people, flat=flat)
    for index, name in enumerate(names):
        if known := recognise(name.file):
            conditions[index] = known[2]
    return Reading(people, conditions, "the file names" if flat else "the folders")


def by_pattern(paths: Sequence[str], pattern: str) -> Reading:
    """Search each file's name for the user's pattern, and failing that its relative path.

    The person is the group `person`, or the first group, or the whole match. A group `condition` is optional.
    """
    try:
        compiled = re.compile(pattern)
    except (re.error, OverflowError) as error:
        raise UserError(
            f"The pattern {pattern} is no regular expression: {error}.", setting="person_pattern"
        ) from error
    condition_group = compiled.groupindex.get("condition")
    first_group = next((group for group in range(1, compiled.groups + 1) if group != condition_group), 0)
    person_group = compiled.groupindex.get("person", first_group)

    def search(path: str) -> re.Match[str] | None:
        if "/" in pattern:
            return compiled.search(path)
        return compiled.search(PathName.of(path).file) or compiled.search(path)

    matches = [search(path) for path in paths]
    people = [(match and match[person_group]) or None for match in matches]
    if condition_group:
        conditions = [(match and match[condition_group]) or "" for match in matches]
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
