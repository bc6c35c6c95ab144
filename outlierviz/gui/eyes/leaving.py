"""Taking the Eyes tab's work elsewhere: to the Compare tab, or to the command line."""

from dataclasses import replace

from outlierviz.data.dataset import Entry, Source
from outlierviz.data.given import HOME, demo_folder
from outlierviz.data.listing import is_manifest, root_of
from outlierviz.evaluation.workspace import Workspace


def with_subject(workspace: Workspace, entry: Entry) -> Workspace:
    """With the entry as the test image; or, if it is in the gallery, in a row and with its eyes on show."""
    if entry in workspace.split.probes:
        return workspace.showing(entry.name)
    person = entry.person if entry in workspace.split.gallery else None
    true = workspace.test is not None and workspace.test.person == person
    return replace(workspace, editing=entry.name, pinned=(person, None) if true else (None, person))


def eyes_words(source: Source, entry: Entry) -> list[str]:
    """The `eyes` command for the folder or manifest that the entry came from."""
    given = (source.gallery or source.data or demo_folder(), source.probes)
    sets = [path.resolve() for path in given if path and (path.is_dir() or is_manifest(path))]
    sets = sets or [entry.path.parent]
    path = next((path for path in reversed(sets) if entry.path.is_relative_to(root_of(path))), sets[0])
    out = root_of(path) / HOME
    writable = out != path and not out.is_relative_to(demo_folder())
    return ["outlierviz", "eyes", str(path), "--out", str(out) if writable else "found-eyes.csv"]
