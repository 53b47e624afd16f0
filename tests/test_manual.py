"""The ``python`` and ``sh`` blocks of each page run in order, as a reader would run them."""

import re
import shlex
import shutil

import pytest
from helpers import TESTS

from aif360_influence._cli.main import main

pytestmark = pytest.mark.example
DOCS = TESTS.parent / "docs"
BLOCK = re.compile(r"^```(python|sh)\n(.*?)^```$", re.DOTALL | re.MULTILINE)
PAGES = [
    page
    for page in (TESTS.parent / "README.md", *sorted(DOCS.glob("*.md")))
    if BLOCK.search(page.read_text(encoding="utf-8"))
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_page(page, tmp_path, monkeypatch):
    (tmp_path / "docs").mkdir()
    for folder in (tmp_path, tmp_path / "docs"):
        shutil.copy(DOCS / "loans.csv", folder)
    monkeypatch.chdir(tmp_path)
    names = {"__name__": page.stem}
    for language, code in BLOCK.findall(page.read_text(encoding="utf-8")):
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
        else:
            program, *arguments = shlex.split(code.replace("\\\n", ""))
            assert (program, main(arguments)) == ("aif360-influence", 0)
