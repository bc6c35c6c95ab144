"""A plug-in's method and degradation work in the commands as the built-in ones do."""

import json
import sys

import pytest

from outlierviz.cli.main import main
from outlierviz.documents import results
from outlierviz.documents.workspace import save_workspace
from outlierviz.explain.compare import compare
from outlierviz.matching.settings import Settings
from outlierviz.matching.workspace import Workspace
from outlierviz.methods import plugins
from outlierviz.methods.registry import METHODS
from outlierviz.reports.command import match_words
from tests.plugin_files import SOURCE, unload
from tests.small import small, write_faces


@pytest.fixture
def faces(tmp_path):
    return write_faces(tmp_path / "data", people=4, images=3)


@pytest.fixture
def run(capsys):
    """Runs a command as a fresh start of the program would, and returns its JSON."""

    def command(*words):
        unload()
        main([*map(str, words), "--json"])
        return json.loads(capsys.readouterr().out)

    return command


def refusal(capsys, *words):
    unload()
    with pytest.raises(SystemExit):
        main(list(map(str, words)))
    return capsys.readouterr().err


def test_its_parameters_are_options_even_if_their_names_are_taken(plugin, faces, run):
    words = "match", faces / "s2/2.png", "--data", faces, "--method", "gap", "--plugin", plugin
    plain = run(*words, "--power", 2)
    changed = run(*words, "--gap.power", 2, "--top", 2, "--gap.top", 5, "--threshold", 200, "--why")
    assert changed["ranking"][0]["score"] == pytest.approx(plain["ranking"][0]["score"] + 205)
    assert plain["parameters"]["power"] == 2
    assert changed["evidence"]["regions"]


def test_it_runs_in_batches_sweeps_and_pairs_and_its_results_open_without_it(plugin, faces, run, tmp_path):
    own = "--plugin", plugin, "--method", "gap", "--size", "32x24"
    batch = run("batch", faces, *own, "--degrade", "grain:0.5+blur:2", "--out", tmp_path / "out")
    sweep = run(
        "sweep", faces, *own, "--degrade", "grain+blur:2", "--vary", "amount=0,0.5", "--vary", "power=1,2"
    )
    assert sweep["points"][2]["accuracy"] == batch["accuracy"]
    assert run("verify", faces / "s1/1.png", faces / "s1/2.png", *own, "--gap.top", 3)["score"] > 3
    unload()
    (saved,) = results.read_results(tmp_path / "out").runs
    assert (saved.accuracy, saved.parameters["degrade"]) == (batch["accuracy"], "grain:0.5+blur:2")
    assert "gap" not in METHODS


def test_it_blends_with_a_method_that_has_a_parameter_of_the_same_name(plugin, run, tmp_path):
    plugins.add(plugins.read_plugin(plugin))
    workspace = Workspace.of(small(tmp_path, people=3, images=2), Settings(size="32x24"))
    workspace = workspace.changed({"method": "outlier+gap", "gap.threshold": 200, "power": 3, "top": 1})
    expected = compare(workspace.case()).ranking[0].score
    found = run(*match_words(workspace)[1:])
    assert found["ranking"][0]["score"] == expected
    assert [found["parameters"][name] for name in ("threshold", "gap_threshold", "top")] == [2, 200, 1]


def test_a_copied_command_gives_the_same_scores_and_a_workspace_runs_no_code(plugin, run, tmp_path, capsys):
    plugins.add(plugins.read_plugin(plugin))
    workspace = Workspace.of(small(tmp_path), Settings())
    workspace = workspace.changed({"method": "gap", "top": 4, "power": 3, "degrade": "grain:0.1"})
    words, expected = match_words(workspace), compare(workspace.case()).ranking[0].score
    save_workspace(workspace, saved := plugin.with_name("saved.json"))
    assert run(*words[1:])["ranking"][0]["score"] == expected
    assert run("match", saved, "--plugin", plugin)["ranking"][0]["score"] == expected
    assert "'gap', which is not installed: load its plug-in" in refusal(capsys, "match", saved)
    assert "not 'grain:0.1'" in refusal(capsys, "match", saved, "--method", "pca")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("x = 1\n1 / 0", "mine.py failed at line 2 (ZeroDivisionError"),
        ("def f(:", "SyntaxError"),
        ("import sys; sys.exit(0)", "SystemExit"),
        ("from outlierviz.methods.outlier import Outlier", "defines no Method"),
        (SOURCE.replace('"gap"', '"pem"'), "'pem', which is taken"),
        (SOURCE.replace('"gap"', '"a+b"'), "a word in lower case"),
        (SOURCE.replace("@dataclass(frozen=True)", ""), "needs @dataclass"),
        (SOURCE.replace("def fit", "def fitt"), "abstract class Gap"),
        (SOURCE.replace("def grain", "def blur"), "cannot be called 'blur'"),
        (
            SOURCE.replace("image + rng", "image[1:, 1:] + 0 * amount #"),
            "grain failed: it must return an image",
        ),
        (SOURCE.replace("image + rng", "255 * image #"), "from 0 for black to 1 for white"),
        (SOURCE.replace("image + rng", "imag + rng"), "grain failed (NameError"),
    ],
    ids=range(12),
)
def test_a_mistake_in_a_plugin_gets_one_line(plugin, faces, source, message, capsys):
    plugin.write_text(source)
    said = refusal(capsys, "batch", faces, "--plugin", plugin, "--method", "gap", "--degrade", "grain")
    assert message in said.splitlines()[-1]
    assert METHODS["pem"].__module__.startswith("outlierviz")


def test_entry_points_load_unless_for_help_and_a_broken_one_stops_nothing(plugin, faces, capsys, monkeypatch):
    (record := plugin.parent / "mine-1.0.dist-info").mkdir()
    (record / "METADATA").write_text("Metadata-Version: 2.1\nName: mine\nVersion: 1.0\n")
    (record / "entry_points.txt").write_text("[outlierviz.plugins]\nbroken = no_such_module\nmine = mine\n")
    monkeypatch.syspath_prepend(plugin.parent)
    unload()
    main(["batch", "--help"])
    assert "also lists the options of installed plug-ins" in capsys.readouterr().out
    assert "mine" not in sys.modules
    try:
        main(["batch", str(faces), "--method", "gap", "--power", "2", "--json"])
        out, err = capsys.readouterr()
        assert json.loads(out)["parameters"]["power"] == 2
        assert "The plug-in broken failed (ModuleNotFoundError" in err
        main(["batch", "--method", "gap", "--help"])
        assert "--power" in capsys.readouterr().out
    finally:
        del sys.modules["mine"]
