"""The report of a batch: of one run or several, in groups of repeats."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from functools import cached_property
from itertools import combinations
from statistics import fmean
from typing import Any

from outlierviz.core.errors import UserError
from outlierviz.core.tables import Cell, Formatted, TextTable
from outlierviz.core.text import plural, some
from outlierviz.data.files import natural
from outlierviz.evaluation.groups import Repeats, RunDifference, RunGroup, p_text, pooled
from outlierviz.evaluation.metrics import confusions, outlier_shares
from outlierviz.evaluation.outcomes import Status, Tally, faceless, warnings
from outlierviz.evaluation.run import Run
from outlierviz.matching.decision import stands_out
from outlierviz.matching.gallery import NO_MESH, TURN_RANGES
from outlierviz.matching.settings import alignment_words
from outlierviz.methods.panels import Panel, Row
from outlierviz.reports import charts, text
from outlierviz.reports.base import Report, chosen_names
from outlierviz.reports.findings import FindingsReport
from outlierviz.reports.match import score_cell
from outlierviz.reports.rates import OpenSetRates, VerificationRates, rate_lines
from outlierviz.reports.subgroups import GroupsReport

CHARTS = ("cmc", "roc", "det", "conditions")
"""The names of the charts that set runs side by side."""

_ACCURACY = "Accuracy"

Record = dict[str, Cell]
"""One row of a table, by heading."""


def figures(tallies: Sequence[Tally]) -> Record:
    """The columns of every table of accuracies, given a tally for each repeat.

    Add a column here. The table of `--by` has error rates of its own, and its columns are in `subgroups.py`.
    """
    return {
        _ACCURACY: text.accuracy_cell(tallies),
        "Test images": round(fmean(tally.probes for tally in tallies)),
    }


def _table(title: str, rows: Sequence[Record], *, left: int) -> TextTable:
    header = tuple(rows[0]) if rows else ()
    return TextTable(title, header, tuple(tuple(row.values()) for row in rows), left)


def _list_of_files(title: str, rows: Sequence[Record], *, left: int) -> TextTable:
    if len(rows) > text.MOST_LISTED:
        title += f": the first {text.MOST_LISTED} of {len(rows):,} (saved results list them all)"
    return _table(title, rows[: text.MOST_LISTED], left=left)


class BatchReport(Report):
    """Accuracies are pooled over a group's repeats, and error rates averaged. The rest is of the first."""

    def __init__(self, groups: Sequence[Repeats]) -> None:
        self.groups = groups
        self.findings: Mapping[Run, FindingsReport] = {}
        """Of those runs for which they were asked for."""
        self.runs = [run for group in groups for run in group.runs]
        self.repeats = max(len(group.runs) for group in groups)
        self.title = f"Recognition on {some(dict.fromkeys(run.dataset.source.title for run in self.runs))}"
        self._at_first_seed = ", at the first seed" if self.repeats > 1 else ""

    @classmethod
    def of(cls, runs: Sequence[Run], names: Sequence[str] = ()) -> "BatchReport":
        """`names` has one for each group, to take the place of its label."""
        groups = RunGroup.of(runs).groups
        names = chosen_names([group.label for group in groups], names)
        return cls([replace(group, label=name) for group, name in zip(groups, names, strict=True)])

    @cached_property
    def splits(self) -> dict[Repeats, GroupsReport]:
        """For each method whose runs are split by a column, its groups of test images."""
        return {g: GroupsReport(g.label, g.runs, g.first.grouping) for g in self.groups if g.first.grouping}

    # Sentences

    @cached_property
    def lines(self) -> list[str]:
        lines = []
        for group in self.groups:
            lines += ["", f"{group.label}: {text.accuracy_text(*group.tallies)}", *self.details(group)]
        for group in self.groups:
            if findings := self.findings.get(group.first):
                lines += ["", f"Why {group.label} fails", *findings.lines]
        return lines[1:]

    def details(self, group: Repeats) -> list[str]:
        """What stands under a group's accuracy."""
        caveats = text.run_caveats(group.first)
        lines = [f"First repeat: {caveats}" if len(group.runs) > 1 else caveats, *rate_lines(group.runs)]
        return lines + self.splits[group].lines if group in self.splits else lines

    @cached_property
    def warnings(self) -> list[str]:
        skipped = text.skipped_lines(pair for run in self.runs for pair in run.skipped)
        doubts = dict.fromkeys(line for run in self.runs for line in warnings(run.duplicates, run.notes))
        return [*skipped, *doubts]

    # Tables

    @cached_property
    def main_tables(self) -> list[TextTable]:
        by_condition = [group.by_condition for group in self.groups]
        by_turn = [group.by_turn for group in self.groups]
        tables = [
            self._accuracy_table(),
            *(split.table for split in self.splits.values()),
            self._divided_table("Condition", self._conditions, by_condition),
            self._divided_table("Turn of the head", [*TURN_RANGES, NO_MESH], by_turn),
            self._differences_table(),
            self._left_out_table(),
        ]
        if self.repeats > 1:
            tables.append(self._runs_table())
        return [table for table in tables if table.cells]

    @cached_property
    def further_tables(self) -> list[TextTable]:
        tables = [self._rates_table(), self._confusions_table(), self._shares_table(), self._unusable_table()]
        if self.repeats == 1:
            tables.insert(1, self._runs_table())
        return [table for table in tables if table.cells]

    @cached_property
    def _conditions(self) -> list[str]:
        return sorted({name for run in self.runs for name in run.conditions}, key=natural)

    def _accuracy_table(self) -> TextTable:
        rows: list[Record] = [
            {
                "Run": group.label,
                "Protocol": group.first.protocol,
                **figures(group.tallies),
                "People": len(group.first.people),
            }
            for group in self.groups
        ]
        alignments = [alignment_words(group.first.settings.method, group.first.warp) for group in self.groups]
        if len(set(alignments)) > 1:
            for row, alignment in zip(rows, alignments, strict=True):
                row["Faces"] = alignment
        title = text.accuracy_title(self.repeats)
        damages = {text.damage_text(run.settings) for run in self.runs}
        if len(damages) == 1:
            title += damages.pop()
        return _table(title, rows, left=2)

    def _divided_table(
        self, heading: str, order: Sequence[str], tallies: Sequence[Mapping[str, Sequence[Tally]]]
    ) -> TextTable:
        """A row for each part of the test images. `tallies` has each group's, by the name of the part.

        Each group has a column for its accuracy, and for any other figure in which the groups differ.
        """
        parts = [name for name in order if any(name in group for group in tallies)]
        nothing = [Tally()]
        records = [[figures(group.get(part, nothing)) for part in parts] for group in tallies]
        header: list[str] = [heading]
        columns: list[Sequence[Cell]] = [parts]
        for figure in figures(nothing):
            by_group = [[record[figure] for record in group] for group in records]
            if figure == _ACCURACY:
                header += [group.label for group in self.groups]
                columns += by_group
            elif all(column == by_group[0] for column in by_group):
                header.append(figure)
                columns.append(by_group[0])
            else:
                header += [f"{figure}, {group.label}" for group in self.groups]
                columns += by_group
        title = text.accuracy_title(self.repeats, heading.lower())
        return TextTable(title, tuple(header), tuple(zip(*columns, strict=True)))

    def _differences_table(self) -> TextTable:
        """Every two groups that have test images in common, compared on those."""
        rows: list[Record] = []
        for before, after in combinations(self.groups, 2):
            difference = RunDifference(before.first, after.first)
            if difference.pairs:
                rows.append(
                    {
                        "From": before.label,
                        "To": after.label,
                        "Fixed": len(difference.fixed),
                        "Broke": len(difference.broke),
                        "p": Formatted.of(difference.p, p_text(difference.p)),
                    }
                )
        return _table(f"Differences, tested by person{self._at_first_seed}", rows, left=2)

    def _left_out_table(self) -> TextTable:
        """The test images that were ranked but not counted, with those that stand out first."""
        rows: list[Record] = []
        for group in self.groups:
            for row, outcome in enumerate(group.first.outcomes):
                if outcome.winner and not outcome.status.counted and outcome.status is not Status.COPY:
                    rows.append(
                        {
                            "Run": group.label,
                            "Test image": outcome.entry.name,
                            "Closest match": outcome.winner.person,
                            "Stands out": "yes" if group.first.named[row] else "no",
                            "Score": score_cell(outcome.winner.score),
                        }
                    )
        rows.sort(key=lambda row: row["Stands out"] == "no")
        return _list_of_files(f"Left out of the accuracy{self._at_first_seed}", rows, left=4)

    def _rates_table(self) -> TextTable:
        columns = []
        for group in self.groups:
            rates = VerificationRates.of(run.verification for run in group.runs).by_heading
            if open_set := OpenSetRates.of(group.runs):
                rates |= open_set.by_heading
            columns.append(rates)
        names = list(dict.fromkeys(name for column in columns for name in column))
        if all(math.isnan(rate) for column in columns for rate in column.values()):
            names = []
        rows: list[tuple[Cell, ...]] = [
            (name, *(text.percent_cell(column.get(name, math.nan)) for column in columns)) for name in names
        ]
        title = "Error rates (%)"
        gallery_sizes = {len(group.first.people) for group in self.groups}
        if len(gallery_sizes) == 1:
            title += f", with {plural(gallery_sizes.pop(), 'person', 'people')} enrolled"
        return TextTable(title, ("Rate", *(group.label for group in self.groups)), tuple(rows))

    def _runs_table(self) -> TextTable:
        rows: list[Record] = [
            {
                "Run": group.label,
                "Seed": run.settings.seed,
                **figures([run.tally]),
                "Right": run.correct,
                "Skipped": len(run.skipped),
                "No face": run.counts[Status.NO_FACE],
            }
            for group in self.groups
            for run in group.runs
        ]
        return _table(text.accuracy_title(1, "run"), rows, left=1)

    def _confusions_table(self) -> TextTable:
        rows: list[Record] = [
            {"Run": group.label, "True person": truth, "Mistaken for": winner, "Test images": count}
            for group in self.groups
            for truth, winner, count in confusions(group.first)[: charts.MOST_CONFUSED]
        ]
        return _table(f"Most confused people{self._at_first_seed}", rows, left=3)

    def _shares_table(self) -> TextTable:
        rows: list[Record] = [
            {
                "Run": group.label,
                "Condition": condition or "all",
                "True person (%)": text.percent_cell(shares.same),
                "SD (%)": text.percent_cell(shares.deviation),
                "Other people (%)": text.percent_cell(shares.different),
            }
            for group in self.groups
            for condition, shares in outlier_shares(group.first).items()
        ]
        return _table(f"Share of outliers{self._at_first_seed}", rows, left=2)

    def _unusable_table(self) -> TextTable:
        files = dict.fromkeys(pair for run in self.runs for pair in run.unusable.items())
        rows: list[Record] = [{"File": name, "Why": why} for name, why in files]
        return _list_of_files("Skipped, or with no face", rows, left=2)

    # Charts

    @cached_property
    def _charts(self) -> dict[str, Panel]:
        tradeoffs = [(group.label, group.first.verification) for group in self.groups]
        return {
            "cmc": charts.cmc_chart(self.groups),
            "roc": charts.roc_chart(tradeoffs),
            "det": charts.det_chart(tradeoffs),
            "conditions": charts.conditions_chart(self._conditions, self.groups),
        }

    def side_by_side(self, names: Sequence[str] = ()) -> Row:
        """Some of the `CHARTS`; by default those that have something to show, or else one that says why."""
        for name in names:
            if name not in CHARTS:
                raise UserError(
                    f"There is no chart {name!r}: choose from {', '.join(CHARTS)}.", setting="chart"
                )
        if names:
            return Row("", tuple(self._charts[name] for name in names))
        return Row("", charts.without_notes(list(self._charts.values())) or (self._charts["cmc"],))

    @cached_property
    def panels(self) -> list[Row]:
        rows = [self.side_by_side(), *(Row(g.label, charts.run_charts(g.first)) for g in self.groups)]
        return [row for row in rows if row.panels]

    # JSON

    @cached_property
    def record(self) -> dict[str, Any]:
        """The first group. With several runs, `methods` and `runs` list them all."""
        methods = [_group_record(group) for group in self.groups]
        for group, record in zip(self.groups, methods, strict=True):
            if findings := self.findings.get(group.first):
                record["findings"] = findings.record
        if len(self.runs) == 1:
            return methods[0] | {"left_out": _left_out_record(self.runs[0])}
        runs = [_group_record(replace(group, runs=(run,))) for group in self.groups for run in group.runs]
        return methods[0] | {"methods": methods, "runs": runs}


