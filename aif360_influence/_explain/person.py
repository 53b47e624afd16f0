"""Why one person got their decision."""

from __future__ import annotations

import itertools
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.special import expit

from .._measures.listing import list_rows
from .._measures.text import as_html, as_text
from .._models.adapter import FittedModel, FittedRegressor
from .._storage import state_of, stored
from .._tables.problem import Problem, phrase
from .._tables.table import Table
from .._utils.arrays import Floats, Ints
from .._utils.checks import check_choice, check_count
from .case import Case
from .pushes import Explainer

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# The printed form and the plot show at most so many rows on each side.
_MOST_PRINTED, _MOST_DRAWN = 5, 10


@stored
@dataclass(frozen=True, eq=False, repr=False)
class Explanation:
    """What :func:`explain` or :meth:`Repair.explain` found for one person. Print it to read it.

    Attributes
    ----------
    decisions : DataFrame
        A row for the person, and one for each twin, who differs only in a protected value.
        ``favorable`` is the decision, and ``chance`` is the probability of a favourable label,
        or NaN if the model gives none. For a repair they are ``before`` and ``after``, and
        ``chance_before`` and ``chance_after``. A regressor has only ``amount``, or
        ``amount_before`` and ``amount_after``; it is what the pushes raise.
    towards, against : DataFrame
        The training rows that push most towards a favourable decision, and against one: each
        row's ``position`` in ``X``, its ``push``, its ``label`` and its cells.
    pushes : ndarray of shape (training rows,)
        How far the person's log-odds would fall without each row or, with ``about="twin"``,
        their lead over the twin's. For a model without probabilities, it is their score.
    note : str
        How the pushes were found, and what they are worth.
    """

    decisions: pd.DataFrame
    towards: pd.DataFrame
    against: pd.DataFrame
    note: str
    pushes: Floats | None = None
    # The person's own cells, and the twin that the pushes compare them with.
    _cells: pd.Series | None = None
    _twin: str | None = None
    # It holds every training row, so a pickle leaves it out.
    _source: tuple[Explainer, Table] | None = None

    def overturn(self) -> pd.DataFrame | None:
        """Find few training rows without which the person would get the other decision.

        The model is trained again, about ten times, and rows are returned only if the decision
        then did turn. Where training is random, it must turn from each of three seeds.

        Returns
        -------
        DataFrame or None
            The rows, as in :attr:`against`, or ``None`` if a tenth of all rows does not do it.

        Examples
        --------
        See :func:`explain`.
        """
        if self._source is None:
            raise ValueError("A saved explanation holds no model to train. Call explain again.")
        explainer, person = self._source
        if (rows := explainer.overturning(person)) is None:
            return None
        return _listed(explainer.problem, rows, explainer.pushes(person, np.ones(1)))

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw a bar for the push of each row in :attr:`towards` and :attr:`against`.

        Parameters
        ----------
        ax : matplotlib Axes, optional
            Where to draw; a new figure by default.

        Returns
        -------
        matplotlib Axes
        """
        from .._utils.drawing import axes_for, literal

        rows = pd.concat([self.towards[:_MOST_DRAWN], self.against[:_MOST_DRAWN][::-1]])
        ax = axes_for(ax, (6.4, 1.2 + 0.3 * len(rows)))
        ax.barh(range(len(rows)), rows["push"], color=np.where(rows["push"] > 0, "C0", "C1"))
        names = [
            f"{name:.30}, {label!s:.20}"
            for name, label in zip(_headings(rows), rows["label"], strict=True)
        ]
        ax.set_yticks(range(len(rows)), list(map(literal, names)))
        ax.invert_yaxis()
        ax.axvline(0, color="black", lw=0.8)
        aim = "a higher amount" if self._is_amount else "a favourable decision"
        aim += f", beside their {self._twin}" if self._twin else ""
        ax.set(xlabel=literal(f"Push towards {aim}"), ylabel="Training row, and its label")
        return ax

    def __getstate__(self) -> dict[str, Any]:
        return state_of({name: each for name, each in vars(self).items() if name != "_source"})

    def __repr__(self) -> str:
        return as_text(*self._parts())

    def _repr_html_(self) -> str:
        return as_html("One person", *self._parts())

    @property
    def _is_amount(self) -> bool:
        return self.decisions.columns[0].startswith("amount")

    def _parts(self) -> list[str | pd.DataFrame]:
        parts: list[str | pd.DataFrame] = [_told(*each) for each in self.decisions.iterrows()]
        compared = f", compared with their {self._twin}" if self._twin else ""
        ways = ("count most against this person", "count most in this person's favour")
        if self._is_amount:
            ways = ("lower this person's amount most", "raise this person's amount most")
        for way, rows in zip(ways, (self.against, self.towards), strict=True):
            if len(rows):
                parts.append(f"The past cases that {way}{compared}:")
                parts.append(self._side_by_side(rows[:_MOST_PRINTED]))
        return [*parts, self.note]

    def _side_by_side(self, rows: pd.DataFrame) -> pd.DataFrame:
        """A column for each case, since a table may have too many columns for a line."""
        shown = rows.drop(columns=["position", "push"], errors="ignore").astype(object)
        shown.insert(0, "push", rows["push"].map("{:+.3g}".format).to_numpy())
        shown = shown.set_axis(_headings(rows)).T
        if self._cells is not None:
            blanks = [""] * (len(shown) - len(self._cells))
            shown.insert(0, "this person", [*blanks, *self._cells])
        shown = shown.where(shown.notna(), "(blank)")
        return shown.map(lambda cell: f"{cell:.10g}" if isinstance(cell, float) else str(cell))


def explain_person(explainer: Explainer, row: Any, about: str, count: int) -> Explanation:
    check_choice("about", about, ("decision", "twin"))
    check_count("count", count)
    if np.isscalar(row):
        raise TypeError(f"row={row!r} is one value. Give the row's values, such as X.iloc[[3]].")
    problem = explainer.problem
    person = problem.table.like(row)
    if len(person) != 1:
        raise ValueError(f"row holds {len(person):,} rows. Give one, such as X.iloc[[0]].")
    twins, twin = _twins(problem, person), None
    if about == "twin" and not twins:
        raise ValueError(
            "A twin differs in a protected column that the model sees, and none was named. Name "
            "one of the model's columns as protected, or ask about the decision."
        )
    pushes = explainer.pushes(person, np.ones(1))
    if about == "twin":
        score, own = explainer.scorer.scores, explainer.scorer.scores(person)[0]
        twin = max(twins, key=lambda name: abs(score(twins[name])[0] - own))
        pushes = pushes - explainer.pushes(twins[twin], np.ones(1))
    sides = []
    for signed in (pushes, -pushes):
        rows = np.argsort(-signed, kind="stable")[:count]
        sides.append(_listed(problem, rows[signed[rows] > 0], pushes))
    decisions = _decisions(explainer.decider, {"person": person} | twins)
    cells = person.readable().astype(object).iloc[0]
    (towards, against), note, source = sides, _note(explainer, twin), (explainer, person)
    return Explanation(decisions, towards, against, note, pushes, cells, twin, source)


def explain_in_repair(case: Case, row: Any, about: str, count: int, repaired: bool) -> Explanation:
    """With the decisions of both models, and which of the rows the repair changed."""
    found = explain_person(case.explainer(repaired), row, about, count)
    problem = case.task.problem
    person = problem.table.like(row)
    people = {"person": person} | _twins(problem, person)
    before, after = (_decisions(case.explainer(each).decider, people) for each in (False, True))
    both = itertools.product(before, {"before": before, "after": after}.items())
    decisions = pd.DataFrame(
        {f"{name}_{when}".removeprefix("favorable_"): each[name] for name, (when, each) in both}
    )
    towards, against = (
        rows.rename(columns={"changed": "changed (feature)"})
        for rows in (found.towards, found.against)
    )
    for rows in (towards, against):
        rows.insert(2, "changed", case.changed[rows["position"]])
    note = f"This is about the {'repaired' if repaired else 'original'} model. {found.note}"
    if problem.space is None:
        note += (
            " No column of X was named as protected. If the model does not see the group, a twin "
            "gets the same decisions."
        )
    return replace(found, decisions=decisions, towards=towards, against=against, note=note)


def _listed(problem: Problem, rows: Ints, pushes: Floats) -> pd.DataFrame:
    listed = list_rows(problem, rows, {"position": rows, "push": pushes[rows]})
    if problem.amounts is not None:
        listed["label"] = problem.amounts[rows]
    listed.attrs["repeats"] = problem.table.index.has_duplicates
    return listed if len(problem.groups.names) > 1 else listed.drop(columns="group")


def _headings(rows: pd.DataFrame) -> list[str]:
    """By the index, or by position where the index does not tell rows apart."""
    if rows.attrs.get("repeats"):
        return [f"position {each}" for each in rows["position"]]
    return [f"{rows.index.name or 'row'} {each}" for each in rows.index]


def _decisions(model: FittedModel, people: dict[str, Table]) -> pd.DataFrame:
    if isinstance(model, FittedRegressor):
        return pd.DataFrame(
            {"amount": {who: model.scores(each)[0] for who, each in people.items()}}
        )
    known = model.gives_probabilities
    rows = [
        (bool(model.decide(each)[0]), expit(model.scores(each)[0]) if known else np.nan)
        for each in people.values()
    ]
    return pd.DataFrame(rows, list(people), ["favorable", "chance"])


def _told(who: Any, row: pd.Series) -> str:
    """``row`` is about one model, or holds each figure before and after a repair."""

    def outcome(figures: pd.Series) -> str:
        if len(figures) == 1:
            return f"the amount {figures.iloc[0]:,.6g}"
        favorable, p = figures
        odds = "" if np.isnan(p) else f" (the model gives a good outcome {p:.0%})"
        return f"{'a favourable' if favorable else 'an unfavourable'} decision{odds}"

    subject = "This person gets" if who == "person" else f"Their {who}, alike in all else, gets"
    if not row.index[0].endswith("before"):
        return f"{subject} {outcome(row)}."
    return f"{subject} {outcome(row[::2])} before the repair, and {outcome(row[1::2])} after it."


def _note(explainer: Explainer, twin: str | None) -> str:
    scorer, tracer, check = explainer.scorer, explainer.tracer, explainer.check
    unit = "log-odds" if scorer.gives_probabilities else "score"
    unit = unit if explainer.problem.amounts is None else "amount"
    if getattr(explainer.model, "calibration", None) is not None:
        unit += " before calibration"
    quantity = f"lead in {unit} over their twin" if twin else unit
    if tracer.exact:
        worth = "They are close to what training again without one row gives."
    elif check is None:
        worth = "They could not be checked by training again, so trust only their order."
    else:
        worth = (
            f"They are rough. In a check on {check.people} other people, training again without "
            f"the rows that push most moved {check.agreed} of them the forecast way"
            + (", and set the pushes' size." if check.scale > 0 else ", so do not rely on them.")
        )
    return (
        f"A push is how far the person's {quantity} would fall had the model not learnt from that "
        f"case. The pushes were traced through {tracer.through}. {worth} A strong push does not "
        "show that a case's label is wrong."
    )


def _twins(problem: Problem, person: Table) -> dict[str, Table]:
    twins, own = {}, _cells(person)
    for attribute in problem.space.protected if problem.space else ():
        for level in np.delete(np.arange(len(attribute)), attribute.codes(person.numbers)):
            numbers = person.numbers.copy()
            numbers[:, attribute.columns] = attribute.background
            attribute.mark(numbers, np.array([level]))
            twin = person.altered(np.array([0]), numbers)
            changes = [cell for cell in _cells(twin) if cell not in own]
            twins[f"twin ({', '.join(changes)})"] = twin
    return twins


def _cells(row: Table) -> list[str]:
    return [phrase(name, column.iloc[0]) for name, column in row.readable().items()]
