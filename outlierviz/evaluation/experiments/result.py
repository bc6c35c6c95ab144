"""What an experiment gives."""

from dataclasses import dataclass

from outlierviz.core.tables import TextTable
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
