"""All the findings of one run."""

import random
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from outlierviz.core.errors import UserError
from outlierviz.core.jupyter import Drawn
from outlierviz.core.text import plural, some
from outlierviz.evaluation.findings.changes import Change, changes
from outlierviz.evaluation.findings.factors import (
    LEVEL,
    Factor,
    Traits,
    factors,
    listed_traits,
    measured_traits,
    reference_images,
)
from outlierviz.evaluation.findings.suspects import Suspect, suspects
from outlierviz.evaluation.groups import Repeats
from outlierviz.evaluation.maps import GroupMaps, group_maps
from outlierviz.evaluation.outcomes import Outcome
from outlierviz.evaluation.run import Run
from outlierviz.evaluation.sampling import unchanged

MOST_IMAGES = 1000
"""Of more test images, a sample is measured and scored again. It still shows a change of three points."""

_COMMON = 1 / 3
"""A trait of this share of the gallery or of the test images describes the data, factor or not."""
_NEARLY_ALL = 0.8
"""Then the images without the trait are few, and are mostly those in which it was missed."""

Groups = dict[str, tuple[str, ...]]
"""The names of test images under each heading, with the largest group first."""


@dataclass(frozen=True)
class Remark:
    """Something else that is true of the failures of these names."""

    sentence: str
    names: tuple[str, ...]


@dataclass(frozen=True, eq=False, repr=False)
class Diagnosis(Drawn):
    """Why a run fails: what `outlierviz.diagnose` returns. Each finding has a `sentence` and `names`.

    Attributes
    ----------
    run : Run
    suspects : tuple of Suspect
        The images whose labels are in doubt, the likeliest first.
    factors : tuple of Factor
        What the failures share, the strongest first.
    changes : tuple of Change
        Every change that was tried, the best first.
    remarks : tuple of Remark
        Gallery photos that win many failures, traits that are common but are no factors, and the failures
        that the batch's other methods share.
    notes : tuple of str
        Whether a sample was used, and what could not be tried.
    by_remedy, by_person, wrong_winners : dict
        The names of failures: under each change that helps and fixes them, under their true person, and
        under the gallery image that wins.
    """

    run: Run
    suspects: tuple[Suspect, ...] = ()
    factors: tuple[Factor, ...] = ()
    changes: tuple[Change, ...] = ()
    remarks: tuple[Remark, ...] = ()
    notes: tuple[str, ...] = ()

    def __repr__(self) -> str:
        return f"<Diagnosis: {self.summary}>"

    @property
    def failures(self) -> tuple[Outcome, ...]:
        return self.run.failures

    @property
    def summary(self) -> str:
        """How many fail, and among how many people."""
        if not self.failures:
            return "No test image failed."
        tally = self.run.tally
        people = f"{len(self.by_person):,} of the {plural(len(tally.tested), 'person', 'people')}"
        return f"{len(self.failures):,} of {plural(tally.probes, 'test image')} failed, those of {people}."

    @cached_property
    def by_remedy(self) -> Groups:
        return {change.change: change.names for change in self.changes if change.helps}

    @cached_property
    def by_person(self) -> Groups:
        return self._grouped(lambda failure: failure.entry.person)

    @cached_property
    def wrong_winners(self) -> Groups:
        return self._grouped(lambda failure: failure.winner.entry.name if failure.winner else None)

    def _grouped(self, heading_of: Callable[[Outcome], str | None]) -> Groups:
        groups: dict[str, list[str]] = {}
        for failure in self.failures:
            if heading := heading_of(failure):
                groups.setdefault(heading, []).append(failure.entry.name)
        largest_first = sorted(groups, key=lambda heading: -len(groups[heading]))
        return {heading: tuple(groups[heading]) for heading in largest_first}

    def maps(self, names: Collection[str] | None = None) -> GroupMaps | None:
        """The mean evidence map and the mean outlier map of some test images.

        Parameters
        ----------
        names : collection of str, optional
            Any of the run's test images, right or wrong, such as a finding's. By default, the failures.

        Returns
        -------
        GroupMaps or None
            None if no image among them has scores for both its true person and a rival.
        """
        return group_maps(self.run, _failed(self.run) if names is None else names)


def _failed(run: Run) -> list[str]:
    return [failure.entry.name for failure in run.failures]


