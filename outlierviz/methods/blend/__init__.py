"""Two methods as one: each test image's scores are standardised over the gallery, and added."""

from dataclasses import dataclass, make_dataclass, replace
from functools import cache
from typing import TYPE_CHECKING, Any, ClassVar, Self

from outlierviz.core.parameters import Parameter
from outlierviz.methods.base import Method, Model

if TYPE_CHECKING:
    from outlierviz.imaging.geometry import CropTemplate
    from outlierviz.imaging.samples import Gallery

JOIN = "+"


@dataclass(frozen=True)
class Blend(Method):
    """`blend_class` makes a subclass for each pair of methods, which has the parameters of both."""

    higher_wins = True
    score_is = "the sum of two methods' standardised scores"

    members: ClassVar[tuple[tuple[type[Method], dict[str, str]], ...]]
    """Each method's class, and for each of its parameters the field of the blend that holds it."""

    def __reduce__(self) -> tuple[Any, ...]:
        return blend_of, self.parts  # Pickle cannot find a class that was made at run time.

    @property
    def parts(self) -> tuple[Method, ...]:
        return tuple(
            member(**{name: getattr(self, field) for name, field in fields.items()})
            for member, fields in self.members
        )

    @property
    def warpable(self) -> bool:
        return any(part.warpable for part in self.parts)

    def template(self, usual: "CropTemplate") -> "CropTemplate":
        return usual.joining([part.template(usual) for part in self.parts])

    def portable(self) -> Self:
        portable = blend_of(*(part.portable() for part in self.parts))
        assert isinstance(portable, type(self))
        return portable

    def fit(self, gallery: "Gallery") -> Model:
        from outlierviz.methods.blend.model import BlendModel

        return BlendModel(self.parts, gallery)


@cache
def blend_class(first: type[Method], second: type[Method]) -> type[Blend]:
    """The blend of two methods. If each has a parameter of one name, the second's gets its method's name."""
    declared: dict[str, Parameter] = {}
    members = []
    for member in (first, second):
        fields = {}
        for parameter in member.parameters():
            in_blend = parameter
            if parameter.name in declared and declared[parameter.name] != parameter:
                in_blend = replace(parameter, name=f"{member.name}_{parameter.name}".replace("-", "_"))
            declared[in_blend.name] = in_blend
            fields[parameter.name] = in_blend.name
        members.append((member, fields))
    title = " + ".join(each.short_title or each.name for each in (first, second))
    traits = {"name": first.name + JOIN + second.name, "title": title, "short_title": title}
    blend = make_dataclass(
        Blend.__name__,
        [(name, Any, each.field()) for name, each in declared.items()],
        bases=(Blend,),
        namespace=traits | {"members": tuple(members)},
        frozen=True,
    )
    blend.__module__ = __name__
    return blend


def member_fields(method: Method) -> dict[str, str]:
    """For a blend, the full names of its members' parameters, each with the field that holds it."""
    members = method.members if isinstance(method, Blend) else ()
    return {f"{member.name}.{name}": field for member, own in members for name, field in own.items()}


def blend_of(first: Method, second: Method) -> Blend:
    """The blend of two methods, with their parameters as they are."""
    blend = blend_class(type(first), type(second))
    values = {}
    for part, (_, fields) in zip((first, second), blend.members, strict=True):
        for name, field in fields.items():
            values[field] = getattr(part, name)
    return blend(**values)
