"""Weaken a policy until it keeps within what may be changed, lost and taught."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ..._targets import TARGETS
from ..._utils.intervals import critical_value
from ..evaluation import Evaluation, most_lost, variance_lost
from ..stop_reason import StopReason
from ..task import Task
from .planner import Planner, Rule

# Random scores would close any gap. By default, a model loses at most this share of the lead
# that its AUC has over theirs. Flat scores flip easily, so one that sees the group loses less.
LOSS_OF_LEAD, LOSS_OF_LEAD_IF_SEEING = 0.6, 0.45
# By default, a regressor loses at most this share of the variance that it explained.
LOSS_OF_VARIANCE = 0.5
# A round that loses this share of ``max_loss`` has used it up. Rounds aim midway from there to 1.
SPENT = 0.85
# So few flips count as none, as they do for a repair of flips.
LEAST_FLIPS = TARGETS["flips"].tolerance


class Budget:
    """``max_changed`` is known before training. A loss and a rise in flips are not, so each round
    corrects a ceiling on the distortion of the scores."""

    def __init__(self, task: Task, before: Evaluation) -> None:
        self._task, self._before, given = task, before, task.options.max_loss
        if given is None and task.problem.amounts is not None:
            given = LOSS_OF_VARIANCE
        share = LOSS_OF_LEAD_IF_SEEING if task.forbids_flips else LOSS_OF_LEAD
        self._max_loss = share * abs(before.auc - 0.5) if given is None else given
        self._ceiling, self._reason = np.inf if given is None else given, StopReason.MAX_LOSS
        self._spent: list[tuple[float, float]] = []
        self._rises = 0
        # What held the last policy back, if anything did.
        self.held_by: StopReason | None = None

    def afford(self, planner: Planner[Rule], policy: Rule) -> Rule:
        limits: dict[StopReason, Callable[[Rule], bool]] = {
            self._reason: lambda each: planner.distortion(each) <= self._ceiling
        }
        if (most := self._task.options.max_changed) is not None:
            limits[StopReason.BUDGET] = lambda each: planner.changed(each) <= most
        self.held_by = None
        for reason, is_allowed in limits.items():
            if not is_allowed(policy):
                policy, self.held_by = _strongest(planner, policy, is_allowed), reason
        return policy

    def observe(self, distortion: float, found: Evaluation) -> bool:
        """Learn from a round, and say whether it left nothing to spend."""
        # A policy needs two rounds to undo the flips that it taught, so only a third rise counts.
        self._rises = self._rises + 1 if self._raises_flips(found) else 0
        lost = self._lost(found)
        if self._rises > 2:
            self._ceiling, self._reason = distortion / 3, StopReason.FLIPS
        elif self._reason is StopReason.MAX_LOSS and (lost > self._max_loss or self.held_by):
            # A loss that is lost in the noise says only that there is room for some more.
            self._spent.append((max(lost, self._max_loss / 3), distortion))
            # Between two rounds the loss is taken as a power of the distortion, and beyond them
            # as a multiple.
            losses, distortions = np.log(np.sort(self._spent, axis=0).T + 1e-12)
            aim = np.log((1 + SPENT) / 2 * self._max_loss + 1e-12)
            self._ceiling = np.exp(aim + np.interp(aim, losses, distortions - losses))
        if self.held_by is StopReason.MAX_LOSS:
            return lost >= SPENT * self._max_loss
        return self.held_by is not None

    def is_passed(self, found: Evaluation) -> bool:
        return self._lost(found) > self._max_loss or self._raises_flips(found)

    def _lost(self, found: Evaluation) -> float:
        """A limit that the user set is kept with a margin for error."""
        scores = self._task.tested, self._before.held_out, found.held_out
        if self._task.problem.amounts is not None:
            return variance_lost(*scores)
        lost = self._before.auc - found.auc
        return lost if self._task.options.max_loss is None else most_lost(*scores, lost)

    def _raises_flips(self, found: Evaluation) -> bool:
        if not self._task.forbids_flips:
            return False
        # Two models' flips differ by chance too, so only a significant rise counts.
        before = np.maximum(self._before.flips, LEAST_FLIPS)
        error = np.sqrt(2 * before / len(self._task.tested))
        return bool(np.any(found.flips > before + critical_value() * error))


def _strongest(planner: Planner[Rule], policy: Rule, is_allowed: Callable[[Rule], bool]) -> Rule:
    """Weaken a policy no more than is needed, by bisection."""
    low, high = 0.0, 1.0
    while high - low > 0.01 * high + 1e-5:
        middle = (low + high) / 2
        allowed = is_allowed(planner.weakened(policy, middle))
        low, high = (middle, high) if allowed else (low, middle)
    return planner.weakened(policy, low)
