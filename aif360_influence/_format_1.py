"""What release 0.1.0's pickles and results folders need: the modules that they name."""

from __future__ import annotations

import functools
import sys
from importlib import import_module
from types import ModuleType
from typing import Any

# Where the classes of each module of that release are now.
MOVED = {
    "_comparison.study_results": "study._results",
    "_core.categories": "_tables.categories",
    "_core.features": "_tables.space",
    "_core.keras_classifier": "_models.keras.architecture",
    "_core.mlp": "_models.keras.mlp",
    "_core.pairs": "_tables.pairs",
    "_core.scores": "_models.keras.scores",
    "_faces.classifiers": "_estimators.classifiers",
    "_faces.dataframe": "_aif360.dataframe",
    "_faces.explainer": "_estimators.explainer",
    "_faces.fitted_rows": "_aif360.fitted_rows",
    "_faces.groups": "_aif360.groups",
    "_faces.kamiran_calders": "_estimators.kamiran_calders",
    "_faces.metric": "_estimators.metric",
    "_faces.protected": "_aif360.protected",
    "_faces.pruner": "_estimators.pruner",
    "_faces.sampler": "_estimators.sampler",
}


def register_old_modules() -> None:
    """Let pickle import the old modules. Each loads its successor only when a class is wanted."""
    for old in ("_core", "_faces", *MOVED):
        module = ModuleType(f"{__package__}.{old}")
        if old in MOVED:
            vars(module)["__getattr__"] = functools.partial(_find, MOVED[old])
        sys.modules[module.__name__] = module


def _find(home: str, name: str) -> Any:
    if name.startswith("_"):  # inspect asks every loaded module for its __file__
        raise AttributeError(name)
    return getattr(import_module(f".{home}", __package__), name)


def model_hash(template: Any) -> str:
    """``joblib.hash`` of a model as that release saw it, with its classes in the old modules."""
    from joblib.hashing import NumpyHasher

    class Hasher(NumpyHasher):
        def dump(self, obj: Any) -> None:
            super().dump(obj)
            pickled = self.stream.getvalue()
            for old, new in MOVED.items():
                pickled = pickled.replace(*(f"{__package__}.{m}\n".encode() for m in (new, old)))
            self.stream.seek(0)
            self.stream.truncate()
            self.stream.write(pickled)

    return str(Hasher().hash(template))
