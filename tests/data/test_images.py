import struct
import sys
import zlib
from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps

from outlierviz.core.cache import clear_cache
from outlierviz.core.errors import UserError
from outlierviz.data import faces, images
from outlierviz.data.dataset import Source
from outlierviz.data.images import read_photo, read_size
from outlierviz.data.loading import load
from outlierviz.imaging.geometry import CropTemplate
from outlierviz.imaging.kernels import normalise
from tests.systems import LINKS


def levels(path, reduction=1):
    return read_photo(path, reduction).pixels * 255


@pytest.mark.parametrize(
    ("name", "kind", "tolerance"),
    [
        *((f"a.{suffix}", None, 0.001) for suffix in ("pgm", "bmp", "png", "tif", "gif")),
        ("a.JPG", "JPEG", 4),
        ("a.webp", None, 4),
        ("x.jpg", "GIF", 0.001),
        ("subject01.happy", "GIF", 0.001),
    ],
)
def test_formats_load_by_content(make, name, kind, tolerance):
    make.image().save(make.path(f"al/{name}"), kind)
    (entry,) = load(Source(make.root, align="none")).entries
    assert entry.size == (112, 92)
    assert np.abs(levels(entry.path) - make.image()).mean() < tolerance


def test_an_mpo_gives_its_first_picture(make):
    make.image().save(
        path := make.path("a.jpg"), "MPO", save_all=True, append_images=[make.image("s2/1.png")]
    )
    assert np.abs(levels(path) - make.image()).mean() < 4
    assert levels(path, 2).shape == (56, 46)


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientations_are_upright(make, suffix, orientation):
    exif, stored = Image.Exif(), make.image()
    exif[0x0112] = orientation
    stored.save(path := make.path(f"a.{suffix}"), exif=exif)
    stored.info["exif"] = exif.tobytes()
    upright = np.asarray(ImageOps.exif_transpose(stored))
    assert read_size(path) == read_photo(path).size == upright.shape
    assert np.abs(levels(path) - upright).mean() < 4


@pytest.mark.parametrize("suffix", ["jpg", "png"])
@pytest.mark.parametrize("orientation", [1, 3, 6, 8])
@pytest.mark.parametrize("reduction", [2, 8, 16])
def test_a_reduced_photo_keeps_its_coordinates(make, suffix, orientation, reduction):
    y, x = np.indices((403, 301))
    exif = Image.Exif()
    exif[0x0112] = orientation
    spot = Image.fromarray((250 * np.exp(-((x - 130) ** 2 + (y - 222) ** 2) / 1200)).astype(np.uint8))
    spot.save(path := make.path(f"a.{suffix}"), exif=exif, quality=98)

    def centre(photo):
        weights = photo.pixels.astype(float) ** 2
        mean = (np.indices(weights.shape)[::-1] * weights).sum(axis=(1, 2)) / weights.sum()
        return mean * photo.reduction + photo.origin

    assert centre(read_photo(path, reduction)) == pytest.approx(centre(read_photo(path)), abs=0.15)


@pytest.mark.parametrize(
    ("name", "kind", "white"),
    [
        ("a.png", "<u2", 65535),
        ("a.pgm", "<u2", 65535),
        ("a.tif", ">u2", 65535),
        ("a.png", "<u2", 4095),
        ("a.tif", "<u2", 1023),
        ("a.tif", "<f4", 1),
        ("a.tif", "<f4", 255),
    ],
)
def test_deep_images_equal_their_8_bit_copies(make, name, kind, white):
    Image.fromarray((np.asarray(make.image()) / 255 * white).astype(kind)).save(path := make.path(name))
    assert np.abs(levels(path) - make.image()).max() < 0.3


@pytest.mark.parametrize(("gain", "offset"), [(1e-6, 0), (1.3 / 255, 0), (1 / 40, -3), (1e6, 0)])
def test_floats_of_any_range_are_neither_clipped_nor_black(make, gain, offset):
    Image.fromarray(np.asarray(make.image(), np.float32) * gain + offset).save(path := make.path("a.tif"))
    pixels = read_photo(path).pixels
    assert pixels.min() >= 0
    assert 0.25 < pixels.max() <= 1.0001
    assert np.corrcoef(pixels.ravel(), np.ravel(make.image()))[0, 1] > 0.9999


@pytest.mark.parametrize(
    ("mode", "name"), [("RGBA", "a.png"), ("P", "a.png"), ("CMYK", "a.tif"), ("CMYK", "a.jpg")]
)
def test_colour_modes_give_luma(make, mode, name):
    colour = np.asarray(make.image())[..., None] * [1.0, 0.8, 0.5]
    Image.fromarray(colour.astype(np.uint8)).convert(mode, palette=Image.Palette.ADAPTIVE).save(
        make.path(name)
    )
    assert np.abs(levels(make.path(name)) - colour @ [0.299, 0.587, 0.114]).mean() < 4


