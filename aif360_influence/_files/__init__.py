"""Users' files: delimited text, Parquet and Excel workbooks, read and written with their edits."""

from .formats import check_output, edited, format_of, read_file, table_content
from .sheets import read_sheet, sheet_content, write_sheet
from .table_file import Changes, Layout, TableFile

__all__ = [
    "Changes",
    "Layout",
    "TableFile",
    "check_output",
    "edited",
    "format_of",
    "read_file",
    "read_sheet",
    "sheet_content",
    "table_content",
    "write_sheet",
]
