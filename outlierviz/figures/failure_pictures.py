"""A run's failures in pictures: the test image against the true person, and against the wrong winner."""

from contextlib import suppress
from dataclasses import dataclass, replace

from outlierviz.core.errors import UserError
from outlierviz.evaluation.outcomes import Outcome
from outlierviz.evaluation.run import Run
from outlierviz.evaluation.sampling import unchanged
from outlierviz.explain.compare import compare
from outlierviz.explain.evidence import Evidence
from outlierviz.matching.case import Case
from outlierviz.methods.panels import Picture


@dataclass(frozen=True, eq=False)
class FailurePictures:
    outcome: Outcome
    pictures: tuple[Picture, ...]
    """There are none if an image has changed or gone since the run."""
    evidence: Evidence | None = None


def _illustrated(case: Case, outcome: Outcome) -> FailurePictures:
    """The test face; then each row's face, with the method's own picture of it; then the evidence."""
    comparison = compare(case)
    pictures = [Picture("Test", comparison.sample.crop)]
    for row in comparison.rows:
        person = row.candidate.person
        role = "Winner" if row.rank == 1 else "True" if person == outcome.entry.person else "Next"
        pictures.append(Picture(f"{role}: {person}", case.faces([row.entry]).faces[0].crop))
        own = [each for each in row.explanation.panels if row.drawn_by_method and isinstance(each, Picture)]
        chosen = [each for each in own if each.outliers is not None][:1] or own[-1:]
        pictures += [replace(each, title=f"Against {person}") for each in chosen]
    return FailurePictures(outcome, tuple(pictures), comparison.evidence)


def worst(run: Run, count: int) -> list[FailurePictures]:
    """The failures in which the true person is furthest behind. Only what was scored is drawn."""
    outcomes, failures = [each for each in run.failures if each.winner][:count], []
    drawable = unchanged(run, [each.entry for each in outcomes])
    for outcome in outcomes:
        failure = FailurePictures(outcome, ())
        with suppress(UserError):
            if outcome.entry in drawable:
                failure = _illustrated(run.case(outcome.entry.name), outcome)
        failures.append(failure)
    return failures
