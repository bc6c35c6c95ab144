"""The report of one of the papers' experiments."""

from outlierviz.evaluation.experiments import ExperimentResult
from outlierviz.reports.base import Report


class ExperimentReport(Report):
    """An experiment makes its own tables and panels, so there is nothing left to work out."""

    def __init__(self, result: ExperimentResult) -> None:
        self.title, self.subtitle = result.title, f"Reproduced on {result.data}."
        self.remarks = result.remarks
        self.lines = [result.title, *(f"- {remark}" for remark in result.remarks)]
        self.main_tables = list(result.tables)
        self.panels = list(result.rows)
        self.record = {
            "experiment": result.name,
            "title": result.title,
            "data": result.data,
            "tables": [{"title": t.title, "columns": t.header, "rows": t.cells} for t in result.tables],
            "remarks": result.remarks,
        }
