"""A data set made ready for some settings, and the pass over its test images that runs and sweeps share."""

from collections.abc import Callable, Iterable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeAlias

from outlierviz.core.errors import MethodError, UserError
from outlierviz.core.threads import current, task, thread_map
from outlierviz.data.aligned_faces import sample
from outlierviz.data.dataset import Dataset, Entry
from outlierviz.data.file_scanning import stamp
from outlierviz.evaluation.alignment_method_choice import gallery_pose, of_meshes, with_warp
from outlierviz.evaluation.enrol_and_rank import Enrolment, enrol, reason
from outlierviz.evaluation.fitted_method import FittedMethod, fitted
from outlierviz.evaluation.protocols import Split, split, without_strangers
from outlierviz.evaluation.settings import MESH, Settings
from outlierviz.imaging.aligned_samples import Sample
from outlierviz.imaging.geometry import CropTemplate
from outlierviz.imaging.mesh.pose_views import halfway, turned

Work: TypeAlias = Callable[[FittedMethod, Sample], Any]
"""What to compute for each test image. It never returns text, and a cluster must be able to pickle it."""

Pass: TypeAlias = tuple[list[Any], tuple[str, ...]]
"""Each test image's result, or the reason why it has none; and the model's notes."""


class MainPass(str):
    """The progress label of the pass that scores the test images, by which longer work counts its own."""


@dataclass(frozen=True, eq=False)
class PreparedSplit:
    settings: Settings
    """With the protocol and the alignment spelled out."""
    split: Split
    template: CropTemplate
    enrolment: Enrolment
    view: int | None = None
    """The turn to which the enrolment and the samples are warped; None if two eyes align them."""
    cohort: tuple[Entry, ...] = ()
    """Stand-ins who are enrolled after the gallery."""

    @classmethod
    def of(cls, dataset: Dataset, settings: Settings) -> "PreparedSplit":
        parts, template = checked_split(dataset, settings), settings.template(dataset.template)
        settings, view = with_warp(replace(settings, protocol=parts.name), dataset), None
        if settings.warp_of(settings.method) == MESH:
            own = gallery_pose(parts.gallery, template).turn
            view = halfway(own, own)
        enrolment = enrol(parts.gallery, turned(settings.method.template(template), view))
        return cls(settings, parts, template, enrolment, view)

    def at(self, view: int | None) -> "PreparedSplit":
        """The same split in another view."""
        template = turned(self.settings.method.template(self.template), view)
        return replace(self, enrolment=enrol(self.split.gallery + self.cohort, template), view=view)

    def sample(self, entry: Entry) -> Sample | str:
        """The test image, or the reason why it gives no face."""
        try:
            template = turned(self.settings.method.template(self.template), self.view)
            return sample(entry, template, self.settings.layers, self.settings.seed)
        except MethodError:  # A broken degradation is no fault of this image.
            raise
        except UserError as error:
            return reason(entry, error)

    def each(self, work: Work, probes: Sequence[Entry], label: str) -> Pass:
        """Do the work for these test images, on this machine or on the cluster that is connected.

        With the mesh, the test images go view by view, so that only one view's model is needed at a time.
        """
        if self.view is None:
            return worker.get()(self, work, probes, label)
        pose = gallery_pose(self.split.gallery, self.template)
        groups: dict[int | None, list[int]] = {self.view: []}
        views = of_meshes(pose.view_for, probes, self.template, self.settings)
        for index, entry in enumerate(probes):
            groups.setdefault(views.get(entry, self.view), []).append(index)
        results, notes, report = dict[int, Any](), dict.fromkeys(pose.notes), current().report

        def progress(before: int, what: str, done: int, total: int) -> None:
            if what == label:
                report(label, before + done, len(probes))

        for view, indices in groups.items():
            if indices or not probes:
                with task(report=partial(progress, len(results))):
                    found, said = worker.get()(self.at(view), work, [probes[i] for i in indices], label)
                results.update(zip(indices, found, strict=True))
                notes.update(dict.fromkeys(said))
        return [results[index] for index in range(len(probes))], tuple(notes)


def checked_split(dataset: Dataset, settings: Settings) -> Split:
    """The protocol's split, which must leave something to test, and whose files must be as they were opened.

    A file that has changed since would be scored with the eyes, and under the cache key, of another picture.
    """
    parts = without_strangers(
        split(dataset, settings.protocol, settings.seed), settings.strangers, settings.seed
    )
    if not parts.probes and len({entry.person for entry in parts.gallery}) == len(parts.gallery):
        raise UserError(
            f"{parts.name} leaves no test image, since by names such as {parts.gallery[0].name} each "
            "image is of another person. Give a manifest that says who is who, or a pattern, or add tests.",
            setting="person_pattern",
        )
    if not parts.probes:
        raise UserError(
            f"{parts.name} leaves no test image: choose another protocol, or add test images.",
            setting="protocol",
        )
    for entry in (*parts.gallery, *parts.probes):
        if not entry.problem and stamp(entry.path) != entry.stamp:
            raise UserError(f"{entry.name} has changed since the data were opened: run again.")
    return parts


def is_random(settings: Settings, protocol: str) -> bool:
    """Whether another seed can give another result, under the protocol of this name."""
    return protocol.startswith("random") or bool(settings.layers or settings.strangers)


def check_repeatable(dataset: Dataset, plan: Iterable[Settings]) -> None:
    """Refuse repeats if none of these settings depends on the seed."""
    if not any(is_random(each, each.protocol or checked_split(dataset, each).name) for each in plan):
        raise UserError(
            "Repeats need something random: choose the protocol random:N, strangers, or a degradation.",
            setting="repeats",
        )


def _here(prepared: PreparedSplit, work: Work, probes: Sequence[Entry], label: str) -> Pass:
    model = fitted(prepared.settings.method, prepared.enrolment.gallery)

    def one(entry: Entry) -> Any:
        test = prepared.sample(entry)
        return test if isinstance(test, str) else work(model, test)

    return thread_map(one, probes, label=label), model.notes


worker: ContextVar[Callable[[PreparedSplit, Work, Sequence[Entry], str], Pass]] = ContextVar(
    "worker", default=_here
)
