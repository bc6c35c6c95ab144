"""Measuring the accuracy of one method or several against one or two parameters.

The finished passes of an unfinished sweep are kept in the user's cache, so that it can resume. A pass is
filed under everything that decides it: the images' contents, their names and eyes, the settings and the code
of the program and its plug-ins. So a stale one is never found. A checkpoint only saves time: where it cannot
be written or read, the work is simply done.
"""

import hashlib
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from importlib.metadata import version
from itertools import product
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from pydantic import TypeAdapter

from outlierviz.core.errors import UserError
from outlierviz.core.files import atomic_write, user_folder
from outlierviz.core.threads import current, raise_if_cancelled, task, thread_map
from outlierviz.core.types import Integers
from outlierviz.data.dataset import Dataset, Entry
from outlierviz.data.files import current_digest, stamp
from outlierviz.evaluation.outcomes import Status, judge, trivial_tests
from outlierviz.evaluation.split import PreparedSplit, check_repeatable, checked_split
from outlierviz.evaluation.sweep.axes import AMOUNT, Axis, applied, axes_for_each
from outlierviz.evaluation.sweep.result import STATUSES, Sweep, SweepGroup, SweepPoint
from outlierviz.imaging.samples import Sample
from outlierviz.matching.costs import costs_of, winners
from outlierviz.matching.gallery import with_warp
from outlierviz.matching.matcher import SCORING, Unusable
from outlierviz.matching.protocols import Split, duplicates
from outlierviz.matching.settings import Settings
from outlierviz.methods.base import Method
from outlierviz.methods.fitted import FittedMethod
from outlierviz.methods.plugins import PLUGINS
from outlierviz.methods.registry import is_registered

KEPT_DAYS = 30
"""Long enough to come back to a sweep after a holiday."""

_FORM = TypeAdapter(tuple[list[list[int]], dict[str, str], tuple[str, ...]])


@dataclass(frozen=True, eq=False)
class Winners:
    """What one pass over the test images found."""

    columns: Integers
    """(points, test images): the best gallery image, or −1."""
    unusable: Mapping[str, str]
    notes: tuple[str, ...]


@cache
def _program() -> tuple[str, list[tuple[int, int]]]:
    """The version alone would miss a change to the code in a checkout."""
    package = Path(__file__).parents[2]
    layers = ("core", "imaging", "data", "methods", "matching", "evaluation")
    return version("outlierviz"), [
        stamp(f) for layer in layers for f in sorted((package / layer).rglob("*.py"))
    ]


class SweepCheckpoint:
    def __init__(self, dataset: Dataset, method: Method, *, wanted: bool) -> None:
        self._folder = user_folder("cache") / "sweeps"
        self._files: list[Path] = []
        self._key = ""
        # Code outside the registry may be defined anew at any time, and nothing would tell.
        if wanted and is_registered(method):
            entries: Sequence[Entry] = dataset.entries
            digests = thread_map(
                lambda entry: current_digest(entry.path), entries, label="Checking the files"
            )
            plugins = [plugin.digest for plugin in PLUGINS.values()]
            self._key = hashlib.sha256(ascii((_program(), plugins, entries, digests)).encode()).hexdigest()

    def _keeps(self, prepared: PreparedSplit) -> bool:
        degrade = prepared.settings.degrade
        return bool(self._key) and (degrade is None or degrade.is_registered)

    def _file(self, prepared: PreparedSplit, values: Sequence[Any]) -> Path:
        names = [
            [entry.name for entry in part] for part in (prepared.enrolment.entries, prepared.split.probes)
        ]
        key = ascii((self._key, prepared.settings.record(), prepared.template, names, values))
        self._files.append(self._folder / f"{hashlib.sha256(key.encode()).hexdigest()}.json")
        return self._files[-1]

    def read(self, prepared: PreparedSplit, values: Sequence[Any]) -> Winners | None:
        if self._keeps(prepared):
            with suppress(OSError, ValueError):
                columns, unusable, notes = _FORM.validate_json(self._file(prepared, values).read_bytes())
                return Winners(np.array(columns, np.int32), unusable, notes)
        return None

    def write(self, prepared: PreparedSplit, values: Sequence[Any], found: Winners) -> None:
        if self._keeps(prepared):
            with suppress(OSError, ValueError, UserError):
                self._folder.mkdir(parents=True, exist_ok=True)
                with atomic_write(self._file(prepared, values)) as file:
                    file.write(_FORM.dump_json((found.columns.tolist(), dict(found.unusable), found.notes)))

    def discard(self) -> None:
        """Forget this sweep, now that it is finished, and any that was given up long ago."""
        with suppress(OSError):
            oldest = time.time() - KEPT_DAYS * 24 * 60 * 60
            abandoned = [file for file in self._folder.glob("*.json") if file.stat().st_mtime < oldest]
            for file in (*self._files, *abandoned):
                file.unlink(missing_ok=True)


