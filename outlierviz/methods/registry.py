"""Every method that can be chosen by name. Importing this loads no numerical library."""

from collections.abc import Iterable, Mapping, Sequence
from pkgutil import resolve_name
from typing import Any

from outlierviz.core.errors import UserError
from outlierviz.core.parameters import Parameter
from outlierviz.methods.base import Method
from outlierviz.methods.score_blend import JOIN, blend_class, member_fields

METHODS: dict[str, type[Method]] = {}

DEFAULT = "outlier"

FOR_PAIRS = "elastic"
"""The default for two photos, where a method has only one image of the person to go by.

It also settles doubts about who is who.
"""

PAPERS = ("outlier", "pem")
"""The papers' layout: when either of these ranks, the rows show the pictures of both, in this order."""

ALTERNATIVES = ("elastic", "outlier", "pem", "lbph", "pca")
"""The methods that are asked what they make of another's failure: one of each family that is quick to fit."""


def register(offered: type[Method]) -> None:
    """Offer a method by its name, in the window, on the command line and in saved files."""
    METHODS[offered.name] = offered


for _place in (
    "outlier:Outlier",
    "pem:Pem",
    "elastic:Elastic",
    "baselines:Nearest",
    "baselines:Correlation",
    "baselines:Pca",
    "baselines:Lda",
    "baselines:Ica",
    "baselines:PcaSvm",
    "baselines:IcaSvm",
    "baselines:Src",
    "baselines:Lbph",
    "network:Network",
):
    register(resolve_name(f"outlierviz.methods.{_place}"))


def method_class(name: str) -> type[Method] | None:
    """The registered method of this name, or the blend of the two that it joins with a plus sign."""
    members = [METHODS.get(part.strip()) for part in name.split(JOIN)]
    match members:
        case [type() as first, type() as second] if first is not second and name not in METHODS:
            return blend_class(first, second)
    return METHODS.get(name)


def unknown_method(name: str, known: Iterable[str] = METHODS) -> UserError:
    blends = ", or two different ones with + between them" if JOIN in name else ""
    return UserError(f"There is no method {name!r}: choose from {', '.join(known)}{blends}.")


def is_registered(chosen: Method) -> bool:
    """Whether its name alone finds it again, as a command or another process must."""
    return method_class(chosen.name) is type(chosen)


def parameters() -> dict[str, Parameter]:
    """The parameters of all methods, by name. Of two with one name, the earlier method's is given."""
    found: dict[str, Parameter] = {}
    for parameter in (each for offered in METHODS.values() for each in offered.parameters()):
        found.setdefault(parameter.name, parameter)
    return found


def method(name: str = DEFAULT, **parameters: Any) -> Method:
    """Make a method by its name. Raises UserError if the name, a parameter or a value is not known."""
    if (chosen := method_class(name)) is None:
        raise unknown_method(name)
    known = [parameter.name for parameter in chosen.parameters()]
    for unknown in parameters.keys() - known:
        raise UserError(f"{name} has no parameter {unknown!r}: it has {', '.join(known) or 'none'}.")
    return chosen().with_parameters(parameters)


def full_name(owner: Method, parameter: Parameter) -> str:
    """A name for a parameter that no other can have, such as `outlier.threshold`."""
    return f"{owner.name}.{parameter.name}"


def settable(chosen: Method) -> set[str]:
    """Every name by which one of a method's parameters can be set."""
    own = {name for each in chosen.parameters() for name in (each.name, full_name(chosen, each))}
    return own | member_fields(chosen).keys()


def _declared(methods: Sequence[Method]) -> dict[str, Parameter]:
    return {
        name: parameter
        for each in reversed(methods)
        for parameter in each.parameters()
        for name in (parameter.name, full_name(each, parameter))
    }


def with_values(methods: Sequence[Method], values: Mapping[str, Any]) -> tuple[Method, ...]:
    """The methods with some parameters set.

    A short name, such as `threshold`, means the parameter of the first method that has one so called. Other
    methods follow only if they share its very declaration.
    """
    declared = _declared(methods)
    wanted = {declared[name]: value for name, value in values.items() if name in declared}
    return tuple(
        each.with_parameters(
            {field: values[name] for name, field in member_fields(each).items() if name in values}
            | {own.name: wanted[own] for own in each.parameters() if own in wanted}
        )
        for each in methods
    )


def stored_values(methods: Sequence[Method], values: Mapping[str, Any]) -> dict[str, Any]:
    """A saved file's values for `with_values`, in a form that makes it read no file and fetch nothing."""
    declared = _declared(methods)
    return {
        name: declared[name].kind.stored(value) if name in declared else value
        for name, value in values.items()
    }
