"""What commands print. Results go to standard output; progress and messages to standard error."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import click
from tqdm import tqdm

from outlierviz.core.text import strict_json
from outlierviz.core.threads import CORES, task
from outlierviz.data.cache import tidy_cache
from outlierviz.imaging.opencv import serial_opencv
from outlierviz.reports.base import Report


def say(*lines: str) -> None:
    for line in lines:
        click.echo(line, err=True)


def print_json(value: Any) -> None:
    click.echo(strict_json(value))


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]], *, left: int = 1) -> None:
    """Columns under a rule: the first `left` of them flush left, the rest flush right."""
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    for row in (header, ["─" * width for width in widths], *rows):
        cells = (
            cell.ljust(width) if column < left else cell.rjust(width)
            for column, (cell, width) in enumerate(zip(row, widths, strict=True))
        )
        click.echo("  ".join(cells).rstrip())


def print_report(report: Report, *, as_json: bool) -> None:
    say(*report.warnings)
    if as_json:
        print_json(report.record)
        return
    click.echo("\n".join(report.lines))
    for table in report.main_tables:
        click.echo(f"\n{table.printed_title}")
        print_table(table.header, table.printed_rows, left=table.left)


@contextmanager
def working(jobs: int | None) -> Iterator[None]:
    """Run the block on so many threads, with a progress bar for each stage that takes a while."""
    tidy_cache()
    bars: dict[str, Any] = {}
    lock = threading.Lock()

    def report(label: str, done: int, total: int) -> None:
        with lock:
            if label not in bars:
                bars[label] = tqdm(desc=label, total=total, leave=False, delay=0.2, disable=None, unit="")
            bars[label].update(max(0, done - bars[label].n))
            if done >= total:
                bars.pop(label).close()

    try:
        with serial_opencv, task(report=report, jobs=jobs or CORES):
            yield
    finally:
        for bar in bars.values():
            bar.close()
