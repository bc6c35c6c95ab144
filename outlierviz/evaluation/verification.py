"""Two photos as a workspace: the first is the gallery, and the second the test image."""

from dataclasses import dataclass, replace
from pathlib import Path

from outlierviz.core.errors import UserError
from outlierviz.core.jupyter import Drawn
from outlierviz.data.dataset import PLACED, Dataset, Entry, Source
from outlierviz.evaluation.pairs import PairRun
from outlierviz.explain.compare import compare
from outlierviz.explain.comparison import Comparison
from outlierviz.matching.decision import LookAlike
from outlierviz.matching.opening import open_dataset
from outlierviz.matching.pair_match import Answer, PairMatch
from outlierviz.matching.settings import Settings
from outlierviz.matching.workspace import Workspace


@dataclass(frozen=True, eq=False)
class Verification(Drawn):
    """Whether two photos show the same person: what `outlierviz.verify` returns.

    Attributes
    ----------
    answer : {"same", "different", "unsure"}
    same : bool
        Whether the answer is "same".
    score : float
        The method's score of the second photo against the first.
    deviations : float
        By how many standard deviations the photos are closer than strangers' faces are, both ways round.
    stranger_chance : float
        The chance that a stranger would be as close. It is never under 1 in 143.
    look_alikes : tuple of LookAlike
        The five bundled people against whom the pair was judged.
    comparison : Comparison
        The first photo ranked among strangers, with the pictures and the evidence.
    """

    comparison: Comparison

    @classmethod
    def of(cls, workspace: Workspace) -> "Verification":
        return cls(compare(workspace.case()))

    def __repr__(self) -> str:
        return f"<{self.verdict}>"

    @property
    def _pair(self) -> PairMatch:
        assert isinstance(self.comparison.judge, PairMatch)
        return self.comparison.judge

    @property
    def answer(self) -> Answer:
        return self._pair.answer(self.comparison.case.settings.risk)

    @property
    def look_alikes(self) -> tuple[LookAlike, ...]:
        return self.comparison.look_alikes

    @property
    def same(self) -> bool:
        return self.comparison.stands_out

    @property
    def score(self) -> float:
        return float(self.comparison.scores[0])

    @property
    def deviations(self) -> float:
        return self._pair.deviations

    @property
    def stranger_chance(self) -> float:
        return self.comparison.stranger_chance

    @property
    def verdict(self) -> str:
        return self.comparison.verdict


def two_photos(first: Path, second: Path, settings: Settings, reading: Source | None = None) -> Workspace:
    """Open two photos. `reading` gives their eyes and their alignment."""
    for folder in filter(Path.is_dir, (first, second)):
        raise UserError(f"{folder} is a folder: name two photos.")
    source = replace(reading or Source(), data=None, gallery=first.absolute(), probes=second.absolute())
    return pair_workspace(open_dataset(source), settings)


def pair_workspace(dataset: Dataset, settings: Settings) -> Workspace:
    """The workspace of a gallery of one photo and one test image."""
    workspace = replace(Workspace.of(dataset, replace(settings, protocol=None, strangers=0.0)), pair=True)
    if len(workspace.split.gallery) != 1 or len(workspace.split.probes) != 1:
        named = (path or "the image" for path in (dataset.source.gallery, dataset.source.probes))
        raise UserError(f"{' and '.join(map(str, named))} must be one photo each.")
    return workspace


def listed_pair(run: PairRun, first: Entry, second: Entry) -> Workspace:
    """Two images of a list, aligned as they were there, unless their eyes have been placed since."""
    source = run.dataset.source
    workspace = two_photos(first.path, second.path, run.settings, replace(source, rough_eyes=False))
    entries = tuple(
        now
        if source.rough_eyes or now.source == PLACED or now.stamp != then.stamp
        else now.with_eyes_of(then)
        for now, then in zip(workspace.dataset.entries, (first, second), strict=True)
    )
    dataset = replace(workspace.dataset, entries=entries, template=run.dataset.template)
    return replace(workspace, dataset=dataset)
