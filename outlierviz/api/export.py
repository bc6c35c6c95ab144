"""What is done with a result: its figure, its tables, its folder and its DataFrame."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from outlierviz.api.arguments import checked, path_of, plan_of
from outlierviz.core.errors import UserError
from outlierviz.core.tables import Tables, TextTable
from outlierviz.core.text import kind_of
from outlierviz.data.dataset import Dataset
from outlierviz.documents import results
from outlierviz.evaluation.groups import RunGroup
from outlierviz.evaluation.pairs import PairRun
from outlierviz.evaluation.run import Run
from outlierviz.evaluation.sweep.result import Sweep
from outlierviz.explain.comparison import Comparison
from outlierviz.figures.sizes import AUTO, FigureFormat
from outlierviz.methods import plugins
from outlierviz.methods.base import Method
from outlierviz.reports import folder as folders
from outlierviz.reports import formats, scores
from outlierviz.reports.dispatch import Result, report_of
from outlierviz.reports.pairs import PairsReport, pair_rows
from outlierviz.reports.sweep import SweepReport, point_rows

if TYPE_CHECKING:
    from matplotlib.figure import Figure


T = TypeVar("T")


def figure(
    result: Result,
    *,
    size: str = AUTO,
    captions: bool = True,
    names: Sequence[str] = (),
    charts: Sequence[str] = (),
) -> "Figure":
    """Draw a result. This needs no display.

    Parameters
    ----------
    result : Comparison, Verification, PairRun, Run, RunGroup, Sweep, SweepGroup or Diagnosis
        What `match`, `verify`, `verify_pairs`, `evaluate`, `sweep` or `diagnose` returned.
    size : {"auto", "column", "double", "slide"}
        As wide as its panels like, one column of a paper (3.4 inches), two (7 inches), or a 16:9 slide.
    captions : bool, optional
        Whether it has its heading and the sentences that explain it.
    names : sequence of str, optional
        What to call each run, or each method of a sweep.
    charts : sequence of {"cmc", "roc", "det", "conditions"}, optional
        Of runs, draw only these.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> ov.figure(ov.match(ov.load(), "s7/8.png"), size="double", captions=False).savefig("s7.pdf")
    """
    from outlierviz.figures.dispatch import report_figure

    report = report_of(result, _words(names, "names"))
    return report_figure(report, FigureFormat(size, captions), _words(charts, "charts"))


def png(result: Result) -> bytes:
    """A result's figure, as a notebook shows it."""
    from outlierviz.figures.export import png_bytes

    return png_bytes(figure(result), dpi=110)


def tables(result: Result, *, names: Sequence[str] = ()) -> list[TextTable]:
    """Give a result's tables, which `save_tables` writes as CSV, Markdown or LaTeX.

    Parameters
    ----------
    result, names
        As for `figure`.

    Returns
    -------
    list of TextTable
        Each has a ``title``, a ``header`` and ``cells``. The main one is first. A notebook shows them as
        tables.

    Examples
    --------
    >>> ov.tables(ov.evaluate(ov.load(), "pca"), names=["Eigenfaces"])[0].cells[0][0]
    'Eigenfaces'
    """
    return Tables(report_of(result, _words(names, "names")).tables)


def _words(given: object, name: str) -> list[str]:
    words = _as_list(given)
    if not all(isinstance(word, str) for word in words):
        raise UserError(f"{name} takes a list of words, not {kind_of(given)}.")
    return list(words)


def _as_list(given: object) -> Sequence[Any]:
    return given if isinstance(given, list | tuple) else [given]


def _all_of(kind: type[T], result: object) -> Sequence[T]:
    """The result as a sequence, if it is one of this kind or several of nothing else. Otherwise nothing."""
    members = _as_list(result)
    return members if all(isinstance(member, kind) for member in members) else []


def save_tables(tables: TextTable | Sequence[TextTable], path: str | Path) -> None:
    """Write one table or several as CSV, Markdown or LaTeX with booktabs.

    Parameters
    ----------
    tables : TextTable or sequence of TextTable
        What `outlierviz.tables` returned, or one of them.
    path : str or Path
        Its suffix chooses the format: ``.csv``, ``.md`` or ``.tex``.

    Examples
    --------
    >>> ov.save_tables(ov.tables(ov.evaluate(ov.load())), "results.tex")
    """
    if not (listed := _all_of(TextTable, tables)):
        raise UserError(f"save_tables takes what outlierviz.tables gives, not {kind_of(tables)}.")
    formats.save_tables(listed, path_of(path, "path"))


