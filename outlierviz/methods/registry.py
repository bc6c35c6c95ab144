"""Every method that can be chosen by name. Importing this loads no numerical library."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from outlierviz.core.errors import UserError
from outlierviz.core.parameters import Parameter
from outlierviz.methods.base import Method
from outlierviz.methods.baselines import Correlation, Ica, IcaSvm, Lbph, Lda, Nearest, Pca, PcaSvm, Src
from outlierviz.methods.blend import JOIN, blend_class, member_fields
from outlierviz.methods.elastic import Elastic
from outlierviz.methods.network import Network
from outlierviz.methods.outlier import Outlier
from outlierviz.methods.pem import Pem

_BUILT_IN: tuple[type[Method], ...] = (
    Outlier,
    Pem,
    Elastic,
    Nearest,
    Correlation,
    Pca,
    Lda,
    Ica,
    PcaSvm,
    IcaSvm,
    Src,
    Lbph,
    Network,
)

METHODS: dict[str, type[Method]] = {each.name: each for each in _BUILT_IN}
"""In the order in which they are offered. Plug-ins add theirs at the end."""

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


def method_class(name: str) -> type[Method] | None:
    """The registered method of this name, or the blend of the two that it joins with a plus sign."""
    if name in METHODS:
        return METHODS[name]
    members = [METHODS.get(part.strip()) for part in name.split(JOIN)]
    if len(members) != 2:
        return None
    first, second = members
    if first is None or second is None or first is second:
        return None
    return blend_class(first, second)


def unknown_method(name: str, known: Iterable[str] = METHODS) -> UserError:
    blends = ", or two different ones with + between them" if JOIN in name else ""
    return UserError(f"There is no method {name!r}: choose from {', '.join(known)}{blends}.")


def is_registered(chosen: Method) -> bool:
    """Whether its name alone finds it again, as a command or another process must."""
    return method_class(chosen.name) is type(chosen)


def parameters() -> dict[str, Parameter]:
    """The parameters of all methods, by name. Of two with one name, the earlier method's is given."""
    found: dict[str, Parameter] = {}
    for offered in METHODS.values():
        for parameter in offered.parameters():
            found.setdefault(parameter.name, parameter)
    return found


def method(name: str = DEFAULT, **parameters: Any) -> Method:
    """Make a method by its name. Raises UserError if the name, a parameter or a value is not known."""
    if (chosen := method_class(name)) is None:
        raise unknown_method(name)
    known = [parameter.name for parameter in chosen.parameters()]
    if unknown := [each for each in parameters if each not in known]:
        raise UserError(f"{name} has no parameter {unknown[0]!r}: it has {', '.join(known) or 'none'}.")
    return chosen().with_parameters(parameters)


def full_name(owner: Method, parameter: Parameter) -> str:
    """A name for a parameter that no other can have, such as `outlier.threshold`."""
    return f"{owner.name}.{parameter.name}"


def settable(chosen: Method) -> set[str]:
    """Every name by which one of a method's parameters can be set."""
    own = {name for each in chosen.parameters() for name in (each.name, full_name(chosen, each))}
    return own | member_fields(chosen).keys()


def _declared(methods: Sequence[Method]) -> dict[str, Parameter]:
    """The methods' parameters by their short and their full names. A short name is the first method's."""
    declared: dict[str, Parameter] = {}
    for owner in methods:
        for parameter in owner.parameters():
            declared.setdefault(parameter.name, parameter)
            declared.setdefault(full_name(owner, parameter), parameter)
    return declared


def with_values(methods: Sequence[Method], values: Mapping[str, Any]) -> tuple[Method, ...]:
    """The methods with some parameters set.

    A short name, such as `threshold`, means the parameter of the first method that has one so called. Other
    methods follow only if they share its very declaration.
    """
    declared = _declared(methods)
    wanted = {declared[name]: value for name, value in values.items() if name in declared}
    changed = []
    for owner in methods:
        of_members = {field: values[name] for name, field in member_fields(owner).items() if name in values}
        of_owner = {each.name: wanted[each] for each in owner.parameters() if each in wanted}
        changed.append(owner.with_parameters(of_members | of_owner))
    return tuple(changed)


def stored_values(methods: Sequence[Method], values: Mapping[str, Any]) -> dict[str, Any]:
    """A saved file's values for `with_values`, in a form that makes it read no file and fetch nothing."""
    declared = _declared(methods)
    return {
        name: declared[name].kind.stored(value) if name in declared else value
        for name, value in values.items()
    }
