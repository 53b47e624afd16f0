"""Read a report as its reader would."""

import base64
import html
import re
import shutil
from contextlib import contextmanager
from xml.etree import ElementTree

import pytest

MARKUP = "<script>document.title='ran'</script>"
FORMULA = "$\\oops{$ <b>\x01"


def words(page, section=None):
    """The text of the page, or of the element with this id."""
    if section:
        page = re.search(rf'<(\w+)[^>]* id="{section}".*?>(.*?)</\1>', page, re.DOTALL)[2]
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", page)).split())


def words_in_plots(page):
    pictures = re.findall(r'src="data:image/svg\+xml;base64,([^"]*)"', page)
    return [" ".join(ElementTree.fromstring(base64.b64decode(p)).itertext()) for p in pictures]


@contextmanager
def in_a_browser(path):
    """The page, once it is seen to load whole, run nothing, and fit a wide and a narrow screen."""
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("Chromium is not installed")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium) as b:
        page, problems = b.new_page(), []
        page.on("console", lambda message: problems.append(message.text))
        page.goto(path.as_uri())
        assert page.title() == MARKUP and not problems
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        for width in (375, 1200):
            page.set_viewport_size({"width": width, "height": 800})
            assert page.evaluate("document.documentElement.scrollWidth") <= width
        yield page
