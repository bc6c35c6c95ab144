"""What the functions of the Python interface make of their arguments. A wrong type raises UserError."""

import warnings
from collections.abc import Iterable, Mapping
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

from outlierviz.core.errors import UserError
from outlierviz.core.files import typed_path
from outlierviz.core.text import kind_of
from outlierviz.data.dataset import Dataset
from outlierviz.matching.opening import up_to_date
from outlierviz.matching.settings import DEGRADE, Settings
from outlierviz.methods import plugins, registry
from outlierviz.methods.base import Method
from outlierviz.methods.registry import DEFAULT, settable

T = TypeVar("T")

AnyMethod: TypeAlias = Method | type[Method] | str


def checked(value: object, kind: type[T], wanted: str) -> T:
    """The value, if it is of this kind. `wanted` starts the sentence that says what it should be."""
    if not isinstance(value, kind):
        raise UserError(f"{wanted}, not {kind_of(value)}.")
    return value


def count_of(value: Any, name: str) -> int:
    """A whole number from 1."""
    if not isinstance(value, Integral) or int(value) < 1:
        raise UserError(f"{name} takes a whole number from 1, not {value!r}.")
    return int(value)


def is_path(value: object) -> bool:
    return isinstance(value, str | PathLike)


def path_of(value: Any, name: str) -> Path:
    """An absolute path, from one as it would be typed."""
    if not is_path(value):
        raise UserError(f"{name} takes a path, not {kind_of(value)}.")
    return typed_path(Path(value)).expanduser().absolute()


def current(data: object) -> Dataset:
    """The data set, with any changes to its files."""
    return up_to_date(checked(data, Dataset, "The data must be a data set from outlierviz.load"))


def _load_installed() -> None:
    for failure in plugins.load_installed():
        warnings.warn(f"{failure} It is left out.", stacklevel=2)


def method(name: str = DEFAULT, **parameters: Any) -> Method:
    """Make a method by its name.

    Parameters
    ----------
    name : str
        Such as ``"outlier"``, ``"pem"`` or ``"elastic"``, or a blend of two, such as ``"elastic+network"``.
    **parameters
        Values for its parameters, as numbers or as one would type them. The others keep their defaults.

    Returns
    -------
    Method

    Raises
    ------
    UserError
        If the name, a parameter or a value is not known.

    Examples
    --------
    >>> method("outlier", threshold=1.5, window=9).window
    (9, 9)
    """
    _load_installed()
    return registry.method(checked(name, str, "A method's name is text"), **parameters)


def load_plugin(path: str | Path) -> plugins.Plugin:
    """Run a Python file, and offer the methods and degradations in it by their names.

    Loading it again replaces its earlier version. An installed plug-in needs no such call.

    Parameters
    ----------
    path : str or Path

    Returns
    -------
    Plugin
        It has the ``names`` of what it adds.

    Examples
    --------
    >>> ov.load_plugin("edges.py").names
    ('edges', 'grain')
    """
    _load_installed()
    return plugins.add(plugins.read_plugin(path_of(path, "load_plugin")))


def is_several(methods: object) -> bool:
    """Whether this is a list of methods, or their names with commas between them."""
    return "," in methods if isinstance(methods, str) else isinstance(methods, Iterable)


def _method_of(given: object) -> Method:
    if isinstance(given, str):
        return method(given.strip().lower())
    if isinstance(given, type) and issubclass(given, Method):
        try:
            return given()
        except TypeError as error:
            raise UserError(f"{given.__name__} cannot be made ({error}).") from error
    if not isinstance(given, Method):
        raise UserError(f"A method is a name or an outlierviz.Method, not {kind_of(given)}.")
    return given


def plan_of(methods: Any, values: Mapping[str, Any]) -> list[Settings]:
    """The settings of one method, or of each of several. A parameter goes to the methods that have it."""
    _load_installed()
    if isinstance(methods, str):
        methods = methods.split(",")
    elif not is_several(methods):
        methods = [methods]
    values = dict(values)
    if (protocol := values.pop("protocol", None)) is not None:
        checked(protocol, str, 'A protocol is text such as "first:1"')
    if not (plan := [Settings(_method_of(given), protocol) for given in methods]):
        raise UserError("Name at least one method.")
    known = dict.fromkeys(p.name for s in plan for p in (*s.method.parameters(), *s.parameters()))
    full = {name for settings in plan for name in settable(settings.method)}
    for unknown in values.keys() - known - full:
        raise UserError(f"There is no setting {unknown!r} here: choose from protocol, {', '.join(known)}.")
    values[DEGRADE.name] = DEGRADE.parse(values.get(DEGRADE.name))  # So that all share one function.
    return list(dict.fromkeys(settings.changed(values) for settings in plan))


def settings_of(chosen: object, values: Mapping[str, Any]) -> Settings:
    """The settings of one method."""
    if is_several(chosen):
        raise UserError("This takes one method; evaluate and sweep take several.")
    return plan_of(chosen, values)[0]
