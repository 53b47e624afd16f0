import pytest

from aif360_influence import write_report


@pytest.fixture
def page_of(tmp_path):
    def written(*source, **options):
        write_report(*source, tmp_path / "report.html", **options)
        return (tmp_path / "report.html").read_text(encoding="utf-8")

    return written
