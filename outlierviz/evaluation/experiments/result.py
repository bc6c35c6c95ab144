"""What an experiment gives: plain data, for the terminal, the window and files alike."""

from dataclasses import dataclass
from typing import Any

from outlierviz.core.text_table import TextTable
from outlierviz.methods.panels import Row


@dataclass(frozen=True, eq=False)
class ExperimentResult:
    name: str
    title: str
    data: str
    """A short name for what it ran on."""
    tables: tuple[TextTable, ...]
    rows: tuple[Row, ...]
    """The figure, if there is one."""
    remarks: tuple[str, ...]
    """What was run, how the data differ from the paper's, and what was skipped."""

    def record(self) -> dict[str, Any]:
        tables = [{"title": each.title, "columns": each.header, "rows": each.cells} for each in self.tables]
        return {
            "experiment": self.name,
            "title": self.title,
            "data": self.data,
            "tables": tables,
            "remarks": self.remarks,
        }
