"""The search for labels that were given by another standard than the reference group's.

The code speaks of denials that should have been approvals. For the reverse supposition,
``Sides`` swaps both the groups and the labels, and nothing else differs.
"""
