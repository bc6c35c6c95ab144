"""Opening data. The window, the commands, the Python interface and stored files all come through here."""

import hashlib
import json
from contextlib import suppress
from dataclasses import astuple, replace

from outlierviz.core.app_folders import london_folder
from outlierviz.core.errors import UserError
from outlierviz.data.dataset import PLACED, Dataset, Entry, Source
from outlierviz.data.disk_cache import keep, recall
from outlierviz.data.eyes.annotated_image_hashes import same_picture
from outlierviz.data.eyes.annotations import demo_folder
from outlierviz.data.file_scanning import stamp
from outlierviz.data.loading import Draft, draft
from outlierviz.evaluation.label_check.check_identities_against_faces import VERSION, Verdict, check_names


class OpeningStopped(UserError):
    """Data could not be opened. It carries their source, so that the window can offer to correct that."""

    def __init__(self, error: UserError, source: Source) -> None:
        super().__init__(str(error), setting=error.setting)
        self.source = source


def _verdict(data: Draft) -> Verdict:
    """Check the names, unless these very files with these eyes have passed the check before."""
    readings = data.readings
    # One test image must not change how its gallery is read.
    lone = readings.probes is not None and readings.probes.lone
    entries = data.entries[: len(readings.data.entries)] if lone else data.entries
    usable = next((entry for entry in entries if not entry.problem), None)
    if usable is None:
        readings.unchecked()
        return Verdict()
    facts = [(e.name, e.stamp, e.eyes, p) for e, p in zip(entries, readings.likeliest.people, strict=False)]
    key = hashlib.sha256(repr((VERSION, readings.data.role, lone, facts)).encode()).digest()
    if (kept := recall("name-checks", usable)).startswith(key):
        with suppress(ValueError, TypeError):
            return Verdict(*json.loads(kept.removeprefix(key)))
    verdict = check_names(readings, entries)
    keep("name-checks", usable, key + json.dumps(astuple(verdict)).encode())
    return verdict


def open_dataset(source: Source) -> Dataset:
    """List the files, read the names, gather the eyes, check the reading, and freeze the data set."""
    source.require_files()
    try:
        data = draft(source)
        readings = data.readings
        if (
            source.trust
            or readings.settled
            or readings.data.given.resolve() in (demo_folder(), london_folder())
        ):
            return data.frozen(readings.unchecked())
        verdict = _verdict(data)
        return data.frozen(
            readings.by(verdict.pattern) if verdict.pattern else readings.likeliest, verdict.doubt
        )
    except UserError as error:
        raise OpeningStopped(error, source) from error


def _same_choice(dataset: Dataset) -> Dataset:
    """The files that a program chose, as they are now, and any images that it added from memory."""
    whole = open_dataset(replace(dataset.source, subset=""))
    now = (entry if entry.array else whole.named.get(entry.name) for entry in dataset.unedited.entries)
    return replace(whole, source=dataset.source, entries=tuple(filter(None, now)))


def _reopened(dataset: Dataset) -> tuple[Dataset, list[tuple[Entry, Entry]]]:
    """Open the data again. Also return the new and the old entry of each picture that has not changed."""
    fresh = _same_choice(dataset) if dataset.source.subset else open_dataset(dataset.source)
    fresh = replace(fresh, kept_gallery=dataset.kept_gallery)
    return fresh, [
        (new, old)
        for new in fresh.entries
        if (old := dataset.named.get(new.name))
        and (old.stamp == new.stamp or (old.source == PLACED and same_picture(old, new)))
    ]


def _images_changed(dataset: Dataset) -> bool:
    files = () if dataset.source.arrays else (entry for entry in dataset.entries if not entry.array)
    return any(stamp(entry.path) != entry.stamp for entry in files)


def refreshed(dataset: Dataset) -> Dataset:
    """Open the data again if an image file has changed, and otherwise return the same object.

    Images that have not changed keep the eyes that they were given, whatever their table says now.
    """
    if not _images_changed(dataset):
        return dataset
    fresh, unchanged = _reopened(dataset)
    kept = (new.with_eyes_of(old) for new, old in unchanged if old.given or old.name in dataset.edits)
    return fresh.updated(*kept)


def up_to_date(dataset: Dataset) -> Dataset:
    """Take in new files and edited tables as well. If nothing differs, return the same object.

    Eyes that were moved and never saved stay, unless their row in the table has changed too.
    """
    if not _images_changed(dataset) and all(stamp(path) == then for path, then in dataset.watched):
        return dataset
    fresh, unchanged = _reopened(dataset)
    saved_again = (new.with_eyes_of(old) for new, old in unchanged if new.stamp != old.stamp)
    fresh = dataset.updated(*saved_again).reread(fresh)
    return dataset if (fresh.entries, fresh.template) == (dataset.entries, dataset.template) else fresh
