"""Networks on the command line and in saved files, and the fetching of SFace from a hub of our own."""

import hashlib
import json
import shutil

import pytest

import outlierviz as ov
from outlierviz.cli.main import main
from outlierviz.core.errors import Cancelled, UserError
from outlierviz.core.files import user_folder
from outlierviz.core.threads import task
from outlierviz.documents.lessons import open_lesson
from outlierviz.documents.results import SavedMethod, read_results
from outlierviz.documents.workspace import open_workspace, save_workspace
from outlierviz.explain.compare import compare
from outlierviz.matching.settings import Settings
from outlierviz.matching.workspace import Workspace
from outlierviz.methods.network import files, runtime
from outlierviz.reports.command import command_words
from tests.methods.tiny_network import counted_passes, hub, tiny_network
from tests.small import small, write_faces


@pytest.fixture
def content(tmp_path):
    return tiny_network(tmp_path, side=112).read_bytes()


def batch(capsys, *arguments):
    main(["batch", *map(str, arguments), "--json"])
    return json.loads(capsys.readouterr().out)


def test_results_hold_the_checksum_and_no_path_and_open_without_the_file(tmp_path, capsys):
    (models := tmp_path / "secret").mkdir()
    path, out = tiny_network(models), tmp_path / "out"
    saved = f"tiny.onnx@sha256:{hashlib.sha256(path.read_bytes()).hexdigest()}"
    options = "--method", "network,elastic+network", "--model", path, "--channels", "rgb", "--out", out
    record = batch(capsys, write_faces(tmp_path / "faces"), "--protocol", "first:2", *options)
    assert [each["parameters"]["model"] for each in record["methods"]] == [saved, saved]
    assert not any(b"secret" in each.read_bytes() for each in out.rglob("*") if each.is_file())

    runs = read_results(out).runs
    again = batch(capsys, *command_words(runs[0].dataset, [run.settings for run in runs])[2:])
    assert again["methods"] == record["methods"]
    shutil.rmtree(models)
    runtime._loaded.cache_clear()
    assert [run.accuracy for run in read_results(out).runs] == [
        each["accuracy"] for each in record["methods"]
    ]
    with pytest.raises(UserError, match=r"tiny\.onnx .* is not on this computer"):
        runs[0].settings.method.model.contents()


def test_a_workspace_finds_its_network_again_and_keeps_a_blend(tmp_path, capsys):
    chosen = ov.method("elastic+network", model=tiny_network(tmp_path), channels="rgb", keep=0.5)
    workspace = Workspace.of(small(tmp_path), Settings(chosen, "first:1"))
    save_workspace(workspace, path := tmp_path / "w.json")
    assert str(tmp_path) not in path.read_text()
    assert (
        open_workspace(path).settings.method == chosen and open_workspace(path).method("elastic").keep == 0.5
    )
    assert batch(capsys, path)["parameters"]["method"] == "elastic+network"


