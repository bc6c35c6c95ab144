"""Saving a batch as a folder of results."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from outlierviz.documents.user_notes_on_images import CaseNotes
from outlierviz.gui.model.history import Batch
from outlierviz.gui.model.session import Session
from outlierviz.gui.tabs.save_folder import save_folder
from outlierviz.reports.batch import BatchReport
from outlierviz.reports.folder import check_results_folder, save_results


def _page(report: BatchReport, annotations: CaseNotes) -> str:
    from outlierviz.figures.html_report import batch_page

    return batch_page(report, annotations)


def save_batch(batch: Batch, session: Session, parent: QWidget) -> None:
    """Ask for a folder, and save the batch there in the background, with its report and its notes."""

    def saved(folder: Path) -> None:
        batch.folder = folder

    notes = dict(session.notebook.of(batch.runs[0].dataset))
    check = partial(check_results_folder, runs=len(batch.runs))
    save = partial(save_results, batch.runs, page=_page, annotations=notes)
    save_folder(parent, session, check, save, title=f"Save batch #{batch.number} in a folder", saved=saved)
