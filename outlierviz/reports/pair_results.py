"""A list of pairs as text, as JSON and as a table."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from outlierviz.core.text_formatting import plural, strict_json
from outlierviz.core.text_table import TextTable
from outlierviz.documents import output_folder
from outlierviz.documents.input_overwrite_guard import input_files
from outlierviz.evaluation.pairs.run import PairRun
from outlierviz.evaluation.settings import alignment_words
from outlierviz.methods.panels import Row
from outlierviz.reports.error_rate_text import verification_json, verification_text
from outlierviz.reports.roc_det_charts import det_chart, roc_chart
from outlierviz.reports.run_text import percent, points_text

_TABLE, _RECORD = "pairs.csv", "pairs.json"


def pairs_headline(run: PairRun) -> str:
    counts = f"{plural(len(run.pairs), 'pair')} in {len(run.folds)} folds"
    return (
        f"{percent(run.accuracy)} ± {100 * run.standard_error:.1f} right ({counts}; ± is the standard error)"
    )


def pairs_lines(run: PairRun) -> list[str]:
    """What stands beside the accuracy."""
    unscored, settings = int((~run.scored).sum()), run.settings
    parts = [
        f"{plural(unscored, 'pair')} with no face or no score" + (" (wrong)" if unscored else ""),
        alignment_words(settings.method, settings.warp_of(settings.method)),
        "scores measured against strangers' faces" if run.relative else "the method's own scores",
        *([f"second images under {settings.degrade or 'a painting'}"] if settings.layers else []),
    ]
    return list(filter(None, ["; ".join(parts), verification_text(verification_json([run.verification]))]))


def pairs_json(run: PairRun) -> dict[str, Any]:
    scores = run.scores.tolist()
    return {
        "accuracy": run.accuracy,
        "standard_error": run.standard_error,
        "pairs": len(run.pairs),
        "correct": int(run.right.sum()),
        "no_score": int((~run.scored).sum()),
        "folds": run.fold_accuracies,
        "verification": verification_json([run.verification]),
        "judged_by": "deviations" if run.relative else "score",
        "errors": [
            {"first": pair.first.name, "second": pair.second.name, "same": pair.same, "score": scores[row]}
            for row in np.flatnonzero(~run.right).tolist()
            for pair in [run.pairs[row]]
        ],
        "skipped": [{"path": name, "reason": why} for name, why in sorted(run.found.unusable.items())],
        "notes": list(run.found.notes),
        "parameters": run.settings.record(run.settings.template(run.dataset.template).size),
    }


def pair_charts(run: PairRun) -> tuple[Row, ...]:
    curves = [(run.settings.method.name, run.verification)]
    return (Row("", (roc_chart(curves), det_chart(curves))),)


def folds_table(run: PairRun) -> TextTable:
    rows = tuple((name, len(run.folds[name]), percent(each)) for name, each in run.fold_accuracies.items())
    return TextTable("Accuracy by fold", ("Fold", "Pairs", "Accuracy"), rows)


def pairs_tables(run: PairRun) -> list[TextTable]:
    """The accuracy with the error rates, and then the folds."""
    rates = verification_json([run.verification])
    figures = {"EER": rates["eer"]} | {
        f"TAR at FAR {100 * float(far):g}%": rate for far, rate in rates["tar_at_far"].items()
    }
    cells = run.settings.method.name, len(run.pairs), percent(run.accuracy), points_text(run.standard_error)
    header = "Run", "Pairs", "Accuracy", "Standard error", *figures
    whole = TextTable("Verification of pairs", header, ((*cells, *map(percent, figures.values())),))
    return [whole, folds_table(run)]


def pair_rows(run: PairRun) -> Iterator[Sequence[Any]]:
    """A header, and a row for each pair."""
    yield "path1", "path2", "same", "fold", "score", "deviations", "correct", "reason"
    deviations = np.where(np.isfinite(run.found.relative), -run.found.relative, np.nan)
    for row, (pair, *numbers) in enumerate(
        zip(run.pairs, run.scores.tolist(), deviations.tolist(), strict=True)
    ):
        names = pair.first.name, pair.second.name
        yield *names, int(pair.same), pair.fold, *numbers, int(run.right[row]), run.why_unscored(row)


def check_pairs_folder(folder: Path, *, overwrite: bool, inputs: Iterable[Path]) -> None:
    """Refuse a folder that cannot take the results. Call it before the work starts."""
    output_folder.check(folder, [_TABLE, _RECORD], overwrite=overwrite, inputs=inputs)


def save_pairs(run: PairRun, folder: Path, *, overwrite: bool) -> None:
    check_pairs_folder(folder, overwrite=overwrite, inputs=[run.path, *input_files(run.dataset)])
    with output_folder.filling(folder, overwrite=overwrite) as draft:
        output_folder.write_table(draft / _TABLE, pair_rows(run))
        output_folder.write_text(draft / _RECORD, strict_json(pairs_json(run)))
