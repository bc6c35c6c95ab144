"""What a data set is, once it has been read. It holds no pixels of files."""

import hashlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from outlierviz.core.errors import UserError
from outlierviz.core.text import kind_of, plural, some
from outlierviz.core.types import Eyes, Size
from outlierviz.data.images import ImageArray, ImageFile, PixelSource
from outlierviz.imaging.geometry import CropTemplate

if TYPE_CHECKING:
    from outlierviz.imaging.mesh.fit import FaceMesh

FOUND, NOMINAL, PLACED = "found", "nominal", "placed"
MODEL_LABELLED = "model-labelled"

DOUBT = 0.5
"""A guess that is less sure than this is worth checking."""


@dataclass(frozen=True)
class Source:
    """Everything that decides how data are read. With no path at all, it means the demo."""

    data: Path | None = None
    """A folder or a manifest, which a protocol splits."""
    gallery: Path | None = None
    probes: Path | None = None
    """A folder or one image, tested against `gallery`, or else against the gallery of `data`."""
    eyes: Path | None = None
    align: str = "auto"
    person_pattern: str | None = None
    """Finds the person in a file's name or relative path: see `names.by_pattern`."""
    trust: bool = False
    """Whether to take the names and the given eyes as they are, without checking them against the faces."""
    rough_eyes: bool = False
    """Whether the detector's eyes will do, as they do for a network. Such data are never saved or shown."""
    arrays: str = ""
    """For data that are arrays in a program, and have no path: a digest of them."""
    subset: str = ""
    """For data whose images a program has chosen or added to: a digest of the choice."""

    @property
    def made_in_python(self) -> bool:
        """Whether the paths alone do not say what the data are."""
        return bool(self.arrays or self.subset)

    @property
    def title(self) -> str:
        """A short name for the data."""
        path = self.data or self.gallery
        if path:
            return path.resolve().name
        return "images in memory" if self.arrays else "the demo"

    def require_files(self) -> None:
        """Raise UserError unless the paths alone say what the data are."""
        if self.made_in_python:
            raise UserError(
                "These data were put together in Python, or have corrected labels, so no workspace or "
                "command can name them: use them from Python, or open their files or their saved manifest."
            )

    def given(self) -> dict[str, Path | str]:
        """The fields that are not at their defaults."""
        values = ((each, getattr(self, each.name)) for each in fields(self))
        return {each.name: value for each, value in values if value != each.default}


@dataclass(frozen=True)
class Entry:
    """One image: a file, or an array in memory."""

    path: Path
    """Absolute."""
    name: str
    """The path relative to the data, with forward slashes: unique in its data set, and what users see."""
    person: str | None = None
    condition: str = ""
    role: str = ""
    """`gallery` or `probe` where the data say so."""
    size: Size = (0, 0)
    """Of the upright image."""
    eyes: Eyes | None = None
    """None if no face was found."""
    source: str = ""
    """Where the eyes are from: `found` for a guess, `nominal` on a crop; any other means given."""
    confidence: float = 1.0
    anchor: Eyes | None = None
    """The eyes as loaded, if they have been moved since. Degradations stay there."""
    problem: str = ""
    """Why the file cannot be used at all."""
    stamp: tuple[int, int] = (0, 0)
    """The file's length and time of change, so that a changed file is another entry."""
    several_faces: bool = False
    """Whether the eyes were guessed in a photo that shows more than one face."""
    array: ImageArray | None = None
    """The pixels of an image that is not a file. Its `path` is then only its name."""
    tracked_mesh: "FaceMesh | None" = field(default=None, repr=False)
    """In a video's frame, the mesh by which the eyes were followed, which saves fitting another."""
    columns: Mapping[str, str] = field(default_factory=dict, repr=False)
    """The further cells of its row in a manifest, by their headings as written. A blank cell is ""."""

    @classmethod
    def in_memory(cls, image: object, name: str, person: str | None = None) -> "Entry":
        """An entry, as yet without eyes, for an array or a Pillow image."""
        array = image if isinstance(image, ImageArray) else ImageArray.of(image)
        return cls(Path(name), name, person, size=array.size, array=array)

    @property
    def pixels(self) -> PixelSource:
        return self.array or ImageFile(self.path, self.stamp)

    @property
    def key(self) -> object:
        """Stands for the entry in caches, which must not keep the pixels of a video's frames alive."""
        if self.array is None:
            return self
        mesh = self.tracked_mesh.key if self.tracked_mesh else None
        return self.array.key, mesh, replace(self, array=None, tracked_mesh=None)

    @property
    def given(self) -> bool:
        """Whether someone gave the eyes, so that no guess may replace them."""
        return self.eyes is not None and self.source not in (FOUND, NOMINAL)

    def __hash__(self) -> int:
        """Hash only the name and the eyes, since whole galleries are hashed in every frame of a drag."""
        return hash((self.name, self.eyes))

    def with_eyes(self, eyes: Eyes) -> "Entry":
        """The entry with eyes that a person placed. The first is on the left when the face is upright."""
        left, right = ((float(x), float(y)) for x, y in eyes)
        anchor = self.anchor or self.eyes
        return replace(self, eyes=(left, right), source=PLACED, confidence=1.0, anchor=anchor)

    def relocated(self, old: Path, new: Path) -> "Entry":
        """The entry after the folder `old` has become `new`."""
        return replace(self, path=new / self.path.relative_to(old)) if self.path.is_relative_to(old) else self

    def with_eyes_of(self, other: "Entry") -> "Entry":
        """The entry with the eyes, and all that is known of them, from another entry for the same picture."""
        return replace(
            self, eyes=other.eyes, source=other.source, confidence=other.confidence, anchor=other.anchor
        )


