"""The searches that lower the share of twins who get different decisions."""

from ..task import Outcome, Progress, Task
from .canonical import in_canonical_order
from .greedy import edit_greedily
from .paper import debias_data


def remove_flips(task: Task, show: Progress) -> Outcome:
    method = debias_data if task.options.method == "paper" else edit_greedily
    return in_canonical_order(task, lambda ordered: method(ordered, show))
