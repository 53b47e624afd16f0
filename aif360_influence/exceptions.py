"""The package's warnings, so that each kind can be filtered or turned into an error."""

__all__ = ["DataWarning", "InfluenceWarning", "ModelWarning", "RepairWarning"]


class InfluenceWarning(UserWarning):
    """The base of all the warnings that the package raises."""


class DataWarning(InfluenceWarning):
    """Something in the data may not be read or measured as you expect."""


class ModelWarning(InfluenceWarning):
    """A model learnt nothing, did not converge, or seems to be read wrongly."""


class RepairWarning(InfluenceWarning):
    """A repair missed its aim, or changed enough of one group to need a review."""
