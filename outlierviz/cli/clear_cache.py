"""`outlierviz clear-cache`."""

import click

from outlierviz.data.cache import clear_disk_cache


@click.command("clear-cache")
def command() -> None:
    """Delete the face crops and the guesses that are kept to make opening quick.

    Photos, eye tables and results are not touched.
    """
    click.echo(clear_disk_cache())