def test_colour_under_transparency_is_never_seen(make):
    for hidden in (0, 255):
        pixels = np.array(make.image().convert("RGBA"))
        pixels[:30] = (hidden, hidden, hidden, 0)
        Image.fromarray(pixels).save(path := make.path(f"{hidden}.png"))
        assert levels(path)[:30] == pytest.approx(128)
        assert levels(path)[30:] == pytest.approx(np.asarray(make.image())[30:])


def test_heic_loads_with_its_extra(make):
    heif = pytest.importorskip("pillow_heif")
    heif.from_pillow(make.image().convert("RGB")).save(path := make.path("a.HEIC"), quality=90)
    assert np.abs(levels(path) - make.image()).mean() < 4


def test_a_heic_with_a_preview_is_read_as_one_without(make):
    heif = pytest.importorskip("pillow_heif")
    large = make.image().resize((460, 560)).convert("RGB")
    for name, previews in (("with.heic", [300]), ("without.heic", [])):
        heif.from_pillow(large).save(make.path(name), quality=60, thumbnails=previews)
    assert levels(make.path("with.heic"), 2).shape == (280, 230)
    assert np.array_equal(levels(make.path("with.heic"), 2), levels(make.path("without.heic"), 2))


@pytest.mark.parametrize("white", [1023, 4095, 65535])
@pytest.mark.parametrize(
    ("suffix", "alpha"),
    [("png", False), ("png", True), ("tif", False), ("tif", True), ("ppm", False), ("jp2", False)],
)
def test_deep_colour_keeps_its_lower_bits(make, suffix, alpha, white):
    colour = np.asarray(make.image())[..., None] * [1.0, 0.8, 0.5]
    planes = [colour[..., ::-1] / 255 * white] + [np.full((112, 92), 65535)] * alpha
    cv2.imwrite(str(path := make.path(f"a.{suffix}")), np.dstack(planes).round().astype(np.uint16), [])
    tolerance = 4 if suffix == "jp2" else 0.3  # OpenCV compresses JPEG 2000 with loss.
    assert np.abs(levels(path) - colour @ [0.299, 0.587, 0.114]).max() < tolerance
    assert np.abs(read_photo(path, 1, "colour").pixels * 255 - colour).max() < 2 * tolerance


def write_tiff(path, values, photometric, order="<", orientation=1):
    """An uncompressed 16-bit TIFF, of kinds that Pillow cannot write."""
    (height, width), content = values.shape[:2], values.astype(f"{order}u2").tobytes()
    tags = {256: width, 257: height, 258: 16, 259: 1, 262: photometric, 273: 8, 274: orientation}
    tags |= {277: values[0, 0].size, 278: height, 279: len(content)}
    entries = b"".join(struct.pack(f"{order}HHII", tag, 4, 1, value) for tag, value in tags.items())
    header = (b"II" if order == "<" else b"MM") + struct.pack(f"{order}HI", 42, 8 + len(content))
    path.write_bytes(header + content + struct.pack(f"{order}H", len(tags)) + entries + bytes(4))
    return path


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize(("top", "white"), [(65535, 65535), (65535, 4095), (4095, 4095)])
def test_a_deep_tiff_with_white_as_zero_is_no_negative(make, top, white, order):
    path = write_tiff(make.path("a.tif"), top - np.asarray(make.image()) / 255 * white, 0, order)
    assert np.abs(levels(path) - make.image()).max() < 0.3


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_deep_colour_tiff_is_upright(make, orientation):
    values = np.asarray(make.image(), int) * 16
    grey = write_tiff(make.path("grey.tif"), values, 1, orientation=orientation)
    colour = write_tiff(make.path("colour.tif"), np.dstack([values] * 3), 2, orientation=orientation)
    assert read_size(colour) == read_photo(colour).size == levels(grey).shape
    assert levels(colour) == pytest.approx(levels(grey), abs=0.01)


def test_a_lab_tiff_gives_its_luma(make):
    make.image().convert("RGB").convert("LAB").save(path := make.path("a.tif"))
    assert np.abs(levels(path) - make.image()).max() < 2


@pytest.mark.parametrize("depth", [8, 16])
def test_a_png_may_give_its_orientation_after_its_pixels(make, depth):
    stored = np.dstack([np.rot90(make.image())] * 3)
    content = cv2.imencode(".png", stored if depth == 8 else stored.astype(np.uint16) * 257)[1].tobytes()
    exif = Image.Exif()
    exif[0x0112] = 6
    chunk = b"eXIf" + exif.tobytes()[6:]
    chunk = struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
    (path := make.path("a.png")).write_bytes(content[:-12] + chunk + content[-12:])
    assert read_size(path) == (112, 92)
    assert np.abs(levels(path) - make.image()).max() < 0.01


