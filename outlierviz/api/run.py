"""Work over every test image, or over a list of pairs."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, overload

from outlierviz.api.arguments import (
    AnyMethod,
    checked,
    count_of,
    current,
    is_several,
    path_of,
    plan_of,
    settings_of,
)
from outlierviz.core.errors import UserError
from outlierviz.data.dataset import Dataset, Source
from outlierviz.evaluation import diagnosis
from outlierviz.evaluation.groups import RunGroup, evaluate_batch
from outlierviz.evaluation.pairs_run import PairRun, evaluate_pairs
from outlierviz.evaluation.run import Run
from outlierviz.evaluation.sweep.result import Sweep, SweepGroup
from outlierviz.evaluation.sweep.run import sweep_all
from outlierviz.methods.registry import DEFAULT, FOR_PAIRS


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
    eyes, align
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
    source = Source(folder, eyes=table, align=align)
    return evaluate_pairs(path_of(pairs, "pairs"), source, settings_of(method, settings))


def diagnose(run: Run, *, most: int | None = None) -> diagnosis.Diagnosis:
    """Try every remedy on every failure of a run, and group the failures.

    Parameters
    ----------
    run : Run
        What `evaluate` returned.
    most : int, optional
        Look into only this many failures, taken evenly from the worst to the mildest.

    Returns
    -------
    Diagnosis
        It has the failures ``by_remedy`` and ``by_person``, the ``wrong_winners``, and the mean ``maps`` of
        any group of test images.

    Examples
    --------
    >>> found = ov.diagnose(ov.evaluate(ov.load(), protocol="first:1"), most=3)
    >>> sum(map(len, found.by_remedy.values()))
    3
    """
    checked(run, Run, "diagnose takes one run from evaluate")
    return diagnosis.diagnose(run, most=None if most is None else count_of(most, "most"))
