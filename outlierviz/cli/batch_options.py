"""What `batch` and `sweep` share: their options, and what they say about the data."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from outlierviz.cli import options
from outlierviz.cli.terminal_output import say
from outlierviz.core.errors import UserError

if TYPE_CHECKING:
    from outlierviz.data.dataset import Dataset, Entry
    from outlierviz.evaluation.settings import Settings

LISTED = 20
"""The most files in one list on the console. JSON and saved results name them all."""


def shared_options(function: options.F) -> options.F:
    decorators = (
        click.argument("data", required=False, type=options.PATH),
        click.option("--gallery", type=options.PATH, metavar="DIR", help="In place of DATA: the gallery."),
        click.option(
            "--probes", type=options.PATH, metavar="DIR", help="The test images, if not part of DATA."
        ),
        click.option("--out", type=options.PATH, metavar="DIR", help="Save the results in this folder."),
        click.option("--overwrite", is_flag=True, help="Replace the results that --out holds already."),
        options.source_options,
        options.settings_options,
        click.option(
            "--scheduler", metavar="ADDRESS", help="Send the faces to this dask.distributed cluster."
        ),
        options.run_options,
    )
    for decorator in reversed(decorators):
        function = decorator(function)
    return function


def introduced(chosen: Mapping[str, Any], *, kept: bool = True) -> "tuple[Dataset, list[Settings]]":
    """Load the data and print their summary. Returns them with the settings of each method."""
    from outlierviz.evaluation.protocol_summary import understood

    if chosen["gallery"] and not (chosen["probes"] or chosen["data"]):
        raise UserError("--gallery needs test images: add --probes DIR.")
    plan = options.plan_from(chosen, kept=kept)
    say(*understood(plan[0].dataset, plan[0].split))
    return plan[0].dataset, [each.settings for each in plan]


def named_files(chosen: Mapping[str, Any]) -> list[Path]:
    """Everything in the options that may name an input, such as a manifest or a workspace."""
    values = (each for value in chosen.values() for each in (value if isinstance(value, tuple) else [value]))
    return [Path(each) for each in values if isinstance(each, Path | str)]


def say_skipped(skipped: Sequence[tuple["Entry", str]]) -> None:
    """Name the files that failed only when they were decoded. The summary has named the others."""
    lines = list(dict.fromkeys(f"Skipped {entry.name}: {why}" for entry, why in skipped if not entry.problem))
    say(*lines[:LISTED], *([f"… and {len(lines) - LISTED:,} more."] if lines[LISTED:] else []))
