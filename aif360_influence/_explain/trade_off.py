"""The repairs between none and the chosen one, each of them measured."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from .._search.evaluation import most_lost
from .._search.stop_reason import StopReason
from .._targets import TARGETS
from .._utils.checks import check_number
from .case import Case

# Each point between the two ends costs a model for each fold.
MOST_LIGHTER = 5


@dataclass(frozen=True)
class TradeOff:
    """Point 0 changes nothing, and the last point is the repair that was chosen."""

    points: list[Case]

    @classmethod
    def of(cls, case: Case) -> TradeOff:
        # Measured first, so that every point shares it.
        _ = case.before
        return cls(_points(case))

    @cached_property
    def table(self) -> pd.DataFrame:
        return self.rows(train=True)

    def rows(self, *, train: bool) -> pd.DataFrame:
        """Unless it may ``train``, the two ends and the points that are measured already."""
        last = len(self.points) - 1
        rows = {
            k: _row(point) | {"chosen": k == last}
            for k, point in enumerate(self.points)
            if train or k in (0, last) or point.is_measured
        }
        return pd.DataFrame.from_dict(rows, "index").rename_axis("point")

    def at(self, point: int | None, tolerance: float | None, max_loss: float | None) -> Case:
        if sum(each is not None for each in (point, tolerance, max_loss)) != 1:
            raise ValueError("Give either a point of trade_off(), or a tolerance, or max_loss.")
        if tolerance is not None:
            point = self._lightest_within(tolerance)
        if max_loss is not None:
            point = self._nearest_for(max_loss)
        if isinstance(point, bool) or point not in range(len(self.points)):
            raise ValueError(
                f"point={point!r} is not in trade_off(). Give 0 to {len(self.points) - 1}."
            )
        assert point is not None
        if point == len(self.points) - 1 and tolerance is None:
            return self.points[-1]
        return self._picked(int(point), tolerance)

    def _picked(self, point: int, tolerance: float | None) -> Case:
        case = self.points[point]
        task, record, distance = case.task, case.record, self.table["distance"][point]
        if tolerance is not None:
            task = replace(task, options=replace(task.options, tolerance=tolerance))
        outcome = replace(
            case.outcome,
            history=self.table.assign(chosen=self.table.index == point).rename_axis("round"),
            rounds=[each.outcome.edit_sizes for each in self.points],
            path=(),
            path_policies=(),
            stop_reason=StopReason.PICKED,
            reached=task.target.has_tolerance and bool(distance <= task.tolerance),
        )
        settings = record["settings"] | {"tolerance": task.tolerance, "point": point}
        searched = self.points[-1].searched or self.points[-1].task.options
        return case.restated(
            task=task, outcome=outcome, record=record | {"settings": settings}, searched=searched
        )

    def like(self, picked: Case) -> Case:
        """The point nearest in size to one picked before, or the next to meet what that met."""
        point, tolerance = _nearest(self.points, picked.size), picked.task.tolerance
        if picked.outcome.reached:
            while point < len(self.points) - 1 and self.table["distance"][point] > tolerance:
                point += 1
        return self._picked(point, picked.task.options.tolerance)

    def _lightest_within(self, tolerance: float) -> int:
        task = self.points[-1].task
        if not task.target.has_tolerance:
            raise ValueError(f"{task.options.target!r} has no tolerance. Give a point instead.")
        task.target.check_tolerance(tolerance)
        within = np.flatnonzero(self.table["distance"] <= tolerance)
        if not len(within):
            raise ValueError(
                f"No point is within tolerance={tolerance!r}: the least distance is "
                f"{self.table['distance'].min():.4f}. Give more, or repair again with less."
            )
        return int(within[0])

    def _nearest_for(self, max_loss: float) -> int:
        check_number("max_loss", max_loss, 0, 0.5)
        lost = self.table["auc"][0] - self.table["auc"]
        if lost.isna().all():
            raise ValueError(
                f"max_loss={max_loss!r} needs an AUC, and the model gives no scores. Give a point "
                "of trade_off(), or a tolerance."
            )
        points = zip(self.points, lost, strict=True)
        most = [most_lost(k.tested, k.before.scores, k.after.scores, own) for k, own in points]
        return int(self.table["distance"].where(np.array(most) <= max_loss, np.inf).argmin())


def point_of_size(case: Case, size: float) -> Case:
    """The point that changes nearest to this share. No model is trained."""
    points = _points(case)
    return points[_nearest(points, size)]


def _nearest(points: list[Case], size: float) -> int:
    return int(np.argmin([abs(each.size - size) for each in points]))


def _points(case: Case) -> list[Case]:
    """After a review, every point but the first has the confirmed edits."""
    if not case.changed.any():
        return [case]
    confirmed = case.with_edit_sizes(np.zeros(len(case.changed)))
    is_a_step = 0 < confirmed.changed.sum() < case.changed.sum()
    return [case.unedited(), *([confirmed] if is_a_step else []), *_lighter(case), case]


def _lighter(case: Case) -> list[Case]:
    """The search's own lighter repairs or, if it made none, parts of the chosen one."""
    outcome, chosen = case.outcome, int(np.argmax(case.outcome.history["chosen"]))
    rounds = [
        each for each in outcome.rounds[1:chosen] if case.with_edit_sizes(each).size < case.size
    ]
    found = list(outcome.path or rounds)
    if len(found) < 2:
        edited = np.flatnonzero(outcome.edit_sizes)
        by_blame = edited[np.argsort(-outcome.scores[edited], kind="stable")]
        rank = np.ones(len(outcome.edit_sizes))
        rank[by_blame] = np.arange(1, len(edited) + 1) / max(len(edited), 1)
        found = [outcome.edit_sizes * (rank <= part) for part in (0.25, 0.5, 0.75)]
    picks = np.unique(np.linspace(0, len(found) - 1, MOST_LIGHTER).round().astype(int))
    tried = dict(enumerate(outcome.path_policies))
    by_size = {
        each.size: each
        for each in (case.with_edit_sizes(found[k], tried.get(k, ())) for k in picks)
    }
    least, most = case.with_edit_sizes(0 * outcome.edit_sizes).size, case.size
    return [by_size[size] for size in sorted(by_size) if least < size < most]


def _row(point: Case) -> dict[str, object]:
    overall, target = point.after.overall, point.task.target
    target = target if target.has_tolerance else TARGETS["statistical_parity"]
    return {
        "changed": point.size,
        "distance": point.after.distance(target).estimate.value,
        "ratio": overall["disparate_impact"].value,
        **{name: overall[name].value for name in ("accuracy", "auc", "selection_rate")},
        "rehearsal": point.is_cross_fitted,
    }
