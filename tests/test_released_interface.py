"""A program written against release 0.1.0 still finds its arguments and flags."""

import argparse
import inspect
import json
import pkgutil

import pytest
from helpers import TESTS

from aif360_influence import InfluencePruner, compare
from aif360_influence._cli.main import parser
from aif360_influence._files import Layout
from aif360_influence._tables.columns import CellFormat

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
    # A flag that is not given leaves the default of the argument that it stands for.
    takers = Layout, CellFormat, InfluencePruner if command == "prune" else compare
    own = {p.name: p.default for f in takers for p in inspect.signature(f).parameters.values()}
    for flag, (was_required, default) in released.items():
        action = now[flag]
        found = own.get(action.dest) if action.default is None else action.default
        found = not found if action.dest == "verbose" else found
        assert was_required or found == default, flag
    required = {flag for flag, action in now.items() if action.required}
    assert required <= {flag for flag, (was_required, _) in released.items() if was_required}
