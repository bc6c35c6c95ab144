"""Runs as CSV files."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ConfigDict, TypeAdapter

from outlierviz.core.atomic_write import atomic_write
from outlierviz.core.threads import current
from outlierviz.core.types import Floats
from outlierviz.documents.output_folder import csv_text, write_table
from outlierviz.documents.user_notes_on_images import CaseNote, CaseNotes
from outlierviz.evaluation.probe_outcomes import BestImage, Status
from outlierviz.evaluation.run import Run
from outlierviz.evaluation.settings import EYES, MESH

COLUMNS = (
    *("run", "method", "seed", "path", "person", "condition", "status", "correct", "true_rank", "margin"),
    *("winner", "winner_image", "winner_score", "winner_outliers"),
    *("true_image", "true_score", "true_outliers", "reason", "tag", "note", "warp", "turn"),
    *("stranger_chance", "stands_out"),
)
_NUMBERS = TypeAdapter(list[float], config=ConfigDict(ser_json_inf_nan="constants"))


def _cells(match: BestImage | None) -> tuple[Any, ...]:
    return (match.person, match.entry.name, match.score, round(match.share, 6)) if match else (None,) * 4


def image_rows(runs: Sequence[Run], annotations: CaseNotes) -> Iterator[Sequence[Any]]:
    yield COLUMNS
    for number, run in enumerate(runs, 1):
        for each, chance, named in zip(run.outcomes, run.stranger_chances.tolist(), run.named, strict=True):
            entry, remark = each.entry, annotations.get(each.entry.name, CaseNote())
            correct = int(each.status is Status.RIGHT) if each.status.counted else None
            yield (
                *(number, run.settings.method.name, run.settings.seed, entry.name, entry.person),
                *(entry.condition, each.status.value, correct, each.rank, each.margin),
                *_cells(each.winner),
                *_cells(each.truth)[1:],
                *(each.reason, remark.tag, remark.note),
                *((MESH, round(run.turns[entry.name], 1)) if entry.name in run.turns else (EYES, None)),
                *((None, None) if np.isnan(chance) else (chance, int(named))),
            )


def write_images(path: Path, runs: Sequence[Run], annotations: CaseNotes) -> None:
    """Write a row for each test image of each run, with its tag and note."""
    write_table(path, image_rows(runs, annotations))


def number_cells(row: Floats) -> str:
    """The numbers with commas between them, and NaN as an empty cell. This is far quicker than `csv`."""
    # Nine decimals hold any float32 share of outliers, in half the digits of its float64.
    numbers = (row.astype(float).round(9) if row.dtype == np.float32 else row).tolist()
    return _NUMBERS.dump_json(numbers)[1:-1].decode().replace("NaN", "").replace("Infinity", "inf")


def write_matrix(path: Path, run: Run, matrix: Floats) -> None:
    """Write test images down and gallery images across, with enough digits to read them back exactly."""
    heading = csv_text([("test image", *(entry.name for entry in run.enrolled))])
    with atomic_write(path) as file:
        file.write(heading.encode("utf-8-sig", "backslashreplace"))
        for done, (entry, row) in enumerate(zip(run.split.probes, matrix, strict=True), 1):
            name = csv_text([(entry.name,)]).removesuffix("\r\n")
            file.write(f"{name},{number_cells(row)}\r\n".encode(errors="backslashreplace"))
            current().report(f"Writing {path.name}", done, len(matrix))