def save_scores(
    runs: Run | Sequence[Run],
    path: str | Path,
    format: str = scores.LONG,
    *,
    names: Mapping[str, str] | None = None,
) -> list[Path]:
    """Write scores with one comparison to a line.

    Parameters
    ----------
    runs : Run or sequence of Run
        What `outlierviz.evaluate` returned.
    path : str or Path
    format : {"long", "bob-csv", "bob-4col"}
        The long form is a CSV of every test image against every gallery image, with their people, the method
        and whether a higher or a lower score is better. Bob's formats have each person's best image, with
        distances negated. They hold one run, so several runs go to files that are numbered from 1.
    names : mapping of str to str, optional
        In the long form, names to put in place of the runs' labels.

    Returns
    -------
    list of Path
        The files that were written.

    Examples
    --------
    >>> ov.save_scores(ov.evaluate(ov.load()), "scores.txt", "bob-4col")
    """
    if not (batch := _all_of(Run, runs)):
        raise UserError(f"save_scores takes the result of evaluate, not {kind_of(runs)}.")
    renamed = dict(checked(names or {}, dict, "names maps the labels of runs to their new names"))
    groups = [replace(g, label=renamed.get(g.label, g.label)) for g in RunGroup.of(batch).groups]
    return scores.save_scores(groups, path_of(path, "path"), str(format))


def save(result: Result, folder: str | Path, *, overwrite: bool = False) -> None:
    """Save a result in a folder, as the command line does.

    The report on runs holds pictures of the faces that failed worst. No other image is saved.

    Parameters
    ----------
    result : Run, RunGroup, list of Run, Sweep, SweepGroup or PairRun
        Runs can be opened again, by `load_results` and in the window.
    folder : str or Path
    overwrite : bool, optional
        Replace the results that the folder holds already.

    Examples
    --------
    >>> ov.save(ov.evaluate(ov.load(), "pca"), "results")
    """
    from outlierviz.figures.export import save_figure
    from outlierviz.figures.html import batch_page

    target = path_of(folder, "folder")
    if batch := _all_of(Run, result):
        folders.save_results(batch, target, page=batch_page, overwrite=overwrite)
    elif sweeps := _all_of(Sweep, result):
        picture = partial(save_figure, figure(sweeps))
        folders.save_sweep(SweepReport(sweeps), target, picture=picture, overwrite=overwrite)
    elif isinstance(result, PairRun):
        folders.save_pairs(PairsReport(result), target, overwrite=overwrite)
    else:
        raise UserError(f"save takes the result of evaluate, sweep or verify_pairs, not {kind_of(result)}.")


def load_results(folder: str | Path, *, methods: Sequence[Method] = ()) -> Run | RunGroup:
    """Open saved runs, without computing anything. It warns of images that have changed or gone since.

    Parameters
    ----------
    folder : str or Path
    methods : sequence of Method, optional
        Your own methods that the runs used, unless they are in a plug-in. Only new scores need them.

    Returns
    -------
    Run or RunGroup
        A group if the folder holds several.

    Examples
    --------
    >>> ov.load_results("results").settings.method.name
    'pca'
    """
    own_methods = [settings.method for settings in plan_of(methods, {})] if methods else []
    plugins.load_installed()
    found = results.read_results(path_of(folder, "folder"), methods=own_methods)
    for sentence in replace(found, in_memory=0).warnings:
        warnings.warn(sentence, stacklevel=2)
    return RunGroup.of_saved(found.runs) if len(found.runs) > 1 else found.runs[0]


def _records(result: object) -> list[dict[str, Any]]:
    if isinstance(result, Dataset):
        names = "name", "person", "condition", "role", "size", "eyes", "confidence", "problem"
        return [{name: getattr(entry, name) for name in names} for entry in result.entries]
    if isinstance(result, Comparison):
        images = result.enrolment.entries
        return [
            {"rank": rank, "person": each.person, "image": images[each.index].name, "score": each.score}
            for rank, each in enumerate(result.ranking, 1)
        ]
    if sweeps := _all_of(Sweep, result):
        header, *rows = point_rows(sweeps)
    elif batch := _all_of(Run, result):
        header, *rows = scores.image_rows(batch, {})
    elif isinstance(result, PairRun):
        header, *rows = pair_rows(result)
    else:
        raise UserError(
            f"dataframe takes data, a comparison, runs, sweeps or a run of pairs, not {kind_of(result)}."
        )
    return [dict(zip(header, row, strict=True)) for row in rows]


def dataframe(result: Result | Dataset) -> Any:
    """Give a result as a pandas DataFrame. This needs pandas.

    Parameters
    ----------
    result : Run, RunGroup, Sweep, SweepGroup, PairRun, Comparison or Dataset

    Returns
    -------
    pandas.DataFrame
        A row for each test image of each run, for each point of a sweep or for each pair, with the columns
        of the table that `save` writes. A comparison gives its ranking, and a data set its images.

    Examples
    --------
    >>> frame = ov.dataframe(ov.evaluate(ov.load(), ["pca", "lda"]))
    >>> frame.groupby("method")["correct"].mean()
    """
    records = _records(result)
    try:
        import pandas
    except ImportError:
        raise UserError("A DataFrame needs pandas: pip install pandas.") from None
    return pandas.DataFrame(records)
