"""The built-in techniques' names, which the command line lists without loading them."""

ALL = (
    "full",
    "drop_protected",
    "disparate_impact_remover",
    "preferential_sampling",
    "massaging",
    "lfr",
    "adversarial_debiasing",
    "reweighing",
    "prejudice_remover",
    "exponentiated_gradient",
    "grid_search",
    "meta_fair",
    "gerry_fair",
    "random_removal",
    "paper",
    "greedy",
    "greedy_drop_protected",
)
QUICK = ("full", "drop_protected", "reweighing", "massaging", "random_removal", "greedy")

REPAIRS = ("repair_remove", "repair_relabel", "repair_reweight")
KNOWN = (*ALL, "threshold_optimizer", *REPAIRS)
FOR_FLIPS_ONLY = ("drop_protected", "random_removal", "paper", "greedy", "greedy_drop_protected")

# What the repairs and the rivals aim at where the user names no target.
DEFAULT_TARGET = "statistical_parity"


def suited_to(target: str | None) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The default techniques for this target, and what "all" stands for."""
    if target is None:
        return QUICK, ALL
    if target == "flips":
        return ("full", "drop_protected", "reweighing", *REPAIRS), KNOWN
    suited = tuple(name for name in KNOWN if name not in FOR_FLIPS_ONLY)
    return ("full", "reweighing", "massaging", *REPAIRS), suited
