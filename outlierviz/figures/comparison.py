"""Comparisons in pictures: one as a whole figure, and each of a run's failures against its two candidates."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from matplotlib.figure import Figure

from outlierviz.core.errors import UserError
from outlierviz.core.text import plural, score_text
from outlierviz.data.faces import face
from outlierviz.evaluation.outcomes import Outcome
from outlierviz.evaluation.run import Run
from outlierviz.evaluation.sampling import unchanged
from outlierviz.explain.compare import compare, explained
from outlierviz.explain.comparison import CandidateView, Comparison
from outlierviz.explain.evidence import Evidence
from outlierviz.explain.search import remedies
from outlierviz.figures import style
from outlierviz.figures.layout import panels_figure
from outlierviz.figures.sizes import USUAL, FigureFormat
from outlierviz.imaging.samples import invented_border
from outlierviz.matching.case import Case
from outlierviz.methods.base import Method
from outlierviz.methods.panels import Note, Picture, Row
from outlierviz.reports.text import parameter_texts


def comparison_rows(comparison: Comparison, form: FigureFormat = USUAL) -> tuple[Row, ...]:
    """The evidence, a row for A and one for B, then the aligned faces and the scores by shift.

    A figure of a fixed size leaves out the last row, and a column has only A's and B's. A slide has no room
    for a third row, so each of those two ends with the evidence for its candidate.
    """
    if comparison.provisional:
        raise UserError("The ranking is still being computed: export when it has settled.")
    comparison = comparison if comparison.settled else explained(comparison)
    lettered = list(zip("AB", comparison.rows, strict=False))
    known = comparison.case.faces(row.entry for row in comparison.rows).faces
    test = comparison.sample
    faces = [Picture("Test", test.crop, unseen=invented_border(test.template.size, [test]))]
    faces += [
        Picture(letter, face.crop, unseen=invented_border(test.template.size, [face]))
        for letter, face in zip("AB", known, strict=False)
    ]
    maps = [
        replace(grid, title=f"{letter}: {grid.title.lower()}")
        for letter, row in lettered
        for grid in row.explanation.grids
        if grid.values.size > 1
    ]
    heading = "Aligned faces" + (", and the score at each shift (the best is framed)" if maps else "")
    rows = [
        Row(candidate_title(*each), panels) for each, panels in zip(lettered, comparison.panels, strict=True)
    ]
    if form.size == "slide":
        return tuple(_with_evidence_halves(rows, comparison.evidence))
    evidence = [] if form.size == "column" else _evidence_rows(comparison, form)
    extras = [] if form.paper else [Row(heading, (*faces, *maps)), *look_alike_rows(comparison)]
    return *evidence, *rows, *extras


def look_alike_rows(comparison: Comparison) -> list[Row]:
    template = comparison.case.template
    pictures = [Picture(each.person, face(each.entry, template).crop) for each in comparison.look_alikes]
    title = "The look-alikes by which the match was judged, from the gallery and the bundled faces"
    return [Row(title, tuple(pictures))] if pictures else []


def _with_evidence_halves(rows: list[Row], evidence: Evidence | None) -> list[Row]:
    if evidence is None:
        return rows
    kind = "Evidence" if evidence.exact else "Estimate"
    return [
        Row(row.title, (*row.panels, replace(half, title=f"{kind} for {letter}", ends=("B", "A"))))
        for letter, row, half in zip("AB", rows, evidence.halves, strict=True)
    ]


def _evidence_rows(comparison: Comparison, form: FigureFormat) -> list[Row]:
    if (evidence := comparison.evidence) is None:
        return []
    title = "Evidence" if evidence.exact else "Evidence, estimated"
    return [
        Row(
            evidence.title + f": {evidence.sentence}" * form.captions,
            (replace(evidence.picture, title=title), evidence.bars),
        )
    ]


def candidate_title(letter: str, row: CandidateView) -> str:
    score = score_text(row.score)
    facts = row.role, f"rank {row.rank}", score if score == "no score" else f"score {score}", row.entry.name
    return f"{letter}   {row.candidate.person}  ·  " + "  ·  ".join(facts)


def parameters_text(record: dict[str, object]) -> str:
    """A record of settings on one line."""
    return ", ".join(f"{name} {text}" for name, text in parameter_texts(record).items())


def comparison_figure(
    comparison: Comparison,
    *,
    opacity: float = style.OPACITY,
    offered: Sequence[Method] = (),
    form: FigureFormat = USUAL,
) -> Figure:
    """Draw a comparison. Raises UserError for a provisional one, which is never exported.

    The figure of a failure says what would mend it. `offered` is as for `remedies`.
    """
    rows, case, gallery = comparison_rows(comparison, form), comparison.case, comparison.enrolment.gallery
    method, size = case.settings.method, comparison.sample.template.size
    mends = (
        f"{remedies(comparison, offered).sentence} " if comparison.correct is False and form.captions else ""
    )
    against = f"{plural(len(gallery), 'gallery image')} of {plural(len(gallery.people), 'person', 'people')}"
    if case.pair:
        against = f"{case.gallery[0].name} and {plural(len(gallery.people) - 1, 'stranger')}"
    subtitle = f"{mends}{case.probe.name} against {against}. {method.title or method.name}. "
    subtitle += f"{comparison.hatching}{comparison.legend} {comparison.cover_remark}".rstrip()
    footer = [f"Parameters: {parameters_text(case.settings.record(size))}."]
    footer += [
        f"Panels marked “{each.short_title or each.name}” do not rank: "
        f"{parameters_text(each.values(case.template_of(each).size))}."
        for number, each in enumerate(case.explainers)
        if any(
            not isinstance(p, Note)
            for row in comparison.rows
            for e in row.others[number:][:1]
            for p in e.panels
        )
    ]
    footer += map(str, comparison.errors)
    return panels_figure(
        rows,
        f"{comparison.verdict}. {comparison.without_key_step}".removesuffix(". "),
        opacity=opacity,
        subtitle=subtitle,
        footer=" ".join([*(() if form.size == "slide" else footer), *comparison.notes]),
        form=form,
    )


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
