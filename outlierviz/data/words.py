"""The words that people use for folders, files and conditions when they do not mean a person.

They say which reading of the names is the plainest. Any of them may still be someone's name.
"""

import re
from collections.abc import Collection

_COVERS = r"(face ?)?mask(ed|s)?|occlu(ded|sions?)|cover(ed)?|(sun)?glasses|scar(f|ves)|disguised?"
_WITHOUT = r"(un|non?|not|without|w/?o)[ _-]?"
_ENROLLED = r"train(ing)?|gallery|enroll?(ed|ment)?|ref(erences?)?|known|registered|targets?|database|db"
_TESTED = r"test(s|ing)?|val(id(ation)?)?|eval(uation)?|dev|probes?|quer(y|ies)|unknown"
_PLAIN = r"clean|clear|plain|normal|neutral|originals?|front(al)?"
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
