"""Opening data. The window, the commands, the Python interface and stored files all come through here."""

import hashlib
import json
from contextlib import suppress
from dataclasses import astuple, replace

from outlierviz.core.errors import UserError
from outlierviz.core.files import keep_named, london_folder, recall_named
from outlierviz.data.dataset import PLACED, Dataset, Entry, Source
from outlierviz.data.eyes.fingerprint import same_picture
from outlierviz.data.eyes.read import demo_folder
from outlierviz.data.files import stamp
from outlierviz.data.loading import Draft, draft
from outlierviz.data.readings import Readings
from outlierviz.matching.labels import VERSION, Verdict, choose_reading
from outlierviz.matching.settings import Settings
from outlierviz.matching.workspace import Workspace


class OpeningStopped(UserError):
    """Data could not be opened. It carries their source, so that the window can offer to correct that."""

    def __init__(self, error: UserError, source: Source) -> None:
        super().__init__(str(error), setting=error.setting)
        self.source = source


def _verdict(data: Draft) -> Verdict:
    """Check the names, unless these very files with these eyes have passed the check before."""
    readings = data.readings
    if readings.probes and readings.probes.lone:  # One test image must not change how its gallery is read.
        readings = Readings(readings.data, None, readings.pattern)
    people = readings.plainest.people
    entries = data.entries[: len(people)]
    files = [(entry.name, entry.stamp, entry.eyes) for entry in entries]
    key = hashlib.sha256(ascii((VERSION, readings.data.role, files, people)).encode()).hexdigest()
    with suppress(ValueError, TypeError):
        return Verdict(*json.loads(recall_named("name-checks", key)))
    verdict = choose_reading(readings, entries)
    keep_named("name-checks", key, json.dumps(astuple(verdict)).encode())
    return verdict


def open_dataset(source: Source) -> Dataset:
    """List the files, read the names, gather the eyes, check the reading, and freeze the data set."""
    source.require_files()
    try:
        data = draft(source)
        readings = data.readings
        is_bundled = readings.data.given.resolve() in (demo_folder(), london_folder())
        if source.trust or readings.settled or is_bundled:
            return data.frozen(readings.plainest)
        verdict = _verdict(data)
        if verdict.pattern is None:
            return data.frozen(readings.plainest, verdict.doubt)
        reading = readings.by(verdict.pattern)
        origin = f"the part of {reading.origin} that the faces bear out"
        return data.frozen(replace(reading, origin=origin))
    except UserError as error:
        raise OpeningStopped(error, source) from error


def _same_choice(dataset: Dataset) -> Dataset:
    """The files that a program chose, as they are now, and any images that it added from memory."""
    whole = open_dataset(replace(dataset.source, subset=""))
    entries = []
    for entry in dataset.unedited.entries:
        if entry.array:
            entries.append(entry)
        elif entry.name in whole.named:
            entries.append(whole.named[entry.name])
    return replace(whole, source=dataset.source, entries=tuple(entries))


def _reopened(dataset: Dataset) -> tuple[Dataset, list[tuple[Entry, Entry]]]:
    """Open the data again. Also return the new and the old entry of each picture that has not changed."""
    fresh = _same_choice(dataset) if dataset.source.subset else open_dataset(dataset.source)
    unchanged = []
    for new in fresh.entries:
        old = dataset.named.get(new.name)
        if old and (old.stamp == new.stamp or (old.source == PLACED and same_picture(old, new))):
            unchanged.append((new, old))
    return replace(fresh, kept_gallery=dataset.kept_gallery), unchanged


def _images_changed(dataset: Dataset) -> bool:
    if dataset.source.arrays:
        return False
    return any(stamp(entry.path) != entry.stamp for entry in dataset.entries if not entry.array)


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


def demo() -> Workspace:
    """The first screen: a face under a scarf, which is lost without outlier removal and won with it."""
    under_scarf = Settings().changed({"degrade": "scarf:1"})
    return Workspace.of(open_dataset(Source()), under_scarf).showing("s12/9.png")
