"""The options that commands share. Those for parameters are made from their declarations."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, TypeVar

import click

from outlierviz.cli import options
from outlierviz.cli.terminal import say
from outlierviz.core.errors import UserError
from outlierviz.core.files import typed_path
from outlierviz.core.parameters import Choice, Number, Pair, Parameter
from outlierviz.core.text import option_for
from outlierviz.data.dataset import Dataset, Source
from outlierviz.documents.workspace import open_workspace, read_document
from outlierviz.evaluation.outcomes import understood
from outlierviz.imaging.degrade.painting import Paintings
from outlierviz.matching.opening import open_dataset
from outlierviz.matching.settings import PAINT, Settings
from outlierviz.matching.workspace import Workspace
from outlierviz.methods.network.files import ModelFiles
from outlierviz.methods.plugins import added_methods
from outlierviz.methods.registry import DEFAULT, METHODS, method, method_class, parameters, settable

F = TypeVar("F", bound=Callable[..., Any])


class _Path(click.Path):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return super().convert(typed_path(Path(value)) if value else value, param, ctx)


PATH = _Path(path_type=Path)
PLUGIN = "plugin"


@dataclass(frozen=True)
class PluginValue:
    """What was typed for a parameter of a plug-in's method, which may be called like any other option."""

    setting: str
    text: str


def together(*decorators: Callable[[F], F]) -> Callable[[F], F]:
    """Several options as one decorator, listed in this order in the help."""

    def decorate(function: F) -> F:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


def option_words(parameter: Parameter) -> dict[str, Any]:
    """The `metavar` and the `help` of a parameter's option."""
    kind = parameter.kind
    users = [name for name, each in METHODS.items() if parameter in each.parameters()]
    remarks = [", ".join(users)] if users else []
    if parameter.default is not None:
        remarks.append(f"default: {parameter.json(parameter.default)}")
    shapes = {Pair: "N|HxW", Number: "NUMBER", Paintings: "FILE", ModelFiles: "FILE|sface"}
    shape = "|".join(kind.options) if isinstance(kind, Choice) else shapes.get(type(kind), "VALUE")
    text = parameter.help + (f"  [{'; '.join(remarks)}]" if remarks else "")
    return {"metavar": shape, "help": text}


def _built_in_parameters() -> dict[str, Parameter]:
    """The parameters that every command has an option for. `cli.plugins` adds those of plug-ins."""
    added = added_methods()
    own = {p for each in METHODS.values() if each not in added for p in each.parameters()}
    found = (*Settings.parameters(), *(each for each in parameters().values() if each in own))
    return {each.name: each for each in found}


def source_options(function: F) -> F:
    """How data are read: the fields of a `Source` other than its three paths."""
    return together(
        click.option("--eyes", type=PATH, metavar="FILE", help="A table or list of eye coordinates."),
        click.option(
            "--align",
            type=click.Choice(["auto", "eyes", "none"]),
            help="Align by the eyes, or take the images as aligned crops.  [default: auto]",
        ),
        click.option(
            "--person-pattern", metavar="REGEX", help="Finds the person in each path, in its first group."
        ),
        click.option(
            "--trust",
            is_flag=True,
            default=None,
            help="Take the names and the given eyes as they are, though the faces speak against them.",
        ),
    )(function)


def settings_options(function: F) -> F:
    """The method, the protocol and every parameter."""
    return together(
        click.option(
            "--method",
            metavar="NAME",
            help=f"One of {', '.join(METHODS)}, or two joined by +.  [default: {DEFAULT}]",
        ),
        click.option(
            "--protocol",
            metavar="NAME",
            help="How the data are split: first:N, random:N, condition:A,B, or a data set's own.",
        ),
        click.option(
            "--plugin",
            PLUGIN,
            metavar="FILE",
            multiple=True,
            expose_value=False,
            help="Run this Python file, and offer the methods and degradations in it.",
        ),
        *(click.option(p.option, p.name, **option_words(p)) for p in _built_in_parameters().values()),
    )(function)


