"""What `batch` and `sweep` share: their options, and what they say about the data."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import click

from outlierviz.cli import options
from outlierviz.cli.terminal import say
from outlierviz.core.errors import UserError
from outlierviz.data.dataset import Dataset
from outlierviz.evaluation.protocol_summary import understood
from outlierviz.matching.settings import Settings


def repeats_option(help: str) -> Callable[[options.F], options.F]:
    # A thousand is far more than any error bar needs, and stops a slip of the finger from running for days.
    return click.option("--repeats", type=click.IntRange(1, 1000), default=1, metavar="N", help=help)


def shared_options(function: options.F) -> options.F:
    return options.together(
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
    )(function)


def introduced(chosen: Mapping[str, Any], *, kept: bool = True) -> tuple[Dataset, list[Settings]]:
    """Load the data and print their summary. Returns them with the settings of each method."""
    if chosen["gallery"] and not (chosen["probes"] or chosen["data"]):
        raise UserError("--gallery needs test images: add --probes DIR.")
    plan = options.plan_from(chosen, kept=kept)
    say(*understood(plan[0].dataset, plan[0].split))
    return plan[0].dataset, [workspace.settings for workspace in plan]


def named_files(chosen: Mapping[str, Any]) -> list[Path]:
    """Everything in the options that may name an input, such as a manifest or a workspace."""
    values: list[Any] = []
    for value in chosen.values():
        values += value if isinstance(value, tuple) else [value]
    return [Path(value) for value in values if isinstance(value, Path | str)]