@dataclass(frozen=True)
class EyeEdit:
    """One image before and after a change to its eyes."""

    before: Entry
    after: Entry


@dataclass(frozen=True)
class KeptGallery:
    """The gallery of a saved workspace, which stands although files have come or gone since."""

    protocol: str
    seed: int
    names: frozenset[str]

    def stands_for(self, protocol: str, seed: int) -> bool:
        """Whether it takes the place of this protocol's own choice."""
        return protocol == self.protocol and (seed == self.seed or not protocol.startswith("random"))


def digest_of(value: object) -> str:
    """A short digest of a value's repr."""
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:16]


def _wanted(given: object, known: Iterable[str | None], what: str) -> set[str]:
    """One label or several as text. Raises UserError for one that the data do not have."""
    if isinstance(given, Iterable) and not isinstance(given, str):
        labels = [str(label) for label in given]
    else:
        labels = [str(given)]
    present = dict.fromkeys(filter(None, known))
    for label in labels:
        if label not in present:
            raise UserError(f"The data have no {what} {label!r}: they have {some(present, 8) or 'none'}.")
    return set(labels)


@dataclass(frozen=True)
class Dataset:
    """A set of faces: what `outlierviz.load` returns.

    It holds the images as they were read, under an overlay of eye edits. An edit makes a new data set.
    """

    source: Source
    entries: tuple[Entry, ...]
    """In natural order, with the edits applied, and including those with a problem."""
    template: CropTemplate
    """The crop, unless the user asks for another size."""
    protocol: str
    """The protocol, unless the user asks for another."""
    notes: tuple[str, ...] = ()
    """What is wrong or doubtful, one sentence each."""
    watched: tuple[tuple[Path, tuple[int, int]], ...] = field(default=(), compare=False, repr=False)
    """The folders and tables that it was read from, with the stamps that they had then."""

    origin: str = field(default="", compare=False, kw_only=True)
    """Where the people were read from, in words such as "the folders"."""
    remarks: tuple[str, ...] = field(default=(), compare=False, kw_only=True)
    """What was decided for the user about the images and their alignment, one sentence each."""
    kept_gallery: KeptGallery | None = field(default=None, kw_only=True)
    edits: Mapping[str, EyeEdit] = field(default_factory=dict, compare=False, repr=False, kw_only=True)
    """The overlay: for each image whose eyes are not those that were read, the entry then and now."""

    def __repr__(self) -> str:
        images, people = plural(len(self.entries), "image"), plural(len(self.people), "person", "people")
        return f"<Dataset: {images} of {people}, from {self.source.title}, protocol {self.protocol}>"

    @cached_property
    def people(self) -> tuple[str, ...]:
        """Everyone's name, in the order of the entries."""
        return tuple(dict.fromkeys(entry.person for entry in self.entries if entry.person))

    def filter(
        self,
        keep: Callable[[Entry], object] | None = None,
        *,
        people: object = None,
        conditions: object = None,
    ) -> "Dataset":
        """Keep the images that pass every test that is given.

        Parameters
        ----------
        keep : callable, optional
            Takes an entry, with its ``name``, ``person`` and ``condition``, and says whether it stays.
        people, conditions : str or iterable of str, optional
            Those that stay.

        Returns
        -------
        Dataset
            Its images have the same eyes and the same crop as before.

        Examples
        --------
        >>> data = ov.load().filter(lambda entry: entry.name != "s1/3.png", people=["s1", "s2"])
        >>> len(data.entries)
        19
        """
        if not (keep is None or callable(keep)):
            raise UserError(
                f"A filter is a function, not {kind_of(keep)}: give names as people or conditions."
            )
        entries = [entry for entry in self.entries if keep is None or keep(entry)]
        if people is not None:
            wanted = _wanted(people, self.people, "person")
            entries = [entry for entry in entries if entry.person in wanted]
        if conditions is not None:
            wanted = _wanted(conditions, (entry.condition for entry in self.entries), "condition")
            entries = [entry for entry in entries if entry.condition in wanted]
        if not entries:
            raise UserError("The filter leaves no image.")
        return self.holding(entries)

    def holding(self, entries: Sequence[Entry]) -> "Dataset":
        """The data set with just these entries, which a program has chosen."""
        names = {entry.name for entry in entries}
        return replace(
            self,
            source=replace(self.source, subset=digest_of([(e.name, e.array) for e in entries])),
            entries=tuple(entries),
            edits={name: edit for name, edit in self.edits.items() if name in names},
        )

    @cached_property
    def named(self) -> dict[str, Entry]:
        return {entry.name: entry for entry in self.entries}

    @cached_property
    def unedited(self) -> "Dataset":
        """The data set as it was read."""
        return self.updated(*(edit.before for name, edit in self.edits.items() if name in self.named))

    @cached_property
    def pictures(self) -> tuple[object, ...]:
        """A key that is equal for data sets with the same files under the same names, people and roles."""
        return tuple((e.path, e.stamp, e.name, e.person, e.condition, e.role) for e in self.entries)

    @cached_property
    def alignment(self) -> tuple[object, ...]:
        """A key that is equal for data sets whose pictures are cropped alike, whoever gave the eyes."""
        return self.template, *((entry.eyes, entry.anchor or entry.eyes) for entry in self.entries)

    def moved_since(self, earlier: "Dataset") -> dict[str, Entry] | None:
        """The entries whose eyes differ from an earlier data set's, by name. None if more differs."""
        outlines = {
            (data.source, data.protocol, data.kept_gallery, len(data.entries)) for data in (self, earlier)
        }
        if len(outlines) > 1:
            return None
        pairs = [(new, old) for new, old in zip(self.entries, earlier.entries, strict=True) if new is not old]
        if any(new.with_eyes_of(old) != old for new, old in pairs):
            return None
        return {new.name: new for new, _ in pairs}

    def reread(self, fresh: "Dataset") -> "Dataset":
        """Take in the same data as they were read later, and keep the edits.

        An edit that has been saved in the meantime stays an edit, so that it can still be undone.
        """
        entries = dict(fresh.named)
        for name, edit in self.edits.items():
            new = entries.get(name)
            if new and (new.stamp, new.eyes) == (edit.after.stamp, edit.after.eyes):
                entries[name] = new.with_eyes_of(edit.before)
        return self.rebased(replace(fresh, entries=tuple(entries.values())))

    def relocated(self, old: Path, new: Path) -> "Dataset":
        """The data set after the folder `old` has become `new`."""

        def moved(path: Path) -> Path:
            return new / path.relative_to(old) if path.is_relative_to(old) else path

        paths: dict[str, Any] = {
            name: moved(path.resolve())
            for name, path in self.source.given().items()
            if isinstance(path, Path)
        }
        return replace(
            self,
            source=replace(self.source, **paths),
            entries=tuple(entry.relocated(old, new) for entry in self.entries),
            watched=tuple((moved(path), stamp) for path, stamp in self.watched),
            edits={
                name: EyeEdit(edit.before.relocated(old, new), edit.after.relocated(old, new))
                for name, edit in self.edits.items()
            },
        )

    def rebased(self, fresh: "Dataset") -> "Dataset":
        """Lay these edits over the same data as they were read later.

        An edit lapses if its picture, or the eyes from which it started, have changed in the meantime.
        """
        base = fresh.unedited
        edited = []
        for name, edit in self.edits.items():
            new = base.named.get(name)
            if new and (new.stamp, new.eyes) == (edit.before.stamp, edit.before.eyes):
                edited.append(new.with_eyes_of(edit.after))
        return base.updated(*edited)

    def updated(self, *entries: Entry) -> "Dataset":
        """Return the data set with these entries in place of those of the same names.

        Changes to the eyes are recorded in `edits`. A file that was opened as a test image may be among the
        data too, and both of its entries get the same eyes.
        """
        changed = {entry.name: entry for entry in entries}
        if self.source.probes:
            by_path = {entry.path: entry for entry in entries}
            for own in self.entries:
                if own.name not in changed and (twin := by_path.get(own.path)):
                    changed[own.name] = own.with_eyes_of(twin)
        edits = dict(self.edits)
        for name, entry in changed.items():
            read = edits.pop(name).before if name in edits else self.named.get(name, entry)
            if (before := entry.with_eyes_of(read)) != entry:
                edits[name] = EyeEdit(before, entry)
        return replace(self, entries=tuple((self.named | changed).values()), edits=edits)
