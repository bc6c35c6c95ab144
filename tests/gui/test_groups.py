"""Splitting a batch by a column, in the window."""

from PySide6.QtWidgets import QLabel

from outlierviz.gui.widgets import dialogs
from tests.gui.test_batch import opening, ran, spoilt_faces


def test_a_table_of_people_splits_the_batch(drive, tmp_path, monkeypatch):
    ui = drive(opening(spoilt_faces(tmp_path / "faces")))
    tab = ran(ui)
    ui.click(tab.views.buttons["charts"])
    box, table = tab.charts.groups, tmp_path / "sites.csv"
    monkeypatch.setattr(dialogs, "ask_file", lambda *_: table)

    def texts():
        return [label.text() for label in box.findChildren(QLabel) if label.isVisible()]

    table.write_text("name,site\nAnn,north\n")
    ui.click(box.open_table)
    assert any("no column that names the people" in text for text in texts())

    table.write_text("name,site\n" + "".join(f"p{n},{'north' if n < 4 else 'south'}\n" for n in range(1, 9)))
    ui.click(box.open_table).choose(box.chooser, "site")
    assert "north (too few)" in texts() and not box.problem.isVisible()
    groups = tab.run_history.shown.run.by("site", table).groups
    assert [row[1:4] for row in box.tables[0].shown_table().cells] == [
        (group.people, group.probes, round(100 * group.accuracy, 1)) for group in groups
    ]

    ui.type(box.cutoff, "10%")
    assert any("allows 10% false matches" in text for text in texts())
    assert tab.command()()[-3:] == ["--by=site", f"--people-table={table}", "--by-cutoff=10%"]
    ui.type(box.cutoff, "lots")
    assert 'The cutoff is "lots"' in box.problem.text() and "north (too few)" not in texts()