def _magnets(run: Run, excused: Collection[str]) -> Iterator[Remark]:
    """The gallery photos that wrongly win against more people than chance allows."""
    from scipy.special import bdtrc

    wins = [(failure.winner.entry.name, failure.entry) for failure in run.failures if failure.winner]
    confusions = dict.fromkeys((winner, entry.person) for winner, entry in wins)
    for winner, people in Counter(winner for winner, _ in confusions).most_common():
        # A photo may win all of its person's share, since the others of that person need not look alike.
        p = bdtrc(people - 1, len(confusions), 1 / max(1, len(run.people) - 1))
        if p < LEVEL / len(run.enrolled) and winner not in excused:
            names = tuple(entry.name for name, entry in wins if name == winner)
            counts = f"{len(names):,} of the {len(run.failures):,} failures, those of {people:,} people"
            yield Remark(f"The gallery photo {winner} wrongly wins {counts}.", names)


def _common_traits(run: Run, outcomes: Sequence[Outcome], traits: Traits) -> Iterator[Remark]:
    """A trait that most images have, or the gallery has, can be the trouble and yet be no factor."""
    gallery = {entry.name for entry in reference_images(run)}
    for trait, members in traits.items():
        tests = [outcome for outcome in outcomes if outcome.entry.name in members]
        enrolled = gallery & members
        common_in_gallery = len(enrolled) >= _COMMON * len(gallery)
        if not common_in_gallery and len(tests) < _COMMON * len(outcomes):
            continue
        names = tuple(outcome.entry.name for outcome in tests if outcome.status.failed)
        sentence = (
            f"{trait}: in {len(enrolled):,} of {len(gallery):,} gallery photos, and in {len(tests):,} of "
            f"{len(outcomes):,} test images, of which {len(names):,} fail"
        )
        rest = [outcome.status.failed for outcome in outcomes if outcome.entry.name not in members]
        if len(tests) >= _NEARLY_ALL * len(outcomes):
            sentence += ". Nearly all have it, so this batch cannot show how much it costs."
        else:
            sentence += f", against {sum(rest):,} of the other {len(rest):,}. That alone proves nothing."
        if common_in_gallery and len(enrolled) < len(gallery) == len(run.enrolled):
            won = sum(
                1 for failure in run.failures if failure.winner and failure.winner.entry.name not in members
            )
            others = plural(len(gallery - members), "gallery photo")
            sentence += f" {won:,} of the {len(run.failures):,} failures go to the {others} without it."
        yield Remark(sentence, names)


def _shared(run: Run, groups: Sequence[Repeats]) -> Iterator[Remark]:
    if others := [group for group in groups if run not in group.runs]:
        elsewhere = set.intersection(*(set(_failed(group.first)) for group in others))
        names = tuple(name for name in _failed(run) if name in elsewhere)
        methods = some((group.label for group in others), len(others))
        yield Remark(f"Failed by {methods} too: {len(names):,} of the {len(run.failures):,} failures.", names)


def diagnose(run: Run, groups: Sequence[Repeats] = (), most: int = MOST_IMAGES) -> Diagnosis:
    """Work out the findings, from `most` test images. `groups` are those of the run's batch."""
    if most < 1:
        raise UserError(f"The most test images to look into must be 1 or more, not {most}.")
    if not run.failures:
        return Diagnosis(run, suspects(run))
    outcomes = [outcome for outcome in run.outcomes if outcome.status.counted]
    notes = []
    if len(outcomes) > most:
        notes.append(f"Factors and changes are of a sample: {most:,} of the {len(outcomes):,} test images.")
        outcomes = random.Random(run.settings.seed).sample(outcomes, most)
    measured: Traits = {}
    tried: tuple[Change, ...] = ()
    if len(unchanged(run, run.split.probes)) < len(run.split.probes):
        notes.append("Images have changed or gone since the run, so none was measured or scored again.")
    else:
        measured = measured_traits(run, outcomes)
        tried, left_out = changes(run, {outcome.entry.name for outcome in outcomes})
        notes += left_out
    doubted = suspects(run)
    found = factors(outcomes, set(_failed(run)), [listed_traits(outcomes), measured])
    for factor in found:
        measured.pop(factor.name, None)
    remarks = (
        *_magnets(run, excused={suspect.image for suspect in doubted}),
        *_common_traits(run, outcomes, measured),
        *_shared(run, groups),
    )
    return Diagnosis(run, doubted, found, tried, remarks, tuple(notes))
