"""`outlierviz gui`."""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from outlierviz.cli import options
from outlierviz.cli.process import release_signals
from outlierviz.core.errors import UserError

if TYPE_CHECKING:
    from outlierviz.gui.app.opening import Opened


@click.command("gui")
@click.argument("data", metavar="[DATA | WORKSPACE | RESULTS | LESSON]", type=options.PATH, required=False)
@click.option("--gallery", type=options.PATH, metavar="DIR", help="A gallery, in place of DATA.")
@click.option(
    "--probe", "--probes", "probes", type=options.PATH, metavar="IMAGE", help="A test image, video or folder."
)
@options.source_options
@options.settings_options
def command(**chosen: Any) -> None:
    """Open the window: on the demo, a folder or manifest of faces, a workspace, results or a lesson."""
    from outlierviz.data.files import is_video  # Late, so that `--help` stays quick.

    for path in (value for value in chosen.values() if isinstance(value, Path)):
        if not path.exists():
            raise UserError(f"{path} does not exist: check the path.")
    options.settings_from(chosen, warn=False)  # A mistyped option is refused before any window opens.
    video = None
    for name in ("data", "probes"):
        if chosen[name] and is_video(chosen[name]):
            video, chosen[name] = chosen[name], None

    def opener() -> "Opened":
        from outlierviz.gui.app import opening

        if all(value is None for value in chosen.values()):
            return opening.demo()
        if results := opening.stored(chosen["data"]):
            options.refuse(chosen, chosen.keys() - {"data"}, "results, which have their own settings")
            return results
        return options.workspace_from(chosen, "data", any_method=True)

    show(opener, chosen["data"], video)


def show(opener: "Callable[[], Opened]", path: Path | None = None, video: Path | None = None) -> None:
    """Open the window on what `opener` gives, play the video against it, and return when it is closed."""
    # Until the window takes Ctrl-C over, it ends the process: Qt's imports abort on a KeyboardInterrupt.
    release_signals()

    from outlierviz.gui.app.startup import launch

    if not launch(opener, path, video):
        # Do not wait for work that cannot be interrupted, such as compiling.
        sys.stderr.flush()
        os._exit(0)