def run_options(function: F) -> F:
    return together(
        click.option("--jobs", type=click.IntRange(1), metavar="N", help="Threads.  [default: all cores]"),
        click.option("--json", "as_json", is_flag=True, help="Print JSON in place of text."),
    )(function)


def source_from(options: Mapping[str, Any]) -> Source:
    """The source that the options name. Its fields and the options have the same names."""
    given = {field.name: options.get(field.name) for field in fields(Source)}
    return Source(**{name: value for name, value in given.items() if value is not None})


def given(options: Mapping[str, Any]) -> dict[str, Any]:
    """The parameters that were set on the command line, as typed."""
    values = {name: options[name] for name in _built_in_parameters() if options.get(name) is not None}
    values |= {each.setting: each.text for each in options.values() if isinstance(each, PluginValue)}
    if PAINT.name in values:
        path = Path(values[PAINT.name])
        values[PAINT.name] = read_document(path).settings.get(PAINT.name)
        if not values[PAINT.name]:
            raise UserError(f"{path} holds no painting: paint in the window, then save the workspace.")
    return values


def settings_from(options: Mapping[str, Any], *, warn: bool = True) -> tuple[Settings, ...]:
    """The settings for each method that `--method` names, with commas between them."""
    names = dict.fromkeys(name.strip().lower() for name in (options.get("method") or DEFAULT).split(","))
    values = given(options)
    chosen = tuple(Settings(method(name), options.get("protocol")).changed(values) for name in names)
    used = {name for settings in chosen for name in settable(settings.method)}
    unused = [name for name in values if name not in used | Settings.names()]
    for name in unused:
        if parameter := parameters().get(name):
            parameter.parse(values[name])
        if warn:
            say(f"{option_for(name)} has no effect on {' or '.join(names)}.")
    return chosen


def is_workspace(path: Path | None) -> bool:
    return path is not None and path.suffix.lower() == ".json"


def refuse(options: Mapping[str, Any], names: Iterable[str], what: str) -> None:
    """Raise UserError if one of these options is given, since it would be ignored."""
    for name in sorted(name for name in names if options.get(name) is not None):
        setting = value.setting if isinstance(value := options[name], PluginValue) else name
        raise UserError(f"{option_for(setting)} does not go with {what}: leave it out.")


def plan_from(
    options: Mapping[str, Any], argument: str = "data", *, any_method: bool = False, kept: bool = True
) -> tuple[Workspace, ...]:
    """A workspace for each `--method`. If the command's argument is a workspace file, options change that.

    Only with `any_method` may another method stand in for a workspace's own, where that is not installed.
    Data that will not be `kept`, in a file or in the window, get only the eyes that their methods need.
    """
    named: Path | None = options[argument]
    if named is None or not is_workspace(named):
        plan = settings_from(options)
        rough_eyes = not kept and not any(settings.needs_pupils for settings in plan)
        dataset = open_dataset(replace(source_from(options), rough_eyes=rough_eyes))
        return tuple(Workspace.of(dataset, settings, given(options)) for settings in plan)

    refuse(
        options, {each.name for each in fields(Source)} - {argument}, "a workspace, which names its own data"
    )
    saved_method = str(read_document(named).settings.get("method", DEFAULT))
    if not (method_class(saved_method) or options.get("method") or any_method):
        raise UserError(
            f"{named} uses the method {saved_method!r}, which is not installed: load its plug-in, or "
            "choose another.",
            setting="method",
        )
    protocol = {"protocol": options["protocol"]} if options.get("protocol") else {}
    saved = open_workspace(named).changed(given(options) | protocol)
    names = [each.method.name for each in settings_from(options, warn=False)] if options.get("method") else []
    return tuple(saved.changed({"method": name}) for name in names) or (saved,)


def workspace_from(options: Mapping[str, Any], argument: str, *, any_method: bool = False) -> Workspace:
    workspace, *others = plan_from(options, argument, any_method=any_method)
    if others:
        raise UserError("--method takes one name here; batch takes several.")
    return workspace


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
