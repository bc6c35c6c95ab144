"""The definitions that tooltips give for the field's terms. They are read from the manual's glossary."""

import re
from functools import cache

from outlierviz.core.app_folders import manual_folder

MOST_TERMS = 5


@cache
def _glossary() -> tuple[re.Pattern[str], dict[str, tuple[str, str]]]:
    """A pattern that finds any term, and for each spelling, in lower case, the term and its meaning."""
    page = (manual_folder() / "glossary.md").read_text(encoding="utf-8")
    rows = re.findall(r"(?m)^\| (?!Term )(.+?) \| (.+) \|$", page)
    entries = {term.lower(): (term, meaning) for terms, meaning in rows for term in terms.split(", ")}
    # An abbreviation counts only in capitals, so that "far" is not taken for FAR.
    spellings = [
        term if term.isupper() else f"(?i:{re.escape(term)})"
        for term, _ in sorted(entries.values(), key=lambda entry: -len(entry[0]))
    ]
    return re.compile(rf"(?<![A-Za-z])(?:{'|'.join(spellings)})(?![A-Za-z])"), entries


def definitions(text: str) -> list[tuple[str, str]]:
    """The first few terms in a text, each with its meaning."""
    pattern, entries = _glossary()
    found: dict[str, str] = {}
    for spelling in pattern.findall(text):
        if entry := entries.get(spelling.lower()):
            found.setdefault(entry[1], entry[0])
    return [(term, meaning) for meaning, term in found.items()][:MOST_TERMS]
