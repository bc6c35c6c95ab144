"""Any face-embedding network in an ONNX file, as a method like the others."""

from collections.abc import Hashable
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, Self

from outlierviz.core.errors import UserError
from outlierviz.core.parameters import Choice, Parameter
from outlierviz.methods.base import Input, Method, Model
from outlierviz.methods.network.conventions import FRAMINGS, OPTIONS, Convention
from outlierviz.methods.network.files import ModelFile, ModelFiles

if TYPE_CHECKING:
    from outlierviz.imaging.samples import Gallery

AUTO = "auto"

_inputs: dict[Hashable, Input] = {}
"""The crop of each network that has been loaded."""

MODEL = Parameter(
    "model",
    "Network",
    ModelFiles(),
    None,
    "The ONNX file of a face network, or sface, which fetches SFace (39 MB) if it is not here yet.",
)


def _field_of_convention(name: str, label: str, help: str) -> Parameter:
    help += "; auto takes what tells the bundled faces apart."
    return Parameter(name, label, Choice((AUTO, *OPTIONS[name])), AUTO, help, rare=True)


FRAMING = _field_of_convention("framing", "Framing", "Where the network wants the eyes, nose and mouth")
LEVELS = _field_of_convention("levels", "Levels", "The range of values that the network takes")
CHANNELS = _field_of_convention("channels", "Channels", "The order in which the network takes the colours")
DISTANCE = _field_of_convention("distance", "Distance", "How two of the network's embeddings are compared")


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
        return {name: value for name in OPTIONS if (value := getattr(self, name)) != AUTO}

    @property
    def convention(self) -> Convention:
        """How the network is fed. The first call for a file tries the known conventions, which is slow."""
        from outlierviz.methods.network.model import best_trial

        return best_trial(self._file, self._stated).convention

    @property
    def input(self) -> Input:  # type: ignore[override]
        from outlierviz.methods.network.runtime import embedder

        if not self.input_is_known:
            _inputs[self._input_key] = FRAMINGS[self.convention.framing].input(embedder(self._file).size)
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
        notes = [f"{file.name} is run with {trial.convention}."]
        if trial.auc < POOR:
            notes.insert(
                0,
                f"{file.name} orders only {trial.auc:.0%} of the bundled faces' pairs rightly: it is a weak "
                "network, or it wants another convention.",
            )
        return NetworkModel(file, trial.convention, gallery, tuple(notes))
