"""Runs' scores as files: by test image, as a matrix, and with one comparison to a line."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import quote

import numpy as np
from pydantic import ConfigDict, TypeAdapter

from outlierviz.core.errors import UserError
from outlierviz.core.files import atomic_write
from outlierviz.core.threads import current, raise_if_cancelled
from outlierviz.core.types import Floats
from outlierviz.documents.notes import CaseNote, CaseNotes
from outlierviz.documents.output import csv_text, input_files, refuse_inputs
from outlierviz.evaluation.groups import Repeats
from outlierviz.evaluation.outcomes import BestImage, Status
from outlierviz.evaluation.run import Run
from outlierviz.matching.decision import stands_out
from outlierviz.matching.settings import EYES, MESH

LONG, BOB_CSV, BOB_FOUR = "long", "bob-csv", "bob-4col"
SCORE_FORMATS = {
    LONG: ("Long Form", "csv"),
    BOB_CSV: ("Bob's CSV", "csv"),
    BOB_FOUR: ("Bob's Four Columns", "txt"),
}
"""Each format's title and usual suffix. Bob is Idiap's toolbox for biometrics."""

IMAGE_COLUMNS = (
    *("run", "method", "seed", "path", "person", "condition", "status", "correct", "true_rank", "margin"),
    *("winner", "winner_image", "winner_score", "winner_outliers"),
    *("true_image", "true_score", "true_outliers", "reason", "tag", "note", "warp", "turn"),
    *("stranger_chance", "stands_out"),
)
LONG_COLUMNS = (
    *("run", "method", "seed", "test_image", "test_person", "condition", "status"),
    *("gallery_image", "gallery_person", "same_person", "score", "better"),
)
BOB_COLUMNS = "bio_ref_subject_id", "probe_subject_id", "probe_template_id", "score"

_READ_AS_MISSING = {"na", "n/a", "nan", "null", "none"}
"""Bob's reader, which uses pandas, takes these for missing values, and so for nobody's name."""

_NUMBERS = TypeAdapter(list[float], config=ConfigDict(ser_json_inf_nan="constants"))

T = TypeVar("T")


def _match_cells(match: BestImage | None) -> tuple[Any, ...]:
    return (match.person, match.entry.name, match.score, round(match.share, 6)) if match else (None,) * 4


def image_rows(runs: Sequence[Run], annotations: CaseNotes) -> Iterator[Sequence[Any]]:
    """A header, and a row for each test image of each run, with its tag and note."""
    yield IMAGE_COLUMNS
    for number, run in enumerate(runs, 1):
        chances = run.reported_chances
        for outcome in run.outcomes:
            entry, status = outcome.entry, outcome.status
            remark = annotations.get(entry.name, CaseNote())
            correct = int(status is Status.RIGHT) if status.counted else None
            row: list[Any] = [number, run.settings.method.name, run.settings.seed]
            row += entry.name, entry.person, entry.condition
            row += status.value, correct, outcome.rank, outcome.margin
            row += _match_cells(outcome.winner)
            row += _match_cells(outcome.truth)[1:]
            row += outcome.reason, remark.tag, remark.note
            row += (MESH, round(run.turns[entry.name], 1)) if entry.name in run.turns else (EYES, None)
            chance = chances.get(entry.name, np.nan)
            row += (None, None) if np.isnan(chance) else (chance, int(stands_out(chance, run.settings.risk)))
            yield row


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


def score_files(path: Path, format: str, runs: int) -> list[Path]:
    """The files that the scores of so many runs take. Bob tells its formats apart by the suffix."""
    if format != LONG and (path.suffix == ".csv") != (format == BOB_CSV):
        raise UserError(f"Bob would misread {path}: end its name in .{SCORE_FORMATS[format][1]}.")
    if format == LONG or runs == 1:
        return [path]
    return [path.with_stem(f"{path.stem}-{number}") for number in range(1, runs + 1)]


def _reporting(rows: Iterable[T], total: int) -> Iterator[T]:
    for done, row in enumerate(rows, 1):
        yield row
        current().report("Writing the scores", done, total)


def _cells(*values: Any) -> str:
    return csv_text([values]).removesuffix("\r\n")


def _long_blocks(groups: Sequence[Repeats]) -> Iterator[str]:
    """The lines of each test image. Names are quoted once, and not again on each of their lines."""
    yield csv_text([LONG_COLUMNS])
    for group in groups:
        for run in group.runs:
            method = run.settings.method
            better = "higher" if method.higher_wins else "lower"
            gallery = [_cells(entry.name, entry.person) for entry in run.enrolled]
            people = [entry.person for entry in run.enrolled]
            for outcome, scores in _reporting(zip(run.outcomes, run.scores, strict=True), len(run.scores)):
                test, truth = outcome.entry, outcome.entry.person
                about = group.label, method.name, run.settings.seed, test.name, truth
                start = _cells(*about, test.condition, outcome.status.value)
                same = (int(person == truth) if person and truth else "" for person in people)
                lines = zip(gallery, same, number_cells(scores).split(","), strict=True)
                yield "".join(
                    f"{start},{image},{alike},{score},{better}\r\n" for image, alike, score in lines
                )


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


def save_scores(groups: Sequence[Repeats], path: Path, format: str = LONG) -> list[Path]:
    """Write scores with one comparison to a line. Returns the files that were written."""
    runs = [run for group in groups for run in group.runs]
    if format not in SCORE_FORMATS:
        raise UserError(f"There is no format of scores {format!r}: choose from {', '.join(SCORE_FORMATS)}.")
    paths = score_files(path, format, len(runs))
    refuse_inputs(paths, input_files(*(run.dataset for run in runs)))
    if format == LONG:
        _write(paths[0], chain(["\N{BYTE ORDER MARK}"], _long_blocks(groups)))
        return paths
    if not all(len(run.verified) or run.counts[Status.UNENROLLED] for run in runs):
        raise UserError("Bob's formats need test images whose people are known: export the long form.")
    for run, file in zip(runs, paths, strict=True):
        if format == BOB_CSV:
            _write(file, chain([csv_text([BOB_COLUMNS])], _bob_blocks(run, ",", "\r\n")))
        else:
            _write(file, _bob_blocks(run, " ", "\n"))
    return paths
