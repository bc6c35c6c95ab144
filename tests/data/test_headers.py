"""The sizes of a long list of images are remembered, but never those of a file that has changed."""

from PIL import Image

from outlierviz.data.discovery import image_sizes


def test_only_changed_and_unreadable_files_are_read_again(tmp_path, monkeypatch):
    paths = [tmp_path / f"{number}.png" for number in range(200)]
    for path in paths:
        Image.new("L", (4, 3)).save(path)
    paths[0].write_text("no image")
    first, read, read_size = image_sizes.read_headers(paths), [], image_sizes.read_size
    monkeypatch.setattr(image_sizes, "read_size", lambda path: read.append(path) or read_size(path))
    assert (image_sizes.read_headers(paths), read) == (first, paths[:1])
    assert first[0].problem and first[1].size == (3, 4)

    Image.new("L", (300, 400)).save(paths[1])
    assert image_sizes.read_headers(paths)[1].size == (400, 300)
    assert read[1:] == paths[:2]
