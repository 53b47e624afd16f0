"""The entry point to the searches for flips."""

from __future__ import annotations

from ..task import Outcome, Progress, Task
from .greedy import edit_greedily
from .paper import debias_data
from .search import Search

METHODS = {"greedy": edit_greedily, "paper": debias_data}


def remove_flips(task: Task, show: Progress) -> Outcome:
    return METHODS[task.options.method](Search(task, show))
