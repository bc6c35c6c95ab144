import json
import shutil
import subprocess
import sys

import pytest

from outlierviz.cli.main import main
from outlierviz.evaluation.experiments.catalogue import EXPERIMENTS


def refusal(capsys, *arguments):
    with pytest.raises(SystemExit) as stopped:
        main(["reproduce", *map(str, arguments)])
    printed = capsys.readouterr()
    assert stopped.value.code and not printed.out and printed.err.count("\n") == 1
    return printed.err


def test_no_name_or_a_wrong_one_lists_them(capsys):
    main(["reproduce"])
    for text in (capsys.readouterr().out, refusal(capsys, "table9")):
        assert all(name in text for name in EXPERIMENTS)


def test_an_experiment_says_what_data_it_needs(capsys):
    assert "M-001-01.bmp" in refusal(capsys, "outlier-table2")


def test_help_and_the_list_load_no_numba():
    code = (
        "import sys; from outlierviz.cli.main import main; main(['reproduce', '--help']); "
        "main(['reproduce']); sys.exit('numba' in sys.modules)"
    )
    assert (
        b"pem-table2" in subprocess.run([sys.executable, "-c", code], check=True, capture_output=True).stdout
    )


def test_out_holds_what_was_printed_and_overwrites_nothing_unasked(capsys, tmp_path, demo_folder):
    data, out = tmp_path / "Zoë & 王", tmp_path / "out"
    for person in ("s1", "s2", "s3"):
        shutil.copytree(demo_folder / person, data / person)
    arguments = ["outlier-fig15", str(data), "--align", "none", "--protocol", "first:7", "--out", str(out)]
    main(["reproduce", *arguments, "--json"])
    record = json.loads(capsys.readouterr().out)
    ours, *_, paper = record["tables"][0]["rows"]
    assert 0 < ours[4] < ours[2] < 50 and paper == ["paper", "All", 22.7, 6.1, 15.8, 3.2]
    files = {each.suffix: each.read_bytes() for each in out.iterdir()}
    assert json.loads(files[".json"]) == record and files[".pdf"].startswith(b"%PDF")
    assert ",".join(map(str, ours)).encode() in files[".csv"]
    assert f">{ours[2]}</td>" in (html := files[".html"].decode()) and "Zoë &amp; 王" in html

    assert "--overwrite" in refusal(capsys, *arguments)
    main(["reproduce", *arguments, "--overwrite"])
    assert "Protocol first:7" in " ".join(capsys.readouterr().out.split())
