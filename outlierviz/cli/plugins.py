"""Loading plug-ins before a command reads its options, since they add options of their own."""

import copy
from functools import partial
from pathlib import Path

import click

from outlierviz.cli.options import PLUGIN, PluginValue, option_words
from outlierviz.cli.terminal import say
from outlierviz.core.text import option_for
from outlierviz.methods import plugins
from outlierviz.methods.registry import full_name


def load_installed() -> None:
    """Load the installed plug-ins, and name those that fail."""
    say(*(f"{failure} It is left out." for failure in plugins.load_installed()))


def _for_setting(
    setting: str, context: click.Context, option: object, text: str | None
) -> PluginValue | None:
    return None if text is None else PluginValue(setting, text)


def _added_options(command: click.Command) -> list[click.Option]:
    """Each parameter of a plug-in's method by its full name, and by its short name where that is free."""
    taken = {flag for option in command.params for flag in option.opts} | {"--help"}
    added: list[click.Option] = []
    for method_class in plugins.added_methods():
        for parameter in method_class.parameters():
            for setting in (parameter.name, full_name(method_class(), parameter)):
                if (flag := option_for(setting)) not in taken:
                    taken.add(flag)
                    hidden = setting != parameter.name and any(parameter.option in e.opts for e in added)
                    typed = partial(_for_setting, setting)
                    names = [flag, f"plugin_value_{len(added)}"]
                    added.append(
                        click.Option(names, callback=typed, hidden=hidden, **option_words(parameter))
                    )
    return added


def with_plugins(command: click.Command, arguments: list[str]) -> click.Command:
    """Load the plug-ins that the arguments call for, and return the command with their options.

    For `--help`, the installed ones are loaded only if `--method` is given, so that it stays quick.
    """
    if not any(option.name == PLUGIN for option in command.params):
        return command
    collector = click.Command(
        command.name,
        params=[
            click.Option([option_for(PLUGIN)], multiple=True),
            click.Option(["--method"]),
            click.Option(["--help", "-h"], is_flag=True),
        ],
        add_help_option=False,
        context_settings={"ignore_unknown_options": True, "allow_extra_args": True},
    )
    given = collector.make_context(command.name, list(arguments), resilient_parsing=True).params
    command = copy.copy(command)
    if given["help"] and not given["method"]:
        command.epilog = "With --method NAME, --help also lists the options of installed plug-ins."
    else:
        load_installed()
    for path in dict.fromkeys(given[PLUGIN] or ()):
        plugins.add(plugins.read_plugin(Path(path)))
    if added := ", ".join(name for plugin in plugins.PLUGINS.values() for name in plugin.names):
        command.epilog = f"Plug-ins add {added}. {command.epilog or ''}"
    command.params = [*command.params, *_added_options(command)]
    return command
