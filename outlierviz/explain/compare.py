"""From a `Case` to its `Comparison`: the ranking, two candidates' pictures, and previews for drags."""

import math
from dataclasses import replace

from outlierviz.core.errors import MethodError, UserError
from outlierviz.core.types import Point
from outlierviz.data.dataset import Entry
from outlierviz.explain.comparison import TRUE_PERSON, CandidateView, Comparison
from outlierviz.explain.contest import (
    SHARP,
    MapColumn,
    blend_columns,
    own_column,
    pending_column,
)
from outlierviz.explain.steps import steps
from outlierviz.matching.case import Case
from outlierviz.matching.gallery import Candidate
from outlierviz.matching.pair_match import PairMatch
from outlierviz.matching.settings import MESH
from outlierviz.matching.workspace import STEPS, Workspace
from outlierviz.methods.base import Method
from outlierviz.methods.fitted import (
    FittedMethod,
    blaming,
    fitted,
    fitted_beside,
)
from outlierviz.methods.panels import Explanation, Note, Picture, Row

_NO_PICTURES = object()


def _choose(ranking: tuple[Candidate, ...], case: Case) -> list[tuple[int, str]]:
    """Each row's place in the ranking and role: the true person and the best rival, or the best two."""
    places = {each.person: place for place, each in enumerate(ranking)}
    person = case.gallery[0].person or case.gallery[0].name if case.pair else case.probe.person
    truth = places.get(person) if person else None
    pins = [None if person is None else places.get(person) for person in case.pinned]
    usual = dict.fromkeys([*([] if truth is None else [truth]), *range(min(3, len(ranking)))])
    free = (place for place in usual if place not in pins)
    chosen = [next(free, None) if pin is None else pin for pin in pins]
    rival = next((place for place in usual if place != truth), None)
    roles = (
        {0: "closest match", 1: "next closest"}
        if truth is None
        else {truth: "first photo", rival: "closest stranger"}
        if case.pair
        else {truth: TRUE_PERSON, rival: "best rival"}
    )
    return [(place, roles.get(place, "chosen")) for place in dict.fromkeys(chosen) if place is not None]


def _crops(case: Case, entry: Entry, score: float) -> Explanation:
    """The pictures of a method that has none of its own: the two crops that it was given."""
    (known,) = case.faces([entry]).faces
    test, unseen = case.sample(), None if known.seen is None else ~known.seen
    panels = Picture("Gallery", known.crop, unseen=unseen), Picture("Test", test.crop, unseen=test.unseen)
    return Explanation(score, panels)


def compare(case: Case) -> Comparison:
    """Rank the gallery, and explain two candidates by the method that ranks. `explained` adds the others."""
    match = case.match()
    enrolment, test, scores, ranking = match.enrolment, match.sample, match.scores, match.ranking
    fit = fitted(case.method, enrolment.gallery)
    rows, errors = [], []
    for place, role in _choose(ranking, case):
        candidate = ranking[place]
        own = enrolment.gallery.people[candidate.person]
        index = next((each for each in own if enrolment.entries[each].name == case.focus), candidate.index)
        entry, score, drawn = enrolment.entries[index], float(scores[index]), None
        try:
            drawn = fit.explain(test, index)
        except MethodError as error:  # The ranking stands without its pictures.
            errors.append(error)
        entries, explanation = (
            tuple(enrolment.entries[each] for each in own),
            drawn or _crops(case, entry, score),
        )
        rows.append(
            CandidateView(candidate, place + 1, role, entry, score, entries, explanation, bool(drawn))
        )
    return Comparison(
        case=case,
        match=match,
        judge=PairMatch(case.matcher, case.probe) if case.pair else match,
        sample=test,
        rows=tuple(rows),
        notes=case.notes + fit.notes,
        errors=tuple(errors[:1]),
    )


def _fit_for(
    case: Case, method: Method, rows: tuple[CandidateView, ...]
) -> tuple[FittedMethod, tuple[int, ...]]:
    """A method fitted to as little as will explain these rows, and where their images are in its gallery."""
    if method.per_person:
        row = rows[0]
        return fitted_beside(method, case.faces(row.own, method)), (row.own.index(row.entry),)
    enrolment = case.enrolment(method)
    fit = (fitted if method.name == case.method.name else fitted_beside)(method, enrolment.gallery)
    return fit, tuple(enrolment.entries.index(row.entry) for row in rows)


