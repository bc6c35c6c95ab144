"""What would have changed a result: the changes that were tried, and who wins after each."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from outlierviz.core.types import Eyes
from outlierviz.matching.workspace import Workspace

FACE_ONLY = "hair and background left out"
NOTHING = "Nothing tried mends this."
NEAR_TIE = "At best it is a near tie: no change does better than nudging an eye by a pixel."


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
    change : str
        Such as "both eyes moved 6 px left".
    winner : str or None
        None if nobody has a score.
    clearance : float
        How far the winner stands from the other people's scores, in their standard deviations.
    firm : bool
        False for a new winner whom a nudge of an eye would serve as well, or would beat again.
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
    change: str
    winner: str | None
    clearance: float
    firm: bool
    settings: Mapping[str, Any] = field(default_factory=dict)
    eyes: Eyes | None = None
    span: tuple[float, float] | None = None
    corrects: bool = False

    @property
    def outcome(self) -> str:
        """Who wins, in words."""
        if self.winner is None:
            return "nobody"
        return self.winner if self.firm else f"{self.winner}, in a near tie"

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
    nudged_winners : frozenset of str
        Who wins after changes that mean nothing: one eye moved by a pixel.
    left_out : tuple of str
        What could not be tried, each with the reason.
    """

    tried: tuple[Remedy, ...]
    winner: str | None
    truth: str | None
    nudged_winners: frozenset[str | None] = frozenset()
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

    def _turns(self, winner: str | None) -> bool:
        """Whether this winner mends the failure, or changes any other result."""
        return winner == self.truth if self.failed else winner != self.winner

    @property
    def decisive(self) -> tuple[Remedy, ...]:
        """For a failure, the firm changes that mend it. Otherwise, those that give another winner."""
        return tuple(remedy for remedy in self.tried if remedy.firm and self._turns(remedy.winner))

    @property
    def near_tie(self) -> bool:
        """Whether a nudge turns the result, or else only changes that are not firm."""
        narrowly = not self.decisive and any(self._turns(remedy.winner) for remedy in self.tried)
        return narrowly or any(map(self._turns, self.nudged_winners))

    @property
    def lead_in(self) -> str:
        """The words that introduce the `decisive` changes; a whole sentence if there are none."""
        if self.decisive:
            words = f"{self.truth} would win with" if self.failed else "The result would change with"
            return f"It is a near tie. {words}" if self.near_tie else words
        if self.near_tie:
            return NEAR_TIE if self.failed else "Nothing tried changes the result by more than a near tie."
        return NOTHING if self.failed else "Nothing tried changes the result."

    def words(self, remedy: Remedy) -> str:
        """A decisive change as it follows `lead_in`."""
        return remedy.change if self.failed else f"{remedy.change} ({remedy.winner or 'nobody'} wins)"

    @property
    def sentence(self) -> str:
        """The answer in plain words."""
        changes: Sequence[str] = [self.words(each) for each in self.decisive]
        return f"{self.lead_in} {', or with '.join(changes)}." if changes else self.lead_in
