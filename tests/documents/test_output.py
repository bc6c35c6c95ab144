import errno
from pathlib import Path

import pytest

from outlierviz.core.errors import UserError
from outlierviz.documents import output


@pytest.mark.parametrize("fault", [PermissionError(errno.EACCES, "Access is denied"), KeyboardInterrupt()])
def test_a_folder_gets_all_of_its_new_files_or_none(tmp_path, monkeypatch, fault):
    def save():
        with output.filling(tmp_path, overwrite=True) as draft:
            for name in "abcd":
                (draft / name).write_text("new")

    def replace(source, target, replace=Path.replace):
        if target == tmp_path / "c":
            raise fault
        return replace(source, target)

    for name in "acd":
        (tmp_path / name).write_text("old")
    with monkeypatch.context() as patch, pytest.raises((UserError, KeyboardInterrupt)) as raised:
        patch.setattr(Path, "replace", replace)
        save()
    assert raised.value is fault or f"{tmp_path / 'c'} cannot be replaced" in str(raised.value)
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == dict.fromkeys("acd", "old")
    save()
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == dict.fromkeys("abcd", "new")


def test_a_folder_that_may_not_be_written_is_tried_once(tmp_path, monkeypatch):
    tries = []

    def refuse(path, *_):
        tries.append(path)
        raise PermissionError(errno.EACCES, "Access is denied")

    with monkeypatch.context() as patch, pytest.raises(UserError, match="Access is denied"):
        patch.setattr("os.open", refuse)
        output.check(tmp_path, ["a"], overwrite=False)
    assert len(tries) == 1
