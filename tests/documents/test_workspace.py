import json
import shlex
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import Image, ImageOps

import outlierviz as ov
from outlierviz.cli.main import main
from outlierviz.core.errors import UserError
from outlierviz.data.dataset import Source
from outlierviz.documents import results
from outlierviz.documents.workspace import open_workspace, save_workspace
from outlierviz.evaluation.run import evaluate
from outlierviz.explain.compare import compare
from outlierviz.imaging.degrade.painting import Painting, Sticker, Stroke
from outlierviz.matching.opening import open_dataset, up_to_date
from outlierviz.matching.settings import Settings
from outlierviz.matching.workspace import Workspace
from outlierviz.reports.command import batch_words, match_words, quoted
from tests.small import write_faces

FORMAT_1 = Path(__file__).with_name("workspace1.json")
PAINTING = Painting(
    (Stroke("brush", "noise", 0.2, ((0.1, 0.2), (0.8, 0.3))), Sticker("mask", (0.5, 0.7), 0.8))
)
MOVED = (30.0, 50.5), (63.0, 52.0)


def plain(data=None):
    return Workspace.of(ov.load(data), Settings())


def edited(workspace):
    values = {
        "threshold": "inf",
        "window": 9,
        "degrade": "noise:0.2",
        "seed": 3,
        "sparsity": 1.1,
        "paint": PAINTING,
    }
    workspace = workspace.changed(values).stepped(4).placed(MOVED)
    gallery = workspace.split.gallery[1]
    workspace = workspace.with_entries(gallery.with_eyes(MOVED))
    return replace(workspace, pinned=(None, gallery.person), editing=gallery.name, view="pem", opacity=0.4)


def on_screen(workspace):
    result = compare(workspace.case())
    fields = "settings", "methods", "pinned", "editing", "view", "opacity"
    shown = [row.entry.name for row in result.rows]
    return [getattr(workspace, name) for name in fields], workspace.test.name, result.ranking, shown


def test_a_workspace_opens_whole_after_its_folder_has_moved_and_writes_nothing(tmp_path):
    workspace = edited(plain(write_faces(tmp_path / "Zoë 王" / "faces")))
    save_workspace(workspace, tmp_path / "Zoë 王" / "w.json")
    expected = on_screen(workspace)
    moved = Path(shutil.move(tmp_path / "Zoë 王", tmp_path / "elsewhere"))
    before = {path: path.stat().st_mtime_ns for path in moved.rglob("*")}
    assert on_screen(open_workspace(moved / "w.json")) == expected
    assert {path: path.stat().st_mtime_ns for path in moved.rglob("*")} == before
    assert str(tmp_path) not in (moved / "w.json").read_text(encoding="utf-8")


def test_a_workspace_that_has_moved_alone_still_finds_its_data(tmp_path):
    workspace = plain(write_faces(tmp_path / "faces"))
    (tmp_path / "a" / "b").mkdir(parents=True)
    save_workspace(workspace, tmp_path / "a" / "w.json")
    moved = shutil.move(tmp_path / "a" / "w.json", tmp_path / "a" / "b" / "w.json")
    assert open_workspace(Path(moved)).dataset.source.data == tmp_path / "faces"
    shutil.rmtree(tmp_path / "faces")
    with pytest.raises(UserError, match=r"w\.json: its data are not at"):
        open_workspace(Path(moved))


def test_saved_eyes_give_way_to_a_replaced_image_and_a_guess_to_placed_eyes(tmp_path):
    workspace = plain(folder := write_faces(tmp_path / "faces"))
    guess = replace(workspace.dataset.named["s2/1.png"], eyes=MOVED, source="found")
    save_workspace(workspace.placed(MOVED).with_entries(guess), tmp_path / "w.json")
    shutil.copy(folder / "s3/2.png", workspace.test.path)
    opened = open_workspace(tmp_path / "w.json")
    assert [entry.eyes for entry in opened.dataset.entries] == [
        entry.eyes for entry in workspace.dataset.entries
    ]
    assert "no longer fit" in opened.dataset.notes[-2] and "s2/1.png" in opened.dataset.notes[-1]


