"""Saving runs, sweeps and lists of pairs to a folder. `documents.results` reads the runs back."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from outlierviz.core.errors import UserError
from outlierviz.core.files import atomic_write
from outlierviz.core.text import strict_json
from outlierviz.core.threads import thread_map
from outlierviz.data.dataset import Entry
from outlierviz.data.files import current_digest, stamp
from outlierviz.documents import output
from outlierviz.documents.notes import FILE as NOTES
from outlierviz.documents.notes import CaseNotes, read_notes, write_notes
from outlierviz.documents.output import input_files, refuse_inputs
from outlierviz.documents.paths import PathWriter
from outlierviz.documents.results import (
    BINARY,
    IMAGES,
    RECORD,
    RESULTS,
    SavedDataset,
    SavedRun,
    Snapshot,
    matrix_files,
)
from outlierviz.evaluation.run import Run
from outlierviz.evaluation.sweep.result import Sweep
from outlierviz.methods.base import OUTLIERS
from outlierviz.reports.batch import BatchReport
from outlierviz.reports.findings import FindingsReport
from outlierviz.reports.formats import save_in_every_format, table_files
from outlierviz.reports.pairs import PairsReport, pair_rows
from outlierviz.reports.scores import image_rows, write_matrix
from outlierviz.reports.sweep import SweepReport, point_rows

REPORT, TABLES = "report.html", "tables"
SWEEP_RECORD, POINTS, PICTURE, SWEEP_TABLE = "sweep.json", "points.csv", "sweep.svg", "sweep"
SWEEP_FILES = SWEEP_RECORD, POINTS, PICTURE, *table_files(SWEEP_TABLE)
PAIRS_TABLE, PAIRS_RECORD = "pairs.csv", "pairs.json"


def check_results_folder(folder: Path, runs: int, *, overwrite: bool, inputs: Iterable[Path] = ()) -> None:
    """Refuse a folder that cannot take this number of runs. Call it before the work starts."""
    matrices = (name for index in range(runs) for name in matrix_files(index, [OUTLIERS]))
    output.check(
        folder, [RECORD, IMAGES, REPORT, *table_files(TABLES), *matrices], overwrite=overwrite, inputs=inputs
    )
    read_notes(folder)


def _scored_digest(entry: Entry) -> str:
    """The file's SHA-256, or nothing if the file has been touched since it was scored."""
    found = current_digest(entry.path)
    return found if stamp(entry.path) == entry.stamp else ""


def _heading(run: Run | Sweep) -> dict[str, Any]:
    settings = run.settings
    product = {"format": RESULTS.version, "product": "outlierviz", "version": version("outlierviz")}
    return product | {"protocol": settings.protocol, "seed": settings.seed}


def _snapshot(runs: Sequence[Run], folder: Path) -> Snapshot:
    datasets = list(dict.fromkeys(run.dataset for run in runs))
    entries = list(dict.fromkeys(entry for dataset in datasets for entry in dataset.entries))
    digests = dict(zip(entries, thread_map(_scored_digest, entries, label="Checking the files"), strict=True))
    writer = PathWriter(folder)
    return Snapshot(
        datasets=[SavedDataset.of(each, writer, [digests[e] for e in each.entries]) for each in datasets],
        bookmark=writer.save_bookmark(),
        runs=[SavedRun.of(run, datasets.index(run.dataset)) for run in runs],
    )


def _earlier_files(folder: Path) -> set[str]:
    """The files of the results that the folder holds already."""
    try:
        runs = RESULTS.read(folder / RECORD).snapshot.runs
    except UserError:
        return set()
    return {REPORT, *(name for n, run in enumerate(runs) for name in matrix_files(n, run.measurements))}


