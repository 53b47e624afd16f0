"""The study in section 4 of Verma, Ernst and Just: eight techniques on eight experiments."""

from ._results import StudyResults, load_study
from ._runner import run_study

__all__ = ["StudyResults", "load_study", "run_study"]
