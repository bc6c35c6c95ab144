import errno
import os

import pytest

from outlierviz.core.errors import UserError
from outlierviz.core.files import atomic_write, draft_in


def test_a_full_disk_leaves_the_old_file_whole_and_no_draft(tmp_path):
    (path := tmp_path / "kept.json").write_text("old")
    with pytest.raises(UserError, match=r"kept\.json.*No space"), atomic_write(path) as file:
        file.write(b"half of the n")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]


def test_only_abandoned_drafts_are_removed(tmp_path):
    live, foreign, old = draft_in(tmp_path), tmp_path / ".a.outlierviz.tmp", tmp_path / ".b.outlierviz.tmp"
    for path in (live, foreign, old, own := tmp_path / ".notes.tmp"):
        path.touch()
    for path in (old, own):
        os.utime(path, (0, 0))
    with atomic_write(tmp_path / "file") as file:
        file.write(b"new")
    assert set(tmp_path.glob(".*")) == {live, foreign, own}
