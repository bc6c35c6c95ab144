"""From one failure to all of them: a run's failures grouped by what mends them, and by whom they concern."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

from outlierviz.core.errors import UserError
from outlierviz.core.jupyter import Drawn
from outlierviz.core.text import plural
from outlierviz.core.threads import thread_map
from outlierviz.data.dataset import Entry
from outlierviz.evaluation.maps import GroupMaps, group_maps
from outlierviz.evaluation.outcomes import Outcome, Status
from outlierviz.evaluation.run import Run
from outlierviz.evaluation.sampling import by_view, evenly, unchanged
from outlierviz.explain.remedies import Remedies
from outlierviz.explain.search import RemedySearch, remedy_search
from outlierviz.methods.base import Method

Groups = dict[str, tuple[str, ...]]
"""The names of test images under each heading, with the largest group first."""

UNMENDED = "nothing that was tried"
_UNTRIED = {
    Status.NO_FACE: "not tried: no face was found",
    Status.NO_GALLERY: "not tried: no usable gallery image",
}
_CHANGED = "not tried: an image has changed"


def _grouped(outcomes: Iterable[Outcome], headings: Callable[[Outcome], Iterable[str]]) -> Groups:
    groups: dict[str, list[str]] = {}
    for outcome in outcomes:
        for heading in dict.fromkeys(headings(outcome)):
            groups.setdefault(heading, []).append(outcome.entry.name)
    return {heading: tuple(names) for heading, names in sorted(groups.items(), key=lambda g: -len(g[1]))}


def by_person(run: Run) -> Groups:
    """The failures of each true person."""
    return _grouped(run.failures, lambda each: [each.entry.person or ""])


def wrong_winners(run: Run) -> Groups:
    """The failures that each gallery image wins, by its name."""
    return _grouped(run.failures, lambda each: [each.winner.entry.name] if each.winner else [])


@dataclass(frozen=True, eq=False, repr=False)
class Diagnosis(Drawn):
    """Why a run's failures failed: what `outlierviz.diagnose` returns.

    Each grouping is a dict of the names of test images, with the largest group first.

    Attributes
    ----------
    run : Run
    failures : tuple of Outcome
        Those that were looked into: all of the run's, unless a limit was set.
    remedies : mapping of str to Remedies
        The changes that mend each, by the test image's name. An image that could not be scored has none.
    by_remedy : dict
        Each failure under the first remedy that mends it, which is its likeliest cause.
    mended_by : dict
        Each failure under every remedy that mends it.
    by_person : dict
        All the run's failures, under their true person.
    wrong_winners : dict
        All the run's failures, under the name of the gallery image that wins.
    """

    run: Run
    failures: tuple[Outcome, ...]
    remedies: Mapping[str, Remedies]

    def __repr__(self) -> str:
        return f"<Diagnosis: {self.summary}>"

    def _titles(self, outcome: Outcome) -> list[str]:
        if (found := self.remedies.get(outcome.entry.name)) is None:
            return [_UNTRIED.get(outcome.status, _CHANGED)]
        return [each.title for each in found.decisive] or [UNMENDED]

    @cached_property
    def by_remedy(self) -> Groups:
        return _grouped(self.failures, lambda each: self._titles(each)[:1])

    @cached_property
    def mended_by(self) -> Groups:
        return _grouped(self.failures, self._titles)

    @cached_property
    def by_person(self) -> Groups:
        return by_person(self.run)

    @cached_property
    def wrong_winners(self) -> Groups:
        return wrong_winners(self.run)

    @property
    def table(self) -> list[tuple[str, int, int]]:
        """Each remedy, the number of failures for which it comes first, and the number that it mends."""
        titles = dict.fromkeys([*self.by_remedy, *self.mended_by])
        return [(each, len(self.by_remedy.get(each, ())), len(self.mended_by[each])) for each in titles]

    @property
    def summary(self) -> str:
        """The result in one sentence."""
        if not (count := len(self.run.failures)):
            return "No test image failed."
        among = f"{len(self.failures):,} taken evenly from " * (len(self.failures) < count)
        mended = sum(bool(each.decisive) for each in self.remedies.values())
        return f"Of {among}{plural(count, 'failure')}, a change made without the label mends {mended:,}."

    def maps(self, names: Collection[str] | None = None) -> GroupMaps | None:
        """The mean evidence map and the mean outlier map of some test images.

        Parameters
        ----------
        names : collection of str, optional
            Any of the run's test images, right or wrong. By default, the failures.

        Returns
        -------
        GroupMaps or None
            None if no image among them has scores for both its true person and a rival.
        """
        return group_maps(self.run, [each.entry.name for each in self.failures] if names is None else names)


def remedies_in(run: Run, outcomes: Sequence[Outcome], offered: Sequence[Method] = ()) -> dict[str, Remedies]:
    """What mends those of these failures that were scored, and whose files are as they were then."""
    entries = [each.entry for each in outcomes if each.entry.name not in run.unusable]
    entries = unchanged(run, [each for each in entries if each.person in run.numbers])
    rows, found = {entry.name: row for row, entry in enumerate(run.split.probes)}, dict[str, Remedies]()

    def remedies(search: RemedySearch, entry: Entry) -> None:
        found[entry.name] = search.mends(entry, run.scores[rows[entry.name]])

    for group in by_view(run, entries):
        search = remedy_search(run.case(group[0].name), offered)
        thread_map(partial(remedies, search), group, label="Trying remedies")
    return {entry.name: found[entry.name] for entry in entries}


def diagnose(run: Run, offered: Sequence[Method] = (), most: int | None = None) -> Diagnosis:
    """Try every remedy on each failure, or on `most` of them. `offered` is as for `remedy_search`."""
    if most is not None and most < 1:
        raise UserError(f"The most failures to look into must be 1 or more, not {most}.")
    failures = run.failures
    chosen = evenly(failures, most or len(failures))
    return Diagnosis(run, tuple(chosen), remedies_in(run, chosen, offered))