def _write_numbers(report: BatchReport, remarks: CaseNotes, draft: Path, folder: Path) -> None:
    """The record, the tables and the matrices, into the draft of a folder."""
    runs = report.runs
    snapshot = _snapshot(runs, folder.resolve()).model_dump()
    output.write_text(draft / RECORD, strict_json(_heading(runs[0]) | report.record | {"snapshot": snapshot}))
    output.write_table(draft / IMAGES, image_rows(runs, remarks))
    save_in_every_format(report.tables, draft, TABLES)
    for index, run in enumerate(runs):
        matrices = run.scores, *run.measurements.values()
        for name, matrix in zip(matrix_files(index, run.measurements), matrices, strict=True):
            write_matrix(draft / name, run, matrix)


def save_results(
    runs: Sequence[Run],
    folder: Path,
    *,
    page: Callable[[BatchReport, CaseNotes], str] | None = None,
    annotations: CaseNotes | None = None,
    names: Sequence[str] = (),
    findings: Mapping[Run, FindingsReport] | None = None,
    overwrite: bool = False,
) -> None:
    """Write the record, the tables, the matrices and, given a function that renders it, the HTML `page`.

    Tags and notes that the folder has already are kept, and these `annotations` are merged into them.
    `names` are the user's own for the groups of runs, in the tables and on the page.
    """
    check_results_folder(folder, len(runs), overwrite=overwrite)
    remarks, earlier = read_notes(folder) | dict(annotations or {}), _earlier_files(folder)
    matrices = {name for index, run in enumerate(runs) for name in matrix_files(index, run.measurements)}
    refuse_inputs(
        (
            folder / name
            for name in (RECORD, IMAGES, REPORT, NOTES, *table_files(TABLES), *matrices, *earlier)
        ),
        input_files(*(run.dataset for run in runs)),
    )
    report = BatchReport.of(runs, names)
    report.findings = findings or {}
    with output.filling(folder, overwrite=overwrite) as draft:
        _write_numbers(report, remarks, draft, folder)
        if page:
            output.write_text(draft / REPORT, page(report, remarks))
        earlier -= {file.name for file in draft.iterdir()}
    for name in earlier:
        with suppress(OSError):
            (folder / name).unlink()
    if annotations:
        write_notes(folder, remarks)


def save_recovery_copy(runs: Sequence[Run], folder: Path) -> None:
    """Write only what is needed to read the runs back, with the matrices in binary, which is far quicker."""
    snapshot = _snapshot(runs, folder.resolve()).model_dump()
    with output.filling(folder, overwrite=False) as draft:
        output.write_text(
            draft / RECORD, strict_json(_heading(runs[0]) | {"snapshot": snapshot}, indent=None)
        )
        for index, run in enumerate(runs):
            names = matrix_files(index, run.measurements, BINARY)
            for name, matrix in zip(names, (run.scores, *run.measurements.values()), strict=True):
                with atomic_write(draft / name) as file:
                    np.save(file, matrix)


def save_sweep(
    report: SweepReport, folder: Path, *, picture: Callable[[Path], None], overwrite: bool = False
) -> None:
    """Write the record, the points, the table, and the chart that `picture` draws to a file."""
    first = report.sweeps[0]
    output.check(folder, SWEEP_FILES, overwrite=overwrite, inputs=input_files(first.dataset))
    with output.filling(folder, overwrite=overwrite) as draft:
        output.write_text(draft / SWEEP_RECORD, strict_json(_heading(first) | report.record))
        output.write_table(draft / POINTS, point_rows(report.sweeps))
        save_in_every_format(report.tables, draft, SWEEP_TABLE)
        picture(draft / PICTURE)


def check_pairs_folder(folder: Path, *, overwrite: bool, inputs: Iterable[Path]) -> None:
    """Refuse a folder that cannot take the results. Call it before the work starts."""
    output.check(folder, [PAIRS_TABLE, PAIRS_RECORD], overwrite=overwrite, inputs=inputs)


def save_pairs(report: PairsReport, folder: Path, *, overwrite: bool) -> None:
    run = report.run
    check_pairs_folder(folder, overwrite=overwrite, inputs=[run.path, *input_files(run.dataset)])
    with output.filling(folder, overwrite=overwrite) as draft:
        output.write_table(draft / PAIRS_TABLE, pair_rows(run))
        output.write_text(draft / PAIRS_RECORD, strict_json(report.record))
