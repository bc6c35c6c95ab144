"""Two runs side by side, and the run that corrected eyes derive from another."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

from outlierviz.core.text import plural
from outlierviz.data.dataset import Entry
from outlierviz.evaluation.outcomes import Outcome, Status, Tally
from outlierviz.evaluation.run import Run, evaluate
from outlierviz.matching.opening import refreshed

OutcomePair = tuple[Outcome, Outcome]
"""One test image, before and after."""


def mcnemar(fixed: int, broke: int) -> float:
    """McNemar's exact test: the two-sided chance of a split this uneven, were both runs equally good."""
    from scipy.special import bdtr

    return min(1.0, 2 * float(bdtr(min(fixed, broke), fixed + broke, 0.5))) if fixed + broke else 1.0


def p_text(p: float) -> str:
    return "< 0.001" if p < 0.001 else f"{p:.3f}"


@dataclass(frozen=True, eq=False)
class RunDifference:
    """The one way in which two runs are compared: image by image, on the files that both counted."""

    before: Run
    after: Run

    @cached_property
    def pairs(self) -> tuple[OutcomePair, ...]:
        """The test images that count in both runs. Other data may use the same names for other files."""
        before, after = (
            {(o.entry.name, o.entry.path): o for o in run.outcomes if o.status.counted}
            for run in (self.before, self.after)
        )
        return tuple((outcome, after[file]) for file, outcome in before.items() if file in after)

    @property
    def fixed(self) -> tuple[OutcomePair, ...]:
        return tuple((a, b) for a, b in self.pairs if a.status.failed and b.status is Status.RIGHT)

    @property
    def broke(self) -> tuple[OutcomePair, ...]:
        return tuple((a, b) for a, b in self.pairs if a.status is Status.RIGHT and b.status.failed)

    @property
    def p(self) -> float:
        return mcnemar(len(self.fixed), len(self.broke))

    @cached_property
    def corrections(self) -> tuple[Entry, ...]:
        """The images whose eyes differ, as they are after."""
        earlier = self.before.dataset.named
        entries = self.after.dataset.entries
        return tuple(e for e in entries if e.name in earlier and earlier[e.name].eyes != e.eyes)

    @property
    def summary(self) -> str:
        """Such as "88.0 → 90.1 after 23 corrections". The figures are those of the `pairs`."""
        if not self.pairs:
            return "The two runs have no test image in common"
        before, after = (Tally.of(side) for side in zip(*self.pairs, strict=True))
        text = f"{100 * before.accuracy:.1f} → {100 * after.accuracy:.1f}"
        if self.corrections and self.before.parameters == self.after.parameters:
            text += f" after {plural(len(self.corrections), 'correction')}"
        elif self.corrections:
            text += f" with other settings, and other eyes on {plural(len(self.corrections), 'image')}"
        if len(self.pairs) < max(self.before.tally.probes, self.after.tally.probes):
            text += f" on the {plural(len(self.pairs), 'test image')} in common"
        return text

    @property
    def sentence(self) -> str:
        """The summary, and whether the difference is beyond chance."""
        if not self.pairs:
            return self.summary
        p = p_text(self.p)
        chance = f"p {p}" if p.startswith("<") else f"p = {p}"
        counts = f"{len(self.fixed):,} fixed, {len(self.broke):,} broke"
        return f"{self.summary}  ·  {counts} (McNemar's exact test: {chance})"


def declared_corrected(first: Run, run: Run) -> Run:
    """Add a note that says how many eyes were moved since the `first` run, and what its accuracy was.

    The note goes wherever the run goes: into its report, its JSON and its saved results.
    """
    moved, tally = plural(len(RunDifference(first, run).corrections), "image"), first.tally
    note = f"This is a corrected run: the eyes of {moved} were moved after the results were seen."
    if tally.probes:
        note += (
            f" Before that, {first.settings.method.name} got {tally.accuracy:.1%} right"
            f" ({tally.correct:,} of {tally.probes:,})."
        )
    return replace(run, notes=tuple(dict.fromkeys((*first.notes, *run.notes, note))))


def corrected(run: Run, entries: Iterable[Entry]) -> RunDifference:
    """The run beside one that takes these entries' eyes. Only what they touch is computed again.

    That is their own rows for test images, and every score for a gallery image. Entries whose eyes are as in
    the run are ignored, so a whole data set's may be given.
    """
    scored = run.dataset.named
    moved = [entry for entry in entries if entry.name in scored and scored[entry.name].eyes != entry.eyes]
    return RunDifference(run, evaluate(refreshed(run.dataset.updated(*moved)), run.settings, reuse=run))
