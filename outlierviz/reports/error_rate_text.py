"""Verification and open-set rates as JSON, as sentences and as rows of a table."""

import math
from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import Any

from outlierviz.core.text_formatting import plural
from outlierviz.evaluation.error_rates import FARS, FPIRS, Tradeoff
from outlierviz.evaluation.run import Run
from outlierviz.reports.run_text import percent

TERMS = (
    "FAR and TAR are the shares of comparisons with other people, and with the true person, that a threshold "
    "accepts. At the EER, as large a share is wrongly accepted as is wrongly rejected. FPIR is the share of "
    "strangers whom a threshold gives a name, and DIR the share of members whom it names rightly. "
    "A dash means that the data are too few."
)


def _mean(values: Iterable[float]) -> float:
    return fmean(list(values) or [math.nan])


def verification_json(tradeoffs: Sequence[Tradeoff | None]) -> dict[str, Any]:
    """The rates of one run, or their means over repeats."""
    known = [each for each in tradeoffs if each]
    return {
        "eer": _mean(each.eer for each in known),
        "tar_at_far": {str(far): _mean(each.true_rate_at(far) for each in known) for far in FARS},
        "genuine": sum(len(each.genuine) for each in known),
        "impostor": sum(len(each.impostor) for each in known),
    }


def rates_json(runs: Sequence[Run]) -> dict[str, Any]:
    """The key `verification` and, if there are strangers, `open_set`. Repeats are averaged."""
    found = {"verification": verification_json([run.verification for run in runs])}
    if sets := [run.open_set for run in runs if run.open_set]:
        found["open_set"] = {
            "dir_at_fpir": {str(fpir): _mean(each.dir_at(fpir) for each in sets) for fpir in FPIRS},
            "strangers_named": _mean(each.strangers_named for each in sets),
            "members_named": _mean(each.members_named for each in sets),
            "strangers": sum(each.strangers for each in sets),
            "members": sum(each.members for each in sets),
        }
    return found


def _level(rate: str) -> str:
    return f"{100 * float(rate):g}%"


def _at_levels(rates: dict[str, float], name: str, against: str) -> str:
    known = [
        f"{percent(rate)} at {against} {_level(at)}" for at, rate in rates.items() if not math.isnan(rate)
    ]
    return f"{name} {', '.join(known)}" if known else f"too few for a {name} at a fixed {against}"


def verification_text(rates: dict[str, Any]) -> str:
    """One line for what `verification_json` gives, or nothing if there are no rates."""
    if not rates["genuine"]:
        return ""
    counts = f"{rates['genuine']:,} genuine and {rates['impostor']:,} impostor comparisons"
    return f"EER {percent(rates['eer'])}; {_at_levels(rates['tar_at_far'], 'TAR', 'FAR')} ({counts})"


def short_text(run: Run) -> str:
    """The verification rates without their counts, or nothing if there are none."""
    return verification_text(verification_json([run.verification])).partition(" (")[0]


def named_text(runs: Sequence[Run]) -> str:
    """Who is given a name because the winner stands out; nothing if there are no strangers."""
    rates = rates_json(runs).get("open_set")
    if not rates or math.isnan(rates["strangers_named"]):
        return ""
    strangers = f"{percent(rates['strangers_named'])} of {plural(rates['strangers'], 'image')} of strangers"
    members = f", and rightly {percent(rates['members_named'])} of {rates['members']:,} of members"
    return f"Named: {strangers}{members if rates['members'] else ''}"


def rates_lines(runs: Sequence[Run]) -> list[str]:
    rates = rates_json(runs)
    lines = [verification_text(rates["verification"]), named_text(runs)]
    if "open_set" in rates and rates["open_set"]["members"]:
        people = plural(len(runs[0].people), "person", "people")
        lines.append(f"With {people} enrolled: {_at_levels(rates['open_set']['dir_at_fpir'], 'DIR', 'FPIR')}")
    return list(filter(None, lines))


def rates_rows(groups: Sequence[Sequence[Run]]) -> tuple[tuple[str, ...], ...]:
    """A row for each rate: its name, then its value for each group of repeats. None if there is no rate."""
    columns = []
    for rates in map(rates_json, groups):
        verification, open_set = rates["verification"], rates.get("open_set")
        column = {"EER": verification["eer"]}
        column |= {f"TAR at FAR {_level(at)}": rate for at, rate in verification["tar_at_far"].items()}
        if open_set:
            column |= {f"DIR at FPIR {_level(at)}": rate for at, rate in open_set["dir_at_fpir"].items()}
            column["Strangers named"] = open_set["strangers_named"]
            column["Members named rightly"] = open_set["members_named"]
        columns.append(column)
    if all(math.isnan(rate) for column in columns for rate in column.values()):
        return ()
    names = dict.fromkeys(name for column in columns for name in column)
    return tuple((name, *(percent(column.get(name, math.nan)) for column in columns)) for name in names)
