"""The dialog that runs an experiment, and the window that shows what it found."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QContextMenuEvent
from PySide6.QtWidgets import QCheckBox, QDialog, QLabel, QListWidget, QWidget

from outlierviz.data.dataset import Source
from outlierviz.documents import output
from outlierviz.documents.output import input_files
from outlierviz.evaluation import experiments
from outlierviz.evaluation.experiments import EXPERIMENTS, Experiment, ExperimentResult
from outlierviz.gui.app.export import Exporter
from outlierviz.gui.model.session import Session
from outlierviz.gui.panels.grid import PanelGrid
from outlierviz.gui.tabs.export import save_folder
from outlierviz.gui.tabs.pages import ScrollPage, TableWidget
from outlierviz.gui.widgets import theme
from outlierviz.gui.widgets.basic import STRETCH, ElidedLine, boxed, button, column, label, row
from outlierviz.matching.opening import open_dataset, refreshed
from outlierviz.methods.panels import Picture, Row


class ExperimentDialog(QDialog):
    def __init__(self, session: Session, exporter: Exporter, window: QWidget) -> None:
        super().__init__(window)
        self._session, self._exporter, self._window = session, exporter, window
        self.setWindowTitle("Run an Experiment")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.titles, self.needs = QListWidget(), label(role="muted", wrap=True)
        self.titles.addItems([experiment.title for experiment in EXPERIMENTS.values()])
        self.titles.currentRowChanged.connect(self._describe)
        self.titles.itemDoubleClicked.connect(self._run)
        self.titles.setCurrentRow(0)
        self.on_demo = QCheckBox("Use the demo, not the open data")
        self.run = button("Run", self._run, primary=True)
        self.run.setDefault(True)
        foot = row(self.on_demo, STRETCH, self.run, button("Close", self.close))
        self.setLayout(column(self.titles, self.needs, foot, margin=12, spacing=8))
        self.resize(32 * theme.em(), (len(EXPERIMENTS) + 1) * self.titles.sizeHintForRow(0) + 6 * theme.em())

    @property
    def _experiment(self) -> Experiment:
        return list(EXPERIMENTS.values())[self.titles.currentRow()]

    def _describe(self) -> None:
        needs = self._experiment.needs
        self.needs.setText(f"It needs {needs}." if needs else "It runs on your own faces, or on the demo.")

    def _run(self) -> None:
        experiment, session = self._experiment, self._session
        workspace = None if self.on_demo.isChecked() else session.store.state.workspace
        outcome_window = partial(OutcomeWindow, session=session, exporter=self._exporter, window=self._window)

        def work() -> ExperimentResult:
            if workspace is None:
                return experiments.run(experiment.name, open_dataset(Source()))
            settings = workspace.settings
            return experiments.run(
                experiment.name,
                refreshed(workspace.dataset),
                protocol=settings.protocol,
                seed=settings.seed,
                size=settings.size,
                settings=[settings],
            )

        session.said.emit(f"Running {experiment.title}. A window will open when it is done.")
        session.jobs.start(experiment.name, work, lambda outcome: outcome_window(outcome).show())
        self.close()


def _paragraph(text: str) -> QLabel:
    widget = label(text, wrap=True)
    widget.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    return widget


def _card(*widgets: QWidget) -> QWidget:
    return boxed(column(*widgets, margin=12), card=True)


class OutcomeWindow(QDialog):
    def __init__(
        self, outcome: ExperimentResult, session: Session, exporter: Exporter, window: QWidget
    ) -> None:
        super().__init__(window)
        self.outcome, self._session, self._exporter = outcome, session, exporter
        self.setWindowTitle(outcome.title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        title, self.message = ElidedLine(scale=1.3), label(role="muted", wrap=True)
        title.setText(outcome.title)
        self.panel_grids = [self._panel_grid(each) for each in outcome.rows]
        cards = [_card(TableWidget(table)) for table in outcome.tables]
        remarks = (
            label("What was run, and how it differs from the paper", "strong"),
            *map(_paragraph, outcome.remarks),
        )
        figure = [_card(*self.panel_grids)] if self.panel_grids else []
        sheet = ScrollPage(boxed(column(*figure, *cards, _card(*remarks), STRETCH, spacing=8)))
        self.save = button(
            "Save in a Folder…", self._save, primary=True, help="A page, the tables and the figure"
        )
        foot = row(self.message, self.save, button("Close", self.close, help="Go back to the main window"))
        foot.setStretch(0, 1)
        for said in (session.said, session.warned):  # The main window may be hidden behind.
            said.connect(self.message.setText)
        head = column(title, label(f"{outcome.name}, reproduced on {outcome.data}", "muted"), spacing=2)
        self.setLayout(column(head, sheet, foot, margin=12, spacing=8))
        wanted = QSize(58 * theme.em(), 44 * theme.em())
        self.resize(wanted.boundedTo(self.screen().availableSize() * 0.92))

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if menu := self._exporter.menu_for(self.childAt(event.pos())):
            menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            menu.popup(event.globalPos())

    @staticmethod
    def _panel_grid(panels: Row) -> PanelGrid:
        panel_grid = PanelGrid()
        panel_grid.show_rows([panels])
        panel_grid.setFixedHeight(
            (12 if all(isinstance(each, Picture) for each in panels.panels) else 20) * theme.em()
        )
        return panel_grid

    def _save(self) -> None:
        from outlierviz.figures.outcome import outcome_files, save_outcome

        def save(folder: Path, *, overwrite: bool) -> None:
            save_outcome(self.outcome, folder, overwrite=overwrite, inputs=input_files(*datasets))

        workspace = self._session.store.state.workspace
        datasets = [workspace.dataset] if workspace else []
        check = partial(output.check, names=outcome_files(self.outcome.name))
        save_folder(self, self._session, check, save)
