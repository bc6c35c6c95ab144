"""Error rates, averaged over repeats. The fields of each class are the keys of its JSON."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from outlierviz.core.text import plural
from outlierviz.evaluation.outcomes import Status
from outlierviz.evaluation.rates import FARS, FPIRS, Tradeoff
from outlierviz.evaluation.run import Run
from outlierviz.reports.text import percent

TERMS = (
    "FAR and TAR are the shares of comparisons with other people, and with the true person, that a threshold "
    "accepts. At the EER, as large a share is wrongly accepted as is wrongly rejected. FPIR is the share of "
    "strangers whom a threshold gives a name, and DIR the share of members whom it names rightly. "
    "A dash means that the data are too few."
)


def _mean(values: Iterable[float]) -> float:
    return fmean(list(values) or [math.nan])


def _levels_text(rates: Mapping[float, float], name: str, against: str) -> str:
    known = {level: rate for level, rate in rates.items() if not math.isnan(rate)}
    if not known:
        return f"too few for a {name} at a fixed {against}"
    return f"{name} " + ", ".join(f"{percent(rate)} at {against} {100 * at:g}%" for at, rate in known.items())


@dataclass(frozen=True)
class VerificationRates:
    eer: float
    tar_at_far: dict[float, float]
    genuine: int
    impostor: int

    @classmethod
    def of(cls, tradeoffs: Iterable[Tradeoff | None]) -> "VerificationRates":
        curves = [curve for curve in tradeoffs if curve]
        return cls(
            eer=_mean(curve.eer for curve in curves),
            tar_at_far={far: _mean(curve.true_rate_at(far) for curve in curves) for far in FARS},
            genuine=sum(len(curve.genuine) for curve in curves),
            impostor=sum(len(curve.impostor) for curve in curves),
        )

    @property
    def by_heading(self) -> dict[str, float]:
        return {"EER": self.eer} | {f"TAR at FAR {100 * far:g}%": tar for far, tar in self.tar_at_far.items()}

    @property
    def lines(self) -> list[str]:
        if not self.genuine:
            return []
        counts = f"{self.genuine:,} genuine and {self.impostor:,} impostor comparisons"
        return [f"EER {percent(self.eer)}; {_levels_text(self.tar_at_far, 'TAR', 'FAR')} ({counts})"]


@dataclass(frozen=True)
class OpenSetRates:
    dir_at_fpir: dict[float, float]
    strangers_named: float
    members_named: float
    strangers: int
    members: int

    @classmethod
    def of(cls, runs: Sequence[Run]) -> "OpenSetRates | None":
        """None without strangers, in which case nobody need wait to learn who would be named."""
        sets = [run.open_set for run in runs if run.counts[Status.UNENROLLED] and run.open_set]
        if not sets:
            return None
        return cls(
            dir_at_fpir={fpir: _mean(open_set.dir_at(fpir) for open_set in sets) for fpir in FPIRS},
            strangers_named=_mean(open_set.strangers_named for open_set in sets),
            members_named=_mean(open_set.members_named for open_set in sets),
            strangers=sum(open_set.strangers for open_set in sets),
            members=sum(open_set.members for open_set in sets),
        )

    @property
    def by_heading(self) -> dict[str, float]:
        rates = {f"DIR at FPIR {100 * fpir:g}%": rate for fpir, rate in self.dir_at_fpir.items()}
        return rates | {"Strangers named": self.strangers_named, "Members named rightly": self.members_named}

    def lines(self, people: int) -> list[str]:
        """`people` is the size of the gallery, on which these rates depend."""
        lines = []
        if not math.isnan(self.strangers_named):
            named = (
                f"Named: {percent(self.strangers_named)} of {plural(self.strangers, 'image')} of strangers"
            )
            if self.members:
                named += f", and rightly {percent(self.members_named)} of {self.members:,} of members"
            lines.append(named)
        if self.members:
            levels = _levels_text(self.dir_at_fpir, "DIR", "FPIR")
            lines.append(f"With {plural(people, 'person', 'people')} enrolled: {levels}")
        return lines


def rate_lines(runs: Sequence[Run]) -> list[str]:
    """The error rates of one run, or of its repeats, in sentences."""
    lines = VerificationRates.of(run.verification for run in runs).lines
    if open_set := OpenSetRates.of(runs):
        lines += open_set.lines(len(runs[0].people))
    return lines
