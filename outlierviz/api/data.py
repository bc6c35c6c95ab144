"""Opening faces from Python: files, arrays and Pillow images."""

from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from outlierviz.api.arguments import checked, is_path, path_of
from outlierviz.core.errors import UserError
from outlierviz.data import loading
from outlierviz.data.dataset import Dataset, Entry, Source
from outlierviz.matching.opening import open_dataset
from outlierviz.matching.settings import Settings
from outlierviz.matching.workspace import Workspace

if TYPE_CHECKING:
    pass


def load(
    data: Any = None,
    *,
    gallery: Any = None,
    probes: Any = None,
    people: Iterable[Any] | None = None,
    conditions: Iterable[Any] | None = None,
    eyes: Any = None,
    align: str = "auto",
    person_pattern: str | None = None,
    trust: bool = False,
) -> Dataset:
    """Open a set of faces. With no arguments, open the demo; with "demo:london", the colour demo.

    Faces in memory are arrays or Pillow images. Give a stack or a list of them, a mapping from each person to
    their images, or one of scikit-learn's face sets, which has ``images`` and ``target``.

    Parameters
    ----------
    data : str, Path or faces in memory, optional
        A folder, a manifest or images, which a protocol splits into a gallery and test images.
    gallery : str, Path or faces in memory, optional
        In place of `data`: faces that are all enrolled.
    probes : str, Path or faces in memory, optional
        The test images, if they are not part of `data`.
    people, conditions : sequence, optional
        Where `data` or `gallery` are in memory, a label for each image.
    eyes : str, Path or array of shape (n, 2, 2), optional
        A table or list of eye coordinates; or, for faces in memory, the two (x, y) of each image.
    align : {"auto", "eyes", "none"}
        Whether the images are aligned by their eyes, or taken as aligned crops.
    person_pattern : str, optional
        A regular expression whose first group finds the person in each file's name or path.
    trust : bool, optional
        Take the files' names and the given eyes as they are, without checking them against the faces.

    Returns
    -------
    Dataset
        It has the images' ``entries``, their ``people``, ``notes`` on how they were read, and `filter`.

    Raises
    ------
    UserError
        If the data cannot be read, or the faces contradict the names. The message gives the mend.

    Examples
    --------
    >>> data = ov.load(gallery="known", probes="unknown")
    >>> data = ov.load(images, people=["ann", "ann", "bob", "bob"])
    """
    if data is not None and gallery is not None:
        raise UserError("Give either the data or the gallery, not both.")
    checked(align, str, 'align takes "auto", "eyes" or "none"')
    main, role = (data, "") if gallery is None else (gallery, "gallery")
    if main is None or is_path(main):
        if people is not None or conditions is not None:
            raise UserError(
                "Files get their people and conditions from their names: choose some with filter."
            )
        given = {
            "data": data,
            "gallery": gallery,
            "probes": probes if is_path(probes) else None,
            "eyes": eyes,
        }
        paths: dict[str, Any] = {
            name: path_of(path, name) for name, path in given.items() if path is not None
        }
        checked(person_pattern or "", str, "person_pattern takes a regular expression as text")
        dataset = open_dataset(Source(**paths, align=align, person_pattern=person_pattern, trust=bool(trust)))
        if is_path(probes):
            return dataset
    elif person_pattern is not None:
        raise UserError("Images in memory have no file names for a pattern: give their people.")
    else:
        entries = loading.entries_of(main, role, people=people, conditions=conditions, eyes=eyes)
        dataset = loading.dataset_of(entries, align)
    return dataset if probes is None else loading.with_tests(dataset, _test_entries(probes, align))


def _test_entries(given: Any, align: str) -> list[Entry]:
    if not is_path(given):
        return loading.entries_of(given, "probe")
    path = path_of(given, "probes")
    entries = loading.load(Source(gallery=path, align=align)).entries
    # The name of a single file does not say who is in it.
    return [replace(entry, person=None) if entry.path == path.resolve() else entry for entry in entries]


def showing(dataset: Dataset, image: Any, settings: Settings) -> Workspace:
    """A workspace whose test image is this one: a name in the data, a file, an array or a Pillow image."""
    workspace = Workspace.of(dataset, settings)
    if isinstance(image, Entry):
        image = image.name
    if not is_path(image):
        test = Entry.in_memory(image, "the image")
    elif any(entry.name == str(image) for entry in workspace.split.probes):
        return workspace.showing(str(image))
    else:
        known = dataset.named.get(str(image))
        path = known.path if known else path_of(image, "image")
        if not dataset.source.made_in_python:
            return replace(workspace, dataset=open_dataset(replace(dataset.source, probes=path)))
        known = known or next((entry for entry in dataset.entries if entry.path == path.resolve()), None)
        test = known or _test_entries(path, dataset.source.align)[0]
    dataset = loading.with_tests(dataset, [test])
    return replace(workspace, dataset=dataset).showing(dataset.entries[-1].name)
