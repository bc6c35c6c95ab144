"""Any face-embedding network in an ONNX file, as a method like the others."""

from collections.abc import Hashable
from dataclasses import asdict, dataclass, fields, replace
from typing import TYPE_CHECKING, Self

from outlierviz.core.errors import UserError
from outlierviz.core.parameters import Choice, Number, OpenChoice, Parameter
from outlierviz.methods.base import Input, Method, Model
from outlierviz.methods.network import conventions
from outlierviz.methods.network.conventions import (
    AUTO,
    FRAMINGS,
    OPTIONS,
    SIDE_LIMITS,
    USUAL_SIDES,
    Convention,
    stated_levels,
)
from outlierviz.methods.network.files import ModelFile, ModelFiles

if TYPE_CHECKING:
    from outlierviz.imaging.samples import Gallery

_inputs: dict[Hashable, Input] = {}
"""The crop of each network that has been loaded."""

MODEL = Parameter(
    "model",
    "Network",
    ModelFiles(),
    None,
    "The ONNX file of a face network, or sface, which fetches SFace (39 MB) if it is not here yet.",
)


def _levels(text: str) -> str:
    means, scales = (",".join(f"{number:g}" for number in numbers) for numbers in stated_levels(text))
    return f"{means}/{scales}"


def _side(text: str) -> str:
    return str(Number(*SIDE_LIMITS).parse(text))


def _field_of_convention(name: str, label: str, help: str, kind: Choice | None = None) -> Parameter:
    help += "; auto takes what tells the bundled faces apart."
    return Parameter(name, label, kind or Choice((AUTO, *OPTIONS[name])), AUTO, help, rare=True)


FRAMING = _field_of_convention("framing", "Framing", "Where the network wants the eyes, nose and mouth")
LEVELS = _field_of_convention(
    "levels",
    "Levels",
    "The range of values that the network takes, or its own MEAN/SCALE on 0 to 255, such as 104,117,123/1",
    OpenChoice((AUTO, *conventions.LEVELS), "MEAN/SCALE, with one or three numbers for each", _levels),
)
CHANNELS = _field_of_convention("channels", "Channels", "The order in which the network takes the colours")
DISTANCE = _field_of_convention("distance", "Distance", "How two of the network's embeddings are compared")
OUTPUT_NAME = _field_of_convention(
    "output_name",
    "Output",
    "The name of the output that is the embedding",
    OpenChoice((AUTO,), "a name", str),
)
INPUT_SIDE = Parameter(
    "input_side",
    "Input side",
    OpenChoice((AUTO, *map(str, USUAL_SIDES)), Number(*SIDE_LIMITS).expects, _side),
    AUTO,
    "The side of the network's image, where its file leaves that open; auto takes the first that runs.",
    rare=True,
)


@dataclass(frozen=True)
class Network(Method):
    """The distance between the embeddings that a network gives for two faces."""

    name = "network"
    title = "Face network"
    short_title = "Network"
    score_is = "the distance between the network's embeddings"
    aligned_by = "five landmarks"

    model: ModelFile | None = MODEL.field()
    framing: str = FRAMING.field()
    levels: str = LEVELS.field()
    channels: str = CHANNELS.field()
    distance: str = DISTANCE.field()
    output_name: str = OUTPUT_NAME.field()
    input_side: str = INPUT_SIDE.field()

    @property
    def warpable(self) -> bool:
        return False

    @property
    def needs_pupils(self) -> bool:
        return False

    @property
    def _file(self) -> ModelFile:
        if self.model is None:
            raise UserError("Choose a network first: an ONNX file of your own, or sface.", setting="model")
        return self.model

    @property
    def _stated(self) -> dict[str, str]:
        values = {field.name: getattr(self, field.name) for field in fields(Convention)}
        return {name: value for name, value in values.items() if value != AUTO}

    @property
    def convention(self) -> Convention:
        """How the network is fed. The first call for a file tries the known conventions, which is slow."""
        from outlierviz.methods.network.model import best_trial

        return best_trial(self._file, self._stated).convention

    @property
    def input(self) -> Input:  # type: ignore[override]
        from outlierviz.methods.network.runtime import embedder

        if not self.input_is_known:
            size = embedder(self._file, self.input_side).size
            _inputs[self._input_key] = FRAMINGS[self.convention.framing].input(size)
        return _inputs[self._input_key]

    @property
    def _input_key(self) -> Hashable:
        return self.model and self.model.sha256, *self._stated.items()

    @property
    def input_is_known(self) -> bool:
        return self._input_key in _inputs

    def portable(self) -> Self:
        return replace(self, model=self._file.portable(), **asdict(self.convention))

    def fit(self, gallery: "Gallery") -> Model:
        from outlierviz.methods.network.model import POOR, NetworkModel, best_trial

        file, trial = self._file, best_trial(self._file, self._stated)
        notes = [
            f"{file.name} is run with {trial.convention}, on its output “{trial.convention.output_name}”."
        ]
        if trial.auc < POOR:
            notes.insert(
                0,
                f"{file.name} orders only {trial.auc:.0%} of the bundled faces' pairs rightly: it is a weak "
                "network, or it wants another convention.",
            )
        return NetworkModel(file, trial.convention, gallery, tuple(notes))