def _best(values: Sequence[Any], higher_wins: bool, model: FittedMethod, sample: Sample) -> Integers:
    """The winner at each value of the one-pass parameter, or at the model's own."""
    scores = model.scores_over(sample, values) if values else model.scores(sample)[None]
    return winners(costs_of(scores, higher_wins=higher_wins))


def _winners(prepared: PreparedSplit, values: Sequence[Any]) -> Winners:
    probes = prepared.split.probes
    results, notes = prepared.matcher.each(
        partial(_best, values, prepared.settings.method.higher_wins), probes
    )
    columns, unusable = np.full((max(1, len(values)), len(probes)), -1, np.int32), {}
    for row, result in enumerate(results):
        if isinstance(result, Unusable):
            unusable[probes[row].name] = result.reason
        else:
            columns[:, row] = result
    return Winners(columns, unusable, notes)


def _statuses(prepared: PreparedSplit, found: Winners, copies: Sequence[tuple[str, str]]) -> Integers:
    """Each test image is judged once for each distinct winner that it has."""
    listed, enrolled = {entry.person for entry in prepared.split.gallery}, prepared.enrolment.gallery.people
    people = [*(face.person for face in prepared.enrolment.gallery.faces), None]
    left_out, rows = trivial_tests(prepared.split.probes, len(enrolled), copies), []
    for entry, columns in zip(prepared.split.probes, found.columns.T.tolist(), strict=True):
        scored = entry.name not in found.unusable
        codes = {
            won: STATUSES.index(
                judge(entry, people[won], scored=scored, listed=listed, enrolled=enrolled, left_out=left_out)
            )
            for won in set(columns)
        }
        rows.append([codes[won] for won in columns])
    return np.array(rows, np.uint8).T.copy()


Places: TypeAlias = dict[tuple[int, ...], dict[str, Any]]
"""Places on the grid, each with the values of the varied parameters there."""
Copies: TypeAlias = tuple[tuple[str, str], ...]


def passes(axes: tuple[Axis, ...], together: str) -> list[Places]:
    """The grid, in groups that one pass over the test images serves.

    Within a group only two kinds of parameter differ: the one whose values all come from one pass, and any
    that the method does not have.
    """
    groups: dict[tuple[int, ...], Places] = {}
    for index in product(*(range(len(axis.values)) for axis in axes)):
        pairs = list(zip(axes, index, strict=True))
        rest = tuple(place for axis, place in pairs if axis.applies and axis.name != together)
        groups.setdefault(rest, {})[index] = {axis.name: axis.values[place] for axis, place in pairs}
    return list(groups.values())


def _settings_at(settings: Settings, axes: Sequence[Axis], values: Mapping[str, Any]) -> Settings:
    return applied(settings, {axis.name: values[axis.name] for axis in axes if axis.applies})


class _Measurer:
    """Makes the passes of a sweep, and counts them for the progress."""

    def __init__(self, dataset: Dataset, total: int) -> None:
        self._dataset, self._total, self._done = dataset, total, 0
        self._report = current().report
        self._copies: dict[tuple[Entry, ...], Copies] = {}

    def _progress(self, label: str, done: int, total: int) -> None:
        if label == SCORING:
            done, total = self._done * total + done, self._total * total
        self._report(label, done, total)

    def copies(self, parts: Split) -> Copies:
        """Which test images are copies depends on the gallery, and so on the seed."""
        if parts.gallery not in self._copies:
            self._copies[parts.gallery] = tuple((one.name, other.name) for one, other in duplicates(parts))
        return self._copies[parts.gallery]

    def measure(self, so_far: Sweep, places: Places, repeat: int, checkpoint: SweepCheckpoint) -> Sweep:
        """One pass, as a sweep of only its points."""
        raise_if_cancelled()
        settings, axes = replace(so_far.settings, seed=so_far.settings.seed + repeat), so_far.axes
        together = settings.method.one_pass
        distinct = list(dict.fromkeys(varied.get(together) for varied in places.values()))
        values = distinct if len(distinct) > 1 else []
        # Passes that differ only in their test images share one gallery and one model.
        with task(report=self._progress):
            prepared = PreparedSplit.of(
                self._dataset, _settings_at(settings, axes, next(iter(places.values())))
            )
            found = checkpoint.read(prepared, values)
            resumed = found is not None
            if found is None:
                found = _winners(prepared, values)
                checkpoint.write(prepared, values, found)
            copies = self.copies(prepared.split)
        self._done += 1
        statuses, probes = _statuses(prepared, found, copies), prepared.split.probes
        points = []
        for index, varied in places.items():
            row = distinct.index(varied.get(together))
            point_settings = with_warp(_settings_at(prepared.settings, axes, varied), self._dataset)
            parameters = point_settings.record(prepared.template.size)
            if AMOUNT in varied:
                parameters[AMOUNT] = varied[AMOUNT]
            point = SweepPoint(
                index=index,
                values=varied,
                settings=point_settings,
                parameters=parameters,
                probes=probes,
                enrolled=prepared.enrolment.entries,
                winners=found.columns[row],
                statuses=statuses[row],
            )
            points.append(point)
        unreadable = (probes[row] for row in np.flatnonzero(statuses[-1] == STATUSES.index(Status.SKIPPED)))
        return replace(
            so_far,
            points=tuple(points),
            skipped=(*prepared.enrolment.failed, *((e, found.unusable[e.name]) for e in unreadable)),
            duplicates=copies,
            notes=found.notes,
            resumed=len(points) if resumed else 0,
        )


