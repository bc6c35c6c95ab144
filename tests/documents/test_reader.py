import json

import pytest
from pydantic import BaseModel

from outlierviz.core.errors import UserError
from outlierviz.documents.reader import FileFormat


class Length(BaseModel):
    version: int
    millimetres: int


def to_centimetres(content):
    content["centimetres"] = 100 * content.pop("metres")


def to_millimetres(content):
    content["millimetres"] = 10 * content.pop("centimetres")


LENGTH = FileFormat("length", Length, (to_centimetres, to_millimetres))


def read(tmp_path, content):
    (path := tmp_path / "length.json").write_text(json.dumps(content))
    return LENGTH.read(path)


@pytest.mark.parametrize(
    "content",
    [{"version": 1, "metres": 2}, {"version": 2, "centimetres": 200}, {"version": 3, "millimetres": 2000}],
)
def test_each_version_passes_through_the_migrations_after_it(tmp_path, content):
    assert read(tmp_path, content) == Length(version=3, millimetres=2000)


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ({"version": 4}, "later version"),
        ({"version": 0}, "Mend 'version'"),
        ({"version": "1"}, "Mend 'version'"),
        ([1], "Mend 'version'"),
        ({"version": 1, "metres": None}, "not laid out as version 1"),
        ({"version": 3}, "Mend 'millimetres'"),
    ],
)
def test_a_fault_is_named_with_the_file(tmp_path, content, said):
    with pytest.raises(UserError, match=f"length.json.*{said}"):
        read(tmp_path, content)
