"""The entry point to the searches for flips."""

from __future__ import annotations

from ..task import Outcome, Progress, Task
from .canonical import in_canonical_order
from .greedy import edit_greedily
from .paper import debias_data

METHODS = {"greedy": edit_greedily, "paper": debias_data}


def remove_flips(task: Task, show: Progress) -> Outcome:
    method = METHODS[task.options.method]
    return in_canonical_order(task, lambda ordered: method(ordered, show))
