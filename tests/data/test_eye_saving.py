import errno
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from filelock import FileLock

from outlierviz.core.errors import UserError
from outlierviz.data.dataset import Source
from outlierviz.data.eyes import write
from outlierviz.data.eyes.fingerprint import fingerprint
from outlierviz.data.eyes.read import own_table
from outlierviz.data.eyes.write import SaveReport, save_eyes
from outlierviz.data.loading import load

EYES, OTHER = ((20.125, 40.0), (1 / 3 + 60, 41.0)), ((22.0, 44.0), (66.0, 44.0))


def place(source, eyes=EYES, index=0):
    dataset = load(source)
    return save_eyes(dataset, [dataset.entries[index].with_eyes(eyes)])


def eyes_of(source, index=0):
    entry = load(source).entries[index]
    return entry.eyes, entry.source


def test_saved_eyes_come_back_however_the_folder_is_opened(make):
    image = make.copy("class/Zoë 王/é.png")
    before = image.read_bytes()
    assert place(Source(make.root / "class")) == SaveReport(make.root / "class/eyes.csv")
    for source in (
        Source(make.root),
        Source(gallery=make.root / "class"),
        Source(image.parent),
        Source(probes=image),
    ):
        assert eyes_of(source, -1) == (EYES, "placed")
    assert place(Source(make.root), OTHER).path == make.root / "class/eyes.csv"
    assert eyes_of(Source(make.root.rename(make.root.with_name("moved")) / "class")) == (OTHER, "placed")
    assert (make.root.with_name("moved") / "class/Zoë 王/é.png").read_bytes() == before


def test_a_gallery_and_its_test_images_each_have_their_own_table(make):
    source = Source(
        gallery=make.people("a", listed=False), probes=make.people("b", listed=False), align="none"
    )
    assert (place(source).path, place(source, index=-1).path) == (
        make.root / "a/eyes.csv",
        make.root / "b/eyes.csv",
    )


def test_saving_merges_and_keeps_the_rest_of_the_file(make):
    dataset = load(Source(make.people(listed=False), align="none"))
    start = "\ufeffClass 4b\r\nPath;left_x;left_y;right_x;right_y;Note"
    make.path("eyes.csv").write_bytes(
        f"{start}\r\ns1\\1.png;1,5;2;30;4;squints\r\ns2/1.png;5;6;70;8;é\r\n".encode()
    )
    save_eyes(dataset, [dataset.entries[0].with_eyes(OTHER)])
    own = f"s1\\1.png;22,0;44,0;66,0;44,0;squints;placed;up;;{fingerprint(dataset.entries[0])}"
    rows = f"{own}\r\ns2/1.png;5;6;70;8;é;;;;\r\n"
    assert (
        make.path("eyes.csv").read_bytes().decode()
        == f"{start};source;head_towards;guess;placed_on\r\n{rows}"
    )
    save_eyes(dataset, dataset.entries[:3])
    assert (
        make.path("eyes.csv")
        .read_bytes()
        .decode()
        .endswith("s1\\1.png;;;;;squints;;;;\r\ns2/1.png;5;6;70;8;é;;;;\r\n")
    )


@pytest.mark.parametrize("origin", ["found", "nominal", "missing", "sidecar", "listed"])
def test_undoing_restores_what_was_loaded(make, origin):
    (make.noise() if origin == "missing" else make.image()).save(make.path("s1/1.png"))
    if origin == "sidecar":
        make.path("s1/1.eye").write_text("22 44 66 44")
    if origin == "listed":
        make.table("eyes.csv", {"s1/1.png": OTHER})
    before = load(source := Source(make.root, align="none" if origin == "nominal" else "auto"))
    place(source)
    assert eyes_of(source) == (EYES, "placed")
    save_eyes(before, before.entries)
    assert load(source) == before
    assert ("s1/1.png" in make.path("eyes.csv").read_text()) == (origin == "listed")


@pytest.mark.parametrize("name", ["list.csv", "eyes.csv"])
@pytest.mark.parametrize("field", ["data", "eyes"])
def test_inputs_are_never_rewritten(make, name, field):
    make.copy("s1/1.png")
    before = make.table(name, {"s1/1.png": OTHER}).read_bytes()
    saved = place(source := Source(**{"data": make.root, field: make.root / name}))
    assert saved.path == (own_table() if name == "eyes.csv" else make.root / "eyes.csv")
    assert (make.root / name).read_bytes() == before
    assert eyes_of(source) == (EYES, "placed")


