"""What the pickles and results folders of release 0.1.0 need."""

from __future__ import annotations

import copyreg
import functools
import sys
from importlib import import_module
from types import ModuleType
from typing import Any

from .plain import PACKAGE

# Where the classes of each module of that release are now.
MOVED = {
    "_core.categories": "_tables.categories",
    "_core.features": "_tables.space",
    "_core.keras_classifier": "_models.keras.architecture",
    "_core.mlp": "_models.keras.mlp",
    "_core.pairs": "_tables.pairs",
    "_core.scores": "_models.keras.influence_scores",
    "_faces.classifiers": "_aif360.decider",
    "_faces.dataframe": "_aif360.dataframe",
    "_faces.explainer": "_estimators.metric",
    "_faces.fitted_rows": "_aif360.fitted_rows",
    "_faces.groups": "_aif360.groups",
    "_faces.kamiran_calders": "_estimators.kamiran_calders",
    "_faces.metric": "_estimators.metric",
    "_faces.protected": "_aif360.protected",
    "_faces.pruner": "_estimators.pruner",
    "_faces.sampler": "_estimators.sampler",
}

# The class behind each tag in a pruner's state, and the module that went into a model's hash.
TAGGED = {
    "keras_architecture": ("_core.keras_classifier", "Blueprint"),
    "keras_classifier": ("_core.keras_classifier", "KerasClassifier"),
    "mlp": ("_core.mlp", "MLP"),
    "rows": ("_faces.fitted_rows", "FittedRows"),
}
HASHED = {cls: module for module, cls in TAGGED.values()}

# Private attributes that nothing reads any more.
UNUSED = {
    "InfluencePruner": ("_named_cells", "_wording"),
    "Trial": ("_groups", "_protected", "_pruner_options", "_removable", "_selections"),
}

# How a pruner's ``stop_reason_`` begins, for each StopReason.
OPENINGS = {
    "Almost no pairs": "negligible",
    "Discrimination levelled": "stalled",
    "Discrimination reached": "local_minimum",
    "Guard: removing more": "budget",
    "Guard: the model gives": "constant_model",
    "Guard: the next removal": "collapse",
    "No discriminatory pair": "negligible",
    "No further row": "nothing_pays",
    "No more rows": "no_candidates",
    "Removing more would": "one_label",
    "The model has no": "no_pairs",
}


def register_modules(parent: str) -> None:
    """Let pickle import the old modules. Each loads its successor only when a class is wanted."""
    for old, home in MOVED.items():
        if (name := f"{PACKAGE}.{old}").startswith(parent):
            sys.modules[name] = ModuleType(name)
            vars(sys.modules[name])["__getattr__"] = functools.partial(find, home)


def find(home: str, name: str) -> Any:
    if name.startswith("_"):  # inspect asks every loaded module for its __file__
        raise AttributeError(name)
    return getattr(import_module(f".{home}", PACKAGE), name)


def fields_in(state: dict[str, Any], kind: str) -> dict[str, Any]:
    """An object's attributes. Only the pruner had a state of its own, with tagged values."""
    if kind == "InfluencePruner":
        settings = _untagged(state["settings"])
        model = settings["model"]
        described = settings | {"model": None if model is None else type(model).__name__}
        state = settings | _untagged(state["fitted"]) | {"_params": described}
    return {name: value for name, value in state.items() if name not in UNUSED.get(kind, ())}


def stop_reason_in(prose: str) -> tuple[str, tuple[str, ...]]:
    """The value of the StopReason that a pruner gave in words, and the notes on its guards."""
    reason = next(name for start, name in OPENINGS.items() if prose.startswith(start))
    guards = prose.split(" Guard: ")[1:]
    origin = (
        "These rows were chosen by release 0.1.0. The date, the versions and the held-out "
        "measures are of today."
    )
    return reason, (*(f"Guard: {each}" for each in guards), origin)


def _untagged(tagged: dict[str, tuple[str, Any]]) -> dict[str, Any]:
    import pandas as pd

    values = {}
    for name, (tag, content) in tagged.items():
        if tag in TAGGED:
            module, cls = TAGGED[tag]
            values[name] = object.__new__(find(MOVED[module], cls))
            vars(values[name]).update(_untagged(content))
        elif tag == "table":
            values[name] = pd.DataFrame.from_dict(content, orient="tight")
        else:
            values[name] = content
    return values


def model_hash(template: Any) -> str:
    """``joblib.hash`` of a model as that release saw it: in the old modules, with plain state."""
    from joblib.hashing import NumpyHasher

    def is_ours(cls: type) -> bool:
        return cls.__name__ in HASHED and cls.__module__.split(".")[0] == PACKAGE

    class Hasher(NumpyHasher):
        def reducer_override(self, obj: Any) -> Any:
            if not any(map(is_ours, type(obj).__mro__)):
                return NotImplemented
            return copyreg.__newobj__, (type(obj),), dict(vars(obj))  # type: ignore[attr-defined]

        def save(self, obj: Any) -> None:
            if isinstance(obj, type) and is_ours(obj) and id(obj) not in self.memo:
                self.write(f"c{PACKAGE}.{HASHED[obj.__name__]}\n{obj.__name__}\n".encode())
                self.memoize(obj)
            else:
                super().save(obj)

    return str(Hasher().hash(template))
