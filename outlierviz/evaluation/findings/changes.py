"""What would help: one setting at a time is changed, and the test images are scored again."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from outlierviz.core.errors import UserError
from outlierviz.core.parameters import Number, Pair
from outlierviz.core.text import in_sentence
from outlierviz.core.threads import current, task
from outlierviz.evaluation.findings.factors import LEVEL
from outlierviz.evaluation.groups import RunDifference
from outlierviz.evaluation.run import Run, evaluate
from outlierviz.explain.remedies import FACE_ONLY
from outlierviz.matching.settings import CROP, EYES, FACE, MESH, WARP
from outlierviz.methods.elastic.parameters import RADIUS
from outlierviz.methods.outlier.parameters import SHIFTS
from outlierviz.methods.registry import full_name

_WIDER = 2  # Pixels more of shift on each side. It triples the work of the usual 5×5.
_MULTIPLES = 0.5, 1, 2  # Of its default, at which θ or its like is tried.


@dataclass(frozen=True)
class Change:
    """One setting, changed for every test image.

    Attributes
    ----------
    change : str
    fixed, broke : int
        How many failures it makes right, and how many right images it makes fail.
    beyond_chance : bool
        Whether the difference between the two is, counting people and allowing for the changes tried.
    settings : mapping
        What to set, as keywords of `outlierviz.evaluate`.
    names : tuple of str
        The failures that it fixes.
    sentence : str
    """

    change: str
    fixed: int
    broke: int
    beyond_chance: bool
    settings: Mapping[str, Any]
    names: tuple[str, ...]

    @property
    def helps(self) -> bool:
        return self.beyond_chance and self.fixed > self.broke

    @property
    def sentence(self) -> str:
        verdict = "That is within chance."
        if self.beyond_chance:
            verdict = "It helps, beyond chance." if self.helps else "It harms, beyond chance."
        return f"With {self.change}: {self.fixed:,} fixed and {self.broke:,} broken. {verdict}"


def _candidates(run: Run) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each change in words, with what to set."""
    method = run.settings.method
    if run.warp == MESH:
        yield "faces aligned by two eyes, and not by the mesh", {WARP.name: EYES}
    else:
        if method.warpable:
            yield "faces aligned by the mesh", {WARP.name: MESH}
        if run.settings.crop != FACE:
            yield FACE_ONLY, {CROP.name: FACE}
    for parameter in method.parameters():
        name, now, kind = full_name(method, parameter), getattr(method, parameter.name), parameter.kind
        if parameter is SHIFTS and isinstance(kind, Pair) and max(now) + 2 * _WIDER <= kind.high:
            rows, columns = (side + 2 * _WIDER for side in now)
            yield f"wider shifts, of {rows}×{columns}", {name: (rows, columns)}
        elif parameter is RADIUS and isinstance(kind, Number) and now + _WIDER <= kind.high:
            yield f"a wider search radius, of {now + _WIDER} px", {name: now + _WIDER}
        elif parameter.name == method.one_pass and isinstance(kind, Number) and parameter.default:
            for value in (kind.nearest(parameter.default * factor) for factor in _MULTIPLES):
                if value != now:
                    yield f"{in_sentence(parameter.label)} at {value:g}{kind.unit}", {name: value}


def changes(run: Run, names: Collection[str]) -> tuple[tuple[Change, ...], tuple[str, ...]]:
    """What each change does to these test images, the best first; and the reasons why any could not run."""
    candidates, report = list(_candidates(run)), current().report
    found, left_out = [], []
    for words, values in candidates:

        def progress(_: str, done: int, total: int, words: str = words) -> None:
            report(f"Trying {words}", done, total)

        try:
            with task(report=progress):
                after = evaluate(run.dataset, run.settings.changed(values), only=names)
        except UserError as error:
            left_out.append(f"Not tried with {words}: {error}")
            continue
        difference = RunDifference(run, after)
        found.append(
            Change(
                change=words,
                fixed=len(difference.fixed),
                broke=len(difference.broke),
                beyond_chance=difference.p < LEVEL / len(candidates),
                settings=values,
                names=tuple(before.entry.name for before, _ in difference.fixed),
            )
        )
    found.sort(key=lambda change: (not change.helps, change.broke - change.fixed))
    return tuple(found), tuple(left_out)
