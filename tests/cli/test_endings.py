"""Ways in which a command ends early, through no mistake in its options."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

from outlierviz.cli.main import main
from tests.small import write_faces

posix = pytest.mark.skipif(os.name != "posix", reason="It needs POSIX signals and shells")


def run(*arguments, before="", shell="", **options):
    """The command in a process of its own, after some Python, and with a shell's redirection."""
    code = f"import os, signal, sys\nfrom outlierviz.cli.main import main\n{before}\nmain()"
    command = ["sh", "-c", f'exec "$@" {shell}', "sh", sys.executable, "-c", code, *map(str, arguments)]
    return subprocess.run(command, stderr=subprocess.PIPE, text=True, **options)


@pytest.fixture
def batch(tmp_path):
    data = write_faces(tmp_path / "faces", people=2, images=2)
    return "batch", data, "--method", "pca", "--size", 16, "--out", tmp_path / "out"


@posix
@pytest.mark.parametrize("shell", [">/dev/full", ">&-", ""])
def test_lost_output_gets_one_line(shell):
    if shell == ">/dev/full" and not Path("/dev/full").exists():
        pytest.skip("There is no /dev/full")
    reader, writer = os.pipe()
    os.close(reader)
    done = run("--help", shell=shell, stdout=writer)
    os.close(writer)
    (line,) = done.stderr.splitlines()
    assert done.returncode == 1 and "standard output could not be written" in line


@posix
def test_lost_output_does_not_lose_the_results(batch, tmp_path):
    assert run(*batch, shell=">&-").returncode == 1
    assert (tmp_path / "out/results.json").is_file()


INTERRUPTED_IMPORT = """
class Finder:
    def find_spec(name, *rest):
        if name == {module!r}:
            try:
                signal.raise_signal(signal.SIGINT)
            except KeyboardInterrupt:
                raise {error} from None
signal.signal(signal.SIGINT, signal.default_int_handler)
sys.meta_path.insert(0, Finder)
"""


@posix
@pytest.mark.parametrize(("module", "error"), [("click", "KeyboardInterrupt"), ("numpy", "ImportError")])
def test_ctrl_c_during_an_import_gets_one_line(module, error):
    done = run("batch", before=INTERRUPTED_IMPORT.format(module=module, error=error))
    assert (done.returncode, done.stderr) == (130, "outlierviz: stopped.\n")


SIGNAL_WHILE_SAVING = """
from outlierviz.reports import folder
folder.write_matrix = lambda *_: signal.raise_signal(signal.{})
"""


@posix
def test_a_killed_save_leaves_no_hidden_folder_for_good(batch, tmp_path):
    assert run(*batch, before=SIGNAL_WHILE_SAVING.format("SIGTERM")).returncode == 128 + signal.SIGTERM
    assert not list(tmp_path.glob(".*"))
    assert run(*batch, before=SIGNAL_WHILE_SAVING.format("SIGKILL")).returncode == -signal.SIGKILL
    assert list(tmp_path.glob(".*"))
    main(list(map(str, batch)))
    assert not list(tmp_path.rglob(".*"))


def in_numpy():
    np.empty(2**60, np.uint8)


def in_opencv():
    cv2.resize(np.zeros((2, 2)), (2**28, 2**28))


@pytest.mark.parametrize("exhaust", [in_numpy, in_opencv])
def test_running_out_of_memory_gets_one_line(batch, monkeypatch, capsys, exhaust):
    monkeypatch.setattr("outlierviz.cli.batch.introduced", lambda *_, **__: exhaust())
    with pytest.raises(SystemExit) as ending:
        main(list(map(str, batch)))
    (line,) = capsys.readouterr().err.splitlines()
    assert ending.value.code == 1 and "The memory ran out" in line
