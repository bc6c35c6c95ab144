"""What would have changed a result: the changes that were tried, and who wins after each."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from outlierviz.core.types import Eyes
from outlierviz.matching.workspace import Workspace

NOTHING = "Nothing tried mends this."


class Cause(StrEnum):
    """What a remedy changes."""

    EYES = "eyes"
    PARAMETER = "parameter"
    CROP = "crop"
    METHOD = "method"


@dataclass(frozen=True)
class Remedy:
    """One change, chosen without the label, and who wins once the whole gallery has been scored with it.

    Attributes
    ----------
    cause : Cause
        ``"eyes"``, ``"parameter"``, ``"crop"`` or ``"method"``.
    title : str
        The kind of change, in the same words for every test image, such as "both eyes moved".
    change : str
        The very change, such as "both eyes moved 6 px left".
    winner : str or None
        None if nobody has a score.
    clearance : float
        How far the winner stands from the other people's scores, in their standard deviations.
    settings : mapping
        What to set to make the change, as keywords of `outlierviz.match`.
    eyes : ((float, float), (float, float)) or None
        Where the change puts the test image's eyes, if it moves them.
    span : (float, float) or None
        The range of a parameter over which this person wins.
    corrects : bool
        Whether it puts back something that was plainly out of place: eyes that were several pixels off, or a
        parameter that was not at its default.
    """

    cause: Cause
    title: str
    change: str
    winner: str | None
    clearance: float
    settings: Mapping[str, Any] = field(default_factory=dict)
    eyes: Eyes | None = None
    span: tuple[float, float] | None = None
    corrects: bool = False

    def applied(self, workspace: Workspace) -> Workspace:
        """The workspace with this change made."""
        return workspace.placed(self.eyes) if self.eyes else workspace.changed(self.settings)


@dataclass(frozen=True)
class Remedies:
    """What was tried on one test image: what `outlierviz.remedies` returns. Iterate over it for each change.

    Attributes
    ----------
    tried : tuple of Remedy
        The likeliest cause of a failure comes first, and other methods last. The order ignores the label.
    winner : str or None
        Who wins with nothing changed.
    truth : str or None
        The true person, if they are known and in the gallery.
    left_out : tuple of str
        What could not be tried, each with the reason.
    """

    tried: tuple[Remedy, ...]
    winner: str | None
    truth: str | None
    left_out: tuple[str, ...] = ()

    def __repr__(self) -> str:
        return f"<Remedies: {self.sentence}>"

    def __iter__(self) -> Iterator[Remedy]:
        return iter((*self.decisive, *(each for each in self.tried if each not in self.decisive)))

    def __len__(self) -> int:
        return len(self.tried)

    @property
    def failed(self) -> bool:
        """Whether the true person is in the gallery and does not win."""
        return self.truth is not None and self.winner != self.truth

    @property
    def decisive(self) -> tuple[Remedy, ...]:
        """For a failure, the changes that mend it. Otherwise, those that give another winner."""
        if self.failed:
            return tuple(each for each in self.tried if each.winner == self.truth)
        return tuple(each for each in self.tried if each.winner != self.winner)

    @property
    def lead_in(self) -> str:
        """The words that introduce the `decisive` changes; a whole sentence if there are none."""
        if self.failed:
            return f"{self.truth} would win with" if self.decisive else NOTHING
        return "The result would change with" if self.decisive else "Nothing tried changes the result."

    def words(self, remedy: Remedy) -> str:
        """A decisive change as it follows `lead_in`."""
        return remedy.change if self.failed else f"{remedy.change} ({remedy.winner or 'nobody'} wins)"

    @property
    def sentence(self) -> str:
        """The answer in plain words."""
        changes: Sequence[str] = [self.words(each) for each in self.decisive]
        return f"{self.lead_in} {', or with '.join(changes)}." if changes else self.lead_in
