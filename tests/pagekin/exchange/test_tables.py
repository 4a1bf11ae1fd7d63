import csv
import io
import json
import sys

import pyarrow.parquet as pq
import pytest

from pagekin import PagekinError
from pagekin._exchange import parquet
from pagekin._exchange.destinations import Destination

ROWS = [
    {"url": "a", "price": 3, "tags": "=one"},
    {"url": "b\ud800", "price": 2.5, "tags": ["x", "y"], "late": True, "post": {"by": "é"}},
]


def test_columns_that_only_later_rows_have_get_their_type_in_parquet(tmp_path, monkeypatch):
    monkeypatch.setattr(parquet, "_GROUP_ROWS", 1)
    path = tmp_path / "rows.parquet"
    assert Destination.choose(path, None).write(iter(ROWS), {"url": str}, more_columns=True) == 2
    first, second = pq.read_table(path).to_pylist()
    assert first == {"url": "a", "price": 3.0, "tags": ["=one"], "late": None, "post": None}
    assert second == {"url": "b?", "price": 2.5, "tags": ["x", "y"], "late": True, "post": '{"by": "é"}'}


def test_in_csv_a_list_is_json_and_a_formula_is_text(tmp_path):
    path = tmp_path / "rows.csv"
    Destination.choose(path, None).write(iter(ROWS), {"url": str}, more_columns=True)
    first, second = csv.DictReader(io.StringIO(path.read_text()))
    assert (first["tags"], first["late"], json.loads(second["tags"])) == ("'=one", "", ["x", "y"])


def test_parquet_without_rows_keeps_its_columns(tmp_path):
    Destination.choose(tmp_path / "none.parquet", None).write([], {"url": str, "size": int})
    assert [str(kind) for kind in pq.read_schema(tmp_path / "none.parquet").types] == ["string", "int64"]


def test_a_missing_extra_is_named_before_anything_is_written(monkeypatch):
    monkeypatch.delitem(sys.modules, "pagekin._exchange.parquet")
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(PagekinError, match=r"pagekin\[parquet\]"):
        Destination.choose("rows.parquet", None)
