"""Tables in the encodings in which Excel saves them."""

import pytest

from outlierviz.core.errors import UserError
from outlierviz.data.dataset import Source
from outlierviz.data.loading import load
from outlierviz.data.tables import read_table

ENCODINGS = [("cp1252", ";"), ("utf-16", "\t"), ("utf-8-sig", ","), ("utf-8", ",")]
TABLE = "path,person,left_x,left_y,right_x,right_y\r\nZoë/1.png,Šárka Müller,30,50,60,51\r\n"


@pytest.mark.parametrize(("encoding", "delimiter"), ENCODINGS)
def test_a_manifest_loads(make, encoding, delimiter):
    make.copy("Zoë/1.png")
    (path := make.path("list.txt")).write_bytes(TABLE.replace(",", delimiter).encode(encoding))
    (entry,) = load(Source(path)).entries
    assert (entry.name, entry.person, entry.eyes) == ("Zoë/1.png", "Šárka Müller", ((30, 50), (60, 51)))


@pytest.mark.parametrize(("encoding", "delimiter"), ENCODINGS)
def test_a_table_is_saved_back_as_it_was_and_takes_any_new_name(tmp_path, encoding, delimiter):
    (path := tmp_path / "eyes.csv").write_bytes(content := TABLE.replace(",", delimiter).encode(encoding))
    (table := read_table(path)).write()
    assert path.read_bytes() == content
    table.add(tmp_path / "王.png")
    table.write()
    assert [(row["path"], row["person"]) for row in read_table(path).rows] == [
        ("Zoë/1.png", "Šárka Müller"),
        ("王.png", ""),
    ]


def test_a_plain_table_becomes_utf_8_when_it_gains_an_accent(tmp_path):
    (path := tmp_path / "eyes.csv").write_bytes(b"path\r\na.png\r\n")
    (table := read_table(path)).add(tmp_path / "é.png")
    table.write()
    assert path.read_bytes() == "path\r\na.png\r\né.png\r\n".encode()


@pytest.mark.parametrize("name", ["Ann\xa0", "\xa0Ann", "Ann\xa0Lee", "7\xa0"])
def test_a_non_breaking_space_in_mac_roman_is_named_and_makes_no_other_person(tmp_path, name):
    (path := tmp_path / "list.csv").write_bytes(f"path,person\r1.png,Bo\r2.png,{name}\r".encode("mac_roman"))
    with pytest.raises(UserError, match=r"line 3, .* Mac Roman"):
        read_table(path)
    path.write_bytes("path,person\r1.png,INÊS\r".encode("cp1252"))
    assert read_table(path).rows[0]["person"] == "INÊS"