def test_sface_is_fetched_once_with_progress_and_no_token(tmp_path, capsys, monkeypatch, content):
    monkeypatch.setenv("HF_TOKEN", "not-a-real-token")
    reports, data = [], write_faces(tmp_path / "faces")
    with hub(monkeypatch, content) as server:
        batch(capsys, data, "--protocol", "first:1", "--method", "pca", "--model", "sface")
        assert not server.requests
        record = batch(capsys, data, "--protocol", "first:1", "--method", "network", "--model", "sface")
        assert "ArcFace's crop, RGB, 0 to 255, cosine distance" in record["notes"][-1]
        assert server.requests[-1] == (
            "GET",
            f"/{files.REPOSITORY}/resolve/main/{files.FILE}",
            None,
        )
        assert list(files.place().parent.iterdir()) == [files.place()]
        server.requests.clear()
        assert files.fetch().read_bytes() == content and not server.requests
        files.place().write_bytes(b"damaged")
        with task(report=lambda *report: reports.append(report)):
            assert files.fetch().read_bytes() == content
        assert reports[-1] == ("Fetching SFace (kB)", len(content) // 1000, len(content) // 1000)


@pytest.mark.parametrize(
    ("trouble", "words"), [({"served": b"other"}, "wrong checksum"), ({"status": 404}, "answered 404")]
)
def test_a_failed_fetch_keeps_nothing_and_says_how_to_do_it_by_hand(monkeypatch, content, trouble, words):
    with (
        hub(monkeypatch, content, **trouble),
        pytest.raises(UserError, match=f"{words}.*by hand.*{files.FILE}"),
    ):
        files.fetch()
    assert not list(files.place().parent.iterdir())


def test_offline_the_file_can_be_brought_by_hand(monkeypatch, content):
    with hub(monkeypatch, content):
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
        with pytest.raises(UserError, match="cannot be reached") as caught:
            files.fetch()
        assert str(user_folder("data") / "models") in str(caught.value)
        files.place().write_bytes(content)
        assert ov.method("network", model="sface").convention.levels == "0..255"


def test_a_cancelled_fetch_leaves_nothing(monkeypatch, content):
    with hub(monkeypatch, content), task(stop=lambda: True), pytest.raises(Cancelled):
        files.fetch()
    assert not list(files.place().parent.iterdir())


def test_no_saved_file_starts_a_download_or_names_a_path(tmp_path, monkeypatch, content):
    def workspace(**settings):
        record = {
            "format": "outlierviz workspace",
            "version": 2,
            "settings": {"method": "network", **settings},
        }
        (tmp_path / "w.json").write_text(json.dumps(record))
        return open_workspace(tmp_path / "w.json")

    (lesson := tmp_path / "lesson.toml").write_text(
        'format = "outlierviz lesson"\nversion = 1\ntitle = "T"\n'
        '[[step]]\ntitle = "S"\ntext = "Look."\nsettings = {method = "elastic+network", model = "sface"}\n'
    )
    with hub(monkeypatch, content) as server:
        named = workspace(model="sface"), workspace(**{"network.model": " SFace"})
        for each in (*named, open_lesson(lesson)[1][0].workspace):
            with pytest.raises(UserError, match="SFace is not on this computer"):
                compare(each.case())
        saved = SavedMethod.of(ov.method("pca+network"), (160, 120))
        with pytest.raises(UserError, match="SFace is not on this computer"):
            saved.model_copy(update={"parameters": {"model": "sface"}}).restored(()).model.contents()
        assert not server.requests
    with pytest.raises(UserError, match="NAME@sha256:CHECKSUM"):
        workspace(model=str(tmp_path / "tiny.onnx"))


def test_a_released_workspace_of_a_users_method_opens_though_its_parameters_have_the_networks_names(tmp_path):
    settings = {"method": "mine", "model": "linear", "distance": 3, "threshold": 1.5}
    record = {"format": "outlierviz workspace", "version": 1, "settings": settings}
    (tmp_path / "w.json").write_text(json.dumps(record))
    assert open_workspace(tmp_path / "w.json").settings.method.threshold == 1.5


@pytest.mark.parametrize("method", ["network", "elastic+network"])
def test_pairs_and_strangers(tmp_path, capsys, monkeypatch, method):
    folder = write_faces(tmp_path / "faces")
    rows = [f"s{n}/1.png,s{n}/2.png,1,1\ns{n}/3.png,s{n % 6 + 1}/4.png,0,{1 + n % 2}" for n in range(1, 7)]
    rows += [f"s{n}/3.png,s{n}/4.png,1,2" for n in range(1, 7)]
    (tmp_path / "pairs.csv").write_text("\n".join(["first,second,same,fold", *rows]))
    options = ["--method", method, "--model", str(tiny_network(tmp_path)), "--channels", "rgb"]
    record = batch(capsys, folder, "--protocol", "first:2", "--strangers", "0.5", *options)
    assert record["people"] == 3 and 0 <= record["open_set"]["strangers_named"] < 0.5
    passes = counted_passes(monkeypatch)
    main(["verify", "--pairs", str(tmp_path / "pairs.csv"), str(folder), *options, "--json"])
    assert json.loads(capsys.readouterr().out)["accuracy"] > 0.7 and len(passes) <= 24 + 40
    main(["verify", str(folder / "s1/1.png"), str(folder / "s2/1.png"), *options, "--json"])
    assert json.loads(capsys.readouterr().out)["same"] is False
