"""A data set made ready for some settings: its split, and the matcher of its gallery."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from outlierviz.core.errors import UserError
from outlierviz.data.dataset import Dataset
from outlierviz.data.files import stamp
from outlierviz.imaging.geometry import CropTemplate
from outlierviz.matching.gallery import Enrolment, with_warp
from outlierviz.matching.matcher import Matcher
from outlierviz.matching.protocols import Split, split, without_strangers
from outlierviz.matching.settings import Settings


@dataclass(frozen=True, eq=False)
class PreparedSplit:
    split: Split
    matcher: Matcher
    enrolment: Enrolment
    """In the gallery's own view."""

    @classmethod
    def of(cls, dataset: Dataset, settings: Settings) -> "PreparedSplit":
        parts = checked_split(dataset, settings)
        settings = with_warp(replace(settings, protocol=parts.name), dataset)
        matcher = Matcher(parts.gallery, settings.template(dataset.template), settings)
        return cls(parts, matcher, matcher.enrolment(matcher.own_view))

    @property
    def settings(self) -> Settings:
        """With the protocol and the alignment spelled out."""
        return self.matcher.settings

    @property
    def template(self) -> CropTemplate:
        return self.matcher.template

    def check_method(self) -> None:
        """Raise UserError if the gallery does not suit the method."""
        self.matcher.fit(self.matcher.own_view)


def checked_split(dataset: Dataset, settings: Settings) -> Split:
    """The protocol's split, which must leave something to test, and whose files must be as they were opened.

    A file that has changed since would be scored with the eyes, and under the cache key, of another picture.
    """
    parts = without_strangers(
        split(dataset, settings.protocol, settings.seed), settings.strangers, settings.seed
    )
    if not parts.probes and len({entry.person for entry in parts.gallery}) == len(parts.gallery):
        raise UserError(
            f"{parts.name} leaves no test image, since by names such as {parts.gallery[0].name} each "
            "image is of another person. Give a manifest that says who is who, or a pattern, or add tests.",
            setting="person_pattern",
        )
    if not parts.probes:
        raise UserError(
            f"{parts.name} leaves no test image: choose another protocol, or add test images.",
            setting="protocol",
        )
    for entry in (*parts.gallery, *parts.probes):
        if not entry.problem and stamp(entry.path) != entry.stamp:
            raise UserError(f"{entry.name} has changed since the data were opened: run again.")
    return parts


def is_random(settings: Settings, protocol: str) -> bool:
    """Whether another seed can give another result, under the protocol of this name."""
    return protocol.startswith("random") or bool(settings.layers or settings.strangers)


def check_repeatable(dataset: Dataset, plan: Iterable[Settings]) -> None:
    """Refuse repeats if none of these settings depends on the seed."""
    if not any(is_random(each, each.protocol or checked_split(dataset, each).name) for each in plan):
        raise UserError(
            "Repeats need something random: choose the protocol random:N, strangers, or a degradation.",
            setting="repeats",
        )
