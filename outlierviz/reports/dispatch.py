"""The report of any kind of result, and the kinds whose reports are short."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, TypeAlias

from outlierviz.core.errors import UserError
from outlierviz.core.tables import TextTable
from outlierviz.core.text import kind_of
from outlierviz.evaluation.experiments import ExperimentResult
from outlierviz.evaluation.findings.diagnosis import Diagnosis
from outlierviz.evaluation.pairs import PairRun
from outlierviz.evaluation.run import Run
from outlierviz.evaluation.sweep.result import Sweep
from outlierviz.evaluation.verification import Verification
from outlierviz.explain.comparison import Comparison
from outlierviz.reports.base import Report
from outlierviz.reports.batch import BatchReport
from outlierviz.reports.experiment import ExperimentReport
from outlierviz.reports.findings import FindingsReport
from outlierviz.reports.match import match_tables, score_cell
from outlierviz.reports.pairs import PairsReport
from outlierviz.reports.sweep import SweepReport

Result: TypeAlias = (
    Comparison
    | Verification
    | PairRun
    | Diagnosis
    | ExperimentResult
    | Run
    | Sweep
    | Sequence[Run]
    | Sequence[Sweep]
)


class MatchReport(Report):
    """Its figure is drawn from the `comparison`, since what that holds depends on its size."""

    def __init__(self, comparison: Comparison) -> None:
        self.comparison, self.title = comparison, comparison.verdict

    @cached_property
    def main_tables(self) -> list[TextTable]:
        return match_tables(self.comparison)


class VerificationReport(MatchReport):
    def __init__(self, result: Verification) -> None:
        self._result, self.comparison, self.title = result, result.comparison, result.verdict

    @cached_property
    def main_tables(self) -> list[TextTable]:
        cells = self.title, score_cell(self._result.score), score_cell(self._result.stranger_chance)
        return [TextTable("Two photos", ("Verdict", "Score", "A stranger's chance"), (cells,))]


def report_of(result: Result, names: Sequence[str] = ()) -> Report:
    """`names` are the user's own for the runs of a batch, or for the methods of a sweep."""
    several: Sequence[Any] = result if isinstance(result, list | tuple) else [result]
    if several and all(isinstance(member, Run) for member in several):
        return BatchReport.of(several, names)
    if several and all(isinstance(member, Sweep) for member in several):
        return SweepReport(several, names=names)
    if isinstance(result, list | tuple):
        raise UserError("Give one result, a list of runs, or the sweeps of several methods.")
    if isinstance(result, PairRun):
        return PairsReport(result, names)
    if names:
        raise UserError("Only the runs of a batch and the methods of a sweep can be named.")
    match result:
        case Comparison():
            return MatchReport(result)
        case Verification():
            return VerificationReport(result)
        case Diagnosis():
            return FindingsReport(result)
        case ExperimentResult():
            return ExperimentReport(result)
    raise UserError(f"Give a result, such as that of match, evaluate or sweep, not {kind_of(result)}.")
