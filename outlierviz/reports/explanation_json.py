"""The reasons for one result, in the JSON that `match --why` prints."""

from typing import Any

from outlierviz.explain.comparison import Comparison
from outlierviz.explain.remedies import Remedies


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
        },
        "remedies": [
            {
                "change": each.change,
                "winner": each.winner,
                "cause": each.cause,
                "mends": each in remedies.decisive if remedies.failed else None,
                "settings": {name: str(value) for name, value in each.settings.items()},
                "eyes": each.eyes,
            }
            for each in remedies
        ],
        "remedies_left_out": remedies.left_out,
    }