@pytest.mark.parametrize("obstacle", ["folder", "file", "spreadsheet", "lock"])
def test_eyes_go_to_the_users_folder_until_the_data_can_be_written(make, obstacle, monkeypatch):
    if obstacle == "folder" and os.name == "nt":
        pytest.skip("On Windows a folder's mode forbids nothing")
    monkeypatch.setattr(write, "PATIENCE", 0.05)
    source, table = Source(make.people()), make.path("eyes.csv")
    before, lock, mark = (
        table.read_bytes(),
        FileLock(make.path(".eyes.csv.lock")),
        make.path(".~lock.eyes.csv#"),
    )
    block, free = {
        "folder": (lambda: make.root.chmod(0o555), lambda: make.root.chmod(0o755)),
        "file": (lambda: table.chmod(0o444), lambda: table.chmod(0o644)),
        "spreadsheet": (mark.touch, mark.unlink),
        "lock": (lock.acquire, lock.release),
    }[obstacle]
    block()
    with ThreadPoolExecutor(1) as pool:
        saved = pool.submit(place, source).result()
    free()
    assert (saved.path, table.read_bytes()) == (own_table(), before)
    assert str(own_table()) in saved.message
    assert eyes_of(source) == (EYES, "placed")
    assert place(source, OTHER) == SaveReport(table)
    assert eyes_of(source) == (OTHER, "placed")


def test_a_table_that_has_become_unreadable_is_left_alone(make):
    dataset = load(Source(make.people()))
    make.path("eyes.csv").write_bytes(b"\xff half an edit")
    assert save_eyes(dataset, [dataset.entries[0].with_eyes(EYES)]).path == own_table()
    assert make.path("eyes.csv").read_bytes() == b"\xff half an edit"


def test_a_full_disk_leaves_the_old_file_whole(make, monkeypatch):
    place(source := Source(make.people()))

    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(UserError, match="No space"):
        place(source, OTHER)
    assert eyes_of(source) == (EYES, "placed")
    assert not list(make.root.glob("*.tmp"))


def test_the_demo_is_never_written(demo):
    saved = place(Source())
    assert (saved.path, "demo" in saved.message) == (None, True)
    assert load(Source()) == demo


def test_impossible_eyes_are_not_saved(make):
    with pytest.raises(UserError, match="one spot"):
        place(Source(make.people()), ((5, 5), (5, 5)))
    assert eyes_of(Source(make.root))[0] == make.eyes()


SAVER = """
import itertools, sys
from pathlib import Path
from outlierviz.data.dataset import Source
from outlierviz.data.eyes.write import save_eyes
from outlierviz.data.eyes.fingerprint import fingerprint
from outlierviz.data.loading import load

dataset = load(Source(Path(sys.argv[1])))
entry = dataset.entries[int(sys.argv[2])]
for step in itertools.count(1):
    save_eyes(dataset, [entry.with_eyes(((20, step / 1024), (60, 50)))])
    print(step, flush=True)
"""


def test_processes_that_are_killed_while_saving_together_lose_nothing(make):
    source = Source(make.people())
    commands = [[sys.executable, "-c", SAVER, str(make.root), str(index)] for index in range(3)]
    savers = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for command in commands]
    done = []
    try:
        for saver in savers:
            early = [saver.stdout.readline() for _ in range(15)]
            saver.kill()
            done.append(int([*early, *saver.stdout][-1]))
    finally:
        for saver in savers:
            saver.kill()
            saver.wait()
            saver.stdout.close()
    entries = load(source).entries
    for entry, step in zip(entries, done, strict=False):
        assert entry.eyes[0][1] * 1024 in (step, step + 1)
    assert [entry.eyes for entry in entries[3:]] == [make.eyes(entry.name) for entry in entries[3:]]
    assert place(source) == SaveReport(make.root / "eyes.csv")


@pytest.mark.skipif(os.name != "nt", reason="Only Windows writes in folders that are marked read-only")
def test_eyes_are_saved_in_a_folder_such_as_pictures(make, monkeypatch):
    def marked(path, stat=Path.stat, **options):
        status = stat(path, **options)
        return os.stat_result((status.st_mode & ~0o222, *status[1:])) if path == make.root else status

    source = Source(make.people())
    dataset = load(source)
    monkeypatch.setattr(Path, "stat", marked)
    assert save_eyes(dataset, [dataset.entries[0].with_eyes(EYES)]).path == make.path("eyes.csv")
