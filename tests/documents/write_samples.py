"""Writes the samples of the newest version of the formats, by saving those of version 1 again.

Run `python -m tests.documents.write_samples` for a version that is not released yet. Released samples stay.
"""

from pathlib import Path

from outlierviz.documents import results
from outlierviz.documents.workspace import WORKSPACE, open_workspace, save_workspace
from outlierviz.reports.folder import save_results

if __name__ == "__main__":
    first = Path(__file__).with_name("version1")
    newest = first.with_name(f"version{WORKSPACE.version}")
    for name in ("two-methods", "own-method"):
        saved = results.read_results(first / name)
        save_results(saved.runs, newest / name, annotations=saved.annotations, overwrite=True)
    save_workspace(open_workspace(first / "workspace.outlierviz.json"), newest / "workspace.outlierviz.json")
