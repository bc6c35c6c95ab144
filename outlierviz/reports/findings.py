"""A run's findings as sentences, tables and panels, and the mean maps of any group of test images."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from outlierviz.core.tables import TextTable
from outlierviz.core.text import plural, some
from outlierviz.data.dataset import Entry
from outlierviz.data.faces import face
from outlierviz.evaluation.findings.changes import Change
from outlierviz.evaluation.findings.diagnosis import Diagnosis, Remark
from outlierviz.evaluation.findings.factors import Factor
from outlierviz.evaluation.findings.suspects import Suspect
from outlierviz.evaluation.maps import GroupMaps
from outlierviz.evaluation.sampling import unchanged
from outlierviz.methods.panels import Note, Panel, Picture, Row
from outlierviz.reports.base import Report
from outlierviz.reports.text import MOST_LISTED, damage_text

Finding = Suspect | Factor | Change | Remark

_MOST_PICTURED = 2  # Findings of each kind in a figure, which then fits on a page.

NO_MAPS = "There are no maps: they need test images whose true person and a rival both have a score."


def maps_title(maps: GroupMaps, noun: str = "test image") -> str:
    """Which images the maps are of, and what they say."""
    among = f"{maps.used:,} of " * (maps.used < maps.total)
    return f"The mean of {among}{plural(maps.total, noun)}."


def maps_row(maps: GroupMaps | None, noun: str = "test image") -> Row:
    """The mean evidence with its regions' totals, and the mean outliers if the method has any."""
    if maps is None:
        return Row("", (Note("Mean maps", NO_MAPS),))
    evidence, ends = maps.evidence, ("rival", "true person")
    title = "Mean evidence" if evidence.exact else "Mean evidence, estimated"
    side = "ahead" if evidence.gap >= 0 else "behind"
    caption = f"On average the true person is {side} by {abs(evidence.gap):.1%}"
    panels: list[Panel] = [
        replace(
            evidence.picture, title=title, quantity="lead (%)", ends=("rival", "true person"), letters=()
        ),
        replace(evidence.bars, title="By region", ends=ends, caption=caption),
    ]
    if maps.outliers is not None:
        shares = 100 * maps.outliers
        limits = 0.0, max(10.0, 10 * float(np.ceil(shares.max() / 10)))
        quantity, caption = "an outlier in (% of images)", "Against the true person"
        panels.append(Picture("Mean outliers", shares, limits, "sequential", quantity, caption=caption))
    return Row(maps_title(maps, noun), tuple(panels))


def suspect_faces(suspect: Suspect) -> list[tuple[Entry, str]]:
    """The image, a face of the person whose label it has, and one of whom it looks like, each with a word."""
    beside = filter(None, (suspect.own_face, suspect.other_face))
    return [(suspect.entry, "suspect"), *((entry, entry.person or "") for entry in beside)]


@dataclass(frozen=True)
class Section:
    """One kind of finding."""

    title: str
    findings: Sequence[Finding]
    remark: str
    """How to read the findings, or what it means that there are none."""


class FindingsReport(Report):
    def __init__(self, diagnosis: Diagnosis) -> None:
        self.diagnosis = diagnosis
        self.title = f"{diagnosis.summary.removesuffix('.')}{damage_text(diagnosis.run.settings)}."

    @cached_property
    def sections(self) -> list[Section]:
        found = self.diagnosis
        labels = "Look at each: a hard photo can seem mislabelled." if found.suspects else "None stands out."
        if len(found.suspects) > MOST_LISTED:
            labels += f" These are the first {MOST_LISTED} of {len(found.suspects):,}."
        sections = [Section("Suspect labels", found.suspects[:MOST_LISTED], labels)]
        if not found.failures:
            return sections
        traits = "A trait that goes with failure need not be its cause."
        if not found.factors:
            traits = (
                "No trait of the test images, such as light, turn or blur, goes with failure beyond chance."
            )
        settings = "Each is one setting, changed for every test image."
        if not found.by_remedy:
            settings += " None is shown to help."
        return [
            *sections,
            Section("What the failures share", [*found.factors, *found.remarks], traits),
            Section("What would help", found.changes, settings),
        ]

    @cached_property
    def lines(self) -> list[str]:
        lines = [self.title, *self.diagnosis.notes]
        if failures := self.diagnosis.run.failures:
            lines.append(f"The failures are {some([each.entry.name for each in failures], 5)}.")
        for section in self.sections:
            lines += ["", f"{section.title}. {section.remark}"]
            lines += [f"  {finding.sentence}" for finding in section.findings]
        return lines

    @cached_property
    def further_tables(self) -> list[TextTable]:
        rows = [(section.title, each.sentence) for section in self.sections for each in section.findings]
        return [TextTable(self.title, ("Kind", "Finding"), tuple(rows), left=2)]

    @cached_property
    def panels(self) -> list[Row]:
        """The faces of the leading suspects, and the mean maps of the leading factors or of all failures."""
        found, rows = self.diagnosis, []
        for suspect in found.suspects[:_MOST_PICTURED]:
            entries = unchanged(found.run, [entry for entry, _ in suspect_faces(suspect)])
            pictures = tuple(Picture(entry.name, face(entry, found.run.template).crop) for entry in entries)
            rows.append(Row(suspect.sentence, pictures))
        for factor in found.factors[:_MOST_PICTURED]:
            rows.append(replace(maps_row(found.maps(factor.names)), title=factor.sentence))
        if not found.factors:
            rows.append(maps_row(found.maps(), "failure"))
        return [row for row in rows if row.panels]

    @cached_property
    def record(self) -> dict[str, Any]:
        def records(findings: Sequence[Finding], *keys: str) -> list[dict[str, Any]]:
            return [{key: getattr(each, key) for key in (*keys, "sentence", "names")} for each in findings]

        found = self.diagnosis
        return {
            "suspects": records(found.suspects, "image", "looks_like"),
            "factors": records(found.factors, "name", "images", "wrong", "wrong_otherwise"),
            "changes": records(found.changes, "change", "fixed", "broke", "beyond_chance", "settings"),
            "remarks": records(found.remarks),
            "notes": found.notes,
        }
