"""Web pages, as the command writes them and as a real browser shows them."""

import html
import json
import os
import re
import shutil
import subprocess

import pytest

from outlierviz.cli.main import main
from outlierviz.core.text import score_text
from outlierviz.documents.workspace import save_workspace
from outlierviz.explain.compare import compare
from outlierviz.matching.workspace import Workspace
from tests.small import QUICK, small

NAME = "Ann &amp; 'Bo' {{7}}"
HARNESS = """<script>
const refused = [], text = selector => document.querySelector(selector).textContent.trim();
document.addEventListener("securitypolicyviolation", event => refused.push(event.blockedURI));
const visible = selector => [...document.querySelectorAll(selector)].filter(each => each.offsetParent);
async function move(slider, place) {
  slider.value = place;
  slider.dispatchEvent(new Event("input", {bubbles: true}));
  const images = visible("img");
  await Promise.all(images.map(image => image.complete || new Promise(done => { image.onload = done; })));
  return {
    label: slider.getAttribute("aria-valuetext"),
    verdict: text("#verdict"),
    ranking: visible(".ranking tr:has(td)").map(row => [...row.cells].slice(1).map(cell => cell.textContent)),
    drawn: images.every(image => image.naturalWidth > 0 && image.alt.length > 10),
    pictures: images.map(image => image.dataset.asset).join(),
  };
}
(async () => { SCRIPT })().catch(String).then(result => {
  const requests = [...refused, ...performance.getEntriesByType("resource").map(entry => entry.name)];
  document.body.replaceChildren(JSON.stringify({result, requests}));
});
</script></body>"""


@pytest.fixture
def browse(tmp_path):
    """Runs a script in a page, and gives what it returns. The page must have asked for nothing."""
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")

    def run(page, script):
        driven = tmp_path / "driven.html"
        text = page.read_text(encoding="utf-8")
        driven.write_text(text.replace("</body>", HARNESS.replace("SCRIPT", script)), encoding="utf-8")
        flags = [
            *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
            *("--disable-background-networking", "--disable-component-update"),
            *("--host-resolver-rules=MAP * ~NOTFOUND", "--virtual-time-budget=20000", "--dump-dom"),
            f"--user-data-dir={tmp_path / 'profile'}",
        ]
        if hasattr(os, "geteuid") and os.geteuid() == 0:
            flags.append("--no-sandbox")  # As root, Chromium does not start with it.
        dump = subprocess.run(
            [chromium, *flags, driven.as_uri()], capture_output=True, check=True, timeout=180
        )
        found = json.loads(html.unescape(re.search("<body>(.*)</body>", dump.stdout.decode(), re.DOTALL)[1]))
        assert found["requests"] == [] and not re.search("https?:", text)
        return found["result"]

    return run


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    dataset = small(tmp_path_factory.mktemp("page"), people=8, images=3, names=[NAME])
    settings = QUICK.changed({"degrade": "scarf:1"})
    return Workspace.of(dataset, settings).changed({"protocol": "first:2"}).showing(f"{NAME}/3.png")


def lesson(workspace, folder, step):
    save_workspace(workspace, folder / "case.json")
    head = 'format = "outlierviz lesson"\nversion = 2\ntitle = "</title><b>"\nworkspace = "case.json"\n'
    (folder / "lesson.toml").write_text(f'{head}[[step]]\ntitle = "One"\n{step}', encoding="utf-8")
    main(["page", str(folder / "lesson.toml"), "--out", str(folder / "lesson.html")])
    return folder / "lesson.html"


def test_each_stop_of_each_slider_shows_what_match_gives(workspace, tmp_path, browse, capsys):
    save_workspace(workspace, saved := tmp_path / "case.json")
    main(["page", str(saved), "--out", str(page := tmp_path / "case.html")])
    stops = browse(
        page,
        """const stops = [];
        for (const slider of visible("input[type=range]"))
          for (let place = 0; place <= slider.max; place++)
            stops.push({name: slider.name, ...await move(slider, place)});
        return stops;""",
    )
    assert {stop["name"] for stop in stops} == {"window", "threshold", "shifts", "pixels"}
    thresholds = [stop for stop in stops if stop["name"] == "threshold"]
    assert len({stop["pictures"] for stop in thresholds}) == len(thresholds) > 10
    capsys.readouterr()
    for stop in stops:
        value = stop["label"].removesuffix(" σ").replace("∞", "inf")
        main(["match", str(saved), f"--{stop['name']}", value, "--json"])
        ranking = json.loads(capsys.readouterr().out)["ranking"]
        if ranking[0]["score"] is not None:
            assert stop["ranking"][:5] == [
                [each["person"], score_text(each["score"])] for each in ranking[:5]
            ]
            assert ranking[0]["person"] in stop["verdict"]
        assert stop["drawn"]


