"""Weaken a rule until it keeps within what may be changed, lost and taught."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..._actions import edits_from
from ..._utils.arrays import Floats
from ..stop_reason import StopReason
from ..task import Task
from . import tuning
from .plan import Plan, Rule
from .trial import Reading


class Budget:
    """``max_changed`` is known before training. A loss of AUC and a rise in flips are not, so
    each round corrects a ``ceiling`` on the loss that a plan forecasts."""

    def __init__(self, task: Task, before: Reading, limits_flips: bool) -> None:
        self._task, self._auc = task, before.auc
        given = task.options.max_loss
        default = tuning.LOSS_OF_LEAD * abs(before.auc - 0.5)
        self._max_loss = default if given is None else given / tuning.DELIVERED_LOSS
        self._max_flips = np.maximum(before.flips, tuning.TRAINING_NOISE) if limits_flips else 1
        self.ceiling = tuning.SPENT_SHARE * self._max_loss, StopReason.MAX_LOSS
        self._rises, self._spent = 0, [(0.0, 0.0)]
        # What held the last rule back, if anything did.
        self.held_by: StopReason | None = None

    def afford(self, plan: Plan, rule: Rule) -> tuple[Rule, Floats]:
        """The rule, as strong as is allowed, and its doses."""
        (most, reason), share, self.held_by = self.ceiling, self._task.max_changed, None
        if plan.forecast_loss(rule) > most:
            rule = _strongest(rule, lambda each: plan.forecast_loss(each) <= most)
            self.held_by = reason
        if self.changed(doses := plan.doses(rule)) > share:
            rule = _strongest(rule, lambda each: self.changed(plan.doses(each)) <= share)
            doses, self.held_by = plan.doses(rule), StopReason.BUDGET
        return rule, doses

    def observe(self, plan: Plan, rule: Rule, reading: Reading) -> None:
        forecast, (most, reason) = plan.forecast_loss(rule), self.ceiling
        # The offsets take two rounds to catch up with the prices.
        self._rises = self._rises + 1 if self.raises_flips(reading) else 0
        if self._rises > 2:
            self.ceiling = min(most, forecast / 3), StopReason.FLIPS
        elif reason is StopReason.MAX_LOSS and forecast > 0:
            # A loss that is lost in the noise says only that there is room for some more.
            lost = max(self._auc - reading.auc, self._max_loss / 3, 1e-9)
            aim = tuning.SPENT_SHARE * self._max_loss
            # The loss grows faster than its forecast, so rounds on both sides of the aim say most.
            self._spent.append((lost, forecast))
            losses, forecasts = np.sort(self._spent, axis=0).T
            spendable = np.interp(aim, losses, forecasts, right=forecast * aim / lost)
            self.ceiling = spendable if self.is_passed(reading) or self.held_by else most, reason

    def changed(self, doses: Floats) -> float:
        task = self._task
        return edits_from(doses, task.action, task.problem).share(task.problem)

    def raises_flips(self, reading: Reading) -> bool:
        return bool(np.any(reading.flips > self._max_flips))

    def is_passed(self, reading: Reading) -> bool:
        return self._auc - reading.auc > self._max_loss or self.raises_flips(reading)


def _strongest(rule: Rule, is_allowed: Callable[[Rule], bool]) -> Rule:
    """Weaken a rule no more than is needed, by bisection.

    Its prices give way first: the rest keeps the share approved, and the model from flipping.
    """
    weaker = rule.cheapened if is_allowed(rule.cheapened(0)) else rule.cheapened(0).scaled
    low, high = 0.0, 1.0
    while high - low > 0.01 * high and high > 1e-5:
        middle = (low + high) / 2
        low, high = (middle, high) if is_allowed(weaker(middle)) else (low, middle)
    return replace(weaker(low), held_back=True)
