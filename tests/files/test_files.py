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
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont

from aif360_influence._files import (
    Changes,
    Layout,
    check_output,
    edited,
    read_file,
    read_sheet,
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
    return read_file(Path(name), Layout(needed=["deny"], **layout))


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


@settings(max_examples=150, deadline=None, database=None)
@given(st.text('ab ,"\n', min_size=1, max_size=12), st.sampled_from(", "))
def test_an_edit_finds_the_cell_that_was_read(tmp_path_factory, row, separator):
    path = tmp_path_factory.getbasetemp() / "a.csv"
    try:
        file = read(path, f"id,deny\n1,new\n{row}\n".replace(",", separator), separator=separator)
    except ValueError:
        return
    changes = Changes(label="deny", donors=dict.fromkeys(file.cells.index, 2))
    found = read(write(file, path, changes), separator=separator).cells
    assert found["id"].tolist() == file.cells["id"].tolist() and set(found["deny"]) == {"new"}


@pytest.mark.parametrize("only_needed", [False, True])
@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("2,yes,b", "2,yes", "Line 3 has 2 cell"),
        ("2,yes,b", "2,yes,b,c", "Line 3 has 4 cell"),
        ("1,no,a", "1,no,a,b", "Line 2 has 4 cell"),
        ("2,yes,b", '2,"yes,b', "Line 3 has 2 cell"),
        ("3,yes,c", '3,yes,"c', "quote left open on line 4"),
        ("2,yes,b", "id,deny,note", "Line 3 repeats the column names"),
    ],
)
def test_a_broken_row_is_named(old, new, message, only_needed):
    with pytest.raises(ValueError, match=message):
        read("a.csv", TEXT.replace(old, new), only_needed=only_needed)


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_rows_are_known_by_their_first_line(end):
    text = '\nid,deny\n\n"a\nb",NA\n,\n2,007\n'.replace("\n", end)
    assert read("a.csv", text).cells["deny"].to_dict() == {4: "NA", 7: "007"}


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
def test_two_stray_quotes_are_refused_as_they_would_lose_rows(last):
    lines = ["id,deny,note", *(f"{k},no," + 'x"'[k in (5, last)] for k in range(2, 40))]
    with pytest.raises(ValueError, match=f"Lines 5 to {last} are rows"):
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
    assert read_sheet(write(file, "b.xlsx"))["id"][2] == str(2**62 + 1)


@pytest.mark.parametrize(
    "index",
    [
        pd.RangeIndex(3),
        pd.RangeIndex(1001, 1004),
        pd.RangeIndex(10, 4, -2, name="id"),
        pd.RangeIndex(3, name="deny"),
        pd.Index([9, 4, 7]),
        pd.MultiIndex.from_arrays([list("abc"), [1, 2, 3]], names=["id", None]),
    ],
)
def test_a_pandas_index_in_parquet_is_kept_and_is_no_feature(index):
    frame = pd.DataFrame({"deny": pd.array([0, 1, 1], "Int8")}, index)
    frame.to_parquet("a.parquet")
    file = read("a.parquet")
    assert [name for name in file.cells if name not in file.index_columns] == ["deny"]
    for changes, expected in [(Changes([2]), frame.iloc[[0, 2]]), (Changes(), frame)]:
        pd.testing.assert_frame_equal(pd.read_parquet(write(file, "b.parquet", changes)), expected)


def test_a_range_of_ids_in_parquet_reaches_another_format():
    pd.DataFrame({"deny": [0, 1, 1]}, pd.RangeIndex(7, 10, name="id")).to_parquet("a.parquet")
    assert list(pd.read_csv(write(read("a.parquet"), "b.csv", Changes([2])))["id"]) == [7, 9]


def test_a_workbook_keeps_its_sheets_titles_and_styles():
    book = openpyxl.Workbook()
    book.active.append(["About"])
    book.create_sheet("Totals").append(["=COUNT(Loans!A:A)"])
    sheet, day = book.create_sheet("Loans"), dt.datetime(2024, 5, 6)
    rows = [["007", "no", day, "#N/A"], [2, "yes"], ["=A1", "yes", None, "#N/A"]]
    for row in (["Title"], ["id", "deny", "x", "y"], *rows):
        sheet.append(row)
    sheet["C5"] = "0.30000000000000004"
    sheet["A5"].data_type, sheet["C5"].data_type, sheet["D5"].data_type = "s", "n", "s"
    sheet["B3"] = CellRichText("n", TextBlock(InlineFont(b=True), "o"))
    sheet["A5"].number_format, sheet["A5"].hyperlink = "@", "notes.txt"
    book.save("a.xlsx")
    with pytest.raises(ValueError, match="sheet='Loans'"):
        read("a.xlsx")
    with pytest.raises(ValueError, match=r"which has 'Title'.*skip_rows"):
        read("a.xlsx", sheet="Loans")

    file = read("a.xlsx", sheet="Loans", skip_rows=1)
    with pytest.warns(
        DataWarning, match="without the sheet.s. 'Sheet', 'Totals' or the rows above"
    ):
        write(file, "b.parquet")
    with pytest.warns(DataWarning, match="references to rows that moved up.$"):
        about, totals, sheet = openpyxl.load_workbook(write(file, "b.xlsx", all_three_edits(file)))
    assert (about["A1"].value, totals["A1"].value) == ("About", "=COUNT(Loans!A:A)")
    assert sheet.title == "Loans" and sheet["A4"].number_format == "@" and sheet["A4"].hyperlink
    assert list(sheet.values) == [
        ("Title", None, None, None, None),
        ("id", "deny", "x", "y", "weight"),
        ("007", "no", day, "#N/A", 0.1 + 0.2),
        ("=A1", "no", 0.1 + 0.2, "#N/A", 2.5),
    ]
    assert [sheet[name].data_type for name in ("A4", "D3", "D4")] == ["s", "e", "s"]


