"""Several degradations, in Python, commands, sweeps and saved files."""

import json

import numpy as np
import pytest

import outlierviz as ov
from outlierviz.cli.main import main
from outlierviz.data.covers import cover_of
from outlierviz.data.faces import sample
from outlierviz.documents import results
from outlierviz.documents.workspace import open_workspace, save_workspace
from outlierviz.imaging.degrade.apply import degrade
from outlierviz.imaging.geometry import CropTemplate
from outlierviz.matching.settings import DEGRADE, Settings
from outlierviz.matching.workspace import Workspace
from outlierviz.reports.command import batch_words
from tests.small import small

BOTH = "scarf:1+blur:3"
QUICK = {"size": 32, "shifts": 0}


def degraded(text):
    template = CropTemplate.standard((40, 40))
    return degrade(
        np.full(template.size, 0.5, np.float32), template.eyes, template, Settings(degrade=text).layers
    )


def test_each_is_applied_in_order():
    assert np.unique(degraded("black:0.5@top+offset:+0.25")).tolist() == [0.25, 0.75]
    assert np.unique(degraded("offset:+0.25+black:0.5@top")).tolist() == [0, 0.75]


def test_random_blocks_have_their_own_places():
    one, two = (degraded(text) == 0 for text in ("black:0.1", "black:0.1+black:0.1"))
    assert two[one].all() and two.sum() > one.sum()


def test_the_covered_part_of_the_face_is_that_of_every_cover(tmp_path):
    data = small(tmp_path, people=2, images=1)
    layers = Settings(degrade="blur:3+black:0.1+offset:-0.6+black:0.1").layers
    cover = cover_of(data.entries[0], data.template, layers)
    word, mask = cover.name, cover.mask_in(sample(data.entries[0], data.template, layers, 0))
    blocks = sample(
        data.entries[0], data.template, Settings(degrade="offset:1+black:0.1+black:0.1").layers, 0
    )
    assert word == "block" and mask.mean() > 0.11 and (mask == (blocks.crop < 0.5)).mean() > 0.99


@pytest.mark.parametrize("value", [BOTH, ["scarf", "blur:3"], "Scarf + none + blur:3"])
def test_ways_of_writing_them(value):
    assert str(DEGRADE.parse(value)) == BOTH


@pytest.mark.parametrize("value", ["scarf+", "scarf+smudge", "scarf:1,blur:3", "+".join(["blur"] * 17)])
def test_a_mistake_in_any_is_refused(value):
    with pytest.raises(ov.UserError):
        DEGRADE.parse(value)


def test_commands_and_saved_files_keep_them_all(tmp_path, capsys):
    data = small(tmp_path, people=3, images=2)
    expected = ov.evaluate(data, degrade=BOTH, **QUICK).scores
    for one in BOTH.split("+"):
        assert (ov.evaluate(data, degrade=one, **QUICK).scores != expected).all()
    save_workspace(Workspace.of(data, Settings().changed(QUICK | {"degrade": BOTH})), tmp_path / "w.json")
    twice = "--size=32", "--shifts=0", "--degrade", "scarf:1", "--degrade", "blur:3"
    copied = batch_words(open_workspace(tmp_path / "w.json"))[1:]
    for words in (("batch", data.source.data, *twice), copied):
        main([*map(str, words), "--json", "--out", str(tmp_path / "out"), "--overwrite"])
        assert json.loads(capsys.readouterr().out)["parameters"]["degrade"] == BOTH
        (run,) = results.read_results(tmp_path / "out").runs
        assert str(run.settings.degrade) == BOTH and (run.scores == expected).all()


def test_a_sweep_varies_the_first_amount_or_whole_lists(tmp_path):
    data, lists = small(tmp_path), ["black:0@top+offset:1", "black:0.2@top+offset:1"]
    by_amount = ov.sweep(data, {"amount": [0, 0.2]}, degrade=lists[1], **QUICK)
    by_list = ov.sweep(data, {"degrade": ",".join(lists)}, **QUICK)
    expected = [ov.evaluate(data, degrade=each, **QUICK).accuracy for each in lists]
    assert list(by_amount.accuracies) == list(by_list.accuracies) == expected
    assert expected[0] < ov.evaluate(data, **QUICK).accuracy
