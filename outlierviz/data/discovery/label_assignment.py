"""The second step of opening data: reading who is who from the listed names, in one way or in several."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property

from outlierviz.core.errors import UserError
from outlierviz.data.discovery import filename_parsing
from outlierviz.data.discovery.fallback_name_patterns import candidate_patterns
from outlierviz.data.discovery.filename_parsing import Reading
from outlierviz.data.discovery.list_image_files import Listing, root_of
from outlierviz.data.discovery.public_sets import known_set
from outlierviz.data.file_scanning import readable


def _paths(listing: Listing) -> list[str]:
    return [entry.name for entry in listing.entries]


def _stated(listing: Listing) -> Reading:
    """The reading of a manifest that names the people."""
    assert listing.manifest
    heading = listing.manifest.header[listing.manifest.columns["person"]].strip()
    reading = filename_parsing.labelled(_paths(listing), [entry.person for entry in listing.entries])
    column = "" if heading.lower() == "person" else f"'s column {heading}"
    return replace(reading, origin=f"the manifest{column}")


def _conditions(listing: Listing, reading: Reading) -> list[str]:
    return (
        [entry.condition for entry in listing.entries] if listing.states("condition") else reading.conditions
    )


@dataclass(frozen=True, eq=False)
class Readings:
    """The ways to read the names of some data. Each covers their images and then any separate test images."""

    data: Listing
    probes: Listing | None
    pattern: str | None
    """The user's own pattern."""

    @property
    def settled(self) -> bool:
        """Whether the user, or a public set's own names, say who is who, so that nothing is guessed."""
        files = [entry.path.name for entry in self.data.entries]
        return bool(self.pattern or self.data.states("person") or known_set(files))

    @cached_property
    def likeliest(self) -> Reading:
        """The reading that the names alone suggest."""
        data, paths = self.data, _paths(self.data)
        if data.states("person"):
            return self._completed(_stated(data))
        if not self.pattern:
            folder = None if data.role else readable(root_of(data.given).name)
            return self._completed(filename_parsing.of_data(paths, folder=folder))
        if not any((reading := filename_parsing.by_pattern(paths, self.pattern)).people):
            raise UserError(
                f"The pattern {self.pattern} finds no person in {data.given}, "
                f"whose names are like {paths[0]}.",
                setting="person_pattern",
            )
        return self._completed(reading)

    def unchecked(self) -> Reading:
        """The likeliest reading, for use without a look at the faces. Raises UserError if there is none."""
        if self.likeliest.unclear:
            raise UserError(f"{self.data.given}: {self.likeliest.unclear}", setting="person_pattern")
        return self.likeliest

    def by(self, pattern: str) -> Reading:
        """The reading by a guessed pattern."""
        return self._completed(filename_parsing.by_guess(_paths(self.data), pattern))

    def alternatives(self) -> list[Reading]:
        """Every reading that takes some other part of the names for the person, as yet without conditions."""
        paths = _paths(self.data)
        return [
            self._completed(
                Reading(filename_parsing.guessed_people(paths, pattern), [""] * len(paths), pattern=pattern)
            )
            for pattern in candidate_patterns(paths)
        ]

    def _completed(self, reading: Reading) -> Reading:
        """A reading of the data, extended over the test images."""
        people, conditions = reading.people, _conditions(self.data, reading)
        if self.probes:
            tests = self._of_probes(self.probes, set(filter(None, people)), self.pattern or reading.pattern)
            people, conditions = people + tests.people, conditions + _conditions(self.probes, tests)
        return replace(reading, people=people, conditions=conditions)

    def _of_probes(self, probes: Listing, known: Collection[str], pattern: str | None) -> Reading:
        paths = _paths(probes)
        if probes.states("person"):
            return _stated(probes)
        if probes.lone:
            ending = readable("/".join(probes.entries[0].path.parts[1:][-3:]))
            return filename_parsing.labelled(paths, [filename_parsing.of_lone(ending, known, pattern)])
        if self.pattern and any((told := filename_parsing.by_pattern(paths, self.pattern)).people):
            return told
        if pattern and not self.pattern:
            guess = filename_parsing.by_guess(paths, pattern)
            people = filename_parsing.respelled(guess.people, known)
            if any(person in known for person in people):
                return replace(guess, people=people)
        return filename_parsing.of_probes(paths, known, folder=readable(root_of(probes.given).name))
