"""The sizes of a long list of images are remembered, but never those of a file that has changed."""

from PIL import Image

from outlierviz.data import listing


def test_a_changed_or_mended_file_gets_its_new_size(tmp_path):
    paths = [tmp_path / f"{number}.png" for number in range(200)]
    for path in paths:
        Image.new("L", (4, 3)).save(path)
    paths[0].write_text("no image")
    first = listing.read_headers(paths)
    assert listing.read_headers(paths) == first
    assert first[0].problem and first[1].size == (3, 4)

    for path in paths[:2]:
        Image.new("L", (300, 400)).save(path)
    sizes = [header.size for header in listing.read_headers(paths)]
    assert sizes[:3] == [(400, 300), (400, 300), (3, 4)]
