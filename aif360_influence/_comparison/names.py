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
