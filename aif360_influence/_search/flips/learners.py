"""The unfitted classifier that a user's model stands for."""

from __future__ import annotations

from typing import Any

from ..._models.learners import as_learner


def as_template(model: Any, n_features: int) -> Any:
    return as_learner(model, n_features).template