@pytest.mark.parametrize(
    ("stored", "value"), [(b"><f>B2</f><v>8</v>", 8), (b' t="str"><f>B2</f><v></v>', "")]
)
def test_a_formula_is_its_stored_value_and_needs_one(stored, value):
    pd.DataFrame({"deny": [0, 1], "x": [4, "=B2"]}).to_excel("bare.xlsx", index=False)
    with pytest.raises(ValueError, match="formula in B3 has no stored value"):
        read("bare.xlsx")
    with zipfile.ZipFile("bare.xlsx") as bare, zipfile.ZipFile("a.xlsx", "w") as saved:
        for name in bare.namelist():
            saved.writestr(name, re.sub(rb"><f>B2</f><v ?(/|></v)>", stored, bare.read(name)))
    with pytest.warns(DataWarning, match="does not keep the formulas"):
        assert list(read_sheet(write(read("a.xlsx"), "b.xlsx"))["x"]) == [4, value]


@pytest.mark.parametrize("name", ["b.xlsx", "b.parquet"])
def test_text_becomes_numbers_in_another_format_only_where_nothing_is_lost(name):
    text = "deny;zip;card;x;n\n=no;007;12345678901234567;1,5;1\nyes;1;1;2;2\nyes;2;2;-0,25;\n"
    file = read("a.csv", text, separator=";", decimal=",")
    write(file, name, all_three_edits(file))
    assert read_sheet(name).to_numpy().tolist() == [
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
    found = read_sheet(name)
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
        ("a.xls", r"neither read nor written.*\.xlsx"),
        ("a.JSON.gz", "neither read"),
        ("a.csv.zip", "neither read"),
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


@pytest.mark.parametrize("removed", [[2], [2, 3, 6], [4, 7, 8], list(range(2, 9))])
def test_a_workbooks_rows_close_up(removed):
    table = pd.DataFrame({"deny": range(7), "x": ["a", None, "c", None, None, "f", "g"]})
    table.to_excel("a.xlsx", index=False)
    found = openpyxl.load_workbook(write(read("a.xlsx"), "b.xlsx", Changes(removed))).active
    rows = enumerate(openpyxl.load_workbook("a.xlsx").active.values, 1)
    assert list(found.values) == [row for number, row in rows if number not in removed]


def test_int96_times_keep_far_dates_and_nanoseconds():
    far = pa.array([dt.datetime(9999, 12, 31), dt.datetime(1, 1, 1), None], pa.timestamp("us"))
    fine = pa.array([1_000_000_001, -1, None], pa.timestamp("ns"))
    table = pa.table({"deny": [0, 1, 1], "far": far, "fine": fine})
    pq.write_table(table, "a.parquet", use_deprecated_int96_timestamps=True, store_schema=False)
    written = write(read("a.parquet"), "b.parquet")
    assert pq.read_table(written, coerce_int96_timestamp_unit="us")["far"].chunk(0).equals(far)
    assert pq.read_table(written)["fine"].chunk(0).equals(fine)
    assert pq.ParquetFile(written).schema[1].physical_type == "INT96"
    assert "9999-12-31" in write(read("a.parquet"), "b.csv").read_text()


@pytest.mark.parametrize("name", ["a.xlsx", "a.parquet"])
def test_text_does_not_become_a_formula_in_a_csv(name):
    write_sheet(
        pd.DataFrame({"deny": ["-", "+", "-"], "@x": ["=2+3", "-5", "a"], "n": -1e-9}), name
    )
    with pytest.warns(DataWarning, match="has an apostrophe"):
        lines = write(read(name), "b.csv").read_text().splitlines()
    assert lines == ["deny,'@x,n", "-,'=2+3,-1e-09", "+,-5,-1e-09", "-,a,-1e-09"]


def test_a_long_list_is_written_whole():
    pq.write_table(pa.table({"deny": [1], "tags": [list(range(2000))]}), "a.parquet")
    assert pd.read_csv(write(read("a.parquet"), "b.csv"))["tags"][0] == str(list(range(2000)))


@pytest.mark.parametrize("name", ["b.tsv", "b.xlsx", "b.parquet"])
def test_digits_that_a_float_would_lose_stay_text(name):
    file = read("a.csv", "deny,version,long\nno,1.1,0.12345678901234567891\nno,1.10,1\n")
    assert read_sheet(write(file, name)).to_numpy().tolist() == [
        ["no", "1.1", "0.12345678901234567891"],
        ["no", "1.10", "1"],
    ]
