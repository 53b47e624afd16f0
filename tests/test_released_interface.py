"""A program written against release 0.1.0 still finds its arguments and flags."""

import argparse
import inspect
import json
import pkgutil

import pytest
from helpers import TESTS

from aif360_influence._cli.arguments import parser

RELEASED = json.loads((TESTS / "fixtures" / "format-1" / "interface.json").read_text())


# Only compare makes a Trial.
@pytest.mark.parametrize("name", sorted(RELEASED["signatures"].keys() - {"aif360_influence:Trial"}))
def test_arguments_keep_their_names_places_and_defaults(name):
    now = list(inspect.signature(pkgutil.resolve_name(name)).parameters.values())
    by_name = {each.name: each for each in now}
    for place, (argument, kind, default) in enumerate(RELEASED["signatures"][name]):
        found = by_name.pop(argument)
        if kind == "POSITIONAL_OR_KEYWORD":
            assert now[place] is found and found.kind.name == kind
        if default is not None:
            assert repr(found.default) == default
    variadic = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)
    assert all(new.default is not new.empty or new.kind in variadic for new in by_name.values())


@pytest.mark.parametrize("command", RELEASED["flags"])
def test_flags_keep_their_names_and_defaults(command):
    (commands,) = (a for a in parser()._actions if isinstance(a, argparse._SubParsersAction))
    now = {flag: a for a in commands.choices[command]._actions for flag in a.option_strings}
    released = RELEASED["flags"][command]
    for flag, (_, default) in released.items():
        assert now[flag].default == default, flag
    required = {flag for flag, action in now.items() if action.required}
    assert required <= {flag for flag, (was_required, _) in released.items() if was_required}
