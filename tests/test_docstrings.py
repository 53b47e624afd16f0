"""``help()`` and the API page cover every public name, and their examples run."""

import doctest
import inspect
import re

import pytest
from helpers import TESTS

import aif360_influence
from aif360_influence import datasets, study

API = (TESTS.parent / "docs" / "api.rst").read_text(encoding="utf-8")
# A stored class goes by its public name, so pytest's search of each file passes over it.
RENAMED = [
    member
    for module in (aif360_influence, study)
    for member in (getattr(module, name) for name in module.__all__)
    if isinstance(member, type) and member.__module__ == module.__name__
]
EXAMPLES = [
    example
    for cls in RENAMED
    for example in doctest.DocTestFinder().find(cls, module=False, globs={})
    if example.examples and "aif360_influence" in example.docstring
]


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.name)
def test_the_examples_of_a_public_class_run(example, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert not doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(example).failed


def public_callables():
    """Empty brackets on the API page mark a class that users are given, and never build."""
    for module in (aif360_influence, datasets, study):
        for name in module.__all__:
            member = getattr(module, name)
            if callable(member) and f":: {name}()" not in API and name != "StudyResults":
                yield name, member
            entry = re.search(rf":: {name}(?:\(\))?\n(?:   :members:(.*))?", API)
            if not isinstance(member, type) or (entry and entry[1] is None):
                continue
            listed = re.findall(r"\w+", entry[1]) if entry else []
            for key, method in inspect.getmembers(member, inspect.isroutine):
                is_ours = str(getattr(method, "__module__", "")).startswith("aif360_influence")
                if is_ours and (key in listed if listed else not key.startswith("_")):
                    yield f"{name}.{key}", method


def test_the_api_page_lists_every_public_name():
    assert set(re.findall(r"auto(?:class|function):: (\w+)", API)) == set(aif360_influence.__all__)
    for module in ("datasets", "exceptions", "study"):
        assert f"automodule:: aif360_influence.{module}\n" in API


def test_every_public_callable_documents_its_parameters():
    lacking = {}
    for name, member in public_callables():
        text = inspect.getdoc(member) or ""
        section = text.partition("Parameters\n----------\n")[2].partition("\n---")[0]
        heads = re.findall(r"^\S[^:\n]*", section, re.MULTILINE)
        wanted = set(inspect.signature(member).parameters) - {"self"}
        if (absent := wanted - set(re.findall(r"\w+", " ".join(heads)))) or not text:
            lacking[name] = absent
    assert not lacking
