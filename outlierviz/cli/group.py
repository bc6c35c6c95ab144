"""The group of commands. A command's module is imported only when that command is named."""

from importlib import import_module
from typing import Any

import click

from outlierviz.core.errors import Cancelled

JOINED = {"method": ",", "degrade": "+"}
"""The options that take a list in one value, with the mark between its items."""

COMMANDS = {
    "gui": ("gui", "Open the window on data, a workspace or results."),
    "match": ("match", "Rank a gallery for one test image."),
    "verify": ("verify", "Tell whether two photos show the same person, or run a list of pairs."),
    "batch": ("batch", "Recognise every test image, and report the accuracy."),
    "sweep": ("sweep", "Measure accuracy over a range of one or two parameters."),
    "eyes": ("eyes", "Find the eyes in a folder of photos."),
    "reproduce": ("reproduce", "Run one of the papers' experiments."),
    "page": ("page", "Write a lesson or a case as a web page."),
    "clear-cache": ("clear_cache", "Delete the face crops that are kept to make opening quick."),
}
"""Each command's module, and its line of help."""


def _without_repeats(command: click.Command, arguments: list[str]) -> list[str]:
    """Join the values of an option that is given several times, or refuse them. click would keep the last."""
    options = [each for each in command.params if isinstance(each, click.Option) and not each.is_flag]
    single = {each.name: each for each in options if each.name and not each.multiple}
    collector = click.Command(
        command.name,
        params=[click.Option([*each.opts, name], multiple=True) for name, each in single.items()],
        context_settings={"ignore_unknown_options": True, "allow_extra_args": True},
    )
    given = collector.make_context(command.name, list(arguments), resilient_parsing=True).params
    joined = []
    for name, option in single.items():
        values = given[name] if isinstance(given.get(name), tuple) else ()
        if name in JOINED and len(values) > 1:
            joined.append(f"{option.opts[0]}={JOINED[name].join(values)}")
        elif len(set(values)) > 1:
            listed = " and ".join(map(repr, dict.fromkeys(values)))
            raise click.UsageError(f"{option.opts[-1]} takes one value, but is given {listed}: keep one.")
    end = arguments.index("--") if "--" in arguments else len(arguments)
    return [*arguments[:end], *joined, *arguments[end:]]


class _Commands(click.Group):
    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, rest = super().resolve_command(ctx, args)
        if command is None:
            return name, command, rest
        from outlierviz.cli.plugins import with_plugins

        command = with_plugins(command, rest)
        return name, command, _without_repeats(command, rest)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:  # click would print an empty line for it.
            raise Cancelled from None

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"outlierviz.cli.{COMMANDS[cmd_name][0]}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in COMMANDS.items()])


@click.group(
    cls=_Commands,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.version_option(package_name="outlierviz")
@click.pass_context
def outlierviz(context: click.Context) -> None:
    """See why a face was or was not recognised, pixel by pixel.

    With no command, the window opens on the demo faces.
    """
    if context.invoked_subcommand is None:
        from outlierviz.cli.gui import command
        from outlierviz.cli.plugins import load_installed

        load_installed()
        command.main([], "outlierviz gui", standalone_mode=False)
