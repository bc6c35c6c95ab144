"""Running a method from Python: on one test image or pair, on all of them, or in the window."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

from outlierviz.api.arguments import (
    AnyMethod,
    checked,
    count_of,
    current,
    is_path,
    is_several,
    path_of,
    plan_of,
    settings_of,
)
from outlierviz.api.data import load, showing
from outlierviz.core.errors import UserError
from outlierviz.core.types import Eyes
from outlierviz.data.dataset import Dataset, Source
from outlierviz.data.images import pixels_of
from outlierviz.evaluation.findings import diagnosis
from outlierviz.evaluation.groups import RunGroup, evaluate_batch
from outlierviz.evaluation.pairs import PairRun, evaluate_pairs
from outlierviz.evaluation.run import Run
from outlierviz.evaluation.sweep.result import Sweep, SweepGroup
from outlierviz.evaluation.sweep.run import sweep_all
from outlierviz.evaluation.verification import Verification, pair_workspace, two_photos
from outlierviz.explain import search
from outlierviz.explain.compare import compare
from outlierviz.explain.comparison import Comparison
from outlierviz.explain.remedies import Remedies
from outlierviz.matching.workspace import Workspace
from outlierviz.methods.registry import DEFAULT, FOR_PAIRS

if TYPE_CHECKING:
    pass


def match(
    data: Dataset,
    image: Any,
    method: AnyMethod = DEFAULT,
    *,
    eyes: Eyes | None = None,
    **settings: Any,
) -> Comparison:
    """Rank everyone in the gallery for one image.

    Parameters
    ----------
    data : Dataset
    image : str, Path, array or Pillow image
        The name of an image in the data, the path of any image file, or a grey or RGB image.
    method : Method or str
    eyes : ((float, float), (float, float)), optional
        The image's eyes as (x, y), in place of those on file or found.
    **settings
        As for `evaluate`.

    Returns
    -------
    Comparison
        It has the ``ranking``, a ``verdict`` in words, the ``true_rank`` and the two ``rows``.

    Examples
    --------
    >>> ov.match(ov.load(), "s7/8.png", degrade="scarf:1").ranking[0].person
    's7'
    """
    workspace = showing(current(data), image, settings_of(method, settings))
    return compare(workspace.placed(eyes).case())


def verify(first: Any, second: Any, method: AnyMethod = FOR_PAIRS, **settings: Any) -> Verification:
    """Tell whether two photos show the same person.

    Parameters
    ----------
    first, second : str, Path, array or Pillow image
    method : Method or str
    **settings
        As for `evaluate`. They count as the same if a stranger's chance is at most ``risk``.

    Returns
    -------
    Verification
        Its ``answer`` is "same", "different" or "unsure". It also has ``same``, the ``score``, the
        ``stranger_chance``, the ``look_alikes`` and a ``verdict`` in words.

    Examples
    --------
    >>> ov.verify("passport.jpg", "today.jpg").same
    True
    """
    chosen = settings_of(method, settings)
    if is_path(first) and is_path(second):
        return Verification.of(two_photos(path_of(first, "first"), path_of(second, "second"), chosen))
    photos = [each if is_path(each) else [pixels_of(each)] for each in (first, second)]
    return Verification.of(pair_workspace(load(gallery=photos[0], probes=photos[1]), chosen))


def remedies(result: Comparison) -> Remedies:
    """Find what would have changed a result.

    The eyes are moved and found afresh, θ or its like is varied, hair and background are left out, and other
    methods are asked. Each change is chosen without the label, and counts only if it does better than a
    nudge of an eye.

    Parameters
    ----------
    result : Comparison
        What `match` returned.

    Returns
    -------
    Remedies
        It has a ``sentence``. Iterating over it gives each ``change`` with its ``winner``. For a failure,
        those that mend it come first, led by the likeliest cause.

    Examples
    --------
    >>> found = ov.remedies(ov.match(ov.load(), "s1/8.png", threshold=0.05))
    >>> found.decisive[0].cause.value
    'parameter'
    """
    return search.remedies(checked(result, Comparison, "remedies takes the result of match"))


def show(data: Dataset | None = None, method: AnyMethod = DEFAULT, **settings: Any) -> None:
    """Open the window, and return when it is closed.

    Parameters
    ----------
    data : Dataset, optional
        By default, the demo.
    method : Method or str
        A method of your own joins the window's list, with a control for each of its parameters.
    **settings
        As for `evaluate`.

    Examples
    --------
    >>> ov.show(ov.load("faces"), "elastic")
    """
    from outlierviz.gui.app.startup import launch

    chosen, dataset = settings_of(method, settings), None if data is None else current(data)
    launch(lambda: Workspace.of(dataset or load(), chosen))


@overload
def evaluate(data: Dataset, method: AnyMethod = ..., *, repeats: None = None, **settings: Any) -> Run: ...
@overload
def evaluate(data: Dataset, method: Any = ..., *, repeats: int, **settings: Any) -> RunGroup: ...
@overload
def evaluate(data: Dataset, method: list[Any], **settings: Any) -> RunGroup: ...
def evaluate(
    data: Dataset,
    method: AnyMethod | Sequence[AnyMethod] = DEFAULT,
    *,
    repeats: int | None = None,
    **settings: Any,
) -> Run | RunGroup:
    """Recognise every test image.

    Parameters
    ----------
    data : Dataset
    method : Method or str, or a list of them
    repeats : int, optional
        Run each method with so many seeds of a random protocol or degradation.
    **settings
        ``protocol``, ``size``, ``degrade``, ``seed`` and the methods' own parameters. They are named as the
        command line's options are, and take numbers or the same text. ``degrade`` also takes a function, as
        `degradation` describes it.

    Returns
    -------
    Run or RunGroup
        A run has the ``accuracy`` as a fraction, the ``outcomes`` and ``failures``, and the ``scores`` as an
        array of shape (test images, gallery images). Several methods, or `repeats`, give a tuple of runs.

    Examples
    --------
    >>> run = ov.evaluate(ov.load(), "outlier", threshold=1.5, protocol="first:1")
    >>> run.scores.shape[1]
    40
    >>> len(ov.evaluate(ov.load(), ["pca", "lda"], protocol="random:5", repeats=3))
    6
    """
    times = 1 if repeats is None else count_of(repeats, "repeats")
    runs = evaluate_batch(current(data), plan_of(method, settings), repeats=times)
    return runs if is_several(method) or repeats is not None else runs[0]


@overload
def sweep(
    data: Dataset, vary: Mapping[str, Any], method: AnyMethod = ..., *, repeats: int = 1, **settings: Any
) -> Sweep: ...
@overload
def sweep(
    data: Dataset, vary: Mapping[str, Any], method: list[Any], *, repeats: int = 1, **settings: Any
) -> SweepGroup: ...
def sweep(
    data: Dataset,
    vary: Mapping[str, Any],
    method: AnyMethod | Sequence[AnyMethod] = DEFAULT,
    *,
    repeats: int = 1,
    **settings: Any,
) -> Sweep | SweepGroup:
    """Measure the accuracy at each value of one or two parameters.

    Parameters
    ----------
    data : Dataset
    vary : mapping of str to sequence
        Each parameter's values, as a sequence or as text such as ``"0.5:4:0.25"``.
    method : Method or str, or a list of them
        A method that lacks a varied parameter stays level along it.
    repeats : int, optional
        Measure each point with so many seeds of a random protocol or degradation.
    **settings
        What stays fixed, as for `evaluate`.

    Returns
    -------
    Sweep or SweepGroup
        It has the ``points``, the ``best`` of them, and ``accuracies`` and their ``deviations`` with one axis
        for each parameter. A list of methods gives a tuple of sweeps that has the same attributes, with a
        first axis for the methods.

    Examples
    --------
    >>> ov.sweep(ov.load(), {"threshold": [1, 2, 3]}, shifts=0).accuracies.shape
    (3,)
    >>> ov.sweep(ov.load(), {"amount": [0, 0.2]}, ["pca", "lda"], degrade="black", repeats=2).deviations.shape
    (2, 2)
    """
    if not isinstance(vary, Mapping) or not all(isinstance(name, str) for name in vary):
        raise UserError('vary maps the names of parameters to their values, as in {"threshold": [1, 2]}.')
    found = sweep_all(current(data), plan_of(method, settings), vary, repeats=count_of(repeats, "repeats"))
    return found if is_several(method) else found[0]


def verify_pairs(
    pairs: str | Path,
    data: str | Path | None = None,
    method: AnyMethod = FOR_PAIRS,
    *,
    eyes: str | Path | None = None,
    align: str = "auto",
    trust: bool = False,
    **settings: Any,
) -> PairRun:
    """Measure verification on a list of pairs, by the ten-fold rule.

    Parameters
    ----------
    pairs : str or Path
        LFW's list, or a table of two paths, a label and perhaps a fold.
    data : str or Path, optional
        The folder of the images; by default, that of the list.
    method : Method or str
    eyes, align, trust
        As for `load`.
    **settings
        As for `evaluate`.

    Returns
    -------
    PairRun
        It has the ``accuracy`` and its ``standard_error``, the ``scores``, and the ``verification`` rates.

    Examples
    --------
    >>> run = ov.verify_pairs("pairs.txt", "lfw")
    >>> run.accuracy, run.verification.eer
    """
    folder = None if data is None else path_of(data, "data")
    table = None if eyes is None else path_of(eyes, "eyes")
    source = Source(folder, eyes=table, align=align, trust=bool(trust))
    return evaluate_pairs(path_of(pairs, "pairs"), source, settings_of(method, settings))


def diagnose(run: Run | RunGroup, *, most: int | None = None) -> diagnosis.Diagnosis:
    """Find out why a run fails: suspect labels, what the failures share, and which settings would help.

    Parameters
    ----------
    run : Run or RunGroup
        What `evaluate` returned. Of several runs the first is diagnosed, and set beside the other methods.
    most : int, optional
        Measure and score again only a sample of this many test images; by default 1,000.

    Returns
    -------
    Diagnosis
        It has the ``suspects``, the ``factors`` and the ``changes``, each with a ``sentence``, and the mean
        ``maps`` of any group of test images.

    Examples
    --------
    >>> found = ov.diagnose(ov.evaluate(ov.load(), protocol="first:1"), most=10)
    >>> len(found.changes)
    5
    """
    if not isinstance(run, RunGroup):
        run = RunGroup([checked(run, Run, "diagnose takes one run from evaluate")])
    return diagnosis.diagnose(
        run[0], run.groups, diagnosis.MOST_IMAGES if most is None else count_of(most, "most")
    )
