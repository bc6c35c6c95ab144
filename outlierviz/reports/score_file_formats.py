"""The formats in which scores are exported. Importing this loads no NumPy."""

from pathlib import Path

from outlierviz.core.errors import UserError

LONG, BOB_CSV, BOB_FOUR = "long", "bob-csv", "bob-4col"
SCORE_FORMATS = {
    LONG: ("Long Form", "csv"),
    BOB_CSV: ("Bob's CSV", "csv"),
    BOB_FOUR: ("Bob's Four Columns", "txt"),
}
"""Each format's title and usual suffix."""


def score_files(path: Path, format: str, runs: int) -> list[Path]:
    """The files that the scores of so many runs take. Bob tells its formats apart by the suffix."""
    if format != LONG and (path.suffix == ".csv") != (format == BOB_CSV):
        raise UserError(f"Bob would misread {path}: end its name in .{SCORE_FORMATS[format][1]}.")
    if format == LONG or runs == 1:
        return [path]
    return [path.with_stem(f"{path.stem}-{number}") for number in range(1, runs + 1)]
