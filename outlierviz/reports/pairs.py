"""The report of a list of pairs."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from functools import cached_property
from typing import Any

import numpy as np

from outlierviz.core.tables import Cell, Estimate, TextTable
from outlierviz.core.text import plural
from outlierviz.evaluation.pairs import PairRun
from outlierviz.matching.settings import alignment_words
from outlierviz.methods.panels import Row
from outlierviz.reports.base import Report, chosen_names
from outlierviz.reports.charts import det_chart, roc_chart
from outlierviz.reports.rates import VerificationRates
from outlierviz.reports.text import first_lines, interval_text, percent, percent_cell


class PairsReport(Report):
    def __init__(self, run: PairRun, names: Sequence[str] = ()) -> None:
        self.run = run
        (self.label,) = chosen_names([run.settings.method.name], names)
        self._rates = VerificationRates.of([run.verification])
        self._unscored = int((~run.scored).sum())
        self._skipped = sorted(run.found.unusable.items())
        counts = f"{plural(len(run.pairs), 'pair')} in {len(run.folds)} folds"
        self.title = f"{percent(run.accuracy)} right ({counts}; 95% interval {interval_text(run.interval)})"

    @cached_property
    def details(self) -> list[str]:
        """What stands under the accuracy."""
        settings = self.run.settings
        unscored = f"{plural(self._unscored, 'pair')} with no face or no score"
        parts = [
            f"{unscored} (wrong)" if self._unscored else unscored,
            alignment_words(settings.method, settings.warp_of(settings.method)),
            "scores measured against strangers' faces" if self.run.relative else "the method's own scores",
        ]
        if settings.layers:
            parts.append(f"second images under {settings.degrade or 'a painting'}")
        return ["; ".join(parts), *self._rates.lines]

    @cached_property
    def lines(self) -> list[str]:
        return [f"{self.label}: {self.title}", *self.details]

    @cached_property
    def warnings(self) -> list[str]:
        skipped = first_lines(f"{name}: {why}" for name, why in self._skipped)
        return [*self.run.dataset.notes, *self.run.found.notes, *skipped]

    @cached_property
    def main_tables(self) -> list[TextTable]:
        run = self.run
        figures = {"Standard error": run.standard_error}
        figures |= {f"{name} (%)": rate for name, rate in self._rates.by_heading.items()}
        estimate = Estimate.of(*map(percent_cell, (run.accuracy, *run.interval)))
        whole: tuple[Cell, ...] = self.label, len(run.pairs), estimate, *map(percent_cell, figures.values())
        folds = [
            (name, len(run.folds[name]), percent_cell(accuracy))
            for name, accuracy in run.fold_accuracies.items()
        ]
        return [
            TextTable("Verification of pairs", ("Run", "Pairs", "Accuracy (%)", *figures), (whole,)),
            TextTable("Accuracy by fold", ("Fold", "Pairs", "Accuracy (%)"), tuple(folds)),
        ]

    @cached_property
    def panels(self) -> list[Row]:
        curves = [(self.label, self.run.verification)]
        return [Row("", (roc_chart(curves), det_chart(curves)))]

    @cached_property
    def record(self) -> dict[str, Any]:
        run = self.run
        errors = [
            {"first": pair.first.name, "second": pair.second.name, "same": pair.same, "score": score}
            for pair, score, right in zip(run.pairs, run.scores.tolist(), run.right, strict=True)
            if not right
        ]
        return {
            "accuracy": run.accuracy,
            "standard_error": run.standard_error,
            "interval": run.interval,
            "pairs": len(run.pairs),
            "correct": int(run.right.sum()),
            "no_score": self._unscored,
            "folds": run.fold_accuracies,
            "verification": asdict(self._rates),
            "judged_by": "deviations" if run.relative else "score",
            "errors": errors,
            "skipped": [{"path": name, "reason": why} for name, why in self._skipped],
            "notes": list(run.found.notes),
            "parameters": run.settings.record(run.settings.template(run.dataset.template).size),
        }


def pair_rows(run: PairRun) -> Iterator[Sequence[Any]]:
    """A header, and a row for each pair."""
    yield "path1", "path2", "same", "fold", "score", "deviations", "correct", "reason"
    scores = run.scores.tolist()
    deviations = np.where(np.isfinite(run.found.relative), -run.found.relative, np.nan).tolist()
    for row, pair in enumerate(run.pairs):
        listed = pair.first.name, pair.second.name, int(pair.same), pair.fold
        yield *listed, scores[row], deviations[row], int(run.right[row]), run.why_unscored(row)
