"""Questions about one test image or one pair, and the window."""

from typing import TYPE_CHECKING, Any

from outlierviz.api.arguments import AnyMethod, checked, current, is_path, path_of, settings_of
from outlierviz.api.data import load, showing
from outlierviz.core.types import Eyes
from outlierviz.data.dataset import Dataset
from outlierviz.data.image_sources import pixels_of
from outlierviz.evaluation.verification import (
    Verification,
    pair_workspace,
    two_photos,
)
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
    methods are asked. Each change is chosen without the label, and applied to the whole gallery.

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
