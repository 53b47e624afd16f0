"""Why a search ended."""

from __future__ import annotations

from enum import StrEnum

from .._storage import public_name


@public_name
class StopReason(StrEnum):
    """Why a search ended. Each member equals its name in lower case, and has a ``sentence``."""

    sentence: str

    def __new__(cls, value: str, sentence: str = "") -> StopReason:
        member = str.__new__(cls, value)
        member._value_, member.sentence = value, sentence
        return member

    REACHED = "reached", "The search found edits within the tolerance on these rows."
    ALREADY_MET = "already_met", "The model is within the tolerance on these rows."
    BUDGET = "budget", "Guard: more edits would pass max_changed (in pruning, max_removed)."
    MAX_LOSS = "max_loss", "Coming nearer would cost the model more than max_loss allows."
    FLIPS = (
        "flips",
        "Coming nearer taught the model to use a protected column. Train it without that column, "
        "or allow flips.",
    )
    NO_CANDIDATES = "no_candidates", "No more rows may be changed."
    STALLED = "stalled", "Further rounds gained too little."
    NOISE = (
        "noise",
        "What is left of the gap is within its sampling error, so it was not chased.",
    )
    TOO_FEW_ROWS = (
        "too_few_rows",
        "Fewer than two groups have rows to be measured.",
    )
    COLLAPSE = (
        "collapse",
        "Guard: the next edits collapsed the model to a near-constant classifier.",
    )
    CONSTANT_MODEL = (
        "constant_model",
        "Guard: the model gives every row the same decision or amount.",
    )
    PICKED = "picked", "This point was picked from the trade-off."
    MENDED = "mended", "Labels that are likely to be wrong were edited."
    FEW_ERRORS = "few_errors", "The checks found too few wrong labels to edit unchecked ones."
    ALL_REJECTED = "all_rejected", "A reviewer rejected the proposed edits."
    NO_COUNTERPARTS = (
        "no_counterparts",
        "No group has enough counterparts among the trusted rows.",
    )
    NO_EVIDENCE = (
        "no_evidence",
        "There is too little evidence of the supposed bias in the labels.",
    )
    NO_PAIRS = "no_pairs", "The model has no discriminatory pair."
    NO_UNIFORM_PAIRS = (
        "no_uniform_pairs",
        "The model has no discriminatory pair among the uniform ones, which are all that the "
        "paper's method looks at.",
    )
    NEGLIGIBLE = "negligible", "Almost no pairs flip."
    NOTHING_PAYS = (
        "nothing_pays",
        "No further row lowers discrimination enough to be worth changing.",
    )
    LOCAL_MINIMUM = "local_minimum", "Discrimination reached its first local minimum."
    ONE_LABEL = "one_label", "Changing more would leave only one label."