def _extended(so_far: Sweep, repeats: Sequence[Sweep]) -> Sweep:
    """The sweep with the points of one more pass, which was made at each seed."""
    alike = zip(*(repeat.points for repeat in repeats), strict=True)
    points = *so_far.points, *(replace(first, repeated=tuple(rest)) for first, *rest in alike)
    parts = so_far, *repeats
    return replace(
        so_far,
        points=tuple(sorted(points, key=lambda point: point.index)),
        skipped=tuple(dict.fromkeys(pair for part in parts for pair in part.skipped)),
        duplicates=tuple(dict.fromkeys(pair for part in parts for pair in part.duplicates)),
        notes=tuple(dict.fromkeys(note for part in parts for note in part.notes)),
        resumed=so_far.resumed + min(repeat.resumed for repeat in repeats),
    )


def _empty_sweep(dataset: Dataset, settings: Settings, axes: tuple[Axis, ...], repeats: int) -> Sweep:
    """A sweep with no points yet."""
    settings = with_warp(replace(settings, protocol=checked_split(dataset, settings).name), dataset)
    if repeats > 1:
        places = (values for group in passes(axes, "") for values in group.values())
        check_repeatable(dataset, (_settings_at(settings, axes, values) for values in places))
    return Sweep(dataset, settings, axes, repeats=repeats)


def sweep_all(
    dataset: Dataset,
    plan: Sequence[Settings],
    vary: Mapping[str, Any],
    *,
    repeats: int = 1,
    arrived: Callable[[SweepGroup], None] | None = None,
) -> SweepGroup:
    """Measure each method's accuracy at every combination of the values, at each of `repeats` seeds.

    See `axes_for_each` for how to give the values. `arrived` receives the sweeps so far whenever points
    are finished. If the work is interrupted, the same call takes it up from there.
    """
    every_axes = axes_for_each(plan, vary, repeats)
    sweeps = [
        _empty_sweep(dataset, settings, axes, repeats)
        for settings, axes in zip(plan, every_axes, strict=True)
    ]
    work = [passes(empty.axes, empty.settings.method.one_pass) for empty in sweeps]
    # A method that the gallery does not suit must say so before the others have spent their time.
    for later in sweeps[1:]:
        first_values = {axis.name: axis.values[0] for axis in later.axes}
        prepared = PreparedSplit.of(dataset, _settings_at(later.settings, later.axes, first_values))
        prepared.check_method()
    total = repeats * sum(map(len, work))
    measurer = _Measurer(dataset, total)
    checkpoints = [SweepCheckpoint(dataset, settings.method, wanted=total > 1) for settings in plan]
    for number, checkpoint in enumerate(checkpoints):
        for places in work[number]:
            found = [measurer.measure(sweeps[number], places, n, checkpoint) for n in range(repeats)]
            sweeps[number] = _extended(sweeps[number], found)
            if arrived:
                arrived(SweepGroup(sweeps))
    for checkpoint in checkpoints:
        checkpoint.discard()
    return SweepGroup(sweeps)


def sweep(dataset: Dataset, settings: Settings, vary: Mapping[str, Any], *, repeats: int = 1) -> Sweep:
    """`sweep_all` for one method."""
    return sweep_all(dataset, [settings], vary, repeats=repeats)[0]
