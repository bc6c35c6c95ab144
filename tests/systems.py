"""What differs between the systems on which the tests run."""

import os
import shlex
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest

WINDOWS = os.name == "nt"


def _can_link():
    with tempfile.TemporaryDirectory() as folder, suppress(OSError):
        Path(folder, "link").symlink_to("nowhere")
        return Path(folder, "link").is_symlink()
    return False


LINKS = _can_link()
needs_links = pytest.mark.skipif(
    not LINKS, reason="Windows makes links only in developer mode, and Wine never"
)


def words_of(command):
    """The words of a copied command, as this system's shell reads them."""
    lexer = shlex.shlex(command, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    if WINDOWS:
        lexer.escape = ""
    return list(lexer)
