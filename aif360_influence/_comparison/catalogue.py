"""The built-in techniques. The command line lists them without loading any."""

from __future__ import annotations

from typing import Any, NamedTuple

# What the repairs and the rivals aim at where the user names no target.
DEFAULT_TARGET = "statistical_parity"


class Entrant(NamedTuple):
    """``function`` takes the ``given`` values and a Split. It is named, to be loaded when used."""

    function: str
    given: tuple[Any, ...] = ()
    # Whether its pipeline reads the group; None if it does unless the comparison is blind.
    needs_group: bool | None = None
    has_scores: bool = True
    # Entrants with the same selection of rows for flips run together, and make it once.
    selection: str | None = None
    # Raise it when the technique's settings change, so that stored results are not reused.
    revision: int = 1

    @property
    def version(self) -> str:
        """What ends the key of a stored result."""
        return "" if self.revision == 1 else f"/revision {self.revision}"


_OWN, _AIF360, _FAIRLEARN = "own_techniques:", "aif360_techniques:", "fairlearn_techniques:"
REPAIRS = {f"repair_{each}": (each,) for each in ("remove", "relabel", "reweight")}
BUILT_IN = {
    "full": Entrant(_OWN + "unchanged"),
    "drop_protected": Entrant(_OWN + "drop_protected", needs_group=False, selection="none"),
    "disparate_impact_remover": Entrant(_AIF360 + "remove_disparate_impact", needs_group=True),
    "preferential_sampling": Entrant(_OWN + "preferential_sampling"),
    "massaging": Entrant(_OWN + "massaging"),
    "lfr": Entrant("lfr:learn_fair_representation", (None,), revision=2),
    "adversarial_debiasing": Entrant(_AIF360 + "adversarial_debiasing"),
    "reweighing": Entrant(_AIF360 + "reweigh"),
    "prejudice_remover": Entrant(_AIF360 + "prejudice_remover", needs_group=True),
    "exponentiated_gradient": Entrant(_FAIRLEARN + "mixture", needs_group=False, revision=2),
    "grid_search": Entrant(_FAIRLEARN + "grid_search", needs_group=False, revision=2),
    "meta_fair": Entrant(_AIF360 + "meta_fair", needs_group=False, revision=2),
    "gerry_fair": Entrant(_AIF360 + "gerry_fair", needs_group=True, has_scores=False),
    "random_removal": Entrant(_OWN + "remove_at_random", selection="greedy"),
    "paper": Entrant(_OWN + "prune", ("paper",), selection="paper"),
    "greedy": Entrant(_OWN + "prune", ("greedy",), selection="greedy"),
    "greedy_drop_protected": Entrant(_OWN + "prune_blind", needs_group=False, selection="greedy"),
    "threshold_optimizer": Entrant(_FAIRLEARN + "by_group", needs_group=True, has_scores=False),
    **{name: Entrant(_OWN + "repair", action, revision=3) for name, action in REPAIRS.items()},
}


def suited_to(target: str | None, needs_scores: bool) -> tuple[list[str], list[str]]:
    """The default techniques for this target, and what "all" stands for."""
    if target is None:
        usual = ["full", "drop_protected", "reweighing", "massaging", "random_removal", "greedy"]
        return usual, [name for name in BUILT_IN if name not in (*REPAIRS, "threshold_optimizer")]
    if target == "flips":
        return ["full", "drop_protected", "reweighing", *REPAIRS], list(BUILT_IN)
    suited = [name for name, each in BUILT_IN.items() if each.has_scores or not needs_scores]
    usual = ["full", "reweighing", "massaging", *REPAIRS]
    return usual, [name for name in suited if not BUILT_IN[name].selection]
