"""One comparison as tables, and its reasons in the JSON that `match --why` prints."""

import math
from typing import Any

from outlierviz.core.tables import Formatted, TextTable
from outlierviz.core.text import score_text
from outlierviz.explain.comparison import Comparison
from outlierviz.explain.evidence import Evidence
from outlierviz.explain.remedies import Remedies


def score_cell(score: float) -> float:
    return Formatted.of(score if math.isfinite(score) else math.nan, score_text(score))


def look_alikes_line(result: Comparison) -> str:
    """The people against whom the match was judged; empty if it could not be."""
    if not result.look_alikes:
        return ""
    people = ", ".join(each.person for each in result.look_alikes)
    line = f"Look-alikes, from the gallery and the bundled faces: {people}."
    if result.decision.covered:
        line += f" Left out of the decision: {result.decision.covered_words}."
    return line


def ranking_table(result: Comparison, top: int | None = None) -> TextTable:
    """The best `top` people, or everyone, and the true person wherever they stand."""
    entries, rows = result.enrolment.entries, []
    for place, each in enumerate(result.ranking, 1):
        if top is None or place <= top or place == result.true_rank:
            rows.append((place, each.person, entries[each.index].name, score_cell(each.score)))
    better = "higher" if result.case.settings.method.higher_wins else "lower"
    header = "Rank", "Person", "Image", f"Score ({better} wins)"
    return TextTable(f"Ranking for {result.case.probe.name}", header, tuple(rows), 3)


def evidence_table(evidence: Evidence) -> TextTable:
    rows = tuple(
        (name, evidence.people[bool(value < 0)] if value else "neither", round(abs(float(value)), 1))
        for name, value in zip(evidence.bars.labels, evidence.bars.values, strict=True)
    )
    title = evidence.title + " (an estimate)" * (not evidence.exact)
    return TextTable(title, ("Region", "Favours", "By (% of the score)"), rows, 2)


def remedies_table(tried: Remedies) -> TextTable:
    rows = tuple((each.change, each.outcome) for each in tried)
    return TextTable("What would change the result", ("Change, chosen without the label", "Winner"), rows, 2)


def match_tables(
    result: Comparison, top: int | None = None, tried: Remedies | None = None
) -> list[TextTable]:
    """The ranking; and with the remedies that were `tried`, the evidence and those."""
    evidence = [evidence_table(result.evidence)] if tried is not None and result.evidence else []
    return [ranking_table(result, top), *evidence, *([] if tried is None else [remedies_table(tried)])]


def why_json(comparison: Comparison, remedies: Remedies) -> dict[str, Any]:
    """The gap and its parts are in the method's units, and positive where they favour the first person."""
    evidence = comparison.evidence
    return {
        "without_key_step": comparison.without_key_step or None,
        "evidence": evidence
        and {
            "people": evidence.people,
            "gap": evidence.gap,
            "exact": evidence.exact,
            "regions": evidence.regions,
            "parts": {method.name: part.gap for method, part in evidence.parts},
            "sentence": evidence.sentence,
            "change": comparison.trial.change,
        },
        "remedies": [
            {
                "change": each.change,
                "winner": each.winner,
                "firm": each.firm,
                "cause": each.cause,
                "mends": each in remedies.decisive if remedies.failed else None,
                "settings": {name: str(value) for name, value in each.settings.items()},
                "eyes": each.eyes,
            }
            for each in remedies
        ],
        "near_tie": remedies.near_tie,
        "remedies_left_out": remedies.left_out,
    }
