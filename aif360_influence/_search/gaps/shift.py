"""Close gaps between groups by moving the decision boundary."""

from __future__ import annotations

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.ensemble import HistGradientBoostingRegressor

from ..._actions import edits_from
from ..._models.predictions import Predictions
from ..stop_reason import StopReason
from ..task import Outcome, Progress, Rehearsal, Task


def shift_boundary(task: Task, progress: Progress) -> Outcome:
    """Edit ever more of the rows that widen the gap most, until it is within the tolerance."""
    problem, favorable = task.problem, task.problem.labels.favorable
    rounds = [np.zeros(len(problem))]
    before = task.out_of_fold(edits_from(rounds[0], task.action, problem))
    codes, X = problem.groups.codes, problem.table.numbers
    ahead = codes == np.argmax(np.bincount(codes, before.decisions) / np.bincount(codes))
    lean = HistGradientBoostingRegressor(max_iter=30).fit(X, ahead).predict(X) - ahead.mean()
    scores = lean * (favorable - expit(before.logits)) / (np.abs(before.logits) + 1)
    seen: list[Predictions] = [before]
    distances = [task.target.distance(problem, before)]
    for share in np.arange(0.03, task.max_changed, 0.03):
        if distances[-1] <= task.tolerance or distances[-1] > min(distances):
            break
        rounds.append(1.0 * (scores > np.quantile(scores, 1 - share)))
        seen.append(task.out_of_fold(edits_from(rounds[-1], task.action, problem)))
        distances.append(task.target.distance(problem, seen[-1]))
        progress(f"gap {distances[-1]:.1%}")
    best = int(np.argmin(distances))
    history = pd.DataFrame(
        {
            "changed": [doses.mean() for doses in rounds],
            "distance": distances,
            "accuracy": [np.mean(each.decisions == favorable) for each in seen],
            "selection_rate": [each.decisions.mean() for each in seen],
            "chosen": np.arange(len(seen)) == best,
        }
    ).rename_axis("round")
    reached = distances[best] <= task.tolerance
    reason = StopReason.REACHED if reached else StopReason.STALLED
    rehearsal = Rehearsal(np.arange(len(problem)), before, seen[best])
    return Outcome(rounds[best], scores, history, rounds, reason, reached, rehearsal=rehearsal)
