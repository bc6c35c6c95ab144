"""The words that people use for folders, files and conditions when they do not mean a person."""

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

NO_PERSON = re.compile(rf"\.\.|\w:|{_WORD}([ _-]?({_WORD}|\d++))*", re.IGNORECASE)
"""A name that is made of such words, like `masked`, `session2` or `train_images`."""
NUMBERED_PERSON = re.compile(r"(s|p|id|person|subject|user|student)[ _-]?\d+", re.IGNORECASE)
NUMBERED_IMAGE = re.compile(r"(img|image|photo|pic|frame|shot|face|dsc[fn]?)?[ _-]*\(?\d+\)?", re.IGNORECASE)
CAMERA = re.compile(
    r"_?(img|image|dsc[fn]?|pxl|photo|pic|screenshot|whatsapp image)[ _-]*\d|\d{8}|\d{4}-\d\d-", re.IGNORECASE
)
"""The start of a name that a camera or a phone gave."""


def _has(words: str, label: str) -> bool:
    return bool(re.search(rf"(?<![a-z])({words})(set|data)?(?![a-z])", label, re.IGNORECASE))


def role_of(word: str) -> str | None:
    """The role that a word such as `train` or `query` stands for, if any."""
    roles = (("gallery", _ENROLLED), ("probe", _TESTED))
    return next((role for role, words in roles if re.fullmatch(words, word, re.IGNORECASE)), None)


def is_for_testing(condition: str) -> bool:
    """Whether a condition's name says that its images are tests, or are covered."""
    return _has(_TESTED, condition) or (_has(_COVERS, condition) and not _is_uncovered(condition))


def _is_uncovered(condition: str) -> bool:
    return _has(rf"{_WITHOUT}({_COVERS})", condition)


def gallery_conditions(conditions: Collection[str]) -> list[str]:
    """The conditions whose names say that they are the gallery, such as `train` beside `test`."""
    untested = [each for each in conditions if not is_for_testing(each)]
    for chosen in (
        [each for each in conditions if _has(_ENROLLED, each) and not _has(_TESTED, each)],
        [each for each in untested if _is_uncovered(each)],
        [each for each in untested if re.fullmatch(_PLAIN, each, re.IGNORECASE)],
        untested if len(untested) == 1 else [],
    ):
        if 0 < len(chosen) < len(conditions):
            return chosen
    return []