@pytest.mark.parametrize("change", ["saved again", "mirrored"])
def test_saved_eyes_follow_their_picture_and_not_its_length(tmp_path, change):
    workspace = plain(write_faces(tmp_path / "faces"))
    with Image.open(path := workspace.test.path) as image:
        image.load()
    image.save(path, "BMP")
    workspace = plain(tmp_path / "faces").placed(MOVED)
    turned = workspace.test.with_eyes(MOVED[::-1])
    save_workspace(workspace.with_entries(turned), tmp_path / "w.json")
    image.save(path, "JPEG") if change == "saved again" else ImageOps.mirror(image).save(path, "BMP")
    opened = open_workspace(tmp_path / "w.json")
    assert (opened.test.eyes == turned.eyes) == (change == "saved again")
    assert any("no longer fit" in note for note in opened.dataset.notes) == (change == "mirrored")


@pytest.mark.parametrize("change", ["nothing", "everything"])
def test_the_copied_batch_gives_the_scores_of_the_window(tmp_path, change):
    workspace = plain(write_faces(tmp_path / "faces")).changed({"shifts": 0})
    workspace = edited(workspace) if change == "everything" else workspace
    main([*batch_words(workspace)[1:], "--out", str(tmp_path / "out")])
    expected = evaluate(workspace.dataset, workspace.settings).scores
    assert (results.read_results(tmp_path / "out").runs[0].scores == expected).all()


def test_an_option_that_a_workspace_would_ignore_is_refused(capsys):
    with pytest.raises(SystemExit):
        main(["match", str(FORMAT_1), "--gallery", "elsewhere"])
    assert "--gallery does not go with a workspace" in capsys.readouterr().err


@pytest.mark.parametrize("command", [["batch"], ["match"], ["sweep", "--vary", "threshold=1,2"]])
def test_no_command_runs_another_method_than_the_workspace_names(tmp_path, capsys, command):
    content = json.loads(FORMAT_1.read_text())
    content["settings"]["method"] = "edges"
    (path := tmp_path / "w.json").write_text(json.dumps(content))
    with pytest.raises(SystemExit):
        main([*command, str(path)])
    assert "the method 'edges', which is not installed" in capsys.readouterr().err
    main(["match", str(path), "--method", "nearest", "--json"])
    assert json.loads(capsys.readouterr().out)["parameters"]["method"] == "nearest"


def test_saving_keeps_the_parameters_of_a_plug_in_that_is_not_loaded(tmp_path):
    of_plug_in = {"edge_width": 3.5, "edges.threshold": 7}
    (path := tmp_path / "w.json").write_text(json.dumps({"version": 2, "settings": of_plug_in}))
    save_workspace(open_workspace(path).changed({"threshold": 1.5}), path)
    saved = json.loads(path.read_text())["settings"]
    assert saved.items() >= (of_plug_in | {"threshold": 1.5}).items()


@pytest.mark.parametrize("name", ["eyes.csv", "s1/1.png", "s1/1.json"])
def test_a_workspace_never_replaces_an_input(tmp_path, name):
    (write_faces(tmp_path / "faces") / "s1/1.json").write_text("{}")
    with pytest.raises(UserError, match="is an input"):
        save_workspace(plain(tmp_path / "faces"), tmp_path / "faces" / name)


def test_format_1_opens_whole():
    workspace = open_workspace(FORMAT_1)
    assert workspace.settings == Settings(ov.method(threshold=1.5, window=9), "first:2").changed(
        {"degrade": "black:0.2@top", "seed": 3, "paint": PAINTING, "size": "80x60", "warp": "eyes"}
    )
    assert (workspace.test.name, workspace.test.eyes, workspace.test.anchor) == (
        "s3/7.png",
        MOVED,
        ((31, 51), (62, 51)),
    )
    assert (workspace.pinned, workspace.editing, workspace.view, workspace.opacity) == (
        (None, "s9"),
        "s9/1.png",
        "pem",
        0.4,
    )
    assert workspace.method("pem").sparsity == 1.1


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"version": 3}, "later version"),
        ({"format": "something else"}, "not a sound workspace"),
        ({"settings": {"window": 8}}, "Window takes"),
        ({"paths": {"data": {"relative": "//elsewhere/share"}}}, "not at"),
    ],
)
def test_an_unsound_file_is_told_why(tmp_path, change, said):
    (path := tmp_path / "w.json").write_text(json.dumps(json.loads(FORMAT_1.read_text()) | change))
    with pytest.raises(UserError, match=said):
        open_workspace(path)


