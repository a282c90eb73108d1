"""A name has one meaning in the whole source."""

import ast
from collections import Counter
from pathlib import Path

import hsdisctl


def test_no_two_public_classes_share_a_name():
    files = Path(hsdisctl.__file__).parent.rglob("*.py")
    statements = (each for file in files for each in ast.parse(file.read_bytes()).body)
    names = Counter(each.name for each in statements if isinstance(each, ast.ClassDef))
    assert names["Recording"] == 1
    assert [name for name, count in names.items() if count > 1 and name[0] != "_"] == []
