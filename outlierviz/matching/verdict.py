"""A decision in one sentence."""

import math
from collections.abc import Sequence

from outlierviz.core.text import ordinal
from outlierviz.matching.decision import Decision, Leads
from outlierviz.matching.gallery import Candidate, lead
from outlierviz.matching.settings import Settings

NOBODY = "nobody in the gallery stands out"
NO_SCORE = "No match: nobody has a score with these settings"


def strangers_text(decision: Decision) -> str:
    """What was measured of strangers, to follow a statement that a match is close."""
    assert decision.strangers is not None
    count = decision.strangers.reaching(decision.lead)
    return f"by a margin that {count or 'none'} of {len(decision.strangers)} bundled strangers reached"


def risk_too_small(strangers: Leads, risk: float) -> str:
    """Why nobody can be named at this risk; empty if someone can."""
    if strangers.allowed(risk) >= 0:
        return ""
    least = math.ceil(1000 * strangers.chance_of(0)) / 1000
    return f"{len(strangers)} bundled people cannot show a risk of {risk:g}, and the least is {least:g}"


def doubt_text(decision: Decision, settings: Settings) -> str:
    """Why nobody can be named under these settings, as a sentence; empty if someone can."""
    if decision.person < 0 or settings.risk >= 1:
        return ""
    if decision.strangers is None:
        return f"Nobody is named: {decision.obstacle}."
    too_small = risk_too_small(decision.strangers, settings.risk)
    return f"Nobody is named: {too_small}." if too_small else ""


def _against_second(ranking: Sequence[Candidate]) -> str:
    if len(ranking) < 2 or not math.isfinite((second := ranking[1]).score):
        return ""
    if second.score == ranking[0].score:
        return f"tied with {second.person}"
    return f"ahead of {second.person} by {lead(ranking[0].score, second.score):.1%}"


def _of_the_truth(ranking: Sequence[Candidate], rank: int) -> str:
    truth = ranking[rank - 1]
    if not math.isfinite(truth.score):
        return f"{truth.person} has no score"
    return f"{truth.person} is {ordinal(rank)}, behind by {lead(ranking[0].score, truth.score):.1%}"


def ranking_verdict(
    ranking: Sequence[Candidate], truth: str | None, rank: int | None, *, named: bool, cover: str = ""
) -> str:
    """`rank` is the true person's, from 1, if they are in the gallery. `cover` is as `Cover.words`."""
    first = ranking[0]
    if not math.isfinite(first.score):
        return NO_SCORE
    absent = f" ({truth} is not in the gallery)" if truth and not rank else ""
    detail = _of_the_truth(ranking, rank) if rank and rank > 1 else _against_second(ranking)
    if named:
        opening = "Closest match:" if not rank else "Recognised as" if rank == 1 else "Mistaken for"
        mistaken = rank is not None and rank > 1
        despite = f" despite {cover}" if cover and not mistaken else ""
        return f"{opening} {first.person}, who stands out{despite}{detail and ': '}{detail}{absent}"
    closest = f"Not named: {NOBODY}. Closest is {first.person}{' (the true person)' if rank == 1 else ''}"
    return f"{closest}{detail and ('; ' if rank and rank > 1 else ', ')}{detail}{absent}"


def winner_verdict(ranking: Sequence[Candidate], rank: int | None) -> str:
    """Who has the best score, with no word on whether that is enough to name them."""
    if not math.isfinite(ranking[0].score):
        return NO_SCORE
    if rank and rank > 1:
        return f"{ranking[0].person} wins; {_of_the_truth(ranking, rank)}"
    return ", ".join(filter(None, [f"{ranking[0].person} wins", _against_second(ranking)]))
