"""A run's scores, one comparison to a line: in long form, or as Idiap's Bob reads them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import quote

import numpy as np

from outlierviz.core.atomic_write import atomic_write
from outlierviz.core.errors import UserError
from outlierviz.core.threads import current, raise_if_cancelled
from outlierviz.documents.input_overwrite_guard import input_files, refuse_inputs
from outlierviz.documents.output_folder import csv_text
from outlierviz.evaluation.probe_outcomes import Status
from outlierviz.evaluation.repeated_runs import repeats
from outlierviz.evaluation.run import Run
from outlierviz.reports.csv_export import number_cells
from outlierviz.reports.run_tables import group_labels
from outlierviz.reports.score_file_formats import BOB_CSV, LONG, SCORE_FORMATS, score_files

LONG_COLUMNS = (
    *("run", "method", "seed", "test_image", "test_person", "condition", "status"),
    *("gallery_image", "gallery_person", "same_person", "score", "better"),
)
BOB_COLUMNS = "bio_ref_subject_id", "probe_subject_id", "probe_template_id", "score"

_READ_AS_MISSING = {"na", "n/a", "nan", "null", "none"}
"""Bob's reader, which uses pandas, takes these for missing values, and so for nobody's name."""

T = TypeVar("T")


def _reporting(rows: Iterable[T], total: int) -> Iterator[T]:
    for done, row in enumerate(rows, 1):
        yield row
        current().report("Writing the scores", done, total)


def _cells(*values: Any) -> str:
    return csv_text([values]).removesuffix("\r\n")


def _long_blocks(runs: Sequence[Run], names: Mapping[str, str]) -> Iterator[str]:
    """The lines of each test image. Names are quoted once, and not again on each of their lines."""
    yield csv_text([LONG_COLUMNS])
    for label, group in zip(group_labels(runs), repeats(runs), strict=True):
        for run in group:
            method = run.settings.method
            better = "higher" if method.higher_wins else "lower"
            gallery = [_cells(each.name, each.person) for each in run.enrolled]
            people = [each.person for each in run.enrolled]
            for outcome, scores in _reporting(zip(run.outcomes, run.scores, strict=True), len(run.scores)):
                test, truth = outcome.entry, outcome.entry.person
                about = names.get(label, label), method.name, run.settings.seed, test.name, truth
                start = _cells(*about, test.condition, outcome.status.value)
                same = (int(person == truth) if person and truth else "" for person in people)
                lines = zip(gallery, same, number_cells(scores).split(","), strict=True)
                yield "".join(f"{start},{own},{alike},{score},{better}\r\n" for own, alike, score in lines)


def _bob_name(text: str) -> str:
    """A name, percent-encoded as in a URL, so that it is one word and stays apart from every other name."""
    word = quote(text, errors="backslashreplace")
    return f"%{ord(word[0]):02X}{word[1:]}" if word.lower() in _READ_AS_MISSING or word[0] == "-" else word


def _bob_blocks(run: Run, gap: str, end: str) -> Iterator[str]:
    """Each test image that counts, or is a stranger's, against each person's best image. Higher is better."""
    people = list(map(_bob_name, run.people))
    strangers = [row for row, each in enumerate(run.outcomes) if each.status is Status.UNENROLLED]
    rows = np.array(sorted([*run.verified, *strangers]), int)
    for row, costs in _reporting(zip(rows, run.people_costs(rows), strict=True), len(rows)):
        test = run.split.probes[row]
        if test.name not in run.unusable:
            truth, name = _bob_name(str(test.person)), _bob_name(test.name)
            scores = np.where(np.isfinite(costs), -costs, np.nan).tolist()
            yield "".join(
                f"{person}{gap}{truth}{gap}{name}{gap}{score}{end}"
                for person, score in zip(people, scores, strict=True)
            )


def _write(path: Path, blocks: Iterable[str]) -> None:
    with atomic_write(path) as file:
        for block in blocks:
            raise_if_cancelled()
            file.write(block.encode(errors="backslashreplace"))


def save_scores(
    runs: Run | Sequence[Run], path: Path | str, format: str = LONG, *, names: Mapping[str, str] | None = None
) -> list[Path]:
    """Write scores with one comparison to a line. Returns the files that were written."""
    runs = [runs] if isinstance(runs, Run) else runs
    if format not in SCORE_FORMATS:
        raise UserError(f"There is no format of scores {format!r}: choose from {', '.join(SCORE_FORMATS)}.")
    paths = score_files(Path(path), format, len(runs))
    refuse_inputs(paths, input_files(*(run.dataset for run in runs)))
    if format == LONG:
        _write(paths[0], chain(["\N{BYTE ORDER MARK}"], _long_blocks(runs, names or {})))
        return paths
    if not all(len(run.verified) or run.counts[Status.UNENROLLED] for run in runs):
        raise UserError("Bob's formats need test images whose people are known: export the long form.")
    for run, each in zip(runs, paths, strict=True):
        if format == BOB_CSV:
            _write(each, chain([csv_text([BOB_COLUMNS])], _bob_blocks(run, ",", "\r\n")))
        else:
            _write(each, _bob_blocks(run, " ", "\n"))
    return paths
