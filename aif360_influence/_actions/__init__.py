"""The ways to change a training row."""

from .action import Action, edits_from
from .relabel import Relabel
from .remove import Remove
from .reweight import Reweight

__all__ = ["ACTIONS", "Action", "edits_from"]

ACTIONS: dict[str, Action] = {"remove": Remove(), "relabel": Relabel(), "reweight": Reweight()}
