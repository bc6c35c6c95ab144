"""The mesh's geometry, on a mean face that is posed by hand."""

import numpy as np
import pytest

from outlierviz.imaging.geometry import CropTemplate
from outlierviz.imaging.mesh.fit import FaceMesh, Pose, SearchArea, eyes_of, fit_face, mean_shape
from outlierviz.imaging.mesh.views import halfway, turned
from outlierviz.imaging.mesh.warp import MeshWarp
from outlierviz.imaging.regions import REGIONS, view_region_map

ROWS, COLUMNS = np.indices((300, 300), dtype=np.float32)


def posed(turn, centre=(150, 120)):
    return FaceMesh(70 * Pose.turned(turn)(mean_shape().points) + (*centre, 0), 25.0)


def warp_of(mesh, view):
    return MeshWarp(tuple(map(tuple, eyes_of(mesh.points))), turned(CropTemplate.standard(), view), mesh)


@pytest.mark.parametrize("turn", [-50, 0, 12, 37])
def test_a_positive_turn_points_the_nose_to_the_right(turn):
    mesh = posed(turn)
    assert (mesh.turn, mesh.pose.scale) == pytest.approx((turn, 70), abs=1e-6)
    assert np.sign(round(mesh.points[1, 0] - 150, 3)) == np.sign(turn)


def test_the_view_lies_halfway():
    assert [halfway(*pair) for pair in ((38, 0), (-38, 38), (-9, 2), (80, 80))] == [20, 0, 0, 40]


def test_points_go_through_the_warp_as_pixels_do_and_come_back():
    warp = warp_of(posed(35), 20)
    (_, seen), x, y = warp.warped(ROWS / 300), warp.crop(COLUMNS / 300), warp.crop(ROWS / 300)
    spots = np.array([(20, 40), (40, 80), (60, 120), (75, 20), (30, 100)])
    assert seen[spots[:, 1], spots[:, 0]].all()
    points = warp.to_image(spots.astype(float))
    assert points == pytest.approx(300 * np.array([(x[j, i], y[j, i]) for i, j in spots]), abs=0.1)
    assert warp.to_crop(points) == pytest.approx(spots, abs=1e-3)
    assert warp.to_crop(np.array(warp.eyes)) == pytest.approx(np.array(warp.template.eyes), abs=1)


def test_the_far_cheek_and_what_is_out_of_the_frame_are_unseen():
    frontal, aside, cut_off = (
        warp_of(mesh, 0).warped(ROWS / 300)[1] for mesh in (posed(0), posed(50), posed(0, (150, 260)))
    )
    assert frontal[20:120].all() and not frontal[-1, [0, -1]].any()
    assert aside[60:110, :40].all() and not aside[80:96, -45:].any()
    assert cut_off[20:90].all() and not cut_off[100:].any()


def test_nothing_beyond_the_mesh_reaches_the_crop():
    warp, random = warp_of(posed(30), 20), np.random.default_rng(0)
    image = random.random((300, 300), dtype=np.float32)
    gaps = np.hypot(COLUMNS[..., None] - warp.mesh.points[:, 0], ROWS[..., None] - warp.mesh.points[:, 1])
    assert np.array_equal(warp.crop(image), warp.crop(np.where(gaps.min(axis=2) > 16, 1 - image, image)))


def test_an_eye_pulls_the_mesh_with_it_and_leaves_the_chin():
    mesh = posed(20)
    eyes = eyes_of(mesh.points) + np.array([(5, -4), (0, 0)])
    held = mesh.held_by(eyes)
    assert eyes_of(held.points) == pytest.approx(eyes, abs=1.3)
    assert held.points[152] == pytest.approx(mesh.points[152], abs=0.01)
    assert mesh.suits(eyes) and not mesh.suits(eyes + 40)


def test_no_mesh_fits_a_picture_without_a_face():
    mesh = fit_face(ROWS / 300, SearchArea.around(((115, 120), (185, 120))))
    assert not mesh.fitted and np.isnan(mesh.turn)


def test_the_regions_turn_with_the_view():
    noses = (
        np.argwhere(view_region_map((80, 60), (160, 120), view) == REGIONS.index("nose"))
        for view in (-20, 0, 20)
    )
    left, middle, right = (each[:, 1].mean() for each in noses)
    assert left < middle - 8 and middle == pytest.approx(29.5, abs=0.3) and right > middle + 8
