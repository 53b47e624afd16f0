"""Users' files: delimited text, Parquet and Excel workbooks, read and written back in kind."""

from .access import check_output, edited, read_file, table_content
from .contract import Changes, Layout, TableFile
from .formats import format_of
from .sheets import read_sheet, sheet_content, write_sheet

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
