"""The one interface behind which every method stands: a `Method` is fitted, and its `Model` scores."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeVar

from outlierviz.core.cache import snapshot
from outlierviz.core.parameters import Parameterised
from outlierviz.core.types import Eyes, Floats, Landmarks, Point, Size

if TYPE_CHECKING:
    from outlierviz.imaging.geometry import CropTemplate
    from outlierviz.imaging.samples import Face, Gallery, Sample
    from outlierviz.methods.panels import Explanation, Row, Stage

Scores = TypeVar("Scores", float, Floats)

OUTLIERS = "outliers"
"""The measurement that holds the share of pixels that are outliers. Batches chart it by condition."""


@dataclass(frozen=True)
class Input:
    """The crop that a method takes.

    Parameters
    ----------
    colour : bool
        Whether crops are RGB, of shape (H, W, 3), and not grey, of shape (H, W). Both are float32 in [0, 1].
    size : (int, int), optional
        The height and width. By default, the crop's size is the user's choice.
    eyes : ((float, float), (float, float)), optional
        Where in a crop of that size the two eyes go, as (x, y). By default, where the data set puts them.
    landmarks : tuple of (float, float), optional
        Where in the crop five points go: the eyes, the tip of the nose and the corners of the mouth. The
        photo is turned, scaled and moved to fit them best. Where the detector sees no face, the `eyes` serve.

    Examples
    --------
    >>> Input(colour=True, size=(112, 112), eyes=((38.3, 51.7), (73.5, 51.5))).colour
    True
    """

    colour: bool = False
    size: Size | None = None
    eyes: Eyes | None = None
    landmarks: Landmarks = ()


class Model(ABC):
    """A method fitted to one gallery.

    Only `scores` is required. What else a model can do follows from what it overrides. Several threads use
    a model at once, so none of its functions may change it.
    """

    @abstractmethod
    def scores(self, sample: Sample) -> Floats:
        """Score one test image against every gallery image.

        Parameters
        ----------
        sample : Sample
            The test image. ``sample.crop`` is the aligned face, in the form that `Method.input` asks for.

        Returns
        -------
        scores : ndarray of shape (n,)
            One for each gallery image. A method that scores people repeats each person's score. NaN marks
            an image that cannot be scored, for a reason that `notes` gives.
        """

    def measure(self, sample: Sample) -> tuple[Floats, ...]:
        """Score a test image, and take the measurements that `Method.measurements` names.

        Returns
        -------
        tuple of ndarray of shape (n,)
            The scores, then each measurement in the declared order.
        """
        return (self.scores(sample),)

    def scores_over(self, sample: Sample, values: Sequence[Any]) -> Floats:
        """Score a test image at many values of the `Method.one_pass` parameter.

        Returns
        -------
        scores : ndarray of shape (len(values), n)
            Exactly what `scores` gives at each value.
        """
        raise NotImplementedError("a method that declares `one_pass` must give its model `scores_over`")

    def explain(self, sample: Sample, index: int) -> Explanation | None:
        """Draw why one gallery image got its score.

        Parameters
        ----------
        sample : Sample
            The test image.
        index : int
            The gallery image's place in ``gallery.faces``.

        Returns
        -------
        Explanation or None
            The panels of that candidate's row. With None, the row shows the two crops that were compared.
        """
        return None

    def inspect(self, sample: Sample, shown: tuple[int, ...], spot: Point) -> tuple[Row, ...]:
        """Draw the method's own view, which `Method.view` names.

        Parameters
        ----------
        sample : Sample
            The test image.
        shown : tuple of int
            The one or two gallery images on show.
        spot : (float, float)
            The pixel under the mouse: x and y as fractions of the crop's width and height, in [0, 1).

        Returns
        -------
        tuple of Row
        """
        return ()

    @property
    def notes(self) -> tuple[str, ...]:
        """Sentences on what the user should know about this fit."""
        return ()


@dataclass(frozen=True)
class Method(Parameterised, ABC):
    """A way to recognise faces: a frozen dataclass whose fields are its parameters.

    A subclass needs a `name` and a `fit`. Slow imports belong inside `fit`, so that listing the methods stays
    quick.

    Attributes
    ----------
    name : str
        What users type to choose it.
    title, short_title : str
        Its name in lists, and in the titles of panels. Both default to `name`.
    higher_wins : bool
        Whether a higher score is a better match.
    score_is, red_means : str
        For the legend: a phrase that says what the score is, and a sentence on what its red pixels mean.
    input : Input
        The crop that it takes: grey or colour, its size and where the eyes go.
    aligned_by : str
        For reports: what aligns its crops, if that is not the user's choice of two eyes or the mesh.
    measurements : tuple of str
        The names of what `Model.measure` gives beside the scores. Batches keep and save each as a matrix.
    view : str
        The title of the view that `Model.inspect` draws, if there is one.
    one_pass : str
        The parameter for which `Model.scores_over` scores many values at once, if there is one.
    per_person : bool
        Whether a person's scores depend on their own images alone. Such a method is then fitted to just the
        people on show when it only explains, and its view is of one person.

    Examples
    --------
    >>> class MeanModel(Model):
    ...     def __init__(self, gallery):
    ...         self.means = np.array([face.crop.mean() for face in gallery.faces])
    ...
    ...     def scores(self, sample):
    ...         return abs(self.means - sample.crop.mean())
    >>> @dataclass(frozen=True)
    ... class Mean(Method):
    ...     name = "mean"
    ...
    ...     def fit(self, gallery):
    ...         return MeanModel(gallery)
    """

    name: ClassVar[str]
    title: ClassVar[str] = ""
    short_title: ClassVar[str] = ""
    higher_wins: ClassVar[bool] = False
    score_is: ClassVar[str] = ""
    red_means: ClassVar[str] = ""
    input: ClassVar[Input] = Input()
    aligned_by: ClassVar[str] = ""
    measurements: ClassVar[tuple[str, ...]] = ()
    view: ClassVar[str] = ""
    one_pass: ClassVar[str] = ""
    per_person: ClassVar[bool] = False

    @property
    def key(self) -> Hashable:
        """What its fits are cached by: its class, and the present content of all its attributes."""
        return type(self), snapshot(tuple(vars(self).items()))

    def template(self, usual: CropTemplate) -> CropTemplate:
        """The template of this method's crops, given the one that the data and the user's settings give."""
        if (wanted := self.input) == Input():
            return usual
        own = usual.resized(wanted.size)
        own = replace(own, eyes=wanted.eyes or own.eyes, fixed=not self.warpable, landmarks=wanted.landmarks)
        return replace(own, colour=wanted.colour, layout=None if own == usual else usual)

    @property
    def warpable(self) -> bool:
        """Whether the mesh may warp its crops. It may not if the method says where the eyes go."""
        return self.input.eyes is None

    @property
    def needs_pupils(self) -> bool:
        """Whether the exact eyes decide its crops. They do not if the detector's five points align them."""
        if self.parts:
            return any(part.needs_pupils for part in self.parts)
        return not self.input.landmarks

    @property
    def input_is_known(self) -> bool:
        """Whether `template` answers at once. The window's own thread asks for it only then."""
        return all(part.input_is_known for part in self.parts)

    @property
    def parts(self) -> tuple[Method, ...]:
        """The methods that it is a blend of, if it is one."""
        return ()

    def portable(self) -> Self:
        """The method as it is sent to a cluster. It must then carry whatever it would read from a file."""
        return self

    def gap(self, a: Scores, b: Scores) -> Scores:
        """By how much the score `a` is better than `b`."""
        return a - b if self.higher_wins else b - a

    @abstractmethod
    def fit(self, gallery: Gallery) -> Model:
        """Learn a gallery.

        Parameters
        ----------
        gallery : Gallery
            ``gallery.faces`` has each image's ``crop`` and ``person``.

        Returns
        -------
        Model

        Raises
        ------
        UserError
            If the gallery does not suit the method. The message says what is needed.
        """

    def preview(self, sample: Sample, person: Gallery, index: int, last: Explanation) -> Explanation | None:
        """Redraw a row quickly during a drag, without fitting the whole gallery.

        Parameters
        ----------
        sample : Sample
            The test image as it is now.
        person : Gallery
            The candidate's faces.
        index : int
            Which of them is on show.
        last : Explanation
            The row's last explanation, on whose `hint` this may lean.

        Returns
        -------
        Explanation or None
            A provisional explanation. With None, the row waits for `Model.explain`.
        """
        return None

    def evidence(self, a: Explanation, b: Explanation) -> Floats | None:
        """Split the gap between two candidates' scores exactly over the test face.

        Parameters
        ----------
        a, b : Explanation
            What `Model.explain` or `preview` gave for the two.

        Returns
        -------
        ndarray of shape (h, w), or None
            A map that covers the crop, is positive where it favours `a`, and sums to
            ``self.gap(a.score, b.score)``. With None, the map is estimated from the scores.
        """
        return None

    def steps(self, sample: Sample, face: Face, explanation: Explanation, spot: Point) -> tuple[Stage, ...]:
        """Spell out how one gallery image got its score. The photo, the crops and the ranking are added.

        It is called for every frame of a drag, so it should only rearrange what `explanation` holds.

        Parameters
        ----------
        sample : Sample
            The test image.
        face : Face
            The gallery image.
        explanation : Explanation
            What `Model.explain` or `preview` gave for the two.
        spot : (float, float)
            The pixel to work out: x and y as fractions of the crop's width and height, in [0, 1).

        Returns
        -------
        tuple of Stage
            With none, the explanation's panels make one stage.
        """
        return ()

    def ablation(self) -> tuple[str, Method] | None:
        """The method without the step that sets it apart, after words that say so.

        If that changes the winner, the verdict says it: "With no outliers removed, s23 would win."
        """
        return None
