"""The AIF360 and scikit-learn faces of the selection."""
