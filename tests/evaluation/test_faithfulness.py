"""The test of the explanations, on a method whose true map is known."""

import json
from dataclasses import dataclass

import numpy as np
import pytest

import outlierviz as ov
from outlierviz.cli.main import main
from outlierviz.core.errors import UserError
from outlierviz.evaluation import experiments
from outlierviz.matching.settings import Settings
from tests.small import write_faces


@dataclass(frozen=True)
class Pixels(ov.Method):
    """The sum of the differences, in which only the rows above `bottom` count."""

    name = "pixels"
    bottom: float = 1

    def fit(self, gallery):
        rows = slice(round(self.bottom * gallery.size[0]))
        crops = np.array([face.crop[rows] - face.crop[rows].mean() for face in gallery.faces])

        class Differences(ov.Model):
            def scores(self, sample):
                return abs(crops - (sample.crop[rows] - sample.crop[rows].mean())).sum(axis=(1, 2))

        return Differences()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_faces(tmp_path_factory.mktemp("faithfulness") / "faces", people=9, images=2)


def tables(folder, method):
    settings = Settings(method, size=(48, 36), warp="eyes")
    naming, maps = experiments.run("faithfulness", ov.load(folder), settings=[settings]).tables
    return naming.cells[0], {row[1]: dict(zip(maps.header, row, strict=True)) for row in maps.cells}


def test_real_maps_beat_a_random_one_and_the_sentence_names_the_part(folder):
    (_, people, from_gallery, _), maps = tables(folder, Pixels())
    assert people == 9 and from_gallery > 85
    for name in ("Ours", "CorrRISE"):
        assert maps[name]["Deletion, black"] < maps["Random"]["Deletion, black"]
        assert maps[name]["Insertion, black"] > maps["Random"]["Insertion, black"]
    assert maps["Ours"]["Area under the ROC"] > 0.7 > maps["Random"]["Area under the ROC"]
    assert maps["Ours"]["Deletion, blur"] < maps["Random"]["Deletion, blur"]


def test_a_part_that_the_method_never_sees_is_neither_named_nor_found(folder):
    (_, _, from_gallery, from_another), maps = tables(folder, Pixels(bottom=0.12))
    assert from_gallery == from_another == maps["Ours"]["Peak in the part (%)"] == 0


def test_the_command_takes_methods_only_for_this_experiment(folder, capsys):
    main(["reproduce", "faithfulness", str(folder), "--method", "outlier,pca", "--size", "32x24", "--json"])
    naming, maps = json.loads(capsys.readouterr().out)["tables"]
    assert [row[0] for row in naming["rows"]] == ["outlier", "pca"] and len(maps["rows"]) == 6
    with pytest.raises(SystemExit):
        main(["reproduce", "outlier-table1", "--method", "pca"])
    assert "--method does not go with outlier-table1" in capsys.readouterr().err


def test_faces_that_already_lack_a_region_are_refused(folder):
    with pytest.raises(UserError, match="whole faces"):
        experiments.run("faithfulness", ov.load(folder), settings=[Settings(without="nose")])
