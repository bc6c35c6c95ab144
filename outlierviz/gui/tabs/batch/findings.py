"""Why a run fails, as sentences. Each has a few faces, and buttons that show it or act on it."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QRectF, Signal
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QPushButton, QWidget

from outlierviz.core.errors import UserError
from outlierviz.core.text import plural
from outlierviz.documents.output import input_files, refuse_inputs, write_table
from outlierviz.evaluation.findings.changes import Change
from outlierviz.evaluation.findings.diagnosis import Diagnosis, diagnose
from outlierviz.evaluation.findings.suspects import Suspect, manifest_rows
from outlierviz.evaluation.sampling import evenly
from outlierviz.gui.model.history import RunRecord
from outlierviz.gui.model.session import Session
from outlierviz.gui.tabs.controls import RunButton
from outlierviz.gui.tabs.export import Export
from outlierviz.gui.tabs.pages import ScrollPage
from outlierviz.gui.widgets import dialogs, theme
from outlierviz.gui.widgets.basic import STRETCH, boxed, button, column, label, plain, row
from outlierviz.gui.widgets.drawing import SMALL, draw_text
from outlierviz.gui.widgets.face_table import draw_face
from outlierviz.gui.widgets.thumbnails import Portrait, Thumbnails
from outlierviz.reports.findings import Finding, FindingsReport, suspect_faces

_FACES = 3
_SUSPECT_HEIGHT, _EXAMPLE_HEIGHT = 6, 3  # In lines of text. A suspect must be large enough to judge.
_NOT_YET = "Findings take about as long as ten batches, since each change is really run."


class _Faces(QWidget):
    """A few portraits in a row, each perhaps with a word on it."""

    def __init__(self, faces: Sequence[tuple[Portrait, str]], lines: int, thumbnails: Thumbnails) -> None:
        super().__init__()
        self._faces, self._thumbnails = faces, thumbnails
        self.setFixedSize(round(_FACES * 0.8 * lines * theme.em()), lines * theme.em())
        thumbnails.arrived.connect(self.update)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setFont(theme.font(SMALL))
            for place, (portrait, word) in enumerate(self._faces):
                frame = QRectF(place * self.width() / _FACES, 0, 0.75 * self.height(), self.height())
                draw_face(painter, frame, portrait, self._thumbnails)
                if word:
                    frame.setTop(frame.bottom() - theme.em(SMALL))
                    painter.fillRect(frame, QColor(0, 0, 0, 150))
                    painter.setPen(QColor("#ffffff"))
                    draw_text(painter, frame, word)


def _read_report(record: RunRecord) -> FindingsReport:
    report = FindingsReport(diagnose(record.run, record.batch.runs.groups))
    _ = report.panels  # An export must find them ready.
    return report


class FindingsPage(QWidget):
    """The findings of a run stay on show while it is corrected, so that one can work through them."""

    chosen = Signal(object)
    """A finding whose failures are to be shown."""
    change_wanted = Signal(object, object)
    """A `Run`, and the `Change` with which to run it again."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._history = session, session.run_history
        self.report: FindingsReport | None = None
        self._thumbnails = {
            size: Thumbnails(session.jobs, self) for size in (_SUSPECT_HEIGHT, _EXAMPLE_HEIGHT)
        }
        self._corrections: list[tuple[QPushButton, str, str | None]] = []
        self.summary = label(role="strong", wrap=True)
        self.work = RunButton(session, "Find Out Why")
        self.keep = button("Save as Manifest…", self._save, help="Keep the corrected labels in a new table")
        self.list = ScrollPage()
        top = row(self.summary, self.keep, self.work)
        top.setStretch(0, 2)
        top.setStretch(2, 1)
        self.setLayout(column(top, self.list, margin=4))
        self.work.pressed.connect(self.ask)
        self.work.running_changed.connect(self._show_state)
        self._history.changed.connect(self._show_state)
        theme.current.changed.connect(self._fill)

    def ask(self) -> None:
        """Work out the findings of the run on show, unless that is done or under way."""
        record = self._history.shown
        if record is None or self.work.job or record.run in record.batch.findings:
            return

        def done(report: FindingsReport) -> None:
            record.batch.findings[record.run] = report
            self._show_state()

        self.work.start("Finding out why", partial(_read_report, record), done)

    def exportable(self) -> Export:
        if self.report is None:
            raise UserError("There are no findings yet: press Find Out Why.")
        return Export("findings", self.report.panels, self.report.title)

    def _show_state(self) -> None:
        record = self._history.shown
        if record is None:
            return
        first = record.first
        report = record.batch.findings.get(record.run) or first.batch.findings.get(first.run)
        if report is not self.report:
            self.report = report
            self._fill()
        up_to_date = record.run in record.batch.findings
        summary = report.title if report else _NOT_YET
        self.summary.setText(f"Before your corrections: {summary}" if report and not up_to_date else summary)
        self.work.setVisible(not up_to_date or self.work.job is not None)
        labels = first.batch.corrected_labels
        self.keep.setVisible(bool(labels))
        self.keep.setEnabled(not first.batch.pending)
        for control, image, person in self._corrections:
            control.setChecked(image in labels and labels[image] == person)

    def _fill(self) -> None:
        self._corrections = []
        page = column(spacing=6)
        if self.report:
            for note in self.report.diagnosis.notes:
                page.addWidget(label(note, "warning", wrap=True))
            for section in self.report.sections:
                heading = row(label(section.title, "strong"), label(section.remark, "muted", wrap=True))
                heading.setStretch(1, 1)
                page.addSpacing(6)
                page.addLayout(heading)
                for finding in section.findings:
                    page.addWidget(self._line(finding, self.report.diagnosis))
        self.list.fill(boxed(column(page, STRETCH, margin=2)))
        self._show_state()

    def _line(self, finding: Finding, diagnosis: Diagnosis) -> QWidget:
        run, buttons = diagnosis.run, []
        if isinstance(finding, Suspect):
            size = _SUSPECT_HEIGHT
            faces = [(Portrait(entry, run.template), word) for entry, word in suspect_faces(finding)]
            if finding.looks_like:
                buttons.append(
                    self._correction(f"Relabel as {finding.looks_like}", finding, finding.looks_like)
                )
            buttons.append(self._correction("Leave Out", finding, None))
        else:
            size, examples = _EXAMPLE_HEIGHT, evenly(finding.names, _FACES)
            faces = [
                (Portrait.tested(run.dataset.named[name], run.template, run.settings), "")
                for name in examples
            ]
        if isinstance(finding, Change):
            rerun = partial(self.change_wanted.emit, run, finding)
            buttons.append(button("Run", rerun, primary=finding.helps, help="Make this the next run"))
        show = button("Show", partial(self.chosen.emit, finding), help="Its failures' faces and mean map")
        show.setEnabled(bool(finding.names))
        line = row(
            _Faces(faces, size, self._thumbnails[size]), label(finding.sentence, wrap=True), *buttons, show
        )
        line.setStretch(1, 1)
        return boxed(line)

    def _correction(self, text: str, suspect: Suspect, person: str | None) -> QPushButton:
        help = "Score the batch again with this correction. No file changes, and another click takes it back"
        control = button(plain(text), partial(self._history.relabel, suspect.image, person), help=help)
        control.setCheckable(True)
        self._corrections.append((control, suspect.image, person))
        return control

    def _save(self) -> None:
        assert self._history.shown is not None
        first = self._history.shown.first
        path = dialogs.ask_target(self, "Save the corrected labels", "corrected.csv", {"CSV": "csv"})
        if path is None or first.derived is None:
            return
        run, labels = first.derived.run, first.batch.corrected_labels

        def write() -> None:
            refuse_inputs([path], input_files(first.run.dataset))
            write_table(path, manifest_rows(run, path.parent.resolve()))

        def done(_: None) -> None:
            first.batch.kept_labels = labels
            self._session.said.emit(f"{plural(len(labels), 'correction')} saved: open {path} to use them.")
            self._session.work_changed.emit()

        self._session.jobs.start("Saving", write, done, essential=True)