junk = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text(max_size=5)
    | st.sampled_from(["pem", "demo:x"]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["tool", "kind", "relative", "data"]), inner)
    ),
    max_leaves=5,
)


def places(value):
    """Every (container, key) in a JSON value."""
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


@settings(max_examples=120, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.integers(0, 10**6), junk)
def test_any_damage_gives_a_workspace_or_a_clear_error(tmp_path, where, value):
    content = json.loads(FORMAT_1.read_text())
    container, key = (every := list(places(content)))[where % len(every)]
    container[key] = value
    (path := tmp_path / "w.json").write_text(json.dumps(content))
    try:
        assert open_workspace(path).case().sample().crop.max() <= 1.001
    except UserError as error:
        assert "w.json" in str(error)


@pytest.mark.parametrize("change", ["nothing", "settings", "eyes", "everything"])
@pytest.mark.parametrize("demo", [True, False])
def test_the_copied_command_gives_the_ranking_on_screen(tmp_path, capsys, change, demo):
    workspace = plain(None if demo else write_faces(tmp_path / "it's $a_$ `x`")).stepped(2)
    if change != "nothing":
        workspace = workspace.changed(
            {"method": "elastic" if demo else "outlier", "degrade": "noise:0.3", "size": 48}
        )
    workspace = {"eyes": workspace.placed(MOVED), "everything": edited(workspace)}.get(change, workspace)
    program, *arguments = shlex.split(quoted(match_words(workspace), windows=False))
    main([*arguments, "--json"])
    printed = [(each["person"], each["score"]) for each in json.loads(capsys.readouterr().out)["ranking"]]
    assert printed == [(each.person, each.score) for each in compare(workspace.case()).ranking]
    assert program == "outlierviz" and arguments[1].endswith(".json") == (change == "everything")


def test_powershell_gets_every_word_as_text():
    words = ["outlierviz", r"C:\Zoë\a.png", "it's $a_$", "‘x’`", "“y”", "a b\\", ""]
    assert quoted(words, windows=True) == r"outlierviz C:\Zoë\a.png 'it''s $a_$' '‘‘x’’`' '“y”' 'a b\' ''"


def test_command_prompt_reads_ordinary_words_as_powershell_does():
    assert quoted([r"C:\Zoë's photos", "1,2", "a&b"], windows=True) == r'''"C:\Zoë's photos" "1,2" "a&b"'''


@pytest.mark.parametrize("version", [1, 2])
def test_a_workspace_keeps_its_own_gallery_and_names_a_new_file(tmp_path, version):
    folder, path = write_faces(tmp_path / "faces", people=3), tmp_path / "w.json"
    save_workspace(saved := Workspace.of(ov.load(folder), Settings()), path)
    if version == 1:
        content = json.loads(path.read_text()) | {"version": 1}
        path.write_text(json.dumps({key: value for key, value in content.items() if key != "gallery"}))
    shutil.copyfile(folder / "s2/4.png", folder / "s1/0.png")
    opened = open_workspace(path)
    assert opened.split.gallery == saved.split.gallery
    assert "New since it was saved, and not enrolled: s1/0.png." in opened.dataset.notes[-1]
    shutil.copyfile(folder / "s2/4.png", folder / "s3/0.png")
    assert replace(opened, dataset=up_to_date(opened.dataset)).split.gallery == saved.split.gallery
    assert opened.changed({"protocol": "first:2"}).split.gallery[0].name == "s1/0.png"


def test_trust_is_saved_and_copied_into_commands(tmp_path):
    source, path = Source(write_faces(tmp_path / "faces", people=2), trust=True), tmp_path / "w.json"
    save_workspace(Workspace.of(open_dataset(source), Settings()), path)
    assert open_workspace(path).dataset.source == source
    assert batch_words(open_workspace(path))[-1] == "--trust"