def test_heic_without_its_extra_names_it(make, monkeypatch):
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    monkeypatch.setattr(images, "_has_heic", images._has_heic.__wrapped__)
    make.path("a.heic").write_bytes(b"\0\0\0\x18ftypheic" + bytes(40))
    with pytest.raises(UserError, match=r"outlierviz\[heic\]"):
        read_size(make.path("a.heic"))


@pytest.mark.parametrize("align", ["none", "eyes"])
def test_bad_files_are_named_with_their_reasons(make, align):
    whole = make.copy("al/good.png").read_bytes()
    make.path("al/cut.png").write_bytes(whole[: len(whole) // 2])
    make.path("al/empty.jpg").touch()
    make.path("al/text.jpg").write_text("not a picture")
    if LINKS:
        make.path("al/gone.jpg").symlink_to("nowhere.jpg")
    Image.new("L", (92, 112), 7).save(make.path("al/flat.png"))
    Image.fromarray(np.where(np.eye(112, 92), np.nan, 0.5).astype(np.float32)).save(make.path("al/nan.tif"))
    dataset = load(Source(make.root, align=align, person_pattern="^(al)/"))
    reasons = {
        "cut.png": "truncated",
        "empty.jpg": "is empty",
        "text.jpg": "not an image",
        "flat.png": "blank",
    }
    if LINKS:
        reasons["gone.jpg"] = "cannot be read"
    for name, reason in (reasons | {"nan.tif": "NaN"}).items():
        with pytest.raises(UserError, match=f"al.{name}: .*{reason}"):
            faces.sample(dataset.named[f"al/{name}"], dataset.template, (), 0)
    assert faces.face(dataset.named["al/good.png"], dataset.template).crop.std() > 0.05


def test_pure_blocks_give_finite_pixels(make):
    image = make.image()
    image.paste(0, (0, 0, 46, 60))
    image.paste(255, (46, 60, 92, 112))
    image.save(make.path("al/1.png"))
    dataset = load(Source(make.root, align="none"))
    assert np.isfinite(normalise(faces.face(dataset.entries[0], dataset.template).crop, (9, 7))).all()


@pytest.mark.parametrize(("side", "allowed"), [(14_400, True), (14_500, False), (60_000, False)])
def test_the_pixel_limit_is_held_from_the_header(make, side, allowed):
    content = bytearray(make.copy("a.png").read_bytes())
    content[16:24] = struct.pack(">II", side, side)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    make.path("a.png").write_bytes(content)
    if allowed:
        assert read_size(make.path("a.png")) == (side, side)
    else:
        with pytest.raises(UserError, match="210 megapixels"):
            read_size(make.path("a.png"))


@pytest.fixture
def phone(make):
    """A large photo with stripes far too fine for the crop, and the small face that it was made from."""
    stripes = 20 * np.sin(np.arange(92 * 30) * 1.1)
    large = np.asarray(make.image().resize((92 * 30, 112 * 30), Image.Resampling.BILINEAR)) + stripes
    Image.fromarray(large.clip(0, 255).astype(np.uint8)).save(make.path("s1/large.jpg"), quality=90)
    make.copy("s1/small.png")
    make.table("eyes.csv", {"s1/large.jpg": (np.array(make.eyes()) * 30 + 14.5), "s1/small.png": make.eyes()})
    return load(Source(gallery=make.root)).entries


def test_a_phone_photo_neither_aliases_nor_stays_in_memory(phone):
    large, small = (faces.sample(entry, CropTemplate.standard(), (), 0) for entry in phone)
    assert np.abs(large.crop - small.crop).mean() < 0.012
    assert large.image.size < phone[0].size[0] * phone[0].size[1] / 10


def test_a_large_photo_is_decoded_once_for_the_gallery(phone, monkeypatch):
    large, template = phone[0], CropTemplate.standard()
    first = faces.face(large, template)
    clear_cache()
    with monkeypatch.context() as patch:
        patch.delattr(images, "read_photo")
        again = faces.face(large, template)
    assert again == first
    assert np.array_equal(again.crop, first.crop)
    moved = replace(large, eyes=((700.0, 1500.0), large.eyes[1]))
    assert np.array_equal(faces.face(moved, template).crop, faces.sample(moved, template, (), 0).crop)


@given(st.sampled_from(["PNG", "JPEG", "BMP", "GIF", "PPM"]), st.integers(0, 700), st.binary(max_size=8))
def test_damage_gives_a_picture_or_a_reason(tmp_path_factory, demo, kind, at, damage):
    path = tmp_path_factory.getbasetemp() / "damaged"
    with Image.open(demo.entries[0].path) as image:
        image.save(path, kind)
    content = path.read_bytes()
    path.write_bytes(content[:at] + damage + content[at + 4 :])
    try:
        assert np.isfinite(read_photo(path).pixels).all()
    except UserError as error:
        assert str(error).startswith(f"{path}: the ")
