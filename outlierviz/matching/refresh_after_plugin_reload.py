"""Bringing a workspace up to date with the plug-ins, after one has been loaded or reloaded."""

from contextlib import suppress
from dataclasses import replace

from outlierviz.core.errors import UserError
from outlierviz.imaging.degrade.kinds import Degradation
from outlierviz.matching.settings import DEGRADE, Settings
from outlierviz.matching.workspace import Workspace
from outlierviz.methods.base import Method
from outlierviz.methods.blend import blend_of
from outlierviz.methods.plugins import RETIRED
from outlierviz.methods.registry import DEFAULT, METHODS


def _is_retired(method: Method) -> bool:
    return any(type(each) in RETIRED for each in method.parts or (method,))


def is_outdated(settings: Settings) -> bool:
    """Whether its method or its degradation is from a version of a plug-in that has been replaced."""
    steps = settings.degrade.steps if settings.degrade else ()
    return _is_retired(settings.method) or any(step.custom in RETIRED for step in steps)


def lags_behind(workspace: Workspace) -> bool:
    """Whether a plug-in has been loaded or reloaded since the workspace was made."""
    classes = {type(each) for each in workspace.methods}
    any_retired = any(each in RETIRED for each in classes)
    any_missing = bool(METHODS.keys() - {each.name for each in classes})
    return any_retired or any_missing or is_outdated(workspace.settings)


def _latest_method(old: Method) -> Method | None:
    """The method's latest version, if there is one. Parameters that the user changed stay if they can."""
    if not _is_retired(old):
        return old
    if old.parts:
        first, second = map(_latest_method, old.parts)
        return blend_of(first, second) if first and second else None
    if old.name not in METHODS:
        return None
    new = METHODS[old.name]()
    for parameter in old.parameters():
        if (value := getattr(old, parameter.name)) != parameter.default:
            with suppress(UserError):
                new = new.with_parameters({parameter.name: parameter.json(value)})
    return new


def _latest_step(old: Degradation) -> Degradation | None:
    """The step's latest version, if there is one. An amount that it no longer takes becomes its usual one."""
    if old.custom not in RETIRED:
        return old
    for text in (str(old), old.kind):
        with suppress(UserError):
            step: Degradation = DEGRADE.parse(text)
            return step
    return None


def with_latest_plugins(workspace: Workspace) -> Workspace:
    """The workspace with every registered method, and with no code that has been replaced."""
    methods = {each.name: new for each in workspace.methods if (new := _latest_method(each))}
    methods |= {name: each() for name, each in METHODS.items() if name not in methods}
    settings = workspace.settings
    steps = list(filter(None, map(_latest_step, settings.degrade.steps if settings.degrade else ())))
    chosen = _latest_method(settings.method) or methods[DEFAULT]
    return replace(
        workspace,
        settings=replace(settings, method=chosen, degrade=DEGRADE.parse(steps)),
        methods=tuple(methods.values()),
        view=workspace.view if workspace.view in methods and methods[workspace.view].view else "",
        explainers=workspace.explainers and tuple(name for name in workspace.explainers if name in methods),
    )
