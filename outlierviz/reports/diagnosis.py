"""A diagnosis and a group's mean maps as panels, which the window, figures and the report all draw."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import islice

import numpy as np

from outlierviz.core.text import plural
from outlierviz.data.dataset import Entry
from outlierviz.data.faces import face
from outlierviz.evaluation.diagnosis import Diagnosis, wrong_winners
from outlierviz.evaluation.maps import GroupMaps
from outlierviz.evaluation.run import Run
from outlierviz.evaluation.sampling import unchanged
from outlierviz.methods.panels import Grid, Note, Panel, Picture, Row

MOST_LISTED = 5
"""People, and gallery faces, in a figure or a report."""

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


def _faces(run: Run, labelled: Iterable[tuple[Entry, str, str]]) -> tuple[Picture, ...]:
    """The first few of some gallery images, each of which comes with its title and its caption."""
    words = {entry: (title, caption) for entry, title, caption in islice(labelled, MOST_LISTED)}
    return tuple(
        Picture(words[each][0], face(each, run.template).crop, caption=words[each][1])
        for each in unchanged(run, words)
    )


def wrong_winner_pictures(run: Run) -> tuple[Picture, ...]:
    """The gallery faces that win wrongly most often."""
    groups = wrong_winners(run).items()
    return _faces(
        run, ((run.dataset.named[name], name, f"wins {plural(len(won), 'failure')}") for name, won in groups)
    )


def _person_pictures(diagnosis: Diagnosis) -> tuple[Picture, ...]:
    known = {entry.person: entry for entry in reversed(diagnosis.run.enrolled)}
    groups = ((person, lost) for person, lost in diagnosis.by_person.items() if person in known)
    return _faces(diagnosis.run, ((known[who], who, plural(len(lost), "failure")) for who, lost in groups))


def _remedy_chart(diagnosis: Diagnosis) -> Grid:
    titles, *columns = zip(*diagnosis.table, strict=True)
    counts = np.array(columns, float).T
    return Grid("", counts, (0, counts.max()), "", "", ("named first", "in all"), titles, "Failures")


def diagnosis_rows(diagnosis: Diagnosis) -> tuple[Row, ...]:
    """The failures by remedy and by person, the faces that win wrongly, and the failures' mean maps."""
    if not diagnosis.failures:
        return (Row("", (Note("Failures", diagnosis.summary),)),)
    rows = (
        Row("What mends them", (_remedy_chart(diagnosis),)),
        Row("The people who fail most often", _person_pictures(diagnosis)),
        Row("The gallery faces that win wrongly most often", wrong_winner_pictures(diagnosis.run)),
        maps_row(diagnosis.maps(), "failure"),
    )
    return tuple(row for row in rows if row.panels)