def _explain(case: Case, method: Method, row: CandidateView) -> Explanation:
    """A method's pictures of a row's image, or a note on why it has none. Raises MethodError."""
    try:
        fit, (index,) = _fit_for(case, method, (row,))
        drawn = fit.explain(case.sample(method), index)
        return drawn or Explanation(
            math.nan, (Note(method.short_title or method.name, "It has no pictures."),), hint=_NO_PICTURES
        )
    except MethodError:
        raise
    except UserError as error:
        return Explanation(math.nan, (Note(method.short_title or method.name, str(error)),))


def explained(comparison: Comparison, patches: int = SHARP) -> Comparison:
    """The comparison with the pictures of the methods that only explain, which may take a fit each.

    Its `maps` are estimated with `patches` along each side, where they must be estimated.
    """
    case, errors = comparison.case, {str(error): error for error in comparison.errors}

    def explanation(method: Method, row: CandidateView) -> Explanation:
        try:
            return _explain(case, method, row)
        except MethodError as error:
            errors[str(error)] = error
            return Explanation(math.nan, ())

    rows = tuple(
        replace(row, others=tuple(explanation(each, row) for each in case.explainers))
        for row in comparison.rows
    )
    maps: list[MapColumn] = []
    try:
        if comparison.has_gap and case.method.parts:
            maps += blend_columns(
                comparison.contest(), [each.name for each in comparison.enrolment.entries], patches
            )
        for method, drawn in zip(case.explainers, rows[0].others, strict=True):
            contest = (
                comparison.contest(method) if comparison.has_gap and drawn.hint is _NO_PICTURES else None
            )
            if contest and all(map(math.isfinite, contest.pair)):
                maps.append(own_column(contest, patches))
    except MethodError as error:
        errors[str(error)] = error
    return replace(comparison, rows=rows, errors=tuple(errors.values()), maps=tuple(maps))


def _preview(case: Case, method: Method, row: CandidateView, last: Explanation) -> Explanation | None:
    if method.per_person:
        return _explain(case, method, row)
    if all(isinstance(panel, Note) for panel in last.panels):
        return last
    faces, test = case.faces(row.own, method), case.sample(method)
    with blaming(method):
        return method.preview(test, faces, row.own.index(row.entry), last)


def preview(case: Case, last: Comparison) -> Comparison | None:
    """An earlier comparison's rows redrawn for a changed case, without ranking; None if they cannot be."""

    def outline(each: Case) -> tuple[object, ...]:
        methods = [method.name for method in (each.method, *each.columns)]
        return each.probe.name, each.template, each.settings.warp, each.pinned, each.pair, methods

    if outline(case) != outline(last.case):
        return None
    if case.settings.warp == MESH and case.probe.eyes:
        case = replace(case, borrowed=(last.case.mesh, last.case.mesh_view))
    rows = []
    named = {} if case.gallery is last.case.gallery else {entry.name: entry for entry in case.ranked}
    for row in last.rows:
        if named and any(entry.name not in named for entry in row.own):
            return None
        own = tuple(named.get(entry.name, entry) for entry in row.own)
        row = replace(row, own=own, entry=own[row.own.index(row.entry)])
        first = (
            _preview(case, case.method, row, row.explanation)
            if row.drawn_by_method
            else _crops(case, row.entry, row.score)
        )
        others = [
            _preview(case, each, row, old) for each, old in zip(case.explainers, row.others, strict=False)
        ]
        if first is None or None in others:
            return None
        rows.append(replace(row, explanation=first, others=tuple(filter(None, others))))
    maps = tuple(pending_column(each.method, case.sample(each.method)) for each in last.maps)
    return replace(last, case=case, sample=case.sample(), rows=tuple(rows), provisional=True, maps=maps)


def view_rows(
    comparison: Comparison, workspace: Workspace, spot: Point = (0.5, 0.5), row: int = 0
) -> tuple[Row, ...]:
    """The view that a workspace has open in place of the two rows: the steps, or a method's own."""
    if workspace.view == STEPS:
        return steps(comparison, spot, row)
    return own_view(comparison, workspace.method(workspace.view), spot, row)


def own_view(
    comparison: Comparison, method: Method, spot: Point = (0.5, 0.5), row: int = 0
) -> tuple[Row, ...]:
    """A method's own view of the rows. That of a `per_person` method is of just one of them."""
    case, rows = comparison.case, comparison.rows
    if comparison.provisional and not method.per_person:
        raise UserError("The ranking is still being computed.")
    fit, shown = _fit_for(case, method, rows[min(row, len(rows) - 1) :] if method.per_person else rows)
    return fit.inspect(case.sample(method), shown, spot)
