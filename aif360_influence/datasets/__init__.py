"""The paper's six datasets and eight experiments, as AIF360 datasets.

The favourable label and the privileged group are 1. German and Adult ship with the package.
The others are read from ``data_dir``, or else from the folder named by the environment variable
``AIF360_INFLUENCE_DATA``, or else downloaded once into the user's cache and checked.
"""

from ._loaders import (
    EXPERIMENTS,
    adult_table,
    load_adult,
    load_compas,
    load_default,
    load_experiment,
    load_german,
    load_salary,
    load_student,
)

__all__ = [
    "EXPERIMENTS",
    "adult_table",
    "load_adult",
    "load_compas",
    "load_default",
    "load_experiment",
    "load_german",
    "load_salary",
    "load_student",
]
