"""Users' files are read as they are, and written back with the edits and no other change."""

import codecs
import csv
import datetime as dt
import gzip
import re
import sys
import zipfile
from decimal import Decimal
from pathlib import Path

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl.styles import Font
from openpyxl.worksheet.table import Table

from aif360_influence._files import (
    Changes,
    Layout,
    check_output,
    edited,
    read_file,
    read_sheet,
    records,
    write_sheet,
)
from aif360_influence._utils.files import check_writable, write_atomically
from aif360_influence.exceptions import DataWarning

TEXT = "id,deny,note\n1,no,a\n2,yes,b\n3,yes,c\n"
AWKWARD = ["=1+1", "'=1", "+cmd", "-x", "@a", "#N/A", "007", "-5", "a\nb", "é", "NA"]


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(name, content=None, **layout):
    if content is not None:
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_file(Path(name), Layout(**layout), ["deny"])


def write(file, name, changes=None):
    Path(name).write_bytes(edited(file, changes or Changes(), Path(name)))
    return Path(name)


def all_three_edits(file):
    first, second, third = file.cells.index
    weights = pd.Series([0.1 + 0.2, 1.0, 2.5], file.cells.index, name="weight")
    return Changes([second], "deny", {third: first}, weights)


def test_text_keeps_its_quotes_spaces_and_line_ends():
    text = 'T\r\nid;deny;note\r\n1; "no";"a;""\r\nb";\r\n2;yes;b\r\n\r\n"3"; yes;5" nail'
    file = read("a.csv", text, separator=";", skip_rows=1, decimal=",")
    assert write(file, "b.csv", all_three_edits(file)).read_bytes().decode() == (
        'T\r\nid;deny;note;weight\r\n1; "no";"a;""\r\nb";0,30000000000000004;\r\n'
        '\r\n"3"; "no";5" nail;2,5'
    )


@settings(max_examples=200, deadline=None, database=None)
@given(st.text('ab ,"', min_size=1, max_size=12), st.sampled_from(", "))
def test_cells_are_found_where_the_csv_module_finds_them(line, separator):
    rows = list(records.reader([line + "\n", "\n"], separator))
    if len(rows) == 2:  # otherwise a quote was left open
        pieces = [line[start:end] for start, end in records.cell_spans(line, separator)]
        assert [(next(records.reader([p], separator)) or [""])[0] for p in pieces] == rows[0]


@pytest.mark.parametrize(
    ("mark", "codec", "encoding"),
    [
        (codecs.BOM_UTF16_BE, "utf-16-be", "utf-16"),
        (codecs.BOM_UTF16_LE, "utf-16-le", "UTF16"),
        (b"", "utf-16-be", "utf-16-be"),
        (codecs.BOM_UTF32_BE, "utf-32-be", "utf-32"),
        (b"", "utf-8", "utf-8-sig"),
        (codecs.BOM_UTF8, "utf-8", "utf-8-sig"),
        (codecs.BOM_UTF8, "utf-8", "utf-8"),
    ],
)
def test_byte_order_and_marks_are_kept(mark, codec, encoding):
    file = read("a.csv", mark + TEXT.encode(codec), encoding=encoding)
    assert list(file.cells) == ["id", "deny", "note"]
    expected = mark + TEXT.replace("2,yes,b\n", "").encode(codec)
    assert write(file, "b.csv", Changes([3])).read_bytes() == expected


def test_the_mark_outlives_the_first_row_of_a_file_without_a_header():
    file = read("a.csv", "\ufeff1,no\n2,yes\n", columns=["id", "deny"])
    assert write(file, "b.csv", Changes([1])).read_text() == "\ufeff2,yes\n"


@pytest.mark.parametrize("last", [6, 35])
def test_two_stray_quotes_get_a_warning_that_names_the_lines(last):
    lines = ["id,deny,note", *(f"{k},no," + 'x"'[k in (5, last)] for k in range(2, 40))]
    with pytest.warns(DataWarning, match=f"Lines 5 to {last} look like several rows"):
        read("a.csv", "\n".join(lines))


@pytest.mark.filterwarnings("error")
def test_a_huge_cell_of_several_lines_is_read_and_the_global_limit_is_left():
    limit, cell = csv.field_size_limit(), "x" * 200_000 + "\ny"
    assert read("a.csv", TEXT.replace(",b", f',"{cell}"')).cells["note"][3] == cell
    assert csv.field_size_limit() == limit


