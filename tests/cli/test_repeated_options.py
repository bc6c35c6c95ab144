import json

import pytest

from outlierviz.cli.main import main
from tests.small import write_faces


@pytest.fixture
def run(tmp_path, capsys):
    folder = write_faces(tmp_path / "faces", people=3, images=2)

    def run(command, *arguments):
        main([command, "--size", "32", "--json", *arguments, "--", str(folder)])
        return json.loads(capsys.readouterr().out)

    return run


def test_each_method_is_run(run):
    record = run("batch", "--method", "pca", "--method=nearest,pca", "--size", "32")
    assert [each["parameters"]["method"] for each in record["methods"]] == ["pca", "nearest"]


@pytest.mark.parametrize(
    "arguments",
    [
        ("batch", "--threshold", "1", "--threshold=2"),
        ("batch", "--json", "--seed", "1", "data", "--seed", "2"),
        ("sweep", "--vary", "threshold=1,2", "--out", "a", "--out", "b"),
        ("match", "a.png", "--gallery", "a", "--gallery", "b"),
        ("gui", "--probe", "a", "--probes", "b"),
        ("eyes", "data", "--out", "a.csv", "--out", "b.csv"),
    ],
)
def test_no_other_option_loses_a_value(capsys, arguments):
    with pytest.raises(SystemExit):
        main(list(arguments))
    (line,) = capsys.readouterr().err.splitlines()
    assert "takes one value, but is given" in line
