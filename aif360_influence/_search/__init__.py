"""The searches for edits, and the cross-validation that they share."""