def test_a_tsv_has_tabs_whether_read_or_written():
    written = write(read("a.csv", TEXT), "b.tsv.gz")
    assert gzip.decompress(written.read_bytes()).startswith(b"id\tdeny\tnote")
    assert read("b.tsv.gz").cells.equals(read("a.csv").cells)


def test_parquet_keeps_every_type():
    columns = {
        "id": pa.array([2**62 + 1, 2, None]),
        "deny": pa.array(["no", "yes", "yes"]).dictionary_encode(),
        "amount": pa.array([Decimal("1.10"), None, Decimal("3.00")]),
        "when": pa.array([1, 2, 3], pa.timestamp("ns", "Asia/Tokyo")),
        "tags": pa.array([["a"], [], None]),
    }
    pq.write_table(pa.table(columns), "a.parquet")
    file = read("a.parquet")
    found = pq.read_table(write(file, "b.parquet", all_three_edits(file)))
    others = pq.read_table("a.parquet").take([0, 2]).drop_columns("deny")
    assert found.drop_columns(["deny", "weight"]).equals(others)
    assert found["deny"].to_pylist() == ["no", "no"] and found["deny"].type == columns["deny"].type
    assert found["weight"].to_pylist() == [0.1 + 0.2, 2.5]
    assert read_sheet(write(file, "b.xlsx"), ["id"])["id"][2] == str(2**62 + 1)


def test_a_pandas_index_in_parquet_is_kept_and_is_no_feature():
    pd.DataFrame({"deny": [0, 1, 1]}, index=[9, 4, 7]).to_parquet("a.parquet")
    file = read("a.parquet")
    assert list(file.cells) == ["deny"]
    assert list(pd.read_parquet(write(file, "b.parquet", Changes([2]))).index) == [9, 7]


def test_a_workbook_keeps_its_values_formats_and_other_sheets():
    book = openpyxl.Workbook()
    book.active.append(["About"])
    sheet, day = book.create_sheet("Loans"), dt.datetime(2024, 5, 6)
    for row in (["Title"], ["id", "deny", "x"], ["007", "no", day], [2, "yes"], ["=A1", "yes"]):
        sheet.append(row)
    sheet["A5"].data_type, sheet["A5"].font, sheet["A5"].hyperlink = "s", Font(b=True), "#Sheet!A1"
    sheet["C5"] = "0.30000000000000004"
    sheet["C5"].data_type = "n"
    sheet.add_table(Table(displayName="loans", ref="A2:C5"))
    book.save("a.xlsx")
    with pytest.raises(ValueError, match="other sheets: 'Loans'"):
        read("a.xlsx")
    with pytest.raises(ValueError, match="header seems to be row 2"):
        read("a.xlsx", sheet="Loans")

    file = read("a.xlsx", sheet="Loans", skip_rows=1)
    book = openpyxl.load_workbook(write(file, "b.xlsx", all_three_edits(file)))
    assert list(book["Loans"].values) == [
        ("Title", None, None, None),
        ("id", "deny", "x", "weight"),
        ("007", "no", day, 0.1 + 0.2),
        ("=A1", "no", 0.1 + 0.2, 2.5),
    ]
    moved = book["Loans"]["A4"]
    assert moved.data_type == "s" and moved.font.b and moved.hyperlink
    assert book["Loans"].tables["loans"].ref == "A2:C4" and book["Sheet"]["A1"].value == "About"


def test_a_formula_without_a_value_is_named_and_follows_its_row():
    pd.DataFrame({"deny": [0, 1], "twice": ["=A2*2", "=A3*2"]}).to_excel("a.xlsx", index=False)
    with pytest.warns(DataWarning, match="Formulas in 'twice' have no stored value"):
        file = read("a.xlsx")
    book = openpyxl.load_workbook(write(file, "b.xlsx", Changes([2])))
    assert list(book.active.values) == [("deny", "twice"), (1, "=A2*2")]


def test_a_formula_is_read_and_written_as_its_stored_value():
    pd.DataFrame({"deny": [0, 1], "x": [4, "=B2*2"]}).to_excel("bare.xlsx", index=False)
    with zipfile.ZipFile("bare.xlsx") as bare, zipfile.ZipFile("a.xlsx", "w") as stored:
        for name in bare.namelist():
            stored.writestr(name, re.sub(rb"</f><v ?(/|></v)>", b"</f><v>8</v>", bare.read(name)))
    file = read("a.xlsx")
    with pytest.warns(DataWarning, match=r"1 formula\(s\)"):
        written = write(file, "b.xlsx", Changes([2]))
    assert list(file.cells["x"]) == [4, 8] and list(pd.read_excel(written)["x"]) == [8]