def _group_record(group: Repeats) -> dict[str, Any]:
    runs, first = group.runs, group.first

    def parts_record(parts: Mapping[str, Sequence[Tally]]) -> dict[str, Any]:
        return {name: text.tally_record(pooled(t), repeated=len(runs) > 1) for name, t in parts.items()}

    rates = {"verification": asdict(VerificationRates.of(run.verification for run in runs))}
    if open_set := OpenSetRates.of(runs):
        rates["open_set"] = asdict(open_set)
    split = GroupsReport(group.label, runs, first.grouping).record if first.grouping else {}
    return {
        **text.accuracy_record(group.tallies),
        **rates,
        **split,
        "gallery": len(first.enrolled),
        "enrolled": [entry.name for entry in first.enrolled],
        "people": len(first.people),
        "conditions": parts_record(group.by_condition),
        "turns": parts_record(group.by_turn),
        **text.counts_record({status: sum(run.counts[status] for run in runs) for status in Status}),
        "skipped": text.skipped_record(pair for run in runs for pair in run.skipped),
        "no_face_in": list(dict.fromkeys(e.name for run in runs for e in run.split.probes if faceless(e))),
        "duplicates": text.duplicates_record(pair for run in runs for pair in run.duplicates),
        "notes": list(dict.fromkeys(note for run in runs for note in run.notes)),
        "parameters": first.parameters,
    }


def _left_out_record(run: Run) -> list[dict[str, Any]]:
    chances = run.reported_chances
    return [
        {
            "path": outcome.entry.name,
            "closest": outcome.winner.person,
            "score": outcome.winner.score,
            "stands_out": bool(stands_out(chances.get(outcome.entry.name, math.nan), run.settings.risk)),
            "stranger_chance": chances.get(outcome.entry.name, math.nan),
        }
        for outcome in run.outcomes
        if outcome.winner and not outcome.status.counted
    ]
