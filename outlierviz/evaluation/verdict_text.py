"""A decision in one sentence."""

import math
from collections.abc import Sequence

from outlierviz.core.text_formatting import ordinal
from outlierviz.evaluation.enrol_and_rank import Candidate, lead

NOBODY = "nobody in the gallery stands out"
NO_SCORE = "No match: nobody has a score with these settings"


def chance_text(chance: float) -> str:
    """A stranger's chance, in no more digits than it deserves."""
    if math.isnan(chance):
        return "unknown"
    return "under 0.1%" if chance < 0.001 else f"{chance:.1%}" if chance < 0.1 else f"{chance:.0%}"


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


def pair_verdict(chance: float, *, same: bool) -> str:
    if math.isnan(chance):
        return "Cannot tell: the method gives these photos no score that strangers' can be set against"
    answer = "The same person" if same else "Not shown to be the same person"
    return f"{answer}: the chance that a stranger is as close is {chance_text(chance)}"