def test_a_student_commits_before_the_answer_and_text_stays_text(workspace, tmp_path, browse):
    step = """text = "</script><img src=x>"
        predict = "Which?"
        choices = ["<i>Up", 'Down"']
        right = "<i>Up"
        answer = "Because."
        controls = ["pixels"]
        then.settings.pixels = "raw"
        """
    before, after = browse(
        lesson(workspace, tmp_path, step),
        """const look = () => [text("h1"), text(".step p"), visible(".answer").map(each => each.textContent),
          visible("output")[0].textContent, visible(".ranking td")[2].textContent];
        next.click();
        const before = look();
        visible("input[type=radio]")[1].click();
        next.click();
        return [before, look()];""",
    )
    raw = compare(workspace.changed({"pixels": "raw"}).case()).ranking[0]
    assert before[:4] == ["</title><b>", "</script><img src=x>", [], "normalised"]
    assert after[2:] == [['✗ You chose “Down"”. Because.'], "raw", score_text(raw.score)]


def test_a_pixel_is_marked_in_the_faces_and_at_its_point_in_the_plot(workspace, tmp_path, browse):
    pointed, keyed = browse(
        lesson(workspace, tmp_path, 'text = "Point."\nexplainers = []'),
        """const face = visible(".face")[0], box = face.getBoundingClientRect();
        const marks = () => visible(".mark").map(({style}) => [style.left, style.top].map(parseFloat));
        const at = {clientX: box.left + box.width * 10.5 / 36, clientY: box.top + box.height * 30.5 / 48};
        face.dispatchEvent(new PointerEvent("pointermove", {...at, bubbles: true}));
        const pointed = marks();
        face.dispatchEvent(new KeyboardEvent("keydown", {key: "ArrowUp", bubbles: true}));
        return [pointed, marks()];""",
    )
    wanted = []
    for row in compare(workspace.case()).panels:
        low, high = (pairs := row[2]).limits
        across, up = (100 * (each[30, 10] - low) / (high - low) for each in (pairs.gallery, pairs.test))
        wanted += [*(100 * 10.5 / 36, 100 * 30.5 / 48) * 2, across, 100 - up]
    assert [place for mark in pointed for place in mark] == pytest.approx(wanted, abs=0.5)
    assert keyed[0] == pytest.approx([pointed[0][0], pointed[0][1] - 2], abs=0.01)


def test_it_says_whose_faces_it_holds_and_holds_no_others(workspace, tmp_path, capsys):
    text = lesson(workspace, tmp_path, 'text = "Look."\npanels = [1]').read_text(encoding="utf-8")
    rival = compare(workspace.case()).rows[1].candidate.person
    assert f"The page holds the faces of {NAME}, {rival}." in capsys.readouterr().err
    assert text.count("data:image/") == 3 and str(workspace.test.path.parents[1]) not in text
    assert "Faces:" not in text


def test_bundled_faces_keep_their_credit(tmp_path):
    step = '[[step]]\ntitle = "a"\ntext = "b"\npanels = [1]\nexplainers = []'
    (path := tmp_path / "demo.toml").write_text(
        f'format = "outlierviz lesson"\nversion = 2\ntitle = "a"\n{step}'
    )
    main(["page", str(path), "--out", str(tmp_path / "demo.html")])
    assert "Faces: Olivetti" in (tmp_path / "demo.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--out", "a.png"], "end its name in .html"),
        (["gone.toml", "--out", "a.html"], "is not a file"),
        (["11", "--out", "a.html"], "10, Errors and fairness"),
        (["photo.jpg", "--out", "a.html"], "run match with --page"),
    ],
)
def test_a_mistake_gets_one_line_and_writes_nothing(arguments, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit):
        main(["page", *arguments])
    assert message in capsys.readouterr().err and not list(tmp_path.iterdir())
