"""The repairs between none and the chosen one, each of them measured."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from .._search.stop_reason import StopReason
from .._utils.arrays import Floats
from .case import Case

# Each point between the two ends costs a model for each fold.
MOST_LIGHTER = 5


@dataclass(frozen=True)
class TradeOff:
    """Point 0 changes nothing, and the last point is the repair that was chosen."""

    points: list[Case]
    table: pd.DataFrame

    @classmethod
    def of(cls, case: Case) -> TradeOff:
        # Measured first, so that every point shares it.
        _ = case.before
        points = _points(case)
        table = pd.DataFrame([_row(point) for point in points]).rename_axis("point")
        return cls(points, table.assign(chosen=table.index == len(points) - 1))

    def at(self, point: int | None, tolerance: float | None) -> Case:
        if (point is None) == (tolerance is None):
            raise ValueError("Give either a point of trade_off(), or a tolerance.")
        if tolerance is not None:
            point = self._lightest_within(tolerance)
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
        task, record = case.task, case.record
        if tolerance is not None:
            task = replace(task, options=replace(task.options, tolerance=tolerance))
        outcome = replace(
            case.outcome,
            history=self.table.assign(chosen=self.table.index == point).rename_axis("round"),
            rounds=[each.outcome.doses for each in self.points],
            path=(),
            stop_reason=StopReason.PICKED,
            reached=bool(case.aims_at_distance and self.table["distance"][point] <= task.tolerance),
        )
        settings = record["settings"] | {"tolerance": task.tolerance, "point": point}
        searched = self.points[-1].searched or self.points[-1].task.options
        return case.restated(
            task=task, outcome=outcome, record=record | {"settings": settings}, searched=searched
        )

    def like(self, picked: Case) -> Case:
        """The point nearest in size to one picked before, or the next to meet what that met."""
        point, tolerance = (
            _nearest(self.points, picked.edits.share(picked.task.problem)),
            picked.task.tolerance,
        )
        if picked.outcome.reached:
            while point < len(self.points) - 1 and self.table["distance"][point] > tolerance:
                point += 1
        return self._picked(point, picked.task.options.tolerance)

    def _lightest_within(self, tolerance: float) -> int:
        if not self.points[-1].aims_at_distance:
            raise ValueError(
                "target='label_bias' has no tolerance: right labels can leave a gap in approval "
                "rates. Give a point of trade_off()."
            )
        self.points[-1].task.target.check_tolerance(tolerance)
        within = np.flatnonzero(self.table["distance"] <= tolerance)
        if not len(within):
            raise ValueError(
                f"No point is within tolerance={tolerance!r}: the least distance is "
                f"{self.table['distance'].min():.4f}. Give more, or repair again with less."
            )
        return int(within[0])


def point_of_size(case: Case, size: float) -> Case:
    """The point that changes nearest to this share. No model is trained."""
    points = _points(case)
    return points[_nearest(points, size)]


def _nearest(points: list[Case], size: float) -> int:
    return int(np.argmin([abs(each.edits.share(each.task.problem) - size) for each in points]))


def _points(case: Case) -> list[Case]:
    """After a review, every point but the first has the confirmed edits."""
    if not case.changed.any():
        return [case]
    confirmed = case.with_doses(np.zeros(len(case.changed)))
    is_a_step = 0 < confirmed.changed.sum() < case.changed.sum()
    lighter = [case.with_doses(doses) for doses in _lighter(case)]
    return [case.unedited(), *([confirmed] if is_a_step else []), *lighter, case]


def _lighter(case: Case) -> list[Floats]:
    """The search's own lighter repairs or, if it made none, parts of the chosen one."""
    outcome, chosen = case.outcome, int(np.argmax(case.outcome.history["chosen"]))
    found = list(outcome.path or outcome.rounds[1:chosen])
    if len(found) < 2:
        edited = np.flatnonzero(outcome.doses)
        by_blame = edited[np.argsort(-outcome.scores[edited], kind="stable")]
        rank = np.ones(len(outcome.doses))
        rank[by_blame] = np.arange(1, len(edited) + 1) / max(len(edited), 1)
        found = [outcome.doses * (rank <= part) for part in (0.25, 0.5, 0.75)]
    picks = np.unique(np.linspace(0, len(found) - 1, MOST_LIGHTER).round().astype(int))
    by_size = {_size(case, found[pick]): found[pick] for pick in picks}
    least, most = _size(case, 0 * outcome.doses), _size(case, outcome.doses)
    return [by_size[size] for size in sorted(by_size) if least < size < most]


def _size(case: Case, doses: Floats) -> float:
    return case.with_doses(doses).edits.share(case.task.problem)


def _row(point: Case) -> dict[str, object]:
    measured = point.after
    return {
        "changed": point.edits.share(point.task.problem),
        "distance": point.task.target.distance(point.tested, measured.scores),
        "accuracy": measured.overall["accuracy"].value,
        "selection_rate": measured.overall["selection_rate"].value,
        "rehearsal": point.is_rehearsed,
    }