@pytest.mark.parametrize("name", ["b.xlsx", "b.parquet"])
def test_text_becomes_numbers_in_another_format_only_where_nothing_is_lost(name):
    text = "deny;zip;card;x;n\n=no;007;12345678901234567;1,5;1\nyes;1;1;2;2\nyes;2;2;-0,25;\n"
    file = read("a.csv", text, separator=";", decimal=",")
    write(file, name, all_three_edits(file))
    assert read_sheet(name, ["deny"]).to_numpy().tolist() == [
        ["=no", "007", "12345678901234567", 1.5, 1, 0.1 + 0.2],
        ["=no", "2", "2", -0.25, "", 2.5],
    ]


@pytest.mark.parametrize("cell", ["x" * 40_000, "bell\a"], ids=["long", "control"])
def test_text_that_a_workbook_cannot_hold_is_refused_beforehand(cell):
    with pytest.raises(ValueError, match=r"cannot hold the text in 'note'.*\.csv"):
        check_output(read("a.csv", TEXT.replace(",b", f",{cell}")), Path("b.xlsx"))


@pytest.mark.parametrize("name", ["s.csv", "s.tsv", "s.xlsx", "s.parquet"])
def test_a_sheet_gives_back_the_text_that_was_written(name):
    frame = pd.DataFrame({"row": range(len(AWKWARD)), "=text": AWKWARD, "verdict": None})
    write_sheet(frame, name)
    found = read_sheet(name, ["row", "verdict"])
    assert list(found["=text"]) == AWKWARD and set(found["verdict"]) == {""}


def test_a_spreadsheet_finds_no_formula_in_a_sheet():
    for name in ("s.csv", "s.xlsx"):
        write_sheet(pd.DataFrame({"=text": AWKWARD}), name)
    assert {cell.data_type for cell in openpyxl.load_workbook("s.xlsx").active["A"]} == {"s"}
    cells = pd.read_csv("s.csv", header=None, keep_default_na=False)[0]
    assert [cell for cell in cells if cell[0] in "=+-@"] == ["-5"]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("a.xls", r"Excel workbook of another kind \(\.xls\).*\.xlsx"),
        ("a.JSON.gz", "JSON"),
        ("a.csv.zip", "archive"),
        ("a.xlsx", "not an .xlsx workbook"),
        ("a.parquet", "cannot be read as Parquet"),
        ("a.csv.gz", "not a whole gzip file"),
    ],
)
def test_another_format_is_named(name, message):
    with pytest.raises(ValueError, match=message):
        read(name, TEXT)


@pytest.mark.parametrize(
    ("name", "library", "extra"),
    [("a.xlsx", "openpyxl", "excel"), ("a.parquet", "pyarrow", "parquet")],
)
def test_a_missing_extra_gives_the_pip_command(monkeypatch, name, library, extra):
    monkeypatch.setitem(sys.modules, library, None)
    with pytest.raises(ImportError, match=rf"pip install 'aif360_influence\[{extra}\]'"):
        read(name, TEXT)


@pytest.mark.parametrize("name", ["a.csv", "a.tsv.gz", "a.parquet", "a.xlsx"])
def test_too_many_columns_are_refused(name):
    write_sheet(pd.DataFrame([range(2002)], columns=["deny", *map(str, range(2001))]), name)
    with pytest.raises(ValueError, match="2,001 features; the limit is 2,000"):
        read(name)


def test_too_many_rows_of_parquet_are_refused_from_its_footer():
    pq.write_table(pa.table({"deny": pa.nulls(5_000_001)}), "a.parquet")
    with pytest.raises(ValueError, match="5,000,001 rows; the limit"):
        read("a.parquet")


def test_a_read_only_file_is_not_replaced():
    path = Path("a.csv")
    path.write_text("old")
    path.chmod(0o444)
    for attempt in (check_writable, lambda name: write_atomically(name, b"new")):
        with pytest.raises(ValueError, match="is read-only"):
            attempt(path)
    assert path.read_text() == "old"
