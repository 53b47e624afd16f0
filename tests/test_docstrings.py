"""A stored class goes by its public name, so pytest's search of each file passes over it."""

import doctest

import pytest

import aif360_influence
from aif360_influence import study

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
