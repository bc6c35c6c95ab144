"""What a tab gives to export, and saving its results in a folder. Nothing is replaced unasked."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, runtime_checkable

from PySide6.QtWidgets import QWidget

from outlierviz.core.errors import UserError
from outlierviz.core.tables import TextTable
from outlierviz.data.dataset import Dataset
from outlierviz.documents.notes import CaseNotes
from outlierviz.explain.comparison import Comparison
from outlierviz.figures import style
from outlierviz.figures.sizes import USUAL, FigureFormat
from outlierviz.gui.model.history import Batch
from outlierviz.gui.model.session import Session
from outlierviz.gui.widgets import dialogs
from outlierviz.methods.base import Method
from outlierviz.methods.panels import Row
from outlierviz.reports.batch import BatchReport
from outlierviz.reports.charts import with_legend_names
from outlierviz.reports.folder import check_results_folder, save_results

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def save_folder(
    parent: QWidget,
    session: Session,
    check: Callable[..., None],
    save: Callable[..., None],
    *,
    title: str = "Save in a folder",
    saved: Callable[[Path], object] | None = None,
) -> None:
    """Ask for a folder, and fill it in the background. `check` and `save` take it, and `overwrite`."""
    if (folder := dialogs.ask_folder(parent, title)) is None:
        return
    overwrite = False

    def work() -> None:
        save(folder, overwrite=overwrite)

    def done(_: None) -> None:
        session.said.emit(f"Saved in {folder}")
        if saved:
            saved(folder)
            session.work_changed.emit()

    try:
        check(folder, overwrite=True)
    except UserError as error:
        session.warned.emit(str(error))
        return
    try:
        check(folder, overwrite=False)
    except UserError:
        question = f"{folder} has files of the names that would be saved. Replace them?"
        if not (overwrite := dialogs.agrees(parent, "Replace files?", question)):
            return
    session.jobs.start("Saving", work, done, essential=True)


PROVISIONAL = "This is still being computed: export it when it has settled."


@runtime_checkable
class ShowsTable(Protocol):
    """A widget whose table can be exported from its context menu."""

    def shown_table(self) -> TextTable | None:
        """None if it is empty, or provisional."""


@dataclass(frozen=True)
class Export:
    """Something to export. matplotlib is loaded, and draws, only in the background."""

    name: str
    content: Sequence[Row] | Comparison
    title: str = ""
    opacity: float = style.OPACITY
    tables: Sequence[TextTable] = ()
    """If there are any, they are what is on show, and every kind of export gives them."""
    offered: Sequence[Method] = ()
    """The methods from which a failure's remedies take their parameters."""
    form: FigureFormat = USUAL
    names: Mapping[str, str] = field(default_factory=dict)
    """The labels of runs, each with what the figure calls it."""

    def figure(self) -> "Figure":
        from outlierviz.figures.comparison import comparison_figure
        from outlierviz.figures.layout import panels_figure

        if isinstance(self.content, Comparison):
            return comparison_figure(self.content, opacity=self.opacity, offered=self.offered, form=self.form)
        rows = with_legend_names(self.content, self.names)
        return panels_figure(rows, self.title, opacity=self.opacity, form=self.form)

    def save_figure(self, path: Path, sources: Dataset | None = None) -> None:
        from outlierviz.figures.export import save_figure

        save_figure(self.figure(), path, sources=sources)

    def save_numbers(self, path: Path, sources: Dataset | None = None) -> None:
        from outlierviz.figures.comparison import comparison_rows
        from outlierviz.figures.export import save_numbers

        rows = comparison_rows(self.content) if isinstance(self.content, Comparison) else self.content
        save_numbers(rows, path, sources=sources)


def _page(report: BatchReport, annotations: CaseNotes) -> str:
    from outlierviz.figures.html import batch_page

    return batch_page(report, annotations)


def save_batch(batch: Batch, session: Session, parent: QWidget) -> None:
    """Ask for a folder, and save the batch there in the background, with its report and its notes."""

    def saved(folder: Path) -> None:
        batch.folder = folder

    notes = dict(session.notebook.of(batch.runs[0].dataset))
    check = partial(check_results_folder, runs=len(batch.runs))
    save = partial(save_results, batch.runs, page=_page, annotations=notes, findings=dict(batch.findings))
    save_folder(parent, session, check, save, title=f"Save batch #{batch.number} in a folder", saved=saved)
