"""Flat values as JSON, which a person can read and which runs no code when it is opened."""

from __future__ import annotations

import hashlib
import json
from typing import Any

import numpy as np

from .plain import Flattener, Restorer


def to_json(value: Any) -> Any:
    """As lists, dicts, text and numbers. A cell of any other type, such as a date, becomes text."""
    return json.loads(json.dumps(_tagged(Flattener().flatten(value)), default=str))


def from_json(content: Any) -> Any:
    return Restorer().restore(_untagged(content))


def digest_of(content: Any) -> str:
    """The SHA-256 of JSON, however it is laid out."""
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def _tagged(flat: Any) -> Any:
    match flat:
        case np.ndarray():
            return {"$": "array", "of": [flat.tolist(), flat.dtype.str, flat.shape]}
        case tuple((tag, content)):
            return {"$": tag, "of": _tagged(content)}
        case dict() if all(isinstance(key, str) and key != "$" for key in flat):
            return {key: _tagged(each) for key, each in flat.items()}
        case dict():
            return {"$": "dict", "of": [[key, _tagged(each)] for key, each in flat.items()]}
        case list():
            return [_tagged(each) for each in flat]
    return flat.item() if isinstance(flat, np.generic) else flat


def _untagged(content: Any) -> Any:
    match content:
        case {"$": "array", "of": [values, dtype, shape]}:
            return np.array(values, dtype).reshape(shape)
        case {"$": "dict", "of": pairs}:
            return {key: _untagged(each) for key, each in pairs}
        case {"$": tag, "of": inner}:
            return tag, _untagged(inner)
        case dict():
            return {key: _untagged(each) for key, each in content.items()}
        case list():
            return [_untagged(each) for each in content]
    return content
